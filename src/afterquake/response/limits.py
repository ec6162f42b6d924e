"""The drift that each storey may reach."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.hazus import structural_medians

DEFAULT_DRIFT_LIMIT = 0.005
# Only to judge whether shaking was strong. Low, so that it errs towards strong.
ASSUMED_STOREY_HEIGHT = 3.0
FURTHEST_TRAVEL = 1.0  # m, of isolators whose limit is not given
GATHERING = 0.15  # how much further drift may gather in one storey, each time that the storeys double
HARMLESS_RATIO = 0.5  # a storey below this share of its limit is taken to be elastic


def drift_limits(building: Building, axis: str | None = None) -> Floats:
    """Each storey's limit of drift ratio along "x" or "y"; with no axis, the lesser of the two."""
    default = structural_medians(building.system, building.design_level)[0] if building.system else DEFAULT_DRIFT_LIMIT
    limits = np.min([building.drift_limit_along(each) or [default] * building.storeys for each in axis or "xy"], axis=0)
    if isolation := building.isolation:
        storey = isolation.storey - 1
        limits[storey] = (isolation.travel_limit or FURTHEST_TRAVEL) / storey_heights(building)[storey]
    return limits


def storey_heights(building: Building) -> Floats:
    return np.array(building.storey_heights or [ASSUMED_STOREY_HEIGHT] * building.storeys)


def displacement_at_limit(building: Building, floor: int) -> float:
    """The least displacement of a floor, in metres, at which a storey below it is likely to reach its limit.

    In the first mode of equal storeys the ground storey drifts most. One with a wider limit is softer in proportion.
    """
    shape = np.cos(np.pi * (np.arange(floor) + 0.5) / (2 * building.storeys + 1))
    allowed = (drift_limits(building) * storey_heights(building))[:floor]
    return float(allowed @ shape / shape[0] / (1 + GATHERING * np.log2(floor)))
