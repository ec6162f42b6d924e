"""Lowering a sample rate by a whole factor."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Floats


def decimate(values: Floats, step: int, taps: Floats) -> Floats:
    """Filter and keep every `step`th sample, as one product with a banded matrix.

    Parameters
    ----------
    values : array, (channels, samples)
        With no gaps.
    step : int
    taps : array
        The weights of an FIR filter on consecutive samples, at least `step` of them.

    Returns
    -------
    array, (channels, fewer samples)
        Sample k is ``taps @ values[k * step :][: len(taps)]``. Only those that the record covers fully are kept.
    """
    at_once = len(taps) // step
    bank = np.zeros((len(taps) + step * (at_once - 1), at_once))
    for output in range(at_once):
        bank[step * output :, output][: len(taps)] = taps
    count = max(0, (values.shape[1] - len(taps)) // step + 1)
    decimated = np.empty((len(values), count))
    for row, target in zip(values, decimated, strict=True):
        windows = sliding_window_view(np.append(row, np.zeros(len(bank))), len(bank))[:: step * at_once]
        target[:] = (np.ascontiguousarray(windows) @ bank).ravel()[:count]
    return decimated


def decimate_by_triangle(values: Floats, step: int) -> Floats:
    """`decimate` from the first sample on, by a short filter with nulls on all that aliases to low frequencies."""
    return decimate(np.pad(values, ((0, 0), (step, 0))), step, np.bartlett(2 * step + 1)[:-1] / step)
