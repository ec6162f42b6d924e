"""Which channels to identify from, and how much their samples are worth."""

import numpy as np

from afterquake.identify.rates import bridged
from afterquake.nouns.arrays import Floats

LEAST_SHARED = 0.5  # of the best channel's samples
MOST_LOOKED_AT = 2**17  # samples
PIECES = 32
STEADY = 1.25  # steady vibration swells and fades this much by chance


def channel_scales(rows: list[Floats]) -> Floats:
    """Each channel's RMS; NaN for one that is flat, or whose gaps would cost the others most of the record."""
    scales = np.full(len(rows), np.nan)
    present = []
    for index, row in enumerate(rows):
        stride = 1 + len(row) // MOST_LOOKED_AT
        finite = row[::stride][np.isfinite(row[::stride])]
        if len(finite) and finite.min() < finite.max():
            scales[index] = finite.std(dtype=float)
        present.append(np.isfinite(row if np.isfinite(row).all() else bridged(row[None])[0])[::stride].copy())
    counts = np.array([np.count_nonzero(mask) for mask in present]) * np.isfinite(scales)
    shared = np.ones_like(present[0])
    for index in np.argsort(-counts, kind="stable"):
        if counts[index] and np.count_nonzero(shared & present[index]) >= LEAST_SHARED * counts.max():
            shared &= present[index]
        else:
            scales[index] = np.nan
    return scales


def burstiness(rows: list[Floats]) -> float:
    """How many samples are worth one of steady vibration. Where a burst holds the power, only its samples count."""
    each = []
    for row in rows[:: 1 + len(rows) // 8]:
        steps = [np.diff(piece.astype(float)) for piece in np.array_split(row, PIECES)]
        powers = np.array([np.mean(finite**2) for step in steps if len(finite := step[np.isfinite(step)])])
        if powers.any():
            each.append(np.mean((powers / powers.mean()) ** 2))
    return max(1.0, float(np.median(each)) / STEADY) if each else 1.0
