"""Displacement and velocity from acceleration, with no assumption that the record starts or ends at rest."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil
from typing import Self

import numpy as np
from scipy.fft import dst, idst, next_fast_len

from afterquake.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class SineSeries:
    """Accelerations as sums of sines. Unlike a Fourier series, it leaves the velocity at both ends free."""

    coefficients: Floats  # channels by frequencies; orthonormal, so white noise keeps its variance
    sample_rate: float

    @classmethod
    def of(cls, acceleration: Floats, sample_rate: float) -> Self:
        """The discrete sine transform of `acceleration` (channels by samples, no gaps) at `sample_rate` (Hz)."""
        return cls(dst(without_offset(acceleration), norm="ortho", overwrite_x=True), sample_rate)

    @cached_property
    def frequencies(self) -> Floats:
        """Of the coefficients, in Hz."""
        count = self.coefficients.shape[-1]
        return np.arange(1, count + 1) * self.sample_rate / (2 * count)

    def up_to(self, frequency: float) -> Self:
        """The same motion with nothing above about `frequency` (Hz), at as low a rate as that allows."""
        count = self.coefficients.shape[-1]
        kept = min(next_fast_len(ceil(2 * count * frequency / self.sample_rate), real=True), count)
        return type(self)(self.coefficients[..., :kept] * (kept / count) ** 0.5, self.sample_rate * kept / count)

    def displacement(self, corner: float, below: Floats | None = None) -> Floats:
        """Above `corner` (Hz). `below` holds the first coefficients of a displacement that stands in for the rest."""
        frequencies = self.frequencies.astype(np.float32)
        passed = high_pass(frequencies, float(corner))
        measured = self.coefficients * (-passed / (2 * np.pi * frequencies) ** 2)
        if below is not None:
            measured[..., : below.shape[-1]] += below * (1 - passed[: below.shape[-1]])
        return _without_end_transients(idst(measured, norm="ortho", overwrite_x=True), corner / self.sample_rate)


def high_pass(frequencies: Floats, corner: Floats | float) -> Floats:
    """The gain of a second-order Butterworth filter run forwards and backwards."""
    return 1 / (1 + np.square(np.square(corner / frequencies)))


def without_offset(values: Floats) -> Floats:
    """Less a tapered mean: a plain one would take in the velocity at the record's ends.

    With gravity gone, single precision is finer than any accelerometer, and twice as fast.
    """
    taper = _taper(values.shape[-1]).astype(values.dtype, copy=False)
    return np.subtract(values, (values @ taper / taper.sum())[..., None], out=np.empty(values.shape, np.float32))


@lru_cache(maxsize=8)
def _taper(count: int) -> Floats:
    return np.square(np.sin(np.arange(1, count + 1, dtype=np.float32) * (np.pi / (count + 1))))


def _without_end_transients(displacement: Floats, cycles_per_sample: float) -> Floats:
    """Sines pin both ends to zero. The filter's own free motions, fitted and removed, release them."""
    count, step = displacement.shape[-1], float(np.sqrt(2) * np.pi * cycles_per_sample)
    phase = step * np.arange(min(count, ceil(8 / step)), dtype=np.float32)
    free = np.zeros((4, count), np.float32)
    free[:2, : len(phase)] = np.exp(-phase) * np.array([np.cos(phase), np.sin(phase)])
    free[2:] = free[:2, ::-1]
    products = free @ free.T
    inverse = np.linalg.inv(products + 1e-6 * products[0, 0] * np.eye(4, dtype=np.float32))
    displacement -= displacement @ free.T @ inverse @ free
    return displacement
