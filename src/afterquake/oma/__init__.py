"""Operational modal analysis (OMA): natural frequencies, damping ratios and mode shapes from accelerations."""
