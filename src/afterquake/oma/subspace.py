"""Covariance-driven stochastic subspace identification (SSI), with or without a measured input.

The weights are those of canonical variate analysis (Van Overschee and De Moor, 1996; Peeters and De Roeck, 1999).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, eigh, qr, solve_triangular

from afterquake.core.arrays import Complexes, Floats

NOISE_FLOOR = 1e-7  # of each signal's power: keeps exact data solvable, and hides what the filters let through
IGNORED = 2e-3  # of the power of the outputs' steps, added as noise: it drowns the harmonics of a real structure


@dataclass(frozen=True, eq=False)
class Poles:
    """The oscillating poles of one model order, one of each conjugate pair."""

    values: Complexes  # of the discrete system
    shapes: Complexes  # outputs by poles
    strengths: Floats  # how far the past predicts each, where 1 is the most that chance would give
    right: Complexes  # eigenvectors, states by poles
    left: Complexes  # the same for the transpose, scaled so that left' right = 1

    @property
    def frequencies(self) -> Floats:
        """In cycles a sample."""
        return np.abs(np.log(self.values)) / (2 * np.pi)

    @property
    def damping(self) -> Floats:
        logs = np.log(self.values)
        return -logs.real / np.abs(logs)


class Subspace:
    """One factorisation, from which the poles of every order follow.

    `covariance` is of windows whose first half is the past and second the future; each sample holds `outputs` outputs
    and then `inputs` inputs. What the future inputs explain is taken out first, and with it the input's own colour.
    """

    def __init__(self, covariance: Floats, count: int, outputs: int, inputs: int, highest_order: int) -> None:
        self.covariance, self.count, self.outputs, self.width = covariance, count, outputs, outputs + inputs
        half = len(covariance) // 2
        is_output = np.arange(half) % self.width < outputs
        self._future, self._input = half + np.flatnonzero(is_output), half + np.flatnonzero(~is_output)
        steps = (
            2 * (covariance.diagonal()[:outputs] - covariance.diagonal(self.width)[:outputs]).mean()
        )  # free of drift
        floor = NOISE_FLOOR * covariance.diagonal().mean() + IGNORED * max(0, steps) * np.tile(is_output, 2)
        given = covariance + np.diag(floor)
        self._regression = np.zeros((0, 2 * half))
        if inputs:
            root = cholesky(given[np.ix_(self._input, self._input)])
            self._regression = cho_solve((root, False), given[self._input])
            given -= given[:, self._input] @ self._regression
        self._past_root = cholesky(given[:half, :half], lower=True)
        self._future_root = cholesky(given[np.ix_(self._future, self._future)], lower=True)
        weighted = solve_triangular(self._past_root, given[:half, self._future], lower=True).T
        self._weighted = solve_triangular(self._future_root, weighted, lower=True)
        squares, directions = eigh(self._weighted @ self._weighted.T, driver="evd")
        self.highest_order = min(highest_order, len(self._future) - outputs)
        self.correlations = np.sqrt(squares[::-1][: self.highest_order].clip(1e-12, 1))
        self._directions = directions[:, ::-1][:, : self.highest_order]

        # The largest canonical correlation between unrelated signals (Wachter's edge).
        past, future = (min(0.5, size / (count - len(self._input))) for size in (half, len(self._future)))
        self.chance = np.sqrt(past * (1 - future)) + np.sqrt(future * (1 - past))

        # Shift invariance of the observability matrix, by weighted least squares. One QR serves all orders.
        self._observability = self._future_root @ self._directions
        self._short_root = self._future_root[:-outputs, :-outputs]
        self._q, self._r = qr(self._directions[:-outputs], mode="economic")
        shifted = solve_triangular(self._short_root, self._observability[outputs:], lower=True)
        self._shifted, self._shifted_gram = self._q.T @ shifted, shifted.T @ shifted

    @property
    def significant_order(self) -> int:
        return int(np.count_nonzero(self.correlations > self.chance))

    def poles(self, order: int) -> Poles:
        transition = solve_triangular(self._r[:order, :order], self._shifted[:order, :order], check_finite=False)
        values, right = np.linalg.eig(transition)
        kept = values.imag > 0
        left, right = np.linalg.inv(right)[kept].T, right[:, kept]
        # Noise in the observability matrix shrinks a least-squares pole, which overstates its damping. The ratio of
        # the lengths of its shifted and unshifted vectors does not shrink: it is the total least squares estimate.
        shifted = np.vecdot(right.T, right.T @ self._shifted_gram[:order, :order]).real
        unshifted = (np.abs(self._r[:order, :order] @ right) ** 2).sum(axis=0)
        values = np.sqrt(shifted / unshifted) * np.exp(1j * np.angle(values[kept]))
        # The odds of prediction spread out the correlations that crowd below 1.
        odds = self.correlations[:order] ** 2 / (1 - self.correlations[:order] ** 2 + 1e-12)
        strengths = 1 / ((1 / odds) @ np.abs(right) ** 2) * (1 - self.chance**2) / self.chance**2
        shapes = self._observability[: self.outputs, :order] @ right
        return Poles(values, shapes, np.sqrt(strengths), right, left)

    def relative_sd(self, poles: Poles, index: int) -> float:
        """Of one pole's frequency as a share of itself, which is also that of its damping ratio.

        To first order a pole's error is the mean product of two filtered signals: the future's residual from the
        shift equation, and the modal state as the past predicts it. Its variance follows from their autocovariances.
        """
        order, half, value = len(poles.right), len(self.covariance) // 2, poles.values[index]
        row = self._q[:, :order] @ _solve_transposed(self._r[:order, :order], poles.left[:, index], lower=False)
        row = _solve_transposed(self._short_root, row)
        on_future = np.append(np.zeros(self.outputs), row) - value * np.append(row, np.zeros(self.outputs))
        residual = np.zeros(half, complex)
        residual[self._future - half] = on_future
        residual[self._input - half] = -self._regression[:, self._future] @ on_future

        state = self._directions[:, :order] @ (poles.right[:, index] / self.correlations[:order] ** 2)
        on_past = _solve_transposed(self._past_root, _times(self._weighted.T, state))
        products = (self._autocovariance(residual) * self._autocovariance(on_past)).real
        variance = max(2 * products.sum() - products[0], 0.05 * products[0], 1e-24) / self.count
        return float(np.sqrt(variance / 2) / abs(value * np.log(value)))

    def _autocovariance(self, taps: Complexes) -> Complexes:
        spread = _times(self.covariance[:, : len(taps)], taps)
        return np.correlate(spread, taps)[:: self.width]


def _times(matrix: Floats, vector: Complexes) -> Complexes:
    """Without making the matrix complex."""
    return matrix @ vector.real + 1j * (matrix @ vector.imag)


def _solve_transposed(triangle: Floats, vector: Complexes, lower: bool = True) -> Complexes:
    parts = np.column_stack([vector.real, vector.imag])
    return solve_triangular(triangle, parts, lower=lower, trans="T", check_finite=False) @ [1, 1j]
