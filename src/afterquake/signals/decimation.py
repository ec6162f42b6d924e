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
    """Keep every `step`th sample from the first, after a short filter with nulls on all that aliases to zero."""
    blocks, rising = values[:, : values.shape[1] // step * step].reshape(len(values), -1, step), np.arange(step) / step
    decimated = blocks @ ((1 - rising) / step)
    decimated[:, 1:] += blocks[:, :-1] @ (rising / step)
    return decimated
