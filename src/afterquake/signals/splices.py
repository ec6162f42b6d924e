"""Places where samples were taken out and the rest closed up, so that no gap shows."""

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.signals.envelope import largest, quantile
from afterquake.signals.gaps import bridge_gaps, runs

ORDER = 3  # of the differences, which are small for any motion that the samples resolve
BESIDE = 30  # samples on each side
ABRUPT = 4.0  # times the rougher side's RMS. Real earthquakes reach 2, and simulated buildings that yield about 3
# Of a channel's peak. A coarse sensor's steps are smaller, and so is a jolt that the ground passes up.
LEAST_JUMP = 0.05
STEP_ENERGY = 6  # the sum of the squared differences of a unit step


def find_splices(values: Floats) -> Integers:
    """The samples at which most channels jump at once. A blow or a fracture reaches them one after another.

    Parameters
    ----------
    values : array, (channels, samples)
        NaN is a gap, whose edges are no splices.
    """
    span = 2 * BESIDE + ORDER + 1
    if not len(values) or values.shape[1] <= span + ORDER:
        return np.zeros(0, int)
    present = np.isfinite(values)
    values = bridge_gaps(values)
    totals = np.square(np.diff(values, ORDER)).cumsum(axis=1)
    count = totals.shape[1] - span
    edges = [totals[:, first : first + count] for first in (0, BESIDE, span - BESIDE, span)]
    before, across, after = np.diff(edges, axis=0)
    least = STEP_ENERGY * (LEAST_JUMP * largest(values - values.mean(axis=1, keepdims=True))[:, None]) ** 2
    excess = across - np.maximum(ABRUPT**2 * np.maximum(before, after) * (ORDER + 1) / BESIDE, least)
    middles = np.add(*runs(quantile(excess.T, 0.5) > 0)) // 2 + BESIDE + ORDER + 1
    return middles[[present[:, sample - BESIDE : sample + BESIDE].all() for sample in middles]]
