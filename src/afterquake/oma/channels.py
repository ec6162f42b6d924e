"""Which channels to identify from."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.oma.rates import BRIDGED_SAMPLES
from afterquake.signals.gaps import bridge_gaps

LEAST_SHARED = 0.5  # of the best channel's samples
MOST_LOOKED_AT = 2**17  # samples


def channel_scales(rows: list[Floats]) -> Floats:
    """Each channel's RMS; NaN for one that is flat, or whose gaps would cost the others most of the record."""
    scales = np.full(len(rows), np.nan)
    present = []
    for index, row in enumerate(rows):
        stride = 1 + len(row) // MOST_LOOKED_AT
        finite = row[::stride][np.isfinite(row[::stride])]
        if len(finite) and finite.min() < finite.max():
            scales[index] = finite.std(dtype=float)
        present.append(np.isfinite(bridge_gaps(row[None], BRIDGED_SAMPLES)[0, ::stride]))
    counts = np.array([np.count_nonzero(mask) for mask in present]) * np.isfinite(scales)
    shared = np.ones_like(present[0])
    for index in np.argsort(-counts, kind="stable"):
        if counts[index] and np.count_nonzero(shared & present[index]) >= LEAST_SHARED * counts.max():
            shared &= present[index]
        else:
            scales[index] = np.nan
    return scales
