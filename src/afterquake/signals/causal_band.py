"""A band of a record, and its derivatives, through a causal filter.

A linear equation between signals still holds after it, right up to the record's last sample, and strong motion cannot
leak back into the quiet before it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from afterquake.core.arrays import Complexes, Floats, Integers
from afterquake.signals.decimation import decimate_by_triangle

SAMPLES_A_CYCLE = 7  # at the band's upper corner
THINNED_A_CYCLE = 16  # likewise, before the transform
PADDING_CYCLES = 4  # at its lower corner


@dataclass(frozen=True, eq=False)
class CausalBand:
    spectra: Complexes
    laplace: Complexes  # in rad/s
    points: int
    samples: int
    sample_rate: float  # lowered to suit the band

    @classmethod
    def of(cls, values: Floats, sample_rate: float, low: float, high: float) -> Self:
        """Band-pass by Butterworth filters, of the third order below and the sixth above.

        Parameters
        ----------
        values : array, (channels, samples)
            With no gaps.
        sample_rate, low, high : float
            In Hz.
        """
        step = max(int(sample_rate / (THINNED_A_CYCLE * high)), 1)
        values, sample_rate = decimate_by_triangle(values, step), sample_rate / step
        size = next_fast_len(values.shape[-1] + round(PADDING_CYCLES * sample_rate / low), real=True)
        points = next_fast_len(round(size * SAMPLES_A_CYCLE * high / sample_rate), real=True)
        frequencies = rfftfreq(size, 1 / sample_rate)[: points // 2 + 1]
        under, over = 1j * frequencies / low, 1j * frequencies / high
        passed = points / size * under**3 / ((under + 1) * (under**2 + under + 1))
        for twice_damping in 2 * np.sin(np.pi * np.array([1, 3, 5]) / 12):
            passed /= over**2 + twice_damping * over + 1
        passed /= (np.sinc(frequencies / sample_rate) / np.sinc(frequencies / (step * sample_rate))) ** 2
        spectra = rfft(values, size)[..., : len(frequencies)] * passed
        samples = values.shape[-1] * points // size
        return cls(spectra, 2j * np.pi * frequencies, points, samples, sample_rate * points / size)

    def derivative(self, order: int | Integers, unit: float) -> Floats:
        """Down to the second integral, with time counted in radians of the frequency `unit` (Hz)."""
        radians = self.laplace / (2 * np.pi * unit)
        radians[0] = 1  # the band holds nothing there
        return irfft(self.spectra * radians**order, self.points)[..., : self.samples]
