"""A record as gap-free stretches at several rates, so that slow and fast modes are each seen at a rate that suits."""

from collections.abc import Iterator

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.signals.decimation import decimate
from afterquake.signals.gaps import bridge_gaps

RATE_STEP = 4  # from one rate to the next
FREE_OF_ALIASES = 0.36  # share of a lowered rate
# Half power at the new Nyquist frequency keeps white noise white; the usual steep filter would add false poles.
TAPS = np.sinc(1.07 * np.arange(-40, 41) / RATE_STEP) * np.kaiser(81, 7.5)
TAPS /= TAPS.sum()
BRIDGED_SAMPLES = 3


def at_each_rate(values: Floats, count: int) -> Iterator[Floats]:
    """`values` (channels by samples, overwritten), then at each lower rate. A gap in one channel becomes one in all."""
    values = bridge_gaps(np.asarray(values, float), BRIDGED_SAMPLES)
    missing = np.isnan(values.sum(axis=0))
    values[:, missing] = 0.0
    values -= values.sum(axis=1, keepdims=True) / max(1, np.count_nonzero(~missing))
    lost = missing[None].astype(float)
    for level in range(count):
        if level:
            values = decimate(np.nan_to_num(values) if missing.any() else values, RATE_STEP, TAPS)
            lost = decimate(lost, RATE_STEP, TAPS)
            missing = np.abs(lost[0]) > 0.05  # a gap that is brief at this rate is only a little noise
        values[:, missing] = np.nan
        yield values
