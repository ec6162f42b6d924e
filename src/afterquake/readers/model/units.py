"""The compound units of structural analysis programs, such as "ton-m²" and "kip-s²/ft"."""

import re
import unicodedata

import numpy as np

from afterquake.core.hazus import GRAVITY

Dimension = tuple[int, int, int]  # the powers of mass, length and time
NUMBER, MASS, LENGTH, TIME, FORCE, INERTIA = (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, -2), (1, 2, 0)
_POUND = 0.45359237 * GRAVITY
_SIZES = {
    NUMBER: {"rad": 1.0, "deg": np.pi / 180},
    MASS: {"kg": 1.0, "t": 1e3, "ton": 1e3, "tonne": 1e3, "slug": _POUND / 0.3048},
    LENGTH: {"m": 1.0, "cm": 0.01, "mm": 1e-3, "micron": 1e-6, "in": 0.0254, "ft": 0.3048},
    TIME: {"s": 1.0, "sec": 1.0},
    FORCE: {"n": 1.0, "kn": 1e3, "kgf": GRAVITY, "tonf": 1e3 * GRAVITY, "lb": _POUND, "lbf": _POUND,
            "kip": 1e3 * _POUND},
}  # fmt: skip
_UNITS = {word: (size, dimension) for dimension, sizes in _SIZES.items() for word, size in sizes.items()}


def size_of(units: str, dimension: Dimension) -> float | None:
    """One of these units in SI, or None if they are unknown or of another dimension."""
    size, powers = 1.0, np.zeros(3, int)
    above, _, below = unicodedata.normalize("NFKC", units).lower().replace("^", "").partition("/")
    for part, sign in ((above, 1), (below, -1)):
        for word, power in re.findall(r"([^\s\d*·.-]+)(\d?)", part):
            if word not in _UNITS:
                return None
            size *= _UNITS[word][0] ** (sign * int(power or 1))
            powers += sign * int(power or 1) * np.array(_UNITS[word][1])
    return size if tuple(powers) == dimension else None
