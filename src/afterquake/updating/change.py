"""A measured change of modes, with all that could explain it short of damage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from afterquake.core.arrays import Booleans, Floats


@dataclass(frozen=True, eq=False)
class Change:
    """Tables have a row a mode: log frequency, then a unit shape that is zero at sensors not used."""

    now: Floats
    healthy: Floats
    used: Booleans  # modes by sensors
    covariance: Floats  # of each row of the difference
    variation: Floats  # modes by entries by independent standard normal causes that the modes share

    @cached_property
    def whitener(self) -> Floats:
        kept = np.column_stack([np.ones(len(self.used), bool), self.used])
        # A shape's scale means nothing.
        scale = self.now * np.column_stack([np.zeros(len(kept)), self.used])
        covariance = self.covariance * kept[:, None] * kept[:, :, None] + scale[:, None] * scale[:, :, None]
        return np.linalg.inv(np.linalg.cholesky(covariance + ~kept[:, None] * np.eye(kept.shape[1]))) * kept[:, None]

    @property
    def dofs(self) -> Floats:
        return np.maximum(self.used.sum(1), 1)


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """Whitened data against whitened slopes, with the shared causes integrated out."""

    data: Floats  # modes by entries
    slopes: Floats  # modes by entries by unknowns
    causes: Floats  # modes by entries by causes

    def normal_equations(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The Gram matrix, its right-hand side, and the causes' best values for the slopes and the data."""
        roots = np.sqrt(weights)[:, None, None]
        known = (np.concatenate([self.slopes, self.data[:, :, None]], 2) * roots).reshape(self.data.size, -1)
        causes = (self.causes * roots).reshape(self.data.size, -1)
        overlap = causes.T @ known
        factor = cho_factor(causes.T @ causes + np.eye(causes.shape[1]), check_finite=False)
        explained = cho_solve(factor, overlap, check_finite=False)
        # Forming what is left over, rather than subtracting Gram matrices, keeps the result positive.
        left = known - causes @ explained
        gram = left.T @ left + explained.T @ explained
        return gram[:-1, :-1], gram[:-1, -1], explained

    def misfits(self, unknowns: Floats, explained: Floats) -> Floats:
        """Each mode's sum of squared residuals."""
        causes = explained[:, -1] - explained[:, :-1] @ unknowns
        return ((self.data - self.slopes @ unknowns - self.causes @ causes) ** 2).sum(1)


def by_gain(table: Floats) -> Floats:
    """A table's derivatives by each sensor's log gain (modes by entries by sensors), its shapes kept at unit length."""
    shapes = table[:, 1:]
    return np.pad(shapes[:, :, None] * (np.eye(shapes.shape[1]) - shapes[:, None] ** 2), ((0, 0), (1, 0), (0, 0)))
