"""A measured change of modes, with all that could explain it short of damage."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dtrtri

from afterquake.core.arrays import Booleans, Floats, Integers

NEGLIGIBLE = 0.1  # the most variance that all the causes which are left out may add to unit errors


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
        covariance = scale[:, None] * scale[:, :, None]
        np.add(covariance, self.covariance, out=covariance, where=kept[:, None] & kept[:, :, None])
        np.einsum("mee->me", covariance)[:] += ~kept
        factors = np.linalg.cholesky(covariance)
        inverses = np.array([dtrtri(factor.T, overwrite_c=True)[0].T for factor in factors], np.float32)
        return inverses.reshape(factors.shape) * kept[:, None]

    def whitened(self, tables: Floats) -> Floats:
        """From modes by entries by columns, to a row for each column. Single precision is ample beside unit errors."""
        whitened = np.empty((tables.shape[2], *self.now.shape), np.float32)
        np.matmul(tables.astype(np.float32, copy=False).mT, self.whitener.mT, out=whitened.swapaxes(0, 1))
        return whitened.reshape(len(whitened), self.now.size)

    @cached_property
    def causes(self) -> Floats:
        """The variation, whitened."""
        return self.whitened(self.variation)[self.variation.any((0, 1))]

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

    def of(self, unknowns: Integers | slice, signs: Integers | None = None) -> "Regression":
        columns = self.columns[unknowns]
        return Regression(columns if signs is None else columns * signs[:, None], self.data)


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """Whitened data against whitened slopes, and against causes with standard normal priors."""

    data: Floats  # the modes' entries, one mode after another
    slopes: Floats  # a row for each unknown
    causes: Floats  # a row for each cause
    size_error: float = 0.0  # the share by which the slopes may be off in scale

    def reduced(self, weights: Floats) -> tuple[Regression, Callable[[Floats], Floats]]:
        """With the modes weighted and the causes integrated out, by Andrews's (1968) square root.

        The function gives each mode's sum of squared residuals, at any values of the unknowns.
        """
        roots = np.repeat(np.sqrt(weights), len(self.data) // len(weights))
        causes = self.causes * roots
        variances = np.vecdot(causes, causes)
        order = variances.argsort()
        causes = causes[order[min(np.searchsorted(variances[order].cumsum(), NEGLIGIBLE), len(order) - 1) :]]
        identity = np.eye(len(causes))
        factor = np.linalg.cholesky(causes @ causes.T + identity)
        # These rows are at most of unit length, so single precision serves from here until the columns are multiplied.
        into = dtrmm(1.0, dtrtri(factor, lower=True)[0], causes.T, side=1, lower=1, trans_a=1, overwrite_b=1).T
        into, onward = into.astype(np.float32), (identity - dtrtri(factor + identity, lower=True)[0]).astype(np.float32)
        known = np.vstack([self.slopes, self.data], dtype=np.float32)
        known *= roots.astype(np.float32)
        known -= known @ into.T @ onward @ into
        regression = Regression(known[:-1].astype(float), known[-1].astype(float))

        def misfits(unknowns: Floats) -> Floats:
            left = (regression.data - unknowns @ regression.columns).astype(np.float32)
            return (((left - onward @ (into @ left) @ into) / roots) ** 2).reshape(len(weights), -1).sum(1)

        return regression, misfits
