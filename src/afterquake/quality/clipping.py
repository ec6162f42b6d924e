"""A sensor that ran out of range piles its samples up at one value, or wraps them round to the other end."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.measurement import Measurement
from afterquake.core.problem import SensorProblem
from afterquake.signals.gaps import longest_run

# Shares of the swing from the centre. A smooth peak spends 3.5 times as long in the second as in the first.
AT_THE_RAIL = 0.004
NEAR_THE_RAIL = 0.05
NEAR_QUANTA = 10.5
MANY_PEAKS = 0.005  # of all samples
FEWEST_AT_THE_RAIL, FEWEST_EQUAL_SAMPLES = 6, 3
LOPSIDED = 0.2  # of the range: the most by which a wrapped channel's centre lies off its middle
BESIDE, SMOOTH = 5, 0.25  # samples around a jump, and the RMS of their second differences as a share of it


def clipped_channels(measurement: Measurement, rows: list[int], centres: Floats) -> dict[int, SensorProblem]:
    found = {}
    for row in rows:
        swing = measurement.acceleration[row] - centres[row]
        if piled := _piled_up(swing) + _piled_up(-swing):
            seen = f"is clipped: {piled} samples lie at the end of its range"
        elif wraps := _wraps(swing):
            seen = f"overflowed: it jumps from one end of its range to the other {wraps} times"
        else:
            continue
        channel = measurement.channels[row]
        found[row] = SensorProblem(channel, "clipped", f"{channel} {seen}, so it was left out.")
    return found


def _wraps(swing: Floats) -> int:
    """The jumps across the range, if the motion around them is smooth once a whole range is taken from each."""
    top, bottom, steps = np.fmax.reduce(swing), np.fmin.reduce(swing), np.diff(swing)
    span = top - bottom
    (jumps,) = (np.abs(steps) > span / 2).nonzero()
    if len(jumps) < 2 or abs(top + bottom) > 2 * LOPSIDED * span:
        return 0
    around = steps[np.clip(jumps + np.arange(-BESIDE, BESIDE + 1)[:, None], 0, len(steps) - 1)]
    bends = np.diff(around - span * np.round(around / span), axis=0)
    return len(jumps) if np.sqrt(np.mean(np.nan_to_num(bends) ** 2)) < SMOOTH * np.abs(steps[jumps]).mean() else 0


def _piled_up(swing: Floats) -> int:
    """The samples at the upper rail, if they are more than a peak explains."""
    top = np.fmax.reduce(swing)
    railed = swing >= (1 - AT_THE_RAIL) * top
    at_rail = int(np.count_nonzero(railed))
    # One plateau that is not quite level is a storey that yields, and so limits the force on the floors above it.
    first, last = railed.argmax(), len(swing) - railed[::-1].argmax()
    few = at_rail < FEWEST_AT_THE_RAIL or swing[first:last].min() >= (1 - NEAR_THE_RAIL) * top
    if few and np.count_nonzero(swing == top) < FEWEST_EQUAL_SAMPLES:
        return 0
    # Clipping cuts peaks flat. A few that are equal and still sharp have lost nothing.
    if longest_run(railed) < FEWEST_EQUAL_SAMPLES and at_rail < MANY_PEAKS * len(swing):
        return 0
    if np.count_nonzero(swing >= (1 - NEAR_THE_RAIL) * top) >= 2 * at_rail:
        return 0
    # Coarse steps flatten every peak: look at least a few steps down.
    near = max(NEAR_THE_RAIL * top, NEAR_QUANTA * quantum(swing))
    return at_rail if near < top and np.count_nonzero(swing >= top - near) < 2 * at_rail else 0


def quantum(channel: Floats) -> float:
    """The smallest step between the values that a channel takes."""
    return float(np.diff(np.unique(channel[np.isfinite(channel)])).min(initial=np.inf))
