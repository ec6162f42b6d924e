"""The drift that each storey may reach, and how drift is shared between storeys that have no sensor between them."""

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.building import Building
from afterquake.core.hazus import structural_medians

DEFAULT_DRIFT_LIMIT = 0.005
# Only to judge whether shaking was strong. Low, so that it errs towards strong.
ASSUMED_STOREY_HEIGHT = 3.0
# How much further drift may gather in one storey, each time that the storeys between two sensors double.
GATHERING = 0.15


def drift_limits(building: Building, axis: str | None = None) -> Floats:
    """Each storey's limit of drift ratio along "x" or "y"; with no axis, the lesser of the two."""
    default = structural_medians(building.system, building.design_level)[0] if building.system else DEFAULT_DRIFT_LIMIT
    return np.min([building.drift_limit_along(each) or [default] * building.storeys for each in axis or "xy"], axis=0)


def storey_heights(building: Building) -> Floats:
    return np.array(building.storey_heights or [ASSUMED_STOREY_HEIGHT] * building.storeys)


def drifts_per_metre(building: Building, lower: int | Integers, upper: int | Integers) -> tuple[Floats, Floats]:
    """Every storey's likely drift, and its bound, when floor `upper` moves a metre past floor `lower`.

    Buildings lie between two shapes: equal drifts, where stiffness tapers with the shear, and the first mode of equal
    storeys. A storey with a wider limit, such as an isolated one, is taken to be softer in proportion. Each storey
    may be given its own pair of floors.
    """
    limits, heights, storeys = drift_limits(building), storey_heights(building), building.storeys
    shapes = limits * np.array([np.ones(storeys), np.cos(np.pi * (np.arange(storeys) + 0.5) / (2 * storeys + 1))])
    sways = np.cumsum(np.hstack([np.zeros((2, 1)), shapes * heights]), axis=1)
    shapes /= sways[:, np.atleast_1d(upper)] - sways[:, np.atleast_1d(lower)]
    reach = np.maximum(np.arange(1, storeys + 1), upper) - np.minimum(np.arange(storeys), lower)
    return shapes.mean(axis=0), shapes.max(axis=0) * (1 + GATHERING * np.log2(reach))
