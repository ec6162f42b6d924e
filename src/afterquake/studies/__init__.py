"""The two papers' case studies."""
