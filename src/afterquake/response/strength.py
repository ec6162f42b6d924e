"""Whether shaking could have reached a drift limit, judged from one sensor alone."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.response.limits import drift_limits, drifts_per_metre
from afterquake.signals.integration import SineSeries, without_offset
from afterquake.signals.response_spectrum import pseudo_accelerations

# The first periods that a building may have, in seconds a storey, and how far its roof outruns an oscillator.
PERIODS_PER_STOREY = np.geomspace(0.05, 0.2, 8)
ROOF_PARTICIPATION = 1.3


def plausible_share(
    acceleration: Floats, sample_rate: float, floor: int, building: Building, sway: float | None = None
) -> float:
    """The most of its limit that a storey may have drifted, given one floor's motion (with no gaps).

    All of an upper floor's displacement is taken as drift below it. From the ground's, the building is given the
    worst period that its storeys allow. Where the storeys above the floor were measured, `sway` is their first
    frequency, and only those below are judged.
    """
    if floor:
        corner = sway / 2 if sway else 1 / (1 + 2 * PERIODS_PER_STOREY[-1] * building.storeys)
        displacement = np.abs(SineSeries.of(acceleration[None], sample_rate).displacement(corner)).max()
    else:
        periods = PERIODS_PER_STOREY * (building.storeys + 1)
        spectrum = pseudo_accelerations(without_offset(acceleration[None]), sample_rate, periods)
        displacement = ROOF_PARTICIPATION * (spectrum * (periods / (2 * np.pi)) ** 2).max()
    shares = drifts_per_metre(building, 0, floor or building.storeys)[1] / drift_limits(building)
    return float(displacement * shares[: floor if sway else None].max())
