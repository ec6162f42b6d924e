"""The KDME density of one variable: the search for its powers, and the guard on its tails."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.novelty.bayesian import minimise
from afterquake.novelty.max_entropy import GRID, Kernels, criterion, log_weights, multipliers

MOST_MOMENTS = 5
SAMPLES_A_MOMENT = 25  # with fewer, the further moments fit the sample's accidents
LOWEST_POWER, HIGHEST_POWER = 0.05, 10.0
GAUSSIAN_POWERS = np.array([1.0, 2.0])
PADDING = 0.1
TRUSTED = (0.02, 0.98)  # of the window; beyond, the tails fall as a Gaussian's do


@dataclass(frozen=True, eq=False)
class Marginal:
    low: float
    width: float
    mean: float
    deviation: float
    powers: Floats
    log_weights: Floats

    def log_density(self, values: Floats) -> Floats:
        inside = np.clip((values - self.low) / self.width, *TRUSTED)
        edge = self.low + inside * self.width
        fall = (values - edge) * (values + edge - 2 * self.mean) / (2 * self.deviation**2)
        return Kernels.near(inside).log_density(self.log_weights) - np.log(self.width) - fall


def fit_marginal(values: Floats, rng: np.random.Generator, most_moments: int = MOST_MOMENTS) -> Marginal:
    """Fit the KDME density of Alibrandi and Mosalam (2018), choosing its powers by Bayesian optimisation.

    Parameters
    ----------
    values : array, (samples,)
        They must not all be equal.
    rng : Generator
        For the search.
    most_moments : int
        The most fractional moments to use.
    """
    span = float(np.ptp(values))
    low, width = float(values.min()) - PADDING * span, (1 + 2 * PADDING) * span
    sample = (values - low) / width
    most_moments = min(most_moments, len(values) // SAMPLES_A_MOMENT)
    powers, cost = _best_powers(sample, most_moments, HIGHEST_POWER, rng)
    if (powers > 0.95 * HIGHEST_POWER).sum() >= 2:
        wider, wider_cost = _best_powers(sample, most_moments, 2 * HIGHEST_POWER, rng)
        powers = wider if wider_cost < cost else powers
    lambdas = multipliers(sample, powers)
    assert lambdas is not None
    guarded = _falling_outwards(log_weights(powers, lambdas), sample)
    return Marginal(low, width, float(values.mean()), float(values.std()), powers, guarded)


def _best_powers(sample: Floats, most_moments: int, highest: float, rng: np.random.Generator) -> tuple[Floats, float]:
    kernels = Kernels.near(sample)

    def search(moments: int) -> tuple[Floats, float]:
        point, cost = minimise(
            lambda point: criterion(sample, kernels, highest * point),
            lambda count: np.sort(rng.uniform(LOWEST_POWER / highest, 1, (count, moments))),
            rng,
        )
        return highest * point, cost

    gaussian = GAUSSIAN_POWERS, criterion(sample, kernels, GAUSSIAN_POWERS)
    return min([gaussian, *map(search, range(2, most_moments + 1))], key=lambda found: found[1])


def _falling_outwards(weights: Floats, sample: Floats) -> Floats:
    """A fitted exponent may turn upwards beyond the data, which would make the worst damage look normal."""
    first = np.searchsorted(GRID, sample.min(), "right") - 1
    last = np.searchsorted(GRID, sample.max())
    below = np.minimum.accumulate(weights[first::-1])[::-1]
    return np.concatenate([below, weights[first + 1 : last], np.minimum.accumulate(weights[last:])])
