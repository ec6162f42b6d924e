"""Lognormal fragility curves, as Hazus and FEMA P-58 use them, under an uncertain demand.

A demand is a split lognormal: its estimate is the median, and each end of its 90% interval sets the logarithmic
standard deviation on that side. Yielding between two sensors makes the upper side much the wider.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, owens_t

from afterquake.core.arrays import Floats

INTERVAL_SDS = float(ndtri(0.95))
SMALLEST_DEMAND, GRID_POINTS = 1e-12, 400
WIDEST_RATIO = 100.0  # between an estimate and the end of its interval, which may be zero or infinite


@dataclass(frozen=True)
class Fragility:
    """What something can take. Demands are drift ratios, or floor accelerations in m/s2."""

    demand: str  # "drift" or "acceleration"
    medians: tuple[float, ...]  # one a damage state, from the slightest
    dispersions: tuple[float, ...]
    floors: tuple[int, ...] = (0, 1)  # whose acceleration it feels: 0 is the floor of its storey, and 1 the one above
    directional: bool = True
    signs: tuple[str, ...] = ()  # what each state looks like, where that is known


def demand_quantiles(value: ArrayLike, interval: ArrayLike, z: ArrayLike) -> Floats:
    """Demands at standard normal deviates.

    Parameters
    ----------
    value : array_like
        Each demand's estimate.
    interval : array_like
        Its 90% interval, along a last axis of two.
    z : array_like
        The deviates, broadcast against `value`.
    """
    log_median, below, above = _log_distribution(value, interval)
    z = np.asarray(z, float)
    return np.exp(log_median + z * np.where(z < 0, below, above))


def exceedance_probabilities(
    value: ArrayLike, interval: ArrayLike, medians: ArrayLike, dispersions: ArrayLike
) -> Floats:
    """The probability that each demand brings at least each damage state.

    Each half of the demand's distribution is integrated exactly: the integral of phi(z) Phi(a + b z) over z > 0 is
    Phi(h) / 2 + T(h, b), with h = a / sqrt(1 + b^2) and Owen's (1956) function T.

    Parameters
    ----------
    value : array_like, shape (n,)
        The demands' estimates.
    interval : array_like, shape (n, 2)
        Their 90% intervals.
    medians, dispersions : array_like, shape (states,) or (n, states)
        The capacities' medians, in the demands' units, and their logarithmic standard deviations.

    Returns
    -------
    ndarray, shape (n, states)
    """
    log_median, below, above = (each[:, None] for each in _log_distribution(value, interval))
    margin, dispersions = log_median - np.log(medians), np.asarray(dispersions)
    probabilities = np.zeros_like(margin)
    for sign, spread in ((-1, below), (1, above)):
        h = margin / np.hypot(dispersions, spread)
        probabilities += ndtr(h) / 2 + sign * owens_t(h, spread / dispersions)
    # Curves of unequal dispersion cross, and to reach a state is to have reached those before it.
    return np.maximum.accumulate(probabilities.clip(0, 1)[:, ::-1], axis=1)[:, ::-1]


def greatest_demand(value: ArrayLike, interval: ArrayLike, independent: ArrayLike) -> tuple[float, tuple[float, float]]:
    """The median and the 90% interval of the greatest of several demands.

    Parameters
    ----------
    value, interval : array_like
        As for `exceedance_probabilities`.
    independent : array_like of bool, shape (n,)
        The demands whose errors are their own. The others' errors are fully correlated.
    """
    levels, own = np.array([0.05, 0.5, 0.95]), np.asarray(independent, bool)
    quantiles = demand_quantiles(value, interval, ndtri(levels)[:, None]).max(axis=1)
    if own.any():
        log_median, below, above = _log_distribution(value, interval)
        grid = np.linspace(np.log(quantiles[0]), (log_median + 4 * above).max(), GRID_POINTS)
        margins = grid[:, None] - log_median
        each = ndtr(margins / np.maximum(np.where(margins < 0, below, above), SMALLEST_DEMAND))
        together = each[:, own].prod(axis=1) * each[:, ~own].min(axis=1, initial=1)
        quantiles = np.maximum(quantiles, np.exp(np.interp(levels, together, grid)))
    return float(quantiles[1]), (float(quantiles[0]), float(quantiles[2]))


def _log_distribution(value: ArrayLike, interval: ArrayLike) -> tuple[Floats, Floats, Floats]:
    median = np.maximum(value, SMALLEST_DEMAND)
    lower, upper = np.moveaxis(np.asarray(interval, float), -1, 0) / median
    below, above = -np.log(np.clip(lower, 1 / WIDEST_RATIO, 1)), np.log(np.clip(upper, 1, WIDEST_RATIO))
    return np.log(median), below / INTERVAL_SDS, above / INTERVAL_SDS
