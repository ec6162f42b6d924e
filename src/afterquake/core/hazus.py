"""Hazus's building types, and the drifts and accelerations at which each of its damage states begins.

The figures are the medians of FEMA's Hazus Earthquake Model Technical Manual 5.1, as tabulated in the NHERI
SimCenter's Damage and Loss Model Library. They are for moderate-code design, or low-code for the three types that
modern codes forbid (S5, C3, URM). Slight damage begins at the same drift for high, moderate and low code.
"""

from bisect import bisect_right
from collections.abc import Sequence

GRAVITY = 9.80665
DAMAGE_STATES = ("none", "slight", "moderate", "extensive", "complete")
# Peak floor accelerations, for ceilings, pipes and equipment.
CONTENTS_ACCELERATIONS = tuple(GRAVITY * share for share in (0.25, 0.5, 1.0, 2.0))

_WOOD = (0.004, 0.0099, 0.0306, 0.075)
_BRACED_OR_CONCRETE_FRAME = (0.005, 0.0087, 0.0233, 0.06)
_WALLS = (0.004, 0.0069, 0.0187, 0.0525)
_LIGHT = (0.004, 0.007, 0.0187, 0.0525)
_UNREINFORCED = (0.003, 0.006, 0.015, 0.035)

# Each type's low-rise drifts, and the height classes that it has.
_TYPES = {
    "W1": (_WOOD, ""),
    "W2": (_WOOD, ""),
    "S1": ((0.006, 0.0104, 0.0235, 0.06), "LMH"),
    "S2": (_BRACED_OR_CONCRETE_FRAME, "LMH"),
    "S3": (_LIGHT, ""),
    "S4": (_WALLS, "LMH"),
    "S5": (_UNREINFORCED, "LMH"),
    "C1": (_BRACED_OR_CONCRETE_FRAME, "LMH"),
    "C2": ((0.004, 0.0084, 0.0232, 0.06), "LMH"),
    "C3": (_UNREINFORCED, "LMH"),
    "PC1": (_LIGHT, ""),
    "PC2": (_WALLS, "LMH"),
    "RM1": (_WALLS, "LM"),
    "RM2": (_WALLS, "LMH"),
    "URM": (_UNREINFORCED, "LM"),
    "MH": ((0.004, 0.008, 0.024, 0.07), ""),
}
_SHARE_OF_LOW_RISE = {"": 1.0, "L": 1.0, "M": 2 / 3, "H": 1 / 2}

BUILDING_TYPES = tuple(name + height for name, (_, heights) in _TYPES.items() for height in ("", *heights))


def drift_thresholds(system: str, storeys: int) -> tuple[float, ...]:
    """Where slight, moderate, extensive and complete damage begin. A bare type takes its class from `storeys`."""
    if system in _TYPES:
        drifts, heights = _TYPES[system]
        taller = (storeys >= (3 if system == "URM" else 4)) + (storeys >= 8)
        height = heights[: taller + 1][-1:]
    else:
        drifts, height = _TYPES[system[:-1]][0], system[-1]
    return tuple(round(drift * _SHARE_OF_LOW_RISE[height], 4) for drift in drifts)


def damage_state(peak: float, thresholds: Sequence[float]) -> str:
    return DAMAGE_STATES[bisect_right(thresholds, peak)]
