"""A sensor that ran out of range piles its samples up at one value."""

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


def clipped_channels(measurement: Measurement, rows: list[int], centres: Floats) -> dict[int, SensorProblem]:
    found = {}
    for row in rows:
        swing = measurement.acceleration[row] - centres[row]
        piled = _piled_up(swing) + _piled_up(-swing)
        if piled:
            channel = measurement.channels[row]
            detail = f"{channel} is clipped: {piled} samples lie at the end of its range, so it was left out."
            found[row] = SensorProblem(channel, "clipped", detail)
    return found


def _piled_up(swing: Floats) -> int:
    """The samples at the upper rail, if they are more than a peak explains."""
    top = np.fmax.reduce(swing)
    railed = swing >= (1 - AT_THE_RAIL) * top
    at_rail = int(np.count_nonzero(railed))
    # One plateau that is not quite level is a storey that yields, and so limits the force on the floors above it.
    few = at_rail < FEWEST_AT_THE_RAIL or longest_run(railed) == at_rail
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
