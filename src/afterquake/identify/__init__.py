"""Modes from accelerations."""
