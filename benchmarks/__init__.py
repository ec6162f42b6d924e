"""Seeded accuracy and speed benchmarks. Run them with `python -m benchmarks`."""
