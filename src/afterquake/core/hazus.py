"""Hazus's building types, and the median demand of each damage state in one storey.

The figures are those of FEMA's Hazus Earthquake Model Technical Manual 5.1, as the NHERI SimCenter's Damage and Loss
Model Library gives them for single storeys (seismic/building/subassembly). They do not depend on the building's height:
Hazus's reductions for taller buildings apply to the roof's drift.
"""

from typing import Literal, get_args

GRAVITY = 9.80665

Severity = Literal["none", "slight", "moderate", "extensive", "complete"]
DAMAGE_STATES: tuple[Severity, ...] = get_args(Severity)

# Logarithmic standard deviations.
STRUCTURAL_DISPERSION, DRIFT_SENSITIVE_DISPERSION, ACCELERATION_SENSITIVE_DISPERSION = 0.4, 0.5, 0.6

# The medians of slight, moderate, extensive and complete damage: drift ratios, or peak floor accelerations in g.
DRIFT_SENSITIVE = (0.004, 0.008, 0.025, 0.05)
ACCELERATION_SENSITIVE = {
    "pre": (0.2, 0.4, 0.8, 1.6),
    "low": (0.2, 0.4, 0.8, 1.6),
    "moderate": (0.25, 0.5, 1.0, 2.0),
    "high": (0.3, 0.6, 1.2, 2.4),
}
_WOOD = {
    "pre": (0.0032, 0.0079, 0.0245, 0.06),
    "low": (0.004, 0.0099, 0.0306, 0.075),
    "moderate": (0.004, 0.0099, 0.0306, 0.075),
    "high": (0.004, 0.012, 0.04, 0.1),
}
_STEEL_FRAME = {
    "pre": (0.0048, 0.0076, 0.0162, 0.04),
    "low": (0.006, 0.0096, 0.0203, 0.05),
    "moderate": (0.006, 0.0104, 0.0235, 0.06),
    "high": (0.006, 0.012, 0.03, 0.08),
}
_BRACED_OR_CONCRETE_FRAME = {
    "pre": (0.004, 0.0064, 0.016, 0.04),
    "low": (0.005, 0.008, 0.02, 0.05),
    "moderate": (0.005, 0.0087, 0.0233, 0.06),
    "high": (0.005, 0.01, 0.03, 0.08),
}
_LIGHT = {
    "pre": (0.0032, 0.0051, 0.0128, 0.035),
    "low": (0.004, 0.0064, 0.0161, 0.0438),
    "moderate": (0.004, 0.007, 0.0187, 0.0525),
    "high": (0.004, 0.008, 0.024, 0.07),
}
_WALLS = {
    "pre": (0.0032, 0.0051, 0.0128, 0.035),
    "low": (0.004, 0.0064, 0.0161, 0.0438),
    "moderate": (0.004, 0.0069, 0.0187, 0.0525),
    "high": (0.004, 0.008, 0.024, 0.07),
}
_CONCRETE_WALLS = {
    "pre": (0.0032, 0.0061, 0.0158, 0.04),
    "low": (0.004, 0.0076, 0.0197, 0.05),
    "moderate": (0.004, 0.0084, 0.0232, 0.06),
    "high": (0.004, 0.01, 0.03, 0.08),
}
_UNREINFORCED = {
    "pre": (0.0024, 0.0048, 0.012, 0.028),
    "low": (0.003, 0.006, 0.015, 0.035),
}
_MOBILE = {
    "pre": (0.0032, 0.0064, 0.0192, 0.056),
    "low": (0.004, 0.008, 0.024, 0.07),
    "moderate": (0.004, 0.008, 0.024, 0.07),
    "high": (0.004, 0.008, 0.024, 0.07),
}

# Each type's drifts by design level, and the height classes that its name may end in.
_TYPES = {
    "W1": (_WOOD, ""),
    "W2": (_WOOD, ""),
    "S1": (_STEEL_FRAME, "LMH"),
    "S2": (_BRACED_OR_CONCRETE_FRAME, "LMH"),
    "S3": (_LIGHT, ""),
    "S4": (_WALLS, "LMH"),
    "S5": (_UNREINFORCED, "LMH"),
    "C1": (_BRACED_OR_CONCRETE_FRAME, "LMH"),
    "C2": (_CONCRETE_WALLS, "LMH"),
    "C3": (_UNREINFORCED, "LMH"),
    "PC1": (_LIGHT, ""),
    "PC2": (_WALLS, "LMH"),
    "RM1": (_WALLS, "LM"),
    "RM2": (_WALLS, "LMH"),
    "URM": (_UNREINFORCED, "LM"),
    "MH": (_MOBILE, ""),
}

BUILDING_TYPES = tuple(name + height for name, (_, heights) in _TYPES.items() for height in ("", *heights))


def bare_type(system: str) -> str:
    """One of `BUILDING_TYPES` without its height class: "C1" for "C1M"."""
    return system if system in _TYPES else system[:-1]


def tabulated_level(system: str, design_level: str) -> str:
    """The design level whose figures apply: at most "low" for the types that modern codes forbid (S5, C3, URM)."""
    return design_level if design_level in _TYPES[bare_type(system)][0] else "low"


def structural_medians(system: str, design_level: str) -> tuple[float, ...]:
    """The storey drift ratios at which slight, moderate, extensive and complete damage are as likely as not.

    Parameters
    ----------
    system : str
        One of `BUILDING_TYPES`.
    design_level : {"pre", "low", "moderate", "high"}
    """
    return _TYPES[bare_type(system)][0][tabulated_level(system, design_level)]
