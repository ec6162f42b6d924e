"""A record as gap-free stretches at several rates, so that slow and fast modes are each seen at a rate that suits."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Floats

STEP = 4  # from one rate to the next
FREE_OF_ALIASES = 0.36  # share of a lowered rate
TAPS = 81
OUTPUTS_A_ROW = 16
BRIDGED_SAMPLES = 3


def bridged(values: Floats) -> Floats:
    """Fill the shortest gaps (channels by samples) with straight lines, in place."""
    for row in values:
        missing = ~np.isfinite(row)
        row[missing] = np.nan
        if missing.any() and not missing.all():
            present, absent = np.flatnonzero(~missing), np.flatnonzero(missing)
            lengths = np.diff(present, prepend=-1, append=len(row))[np.searchsorted(present, absent)] - 1
            row[absent] = np.where(lengths <= BRIDGED_SAMPLES, np.interp(absent, present, row[present]), np.nan)
    return values


def at_each_rate(values: Floats, count: int) -> Iterator[Floats]:
    """`values` (channels by samples, overwritten), then at each lower rate. A gap in one channel becomes one in all."""
    values = bridged(np.asarray(values, float))
    missing = np.isnan(values.sum(axis=0))
    values[:, missing] = 0.0
    values -= values.sum(axis=1, keepdims=True) / max(1, np.count_nonzero(~missing))
    lost = missing[None].astype(float)
    for level in range(count):
        if level:
            values, lost = _lowered(np.nan_to_num(values) if missing.any() else values), _lowered(lost)
            missing = np.abs(lost[0]) > 0.05  # a gap that is brief at this rate is only a little noise
        values[:, missing] = np.nan
        yield values


def _lowered(values: Floats) -> Floats:
    """Filter and keep every fourth sample, as one matrix product. Only fully covered samples are kept."""
    bank = _filter_bank()
    count = max(0, (values.shape[1] - TAPS) // STEP + 1)
    lowered = np.empty((len(values), count))
    for row, target in zip(values, lowered, strict=True):
        windows = sliding_window_view(np.append(row, np.zeros(len(bank))), len(bank))[:: STEP * OUTPUTS_A_ROW]
        target[:] = (np.ascontiguousarray(windows) @ bank).ravel()[:count]
    return lowered


@cache
def _filter_bank() -> Floats:
    # Half power at the new Nyquist frequency keeps white noise white; the usual steep filter would add false poles.
    taps = np.sinc(1.07 * (np.arange(TAPS) - TAPS // 2) / STEP) * np.kaiser(TAPS, 7.5)
    bank = np.zeros((TAPS + STEP * (OUTPUTS_A_ROW - 1), OUTPUTS_A_ROW))
    for output in range(OUTPUTS_A_ROW):
        bank[STEP * output : STEP * output + TAPS, output] = taps / taps.sum()
    return bank
