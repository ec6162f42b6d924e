"""Two-component ground motions, cut to the part that can harm the frame."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.signals.resampling import resample
from afterquake.studies.eltouny_liang.earthquake import SAMPLE_RATE

ARIAS_SHARES = (0.001, 0.99)
TAPER_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class Motion:
    name: str
    ground: Floats  # x and y by samples, m/s2, at SAMPLE_RATE


def paired(name: str, components: list[tuple[Floats, float]]) -> Motion:
    """From one or two components, each in m/s2 with its rate in Hz. A lone one acts along x."""
    resampled = [resample(values[None], rate, SAMPLE_RATE)[0] for values, rate in components]
    both = np.array([values[: min(map(len, resampled))] for values in resampled])
    return Motion(name, significant_part(np.pad(both, ((0, 2 - len(both)), (0, 0)))))


def significant_part(ground: Floats) -> Floats:
    """From 0.1% to 99% of the Arias intensity, faded in and out."""
    intensity = np.cumsum((ground**2).sum(axis=0))
    first, last = np.searchsorted(intensity, intensity[-1] * np.array(ARIAS_SHARES))
    taper = round(TAPER_SECONDS * SAMPLE_RATE)
    part = ground[:, max(first - taper, 0) : last + taper]
    from_end = np.minimum(np.arange(part.shape[1]), np.arange(part.shape[1])[::-1])
    return part * np.minimum((from_end + 1) / taper, 1)
