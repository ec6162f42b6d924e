"""Each module has a `run()` that yields figures."""
