"""HTML and plots."""
