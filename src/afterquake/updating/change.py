"""A measured change of modes, with all that could explain it short of damage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers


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
class Regression:
    """Data that are the design times the unknowns, plus standard normal errors."""

    columns: Floats  # of the design, as rows: one for each unknown
    data: Floats

    @cached_property
    def gradient(self) -> Floats:
        return self.columns @ self.data

    @cached_property
    def strengths(self) -> Floats:
        """The Gram matrix's diagonal."""
        return np.vecdot(self.columns, self.columns)

    def overlaps(self, unknowns: Integers) -> Floats:
        """The Gram matrix's rows."""
        return self.columns[unknowns] @ self.columns.T

    def of(self, unknowns: Integers | slice, signs: Floats | float = 1.0) -> "Regression":
        return Regression(self.columns[unknowns] * np.reshape(signs, (-1, 1)), self.data)


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """Whitened data against whitened slopes, and against causes with standard normal priors."""

    data: Floats  # modes by entries
    slopes: Floats  # modes by entries by unknowns
    causes: Floats  # modes by entries by causes
    size_error: float = 0.0  # the share by which the slopes may be off in scale

    def reduced(self, weights: Floats) -> tuple[Regression, Floats]:
        """With the modes weighted and the causes integrated out; also the causes' best values for each column."""
        roots = np.sqrt(weights)[:, None, None]
        known = (np.concatenate([self.slopes, self.data[:, :, None]], 2) * roots).reshape(self.data.size, -1)
        causes = (self.causes * roots).reshape(self.data.size, -1)
        explained = np.linalg.solve(causes.T @ causes + np.eye(causes.shape[1]), causes.T) @ known
        left = np.hstack([(known - causes @ explained).T, explained.T])
        return Regression(left[:-1], left[-1]), explained

    def misfits(self, unknowns: Floats, explained: Floats) -> Floats:
        """Each mode's sum of squared residuals."""
        causes = explained[:, -1] - explained[:, :-1] @ unknowns
        return ((self.data - self.slopes @ unknowns - self.causes @ causes) ** 2).sum(1)
