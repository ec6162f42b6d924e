"""The spectrum that the report draws."""

import numpy as np

from afterquake.core.baseline import Spectrum
from afterquake.core.window import Window
from afterquake.signals.spectra import spectrogram

FREQUENCIES = np.geomspace(0.05, 60, 600)
SEGMENT_SECONDS = 40
MOST_CHANNELS = 6
MOST_SEGMENTS = 32


def spectrum_of(window: Window) -> Spectrum | None:
    """Welch's estimate, averaged over some of the sensors above the ground, on a grid that all records share."""
    measurement, event = window.measurement, window.event
    # What follows an earthquake compares with the healthy ambient vibration, and the earthquake would drown it.
    if event and not event.steady and window.segments and not window.segments[0].shaken:
        measurement = measurement.between(event.end, measurement.duration)
    rows = [row for row, sensor in enumerate(measurement.sensors) if sensor.floor]
    samples, rate = measurement.acceleration.shape[1], measurement.sample_rate
    length = 2 ** int(np.log2(max(min(SEGMENT_SECONDS * rate, samples / 3), 1)))
    if not rows or length < 16:
        return None
    values = measurement.acceleration[rows[:: -(1 + (len(rows) - 1) // MOST_CHANNELS)]].astype(np.float32)
    frequencies, periodograms = spectrogram(values, rate, length, max(length // 2, samples // MOST_SEGMENTS))
    power = periodograms.mean(axis=(0, 1))
    edges = np.geomspace(FREQUENCIES[0], FREQUENCIES[-1] * FREQUENCIES[1] / FREQUENCIES[0], len(FREQUENCIES) + 1)
    edges /= np.sqrt(FREQUENCIES[1] / FREQUENCIES[0])
    density = (
        np.diff(np.interp(edges, frequencies + frequencies[1] / 2, np.cumsum(power))) * frequencies[1] / np.diff(edges)
    )
    kept = (2 * frequencies[1] < FREQUENCIES) & (0.48 * rate > FREQUENCIES)
    return Spectrum(FREQUENCIES[kept], density[kept])
