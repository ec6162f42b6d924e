"""Places where samples were taken out and the rest closed up, so that no gap shows.

A floor's next sample follows from the floors' last few and from the ground's motion. Across a splice, neither side
predicts the other.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Floats, Integers
from afterquake.core.shaking import STILL_GROUND
from afterquake.signals.envelope import largest, running_mean
from afterquake.signals.gaps import bridge_gaps, runs

ORDER = 8  # of the vector autoregression
ACROSS, BESIDE = 2, 30  # samples on each side: whose errors are tested, and whose errors set the scale
FITTED_SAMPLES = 1000
MOST_CHANNELS = 3  # of each half of the floors
# Of a channel's range. A first arrival out of the quiet jumps less, and so does a jolt that the ground passes up.
LEAST_ERROR, LEAST_JUMP = 0.001, 0.01
RIDGE = 1e-9
FLOORS_BREAK = 5.0  # their surprise. Whole records of real buildings reach 4.5
ALL_BREAK = 60.0  # the floors' surprise times the square of the ground's. A sudden loss of stiffness seldom reaches it
NO_GROUND, NO_QUAKE = 2.0, 2.6  # its surprise with no sensor; and where it is still, so that nothing can fracture


def find_splices(ground: Floats, floors: Floats) -> Integers:
    """The first sample after each splice.

    A knock or a glitch surprises only the lower floors or the upper ones, a jolt only the ground, and a fracture only
    the floors. A splice surprises them all at one sample.

    Parameters
    ----------
    ground, floors : array, (channels, samples)
        The floors are in order of height. NaN is a gap, whose edges are no splices.
    """
    if floors.shape[1] < 4 * BESIDE or not len(floors):
        return np.zeros(0, int)
    # The lowest floor alone may move too little to show a jump.
    lower, upper = np.split(floors, [min((len(floors) + 1) // 2, len(floors) - 1)])
    surprise = _surprise(upper[-MOST_CHANNELS:], ground)
    if surprise.max() > FLOORS_BREAK and len(lower):
        surprise = np.minimum(surprise, _surprise(lower[-MOST_CHANNELS:], ground))
    if surprise.max() <= FLOORS_BREAK:
        return np.zeros(0, int)
    ground_range, ranges = (np.ptp(bridge_gaps(each), axis=1) for each in (ground, upper))
    moved = ground_range.max(initial=0) > STILL_GROUND * ranges.max()
    below = _surprise(ground, ground[:0]) if moved else NO_QUAKE if len(ground) else NO_GROUND
    middles = np.add(*runs((surprise > FLOORS_BREAK) & (surprise * below**2 > ALL_BREAK))) // 2
    present = np.isfinite(np.vstack([ground, floors])).all(axis=0)
    return np.array(
        [
            sample
            for sample in middles
            if present[sample - ORDER : sample + ORDER].all()
            and (largest(np.diff(upper[:, sample - 3 : sample + 3], 3)) > LEAST_JUMP * ranges).any()
        ],
        int,
    )


def _surprise(outputs: Floats, inputs: Floats) -> Floats:
    """Before each sample: the error in predicting the outputs across that place, over the error beside it.

    It is the geometric mean of this ratio forwards and backwards in time.
    """
    values = np.vstack([inputs, outputs])
    present = np.isfinite(values)
    means = values.sum(axis=1, where=present) / np.maximum(present.sum(axis=1), 1)
    values = np.where(present, values - means[:, None], 0.0)
    values /= largest(values)[:, None] + 1e-300
    lags = sliding_window_view(values, ORDER + 1, axis=1).transpose(2, 0, 1).reshape(len(values) * (ORDER + 1), -1)
    # Rough stretches count for less, so that a splice does not shape the fit.
    roughness = running_mean(np.square(np.diff(values, 3)).sum(axis=0), ORDER + 1)[ORDER // 2 - 1 :][: lags.shape[1]]
    some = slice(None, None, max(lags.shape[1] // FITTED_SAMPLES, 1))
    weighted = lags[:, some] / np.sqrt(roughness[some] + 0.01 * roughness.mean() + 1e-30)
    products = weighted @ weighted.T
    precision = np.linalg.inv(products + np.diag(RIDGE * products.diagonal() + 1e-30))
    ratios = []
    for predicted, way in ((slice(-len(outputs), None), 1), (slice(len(inputs), len(values)), -1)):
        filters = np.linalg.solve(precision[predicted, predicted], precision[predicted])
        totals = np.square(filters @ lags)[:, ::way].cumsum(axis=1)
        earlier, here, later = totals[:, : -BESIDE - ACROSS], totals[:, BESIDE:-ACROSS], totals[:, BESIDE + ACROSS :]
        ratio = (later - here) / ACROSS / ((here - earlier) / BESIDE + LEAST_ERROR**2)
        ratios.append(np.pad(ratio.mean(axis=0), (ORDER + BESIDE + 1, ACROSS))[::way])
    return np.sqrt(np.sqrt(ratios[0] * ratios[1]))
