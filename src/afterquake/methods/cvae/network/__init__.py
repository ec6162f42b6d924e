"""The beta-CVAE."""
