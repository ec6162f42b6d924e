"""Sensor checks."""
