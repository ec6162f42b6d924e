"""How much the gauges' log flexibilities scatter while the building is healthy, and the matrix that whitens them."""

import numpy as np
from scipy.linalg import solve_triangular

from afterquake.core.arrays import Booleans, Floats

FEWEST_OWN_WINDOWS = 6
USUAL_SHAPE_NOISE = 0.005  # of a shape's length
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


def with_sensor_noise(modes: Floats, quiet: Booleans, own: Floats) -> Floats:
    """Simulated modes, with as much noise in their shapes as the building's own quiet windows show.

    It is measured along the shapes that the load moves least, leaving out the first: a change of length.
    """
    sensors = modes.shape[-1] - 1
    sds = np.full(modes.shape[1], USUAL_SHAPE_NOISE / np.sqrt(sensors))
    if len(own) >= FEWEST_OWN_WINDOWS and sensors > 1:
        for mode in range(modes.shape[1]):
            variances, directions = np.linalg.eigh(np.cov(modes[quiet, mode, 1:].T))
            still = slice(1, 1 + sensors // 2)
            excess = (own[:, mode, 1:] @ directions[:, still]).var(axis=0, ddof=1) - variances[still]
            sds[mode] = np.sqrt(max(excess.mean(), 0))
    noise = np.random.default_rng(0).standard_normal(modes.shape) * sds[:, None]
    noise[..., 0] = 0
    return modes + noise
