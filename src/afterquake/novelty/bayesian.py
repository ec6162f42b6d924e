"""Bayesian optimisation: a Gaussian process (ARD Matern 5/2) and expected improvement (Jones et al., 1998)."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtr

from afterquake.core.arrays import Floats

RANDOM_TRIALS, GUIDED_TRIALS = 10, 20
CANDIDATES = 500
REFIT_EVERY = 5
LENGTH_CANDIDATES = 48
SHORTEST, LONGEST = 0.05, 3.0
NOISE = 1e-3


def minimise(
    cost: Callable[[Floats], float], draw: Callable[[int], Floats], rng: np.random.Generator
) -> tuple[Floats, float]:
    """The best point tried, and its cost. `draw(n)` gives n points of the unit cube; an invalid one costs infinity."""
    points = draw(RANDOM_TRIALS)
    costs = np.array([cost(point) for point in points])
    lengths = np.full(points.shape[1], 0.5)
    for trial in range(GUIDED_TRIALS):
        candidates = draw(CANDIDATES)
        values = _standardised(costs)
        if trial % REFIT_EVERY == 0:
            lengths = _likeliest_lengths(points, values, lengths, rng)
        chosen = candidates[expected_improvement(points / lengths, values, candidates / lengths).argmax()]
        points, costs = np.vstack([points, chosen]), np.append(costs, cost(chosen))
    return points[costs.argmin()], float(costs.min())


def matern(first: Floats, second: Floats) -> Floats:
    """The kernel between two sets of points that are already divided by the length scales."""
    squares = (first**2).sum(-1)[..., :, None] + (second**2).sum(-1)[..., None, :] - 2 * first @ second.mT
    distance = np.sqrt(5 * np.maximum(squares, 0))
    return (1 + distance + distance**2 / 3) * np.exp(-distance)


def expected_improvement(points: Floats, values: Floats, candidates: Floats) -> Floats:
    root = _kernel_root(points)
    solved = solve_triangular(root, np.column_stack([values, matern(points, candidates)]), lower=True)
    mean = solved[:, 0] @ solved[:, 1:]
    spread = np.sqrt(np.maximum(1 - (solved[:, 1:] ** 2).sum(axis=0), 1e-12))
    gain = (values.min() - mean) / spread
    return spread * (gain * ndtr(gain) + np.exp(-(gain**2) / 2) / np.sqrt(2 * np.pi))


def _kernel_root(points: Floats) -> Floats:
    return np.linalg.cholesky(matern(points, points) + NOISE * np.eye(points.shape[-2]))


def _likeliest_lengths(points: Floats, values: Floats, current: Floats, rng: np.random.Generator) -> Floats:
    """Thirty points say little about the scales, so the best of a batch serves as well as a gradient search."""
    drawn = SHORTEST * (LONGEST / SHORTEST) ** rng.random((LENGTH_CANDIDATES, len(current)))
    lengths = np.vstack([current, drawn])
    roots = _kernel_root(points / lengths[:, None])
    misfit = (np.linalg.solve(roots, values) ** 2).sum(axis=1) / 2
    return lengths[(misfit + np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)).argmin()]


def _standardised(costs: Floats) -> Floats:
    """On a log scale, because poor points cost orders of magnitude more than good ones."""
    valid = costs[np.isfinite(costs)]
    if not valid.size:
        return np.zeros_like(costs)
    values = np.log(np.minimum(costs, valid.max()) - valid.min() + 1e-3)
    return (values - values.mean()) / (values.std() or 1.0)
