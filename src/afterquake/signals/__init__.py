"""Filters, resampling, spectra and the oscillator."""
