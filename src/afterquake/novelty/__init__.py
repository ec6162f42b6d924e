"""Densities and thresholds on plain tables of features."""
