"""Two-component ground motions, cut to the part that can harm the frame."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.signal import resample_poly

from afterquake.core.arrays import Floats
from afterquake.studies.eltouny_liang.earthquake import SAMPLE_RATE

ARIAS_SHARES = (0.001, 0.99)
TAPER_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class Motion:
    name: str
    ground: Floats  # x and y by samples, m/s2, at SAMPLE_RATE


def paired(name: str, components: list[Floats], sample_rate: float) -> Motion:
    ratio = Fraction(SAMPLE_RATE / sample_rate).limit_denominator(100)
    both = np.array([component[: min(map(len, components))] for component in components])
    return Motion(name, significant_part(resample_poly(both, ratio.numerator, ratio.denominator, axis=1)))


def significant_part(ground: Floats) -> Floats:
    """From 0.1% to 99% of the Arias intensity, faded in and out."""
    intensity = np.cumsum((ground**2).sum(axis=0))
    first, last = np.searchsorted(intensity, intensity[-1] * np.array(ARIAS_SHARES))
    taper = round(TAPER_SECONDS * SAMPLE_RATE)
    part = ground[:, max(first - taper, 0) : last + taper]
    from_end = np.minimum(np.arange(part.shape[1]), np.arange(part.shape[1])[::-1])
    return part * np.minimum((from_end + 1) / taper, 1)
