"""Structural models."""
