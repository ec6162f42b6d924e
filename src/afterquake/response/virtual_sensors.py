"""Virtual sensors: the motion of every floor, kriged band by band from the floors that have sensors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.fft import dst, idst

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.response.kriging import Kriging, krige
from afterquake.response.limits import storey_heights
from afterquake.response.shape_covariance import Shapes, band_filters

# What a model may lack, as shares of the motion. The record chooses among them.
DISCREPANCIES = np.array([0.03, 0.12])
ROUGHNESS = 0.3  # the share of that which differs from one storey to the next
# The distance over which a shape changes, in each band, as a share of the height.
CORRELATION_LENGTHS = np.array([0.8, 0.4, 0.2])
MODEL_FREE = 0.1  # the prior probability that no model describes the building
ISOLATORS = 30.0  # their displacement, to that of a storey
END_REACH = np.array([0.18, 0.2, 0.1])  # of the height, in each band: so far from the base or the roof, drift feels it


class Profile(NamedTuple):
    """How drift ratios vary with height in the first mode, with no model. Deviations are shares of the drift."""

    probability: float
    base_restraint: float  # the share of the drift that a fixed base holds back
    taper: float  # the share that is gone at the roof
    height_power: float  # a taller storey drifts more, by this power of its height
    smooth_sd: float
    ground_storey_sd: float
    storey_sd: float


PROFILES = {
    "bending": Profile(0.55, 0.8, 0.05, 0.0, 0.15, 0.05, 0.005),
    "shear": Profile(0.35, 0.2, 0.8, 0.7, 0.3, 0.35, 0.04),
    "irregular": Profile(0.1, 0.4, 0.3, 0.3, 0.45, 0.2, 0.15),
}


def in_bands(histories: Floats, sample_rate: float, fundamental: float) -> Floats:
    """From lines by rows by samples, to lines by bands by rows by samples. The bands add up to the whole."""
    count = histories.shape[-1]
    filters = band_filters(np.arange(1, count + 1) * sample_rate / (2 * count * fundamental))
    # A sine series would ring at an end that is not at rest, and a straight line has no high frequencies.
    first, last = histories[..., :1], histories[..., -1:]
    pinned = histories - first - (last - first) * np.linspace(0, 1, count, dtype=np.float32)
    higher = idst(dst(pinned, overwrite_x=True)[:, None] * filters[1:, None], overwrite_x=True)
    return np.concatenate([(histories - higher.sum(axis=1))[:, None], higher], axis=1)


def krige_drifts(bands: Floats, runs: Floats, building: Building, modelled: list[tuple[float, Floats]]) -> Kriging:
    """Carry the runs' displacements to every storey.

    Parameters
    ----------
    bands : array, (lines, bands, runs, samples)
        In metres.
    runs : array, (runs, storeys)
        1 where the storey is in the run.
    building
    modelled
        The probability of each model, and its covariance on those lines. There may be none.
    """
    heights = storey_heights(building)
    free = _model_free(tuple(heights))
    if building.isolation:
        storey = building.isolation.storey - 1
        scales = np.where(np.arange(building.storeys) == storey, ISOLATORS * heights.mean() / heights, 1)
        free = free * np.outer(scales, scales)
        free[..., storey, storey] *= 2
    return krige(*_rivals(modelled, free, [each.probability for each in PROFILES.values()]), runs, bands)


def krige_accelerations(bands: Floats, floors: Sequence[int], storeys: int, shapes: Sequence[Shapes]) -> Kriging:
    """Carry the floors' accelerations (1 by bands by floors by samples) to every floor from the base up."""
    free = _smooth(storeys + 1) + 1e-4 * np.eye(storeys + 1)
    rivals = _rivals([(each.probability, each.acceleration[None]) for each in shapes], free[None], [1.0])
    return krige(*rivals, np.eye(storeys + 1)[list(floors)], bands)


def _rivals(modelled: list[tuple[float, Floats]], free: Floats, odds: list[float]) -> tuple[Floats, Floats]:
    """Each model's covariance with each size of discrepancy, and last those that need no model, with their `odds`."""
    if not modelled:
        return free[:, None], np.array(odds)
    lacking, covariances = _smooth(free.shape[-1]) + ROUGHNESS**2 * np.eye(free.shape[-1]), []
    for _, covariance in modelled:
        sizes = np.sqrt(np.linalg.diagonal(covariance))
        sizes += 0.2 * np.median(sizes, axis=-1, keepdims=True)
        covariances += [
            covariance + each**2 * lacking * sizes[..., None, :] * sizes[..., None] for each in DISCREPANCIES
        ]
    priors = np.repeat([probability for probability, _ in modelled], len(DISCREPANCIES))
    return np.array(np.broadcast_arrays(*covariances, *free)), np.append(
        (1 - MODEL_FREE) * priors / priors.sum(), np.multiply(MODEL_FREE, odds)
    )


@lru_cache(maxsize=64)
def _model_free(heights: tuple[float, ...]) -> Floats:
    """Profiles by bands by storeys by storeys: the covariance of the storeys' displacements."""
    count, covariances = len(heights), []
    places = (np.cumsum(heights) - np.divide(heights, 2)) / sum(heights)
    base, roof = np.exp(-np.array([places, 1 - places])[:, None] / END_REACH[:, None])
    patterns = np.array([2 * places - 1, base[0]])
    for profile in PROFILES.values():
        own = np.eye(count) * profile.storey_sd**2
        own[0, 0] += profile.ground_storey_sd**2
        covariance = _smooth(count) + own / profile.smooth_sd**2
        covariance[0] = 1 + own + profile.smooth_sd**2 * (_smooth(count)[0] + patterns.T @ patterns)
        sizes = (
            (1 - profile.base_restraint * base)
            * (1 - profile.taper * roof)
            * np.power(heights, 1 + profile.height_power)
        )
        covariances.append(covariance * sizes[:, None] * sizes[..., None])
    return np.array(covariances)


@lru_cache(maxsize=64)
def _smooth(count: int) -> Floats:
    """Bands by points by points: Matern's correlation, of order 5/2."""
    places = np.arange(count) / count
    distance = np.sqrt(5) * np.abs(places - places[:, None]) / CORRELATION_LENGTHS[:, None, None]
    return (1 + distance + distance**2 / 3) * np.exp(-distance)
