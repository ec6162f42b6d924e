"""How much the gauges' log flexibilities scatter while the building is healthy."""

import numpy as np
from scipy.linalg import solve_triangular

from afterquake.nouns.arrays import Floats

LEAST_SCATTER = 3e-4  # no gauge is trusted beyond this, even in a simulation with no noise


def second_moment(departures: Floats) -> Floats:
    """About zero, so that a bias counts as scatter. `departures` is windows by gauges."""
    return departures.T @ departures / len(departures) + LEAST_SCATTER**2 * np.eye(departures.shape[1])


def whitening(covariance: Floats) -> Floats:
    return solve_triangular(np.linalg.cholesky(covariance), np.eye(len(covariance)), lower=True)


def blended(simulated: Floats, departures: Floats) -> Floats:
    """A few healthy windows cannot fill a covariance: the simulated one, scaled to them, counts as a window a gauge."""
    count, gauges = departures.shape
    level = np.median((departures @ whitening(simulated).T) ** 2) / 0.455  # the median of chi-squared
    return (gauges * max(level, 1.0) * simulated + count * second_moment(departures)) / (gauges + count)
