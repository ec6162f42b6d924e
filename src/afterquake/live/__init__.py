"""Streams, buffers and the alert policy."""
