"""A bound on the demand ratio (drift over its limit), from one sensor alone.

From the ground it is the coefficient method's roof displacement: FEMA 356 (2000), section 3.3.3.3.2.
"""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.response.limits import drift_limits, drifts_per_metre
from afterquake.signals.integration import SineSeries, without_offset
from afterquake.signals.response_spectrum import pseudo_accelerations

# The first periods that a building may have, in seconds a storey, and how far its roof outruns an oscillator.
PERIODS_PER_STOREY = np.geomspace(0.05, 0.2, 8)
ROOF_PARTICIPATION = 1.3
HARMLESS_RATIO = 0.5  # a storey below this share of its limit is taken to be elastic


def demand_ratio_bound(
    acceleration: Floats, sample_rate: float, floor: int, building: Building, fundamental: float | None = None
) -> float:
    """The most of its limit that a storey may have drifted, given one floor's motion (with no gaps).

    All of an upper floor's displacement is taken as drift below it. From the ground's, the building is given the
    worst period that its storeys allow. Where the storeys above the floor were measured, `fundamental` is their first
    frequency in Hz, and only those below are judged.
    """
    if floor:
        corner = fundamental / 2 if fundamental else 1 / (1 + 2 * PERIODS_PER_STOREY[-1] * building.storeys)
        displacement = np.abs(SineSeries.of(acceleration[None], sample_rate).displacement(corner)).max()
    else:
        periods = PERIODS_PER_STOREY * (building.storeys + 1)
        spectrum = pseudo_accelerations(without_offset(acceleration[None]), sample_rate, periods)
        displacement = ROOF_PARTICIPATION * (spectrum * (periods / (2 * np.pi)) ** 2).max()
    ratios = drifts_per_metre(building, 0, floor or building.storeys)[1] / drift_limits(building)
    return float(displacement * ratios[: floor if fundamental else None].max())
