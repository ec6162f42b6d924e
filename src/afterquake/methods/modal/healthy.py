"""The healthy building's modes in one kind of condition, ambient or shaken: their mean, and how they vary."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.special import softmax

from afterquake.core.arrays import Arrays, Booleans, Floats
from afterquake.methods.modal.reading import Reading, covariance_of
from afterquake.novelty.density import Density, fit_density
from afterquake.updating.sensitivity import unit_rows

# Prior sizes of a log frequency's slope on log amplitude, and on degrees Celsius.
SLOPE_SDS = np.array([0.02, 0.002])
FEWEST_FOR_SLOPES = 8
LEAST_SEEN = 0.5  # a mode or a sensor that shows in a smaller share of the readings is not relied on
BATCH = 32  # readings
STRAY = 6.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Healthy:
    density: Density  # of the reliable modes' log frequencies
    reliable: Booleans  # over the baseline's modes; all else is over the reliable ones
    shapes: Floats  # regimes by modes by sensors, of unit length; zero where a sensor is not `used`
    used: Booleans
    shape_covariance: Floats  # of the mean shapes
    frequency_variances: Floats  # of one reading, typically
    damping: Floats
    from_ground: Floats  # the share of readings from input and output
    centre: Floats  # of the covariates; NaN for one that is not regressed on
    covariate_sds: Floats
    amplitudes: Floats  # the least and the most
    count: Floats  # of readings
    days: Floats  # from the first reading to the last

    def covariates(self, readings: Sequence[Reading]) -> Floats:
        """A covariate that is unknown, or not regressed on, is taken as typical."""
        return np.nan_to_num(_covariates(readings) - self.centre)

    def arrays(self) -> Arrays:
        return vars(self.density) | {name: np.asarray(value) for name, value in vars(self).items() if name != "density"}

    @classmethod
    def of(cls, arrays: Arrays) -> Self:
        density = Density(**{field.name: arrays[field.name] for field in fields(Density)})
        return cls(density, **{field.name: arrays[field.name] for field in fields(cls)[1:]})


def summarise(readings: Sequence[Reading]) -> Healthy:
    tables = np.array([reading.table for reading in readings])
    variances = np.array([reading.frequency_variances for reading in readings])
    tables[_strays(tables[:, :, 0], variances)] = np.nan
    seen = np.isfinite(tables).mean(0)
    reliable = seen[:, 0] >= min(LEAST_SEEN, seen[:, 0].max())
    logs, variances = tables[:, reliable, 0], variances[:, reliable]
    found = np.isfinite(logs)

    covariates = _covariates(readings)
    known = np.isfinite(covariates).sum(0) >= max(FEWEST_FOR_SLOPES, 0.8 * len(readings))
    centre = np.where(known, np.nansum(covariates, 0) / np.maximum(np.isfinite(covariates).sum(0), 1), np.nan)
    covariates = np.nan_to_num(covariates - centre)
    density = fit_density(logs, variances, covariates, SLOPE_SDS)
    noise = variances[:, :, None] * np.eye(variances.shape[1])
    belonging = softmax(density.log_densities(logs, noise, covariates), axis=0)

    used = seen[:, 1:] >= LEAST_SEEN * np.maximum(seen[:, :1], 1e-9)
    shapes, covariance = _mean_shapes(readings, tables, used, belonging)
    times = [reading.time for reading in readings if reading.time is not None]
    amplitudes = np.array([reading.amplitude for reading in readings])

    def typical(values: Floats) -> Floats:
        return np.nanmedian(np.where(found, values, np.nan), axis=0)

    return Healthy(
        density,
        reliable,
        shapes[:, reliable],
        (used & shapes.any((0, 2)).reshape(-1, 1))[reliable],
        covariance[reliable],
        typical(variances),
        typical(np.array([reading.damping[reliable] for reading in readings])),
        np.array([reading.from_ground[reliable] for reading in readings]).sum(0) / found.sum(0),
        centre,
        covariates.std(0),
        np.array([amplitudes.min(), amplitudes.max()]),
        np.array(float(len(readings))),
        np.array(np.ptp(times) / 86400 if times else 0.0),
    )


def _covariates(readings: Sequence[Reading]) -> Floats:
    return np.array([(np.log(reading.amplitude), reading.temperature) for reading in readings], float)


def _strays(logs: Floats, variances: Floats) -> Booleans:
    """Where one mode alone is far off, it was mistaken for another peak. Weather moves them all."""
    if len(logs) < 5 or logs.shape[1] < 3:
        return np.zeros(logs.shape, bool)
    masked = np.ma.masked_invalid(logs)
    offsets = masked - np.ma.median(masked, axis=0)
    offsets = abs(offsets - np.ma.median(offsets, axis=1)[:, None])
    far = (offsets > STRAY * np.sqrt(variances + (1.5 * np.ma.median(offsets, axis=0)) ** 2 + 1e-5)).filled(False)
    return far & (far.sum(1, keepdims=True) <= logs.shape[1] // 3)


def _mean_shapes(
    readings: Sequence[Reading], tables: Floats, used: Booleans, belonging: Floats
) -> tuple[Floats, Floats]:
    """Each regime's shapes, the more precise readings counting for more; and the covariance of the overall mean."""
    whole = np.asarray((np.isfinite(tables[:, :, 1:]) | ~used).all(2) & used.any(1))
    shapes = unit_rows(np.where(whole[:, :, None] & used, tables[:, :, 1:], 0))
    like = np.linalg.svd(shapes.swapaxes(0, 1), full_matrices=False)[2][:, 0]
    shapes *= np.sign((shapes * like).sum(2, keepdims=True))

    def errors_of(n: int) -> tuple[Floats, Floats]:
        """Made anew each time: those of a week of a tall building would not fit in memory."""
        _, spread, variances = readings[n].aligned(like, used & whole[n, :, None])
        return spread[:, 1:], variances[:, 1:]

    errors = np.array([(spread**2).sum((1, 2)) + own.sum(1) for spread, own in map(errors_of, range(len(readings)))])
    # A reading far from the others counts for little, however sure of itself it is.
    distances = (
        (shapes - np.ma.median(np.ma.masked_array(shapes, ~whole[:, :, None] | np.zeros_like(used)), axis=0).filled(0))
        ** 2
    ).sum(2)
    weights = whole / (
        errors
        + np.maximum(distances / 4, np.ma.median(np.ma.masked_array(distances, ~whole), axis=0).filled(0) / 2)
        + 1e-30
    )
    weights /= np.maximum(weights.sum(0), 1e-300)
    covariance = np.zeros((*like.shape, like.shape[1]))
    for batch in np.array_split(range(len(readings)), 1 + len(readings) // BATCH):
        spreads, variances = zip(*map(errors_of, batch), strict=True)
        covariance += covariance_of(
            np.dstack(list(weights[batch, :, None, None] * spreads)), (weights[batch, :, None] ** 2 * variances).sum(0)
        )
    return unit_rows(np.einsum("gk,km,kms->gms", belonging + 1e-6, weights, shapes)), covariance
