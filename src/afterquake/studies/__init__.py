"""The two papers' case studies."""

QUICK_RUN = "This is the quick run, which is too small to set beside the paper. Leave out --quick for the full study."
