"""Finding known modes again in a new window, each with its covariance."""
