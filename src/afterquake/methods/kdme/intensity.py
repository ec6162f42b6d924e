"""Cumulative intensity: the integral of |a|^eta over a segment, for eta = 0.1, 0.2, ..., 10."""

import numpy as np

from afterquake.core.arrays import Floats

SEGMENT_SECONDS = 60.0
EXPONENTS = np.arange(1, 101) / 10


def cumulative_intensity(signals: Floats, step: float) -> Floats:
    """The hundred cumulative intensities of Eltouny and Liang (2020).

    Every power is a whole power times a number of tenths, so the hundred sums are one product of two ten-row tables.

    Parameters
    ----------
    signals : array, (..., samples)
    step : float
        The seconds between samples.

    Returns
    -------
    array, (..., 100)
    """
    samples = signals.shape[-1]
    wholes, tenths = np.ones((10, samples)), np.empty((10, samples))
    sums = np.empty((*signals.shape[:-1], 10, 10))
    for index in np.ndindex(signals.shape[:-1]):
        np.abs(signals[index], out=tenths[9])
        np.power(tenths[9], 0.1, out=tenths[0])
        for row in range(1, 9):
            np.multiply(tenths[row - 1], tenths[0], out=tenths[row])
        for row in range(1, 10):
            np.multiply(wholes[row - 1], tenths[9], out=wholes[row])
        sums[index] = wholes @ tenths.T
    return step * sums.reshape(*signals.shape[:-1], len(EXPONENTS))
