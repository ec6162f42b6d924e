"""How drift may vary with height where no structural model tells: smoothly, but for the ground storey and a podium.

The figures were set on simulated walls, braced bays, frames and dual systems.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from afterquake.core.arrays import Booleans, Floats

# In each band, as shares of the height: over how much of it a shape changes, and drift feels the base or the roof.
CORRELATION_LENGTHS = np.array([0.8, 0.4, 0.2])
END_REACH = np.array([0.18, 0.2, 0.1])
ROCKING_SD = 0.1  # of the drift that soil adds to every storey, as a share of the rest
PODIUM_TOPS = np.linspace(0.08, 0.4, 6)  # as shares of the storeys
PODIUM_PROBABILITY, PODIUM_DRIFT, PODIUM_SD = 0.06, 0.28, 0.5  # its drift is a share of what it would be without one


class Profile(NamedTuple):
    """Deviations are shares of the drift."""

    probability: float
    base_restraint: float  # the share of the drift that a fixed base holds back
    taper: float  # the share that is gone at the roof
    height_power: float  # a taller storey drifts more, by this power of its height
    smooth_sd: float
    ground_storey_sd: float
    storey_sd: float


PROFILES = {
    "bending": Profile(0.55, 0.9, 0.05, 0.0, 0.15, 0.05, 0.005),
    "shear": Profile(0.35, 0.2, 0.8, 0.7, 0.3, 0.35, 0.04),
    "irregular": Profile(0.1, 0.4, 0.3, 0.3, 0.45, 0.2, 0.15),
}


@lru_cache(maxsize=16)
def profile_covariances(heights: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Rivals by bands by storeys by storeys: the covariance of the storeys' displacements. And their probabilities."""
    count, covariances, probabilities = len(heights), [], []
    places = (np.cumsum(heights) - np.divide(heights, 2)) / sum(heights)
    base, roof = np.exp(-np.array([places, 1 - places])[:, None] / END_REACH[:, None])
    patterns = np.array([2 * places - 1, base[0]])
    podiums = np.arange(count) < np.array(sorted({0, *np.ceil(PODIUM_TOPS * count)}))[:, None, None]
    odds = np.where(podiums.any(axis=(1, 2)), PODIUM_PROBABILITY / (len(podiums) - 1), 1 - PODIUM_PROBABILITY)
    for profile in PROFILES.values():
        own = np.eye(count) * profile.storey_sd**2
        own[0, 0] += profile.ground_storey_sd**2
        covariance = smooth_correlation(count) + own / profile.smooth_sd**2
        covariance[0] = 1 + own + profile.smooth_sd**2 * (smooth_correlation(count)[0] + patterns.T @ patterns)
        sizes = (1 - profile.base_restraint * base) * (1 - profile.taper * roof)
        sizes = (
            sizes
            * np.power(np.divide(heights, np.mean(heights)), profile.height_power)
            * np.where(podiums, PODIUM_DRIFT, 1)
        )
        covariance = covariance * (1 + PODIUM_SD**2 * outer(podiums)) * outer(sizes)
        covariances.append((covariance + ROCKING_SD**2) * np.outer(heights, heights))
        probabilities.append(profile.probability * odds)
    return np.concatenate(covariances), np.concatenate(probabilities)


def outer(values: Floats | Booleans) -> Floats:
    """Each row's products with itself."""
    return np.multiply(values[..., :, None], values[..., None, :], dtype=float)


@lru_cache(maxsize=64)
def smooth_correlation(count: int) -> Floats:
    """Bands by points by points: Matern's correlation, of order 5/2."""
    places = np.arange(count) / count
    distance = np.sqrt(5) * np.abs(places - places[:, None]) / CORRELATION_LENGTHS[:, None, None]
    return (1 + distance + distance**2 / 3) * np.exp(-distance)
