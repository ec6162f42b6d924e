"""The slow part of an earthquake's spectrum at each sensor, in which they are compared with one another."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

from afterquake.core.arrays import Complexes, Floats

HIGHEST_FREQUENCY = 8.0
BAND_RATIO = 2 ** (1 / 3)
FADE = 3.0  # seconds; the record may end in mid-swing


@dataclass(frozen=True, eq=False)
class SlowSpectra:
    values: Complexes  # sensors by bins
    frequencies: Floats
    edges: list[int]  # the first bin of each band, and the end of the last
    powers: Floats  # sensors by bands

    @classmethod
    def of(cls, motion: Floats, sample_rate: float) -> Self:
        """The rows hold no gaps or offsets, and last longer than the fade."""
        size, fading = next_fast_len(motion.shape[1], real=True), max(round(FADE * sample_rate), 1)
        frequencies = rfftfreq(size, 1 / sample_rate)
        slow = slice(2, np.searchsorted(frequencies, HIGHEST_FREQUENCY))
        faded = motion.copy()
        faded[:, -fading:] *= np.arange(fading, 0, -1) / fading
        frequencies, values = frequencies[slow], rfft(faded, size)[:, slow].astype(complex)
        bands = np.floor(np.log(frequencies / frequencies[:1]) / np.log(BAND_RATIO))
        edges = [*np.flatnonzero(bands > np.append(-1, bands[:-1])).tolist(), len(bands)]
        return cls(values, frequencies, edges, np.add.reduceat(values.real**2 + values.imag**2, edges[:-1], axis=1))
