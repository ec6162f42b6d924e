"""Displacement and velocity from acceleration, with no assumption that the record starts or ends at rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.fft import dst, idst

from afterquake.nouns.arrays import Floats


@dataclass(frozen=True, eq=False)
class SineSeries:
    """Accelerations as sums of sines. Unlike a Fourier series, it leaves the velocity at both ends free."""

    coefficients: Floats  # channels by frequencies; orthonormal, so white noise keeps its variance
    sample_rate: float

    @classmethod
    def of(cls, acceleration: Floats, sample_rate: float) -> Self:
        return cls(dst(without_offset(acceleration).astype(np.float32), norm="ortho"), sample_rate)

    @property
    def frequencies(self) -> Floats:
        count = self.coefficients.shape[-1]
        return np.arange(1, count + 1) * self.sample_rate / (2 * count)

    def displacement(self, corner: float, below: Floats | float = 0.0) -> Floats:
        """Above `corner` (Hz). `below` holds the coefficients of a displacement that stands in for the rest."""
        frequencies = self.frequencies.astype(np.float32)
        passed = high_pass(frequencies, float(corner))
        measured = self.coefficients * (-passed / (2 * np.pi * frequencies) ** 2)
        return _without_end_transients(idst(measured + below * (1 - passed), norm="ortho"), corner / self.sample_rate)


def high_pass(frequencies: Floats, corner: Floats | float) -> Floats:
    """The gain of a second-order Butterworth filter run forwards and backwards."""
    return 1 / (1 + np.square(np.square(corner / frequencies)))


def without_offset(values: Floats) -> Floats:
    """Less a tapered mean: a plain one would take in the velocity at the record's ends."""
    taper = np.hanning(values.shape[-1] + 2)[1:-1]
    return values - (values @ taper / taper.sum())[..., None]


def _without_end_transients(displacement: Floats, cycles_per_sample: float) -> Floats:
    """Sines pin both ends to zero. The filter's own free motions, fitted and removed, release them."""
    phase = np.sqrt(2) * np.pi * cycles_per_sample * np.arange(displacement.shape[-1])
    near = phase[: np.searchsorted(phase, 8.0)].astype(np.float32)
    free = np.zeros((4, len(phase)))
    free[:2, : len(near)] = np.exp(-near) * np.array([np.cos(near), np.sin(near)])
    free[2:] = free[:2, ::-1]
    fit = (np.linalg.inv(free @ free.T + 1e-9 * np.eye(4)) @ free).astype(np.float32)
    return displacement - displacement @ fit.T @ free.astype(np.float32)
