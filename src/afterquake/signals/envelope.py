"""The energy of each channel, second by second."""

from functools import lru_cache

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.signals.gaps import bridge_gaps

# A block's mean counts as motion only where it departs from the mean of this many blocks around it.
OFFSET_BLOCKS = 11
SUSTAINED_BLOCKS = 3


def block_length(samples: int, sample_rate: float) -> int:
    """The samples in a block: those of one second at `sample_rate` (Hz), and no more than the record has."""
    return min(samples, max(round(sample_rate), 4))


def block_moments(values: Floats, sample_rate: float) -> tuple[Floats, Floats]:
    """The mean and variance of each second.

    Parameters
    ----------
    values : array, (channels, samples)
        NaN is a gap.
    sample_rate : float
        In Hz.

    Returns
    -------
    means, variances : array, (channels, blocks)
        NaN where a block is mostly gap. The last block ends with the record.
    """
    length = block_length(values.shape[1], sample_rate)
    means, variances = _moments(values, length)
    for row in np.flatnonzero(~np.isfinite(means.sum(axis=1))):
        channel = values[row : row + 1]
        mostly_gap = _moments(np.isfinite(channel), length)[0] < 0.5
        means[row], variances[row] = np.where(mostly_gap, np.nan, _moments(bridge_gaps(channel), length))[:, 0]
    return means, variances


def block_energy(means: Floats, variances: Floats) -> Floats:
    """Mean square about an offset that may wander: sways longer than a block count, and gravity does not.

    Parameters
    ----------
    means, variances : array, (channels, blocks)
        From `block_moments`.
    """
    means = bridge_gaps(means)
    # The median of three keeps a spike out of its neighbours' offsets.
    smooth, left, right = means.copy(), means[:, :-2], means[:, 2:]
    smooth[:, 1:-1] = np.clip(means[:, 1:-1], np.minimum(left, right), np.maximum(left, right))
    return bridge_gaps(variances) + (means - running_mean(smooth, OFFSET_BLOCKS)) ** 2


def running_mean(values: Floats, length: int) -> Floats:
    """Along the last axis, centred, over fewer points near the ends."""
    count = values.shape[-1]
    totals = np.zeros((*values.shape[:-1], count + 1))
    np.cumsum(values, axis=-1, out=totals[..., 1:])
    first, last = _spans(count, length)
    return (totals.take(last, axis=-1) - totals.take(first, axis=-1)) / (last - first)


@lru_cache(maxsize=32)
def _spans(count: int, length: int) -> tuple[Integers, Integers]:
    return np.maximum(np.arange(count) - length // 2, 0), np.minimum(np.arange(count) + length // 2 + 1, count)


def sustained(energy: Floats) -> Floats:
    """The energy held through each run of a few blocks, which a spike cannot raise."""
    held = energy
    for _ in range(min(SUSTAINED_BLOCKS, energy.shape[-1]) - 1):
        held = np.minimum(held[..., 1:], held[..., :-1])
    return held


def largest(values: Floats) -> Floats:
    """The peak size along the last axis, with no copy made."""
    return np.maximum(values.max(axis=-1), -values.min(axis=-1))


def quantile(values: Floats, share: float) -> Floats:
    """The nearest rank along the last axis, at a fraction of `np.quantile`'s cost on small arrays."""
    rank = int(share * (values.shape[-1] - 1))
    return np.partition(values, rank, axis=-1)[..., rank]


def _moments(values: Floats | Booleans, length: int) -> tuple[Floats, Floats]:
    samples = np.asarray(values, dtype=float)
    whole, left_over = divmod(samples.shape[1], length)
    pieces = [samples[:, : whole * length].reshape(len(samples), whole, length)]
    if left_over:
        pieces.append(samples[:, None, -length:])
    with np.errstate(invalid="ignore"):
        means = np.hstack([piece @ np.full(length, 1 / length) for piece in pieces])
        variances = np.hstack([np.vecdot(piece, piece) for piece in pieces]) / length - means**2
    # What is left of a constant block is rounding.
    variances[variances < 1e-14 * means**2] = 0.0
    return means, variances
