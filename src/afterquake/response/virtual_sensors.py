"""Virtual sensors: the motion of every floor, kriged band by band from the floors that have sensors."""

from collections.abc import Sequence

import numpy as np
from scipy.fft import dst, idst

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.response.kriging import Kriging, krige
from afterquake.response.limits import storey_heights
from afterquake.response.profiles import Listed, outer, profile_covariances, smooth_correlation
from afterquake.response.shape_covariance import Shapes, band_filters
from afterquake.response.sway import MeasuredSway
from afterquake.signals.envelope import largest

# What a model may lack, as shares of the motion. The record chooses among them.
DISCREPANCIES = np.array([0.04, 0.15])
ROUGHNESS = 0.3  # the share of that which differs from one storey to the next
LEAST_SIZE = 0.2  # of the typical motion: a model may lack as much where it expects none
MODEL_FREE = 0.9  # the prior weight of the profiles: a model is sharper, and so wins wherever the record bears it out
BASE_SDS = (0.05, 0.5)  # the base's own share of acceleration, under an ordinary and under a soft ground storey
DRIFT_SPREAD = 0.85  # set so that the intervals hold on simulated buildings
ISOLATORS = 30.0  # their displacement, to that of a storey


def in_bands(histories: Floats, sample_rate: float, fundamental: float) -> Floats:
    """From lines by rows by samples, to lines by bands by rows by samples. The bands add up to the whole."""
    count = histories.shape[-1]
    filters = band_filters(np.arange(1, count + 1) * sample_rate / (2 * count * fundamental))
    # A sine series would ring at an end that is not at rest, and a straight line has no high frequencies.
    first, last = histories[..., :1], histories[..., -1:]
    pinned = histories - first - (last - first) * np.linspace(0, 1, count, dtype=np.float32)
    higher = idst(dst(pinned, overwrite_x=True)[:, None] * filters[1:, None], overwrite_x=True)
    return np.concatenate([(histories - higher.sum(axis=1))[:, None], higher], axis=1)


def krige_drifts(sway: MeasuredSway, building: Building, shapes: Sequence[Shapes]) -> Kriging:
    """Carry the runs' displacements to every storey. `shapes` are what the models expect, and may be none."""
    heights = storey_heights(building)
    free, odds = profile_covariances(heights, Listed.of(building, sway.axis), sway.frequency_ratio)
    if building.isolation:
        isolators = np.arange(1, building.storeys + 1) == building.isolation.storey
        free = free * outer(np.where(isolators, ISOLATORS * heights.mean() / heights, 1)) * (1 + np.diag(isolators))
    rivals = _rivals([each.drift_on(sway.floor_map.offsets) for each in shapes], shapes, free, odds)
    measured = sway.by_run(sway.pairs.histories)
    noise = (sway.by_run(sway.pairs.sd) / (largest(measured) + 1e-30)).mean(axis=0)
    return krige(*rivals, sway.runs, in_bands(measured, sway.pairs.sample_rate, sway.fundamental), noise, DRIFT_SPREAD)


def krige_accelerations(bands: Floats, floors: Sequence[int], storeys: int, shapes: Sequence[Shapes]) -> Kriging:
    """Carry the floors' accelerations (1 by bands by floors by samples) to every floor from the base up."""
    free = smooth_correlation(storeys + 1) + 1e-4 * np.eye(storeys + 1)
    free = free + outer(np.outer(BASE_SDS, np.arange(storeys + 1) == 0))[:, None]
    rivals = _rivals([each.acceleration[None] for each in shapes], shapes, free, np.full(len(free), 1 / len(free)))
    return krige(*rivals, np.eye(storeys + 1)[list(floors)], bands)


def _rivals(modelled: list[Floats], shapes: Sequence[Shapes], free: Floats, odds: Floats) -> tuple[Floats, Floats]:
    """Each model's covariance with each size of discrepancy, and then those that need no model; and their priors."""
    if not modelled:
        return free[:, None], odds
    lacking, covariances = smooth_correlation(free.shape[-1]) + ROUGHNESS**2 * np.eye(free.shape[-1]), []
    for covariance in modelled:
        sizes = np.sqrt(np.linalg.diagonal(covariance))
        sizes += LEAST_SIZE * np.median(sizes, axis=-1, keepdims=True)
        covariances += [covariance + each**2 * lacking * outer(sizes) for each in DISCREPANCIES]
    priors = np.repeat([each.probability for each in shapes], len(DISCREPANCIES))
    priors = np.append((1 - MODEL_FREE) * priors / priors.sum(), MODEL_FREE * odds)
    return np.array(np.broadcast_arrays(*covariances, *free)), priors
