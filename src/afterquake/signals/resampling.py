"""Samples at other instants than those recorded."""

from functools import lru_cache
from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Floats
from afterquake.signals.gaps import bridge_gaps

# A Kaiser-windowed sinc: flat to 0.8 of the lower Nyquist frequency, and 75 dB down from 1.0 when decimating.
HALF_WIDTH = 24
KAISER_BETA = 7.5
DECIMATING_CUTOFF = 0.9
PHASES = 4096
BLOCK_VALUES = 2**16


def resample(values: Floats, rate: float, new_rate: float) -> Floats:
    """Resample by band-limited interpolation, from the same first instant. Nothing aliases, and gaps stay gaps.

    Parameters
    ----------
    values : array, (channels, samples)
    rate, new_rate : float
        In Hz.
    """
    if abs(rate / new_rate - 1) * values.shape[-1] < 1e-3:
        return values
    step = rate / new_rate
    return interpolate(values, 0.0, step, ceil(values.shape[-1] / step - 1e-6))


def reach(step: float) -> int:
    """How many samples on either side bear on one interpolated value."""
    return ceil(HALF_WIDTH * max(step, 1.0))


def interpolate(values: Floats, first: float, step: float, count: int) -> Floats:
    """The band-limited signal at evenly spaced instants, through a Kaiser-windowed sinc.

    Parameters
    ----------
    values : array, (..., samples)
        NaN is a gap.
    first, step : float
        The first instant and the spacing, counted in samples of `values`.
    count : int
    """
    length = values.shape[-1]
    result = np.full((*values.shape[:-1], count), np.nan)
    if not length or not count:
        return result
    kernels, half = _kernels(step), reach(step)
    positions = np.clip(first + step * np.arange(count), 0, length - 1e-9)
    before = positions.astype(np.intp)
    phases = np.rint((positions - before) * (len(kernels) - 1)).astype(np.intp)
    rows, results = values.reshape(-1, length), result.reshape(-1, count)
    block = max(1, BLOCK_VALUES // half)
    for row, out in zip(rows, results, strict=True):
        known = np.isfinite(row)
        if not known.any():
            continue
        # Bridged for the filter's sake, so that a gap does not grow by the filter's length.
        whole = bridge_gaps(row[None])[0]
        padded = np.pad(np.asarray(whole, float), half, "reflect", reflect_type="odd")
        windows = sliding_window_view(padded, 2 * half + 1)
        for begin in range(0, count, block):
            part = slice(begin, begin + block)
            np.einsum("ij,ij->i", windows[before[part]], kernels[phases[part]], out=out[part])
        if not known.all():
            near = max(step / 2, 1 - 1e-6)
            gaps = np.flatnonzero(~known)
            out[np.searchsorted(gaps, positions - near) < np.searchsorted(gaps, positions + near, "right")] = np.nan
    return result


@lru_cache(maxsize=8)
def _kernels(step: float) -> Floats:
    """One row of weights for each fraction of a sample from 0 to 1."""
    half = reach(step)
    cutoff = DECIMATING_CUTOFF / step if step > 1.001 else 1.0
    distance = np.arange(-half, half + 1) - np.linspace(0, 1, ceil(PHASES / max(step, 1.0)) + 1)[:, None]
    edge = np.linspace(0, 1, 2048)
    taper = np.interp(np.abs(distance) / half, edge, np.i0(KAISER_BETA * np.sqrt(1 - edge**2)), right=0)
    weights = np.sinc(cutoff * distance) * taper
    return weights / weights.sum(axis=1, keepdims=True)
