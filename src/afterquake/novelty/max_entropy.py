"""The kernel density maximum entropy model (KDME; Alibrandi and Mosalam, 2018) on [0, 1], for given powers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from afterquake.core.arrays import Floats, Integers

GRID = np.linspace(0, 1, 1000)
GRID_STEP = GRID[1]
BANDWIDTH = 2 * GRID_STEP / 3  # any narrower, and the density ripples between grid points
KERNEL_REACH = 6  # grid points on either side that add to a kernel sum
WORST_CONDITION = 1e12


@dataclass(frozen=True, eq=False)
class Kernels:
    """The kernels near each of some points, worked out once for all the weights that will be tried."""

    indices: Integers  # kernels by points
    log_heights: Floats

    @classmethod
    def near(cls, points: Floats) -> Self:
        centres = np.clip(np.rint(points / GRID_STEP).astype(int), KERNEL_REACH, len(GRID) - 1 - KERNEL_REACH)
        indices = centres + np.arange(-KERNEL_REACH, KERNEL_REACH + 1)[:, None]
        return cls(indices, -(((points - GRID[indices]) / BANDWIDTH) ** 2) / 2 - np.log(BANDWIDTH * np.sqrt(2 * np.pi)))

    def log_density(self, log_weights: Floats) -> Floats:
        return _log_sum(log_weights[self.indices] + self.log_heights)


def moment_equations(sample: Floats, powers: Floats) -> tuple[Floats, Floats]:
    """P and rho of P lambda = rho. They hold where the density is nil at 1, so the sample's window is padded."""
    row_powers = np.append(0.0, powers[:-1])
    columns = sample ** powers[:, None]
    rows = np.vstack([np.ones_like(sample), columns[:-1]])
    return rows @ columns.T * powers / len(sample), (row_powers + 1) * rows.mean(axis=1)


def multipliers(sample: Floats, powers: Floats) -> Floats | None:
    """None where the powers lie too close together to be told apart."""
    matrix, right = moment_equations(sample, powers)
    return np.linalg.solve(matrix, right) if np.linalg.cond(matrix) < WORST_CONDITION else None


def log_weights(powers: Floats, lambdas: Floats) -> Floats:
    exponent = -lambdas @ GRID ** powers[:, None]
    return exponent - _log_sum(exponent)


def criterion(sample: Floats, kernels: Kernels, powers: Floats) -> float:
    """The paper's Theta: the mean negative log density, and a charge for each moment."""
    lambdas = multipliers(sample, powers)
    if lambdas is None:
        return np.inf
    return float(len(powers) / len(sample) - kernels.log_density(log_weights(powers, lambdas)).mean())


def _log_sum(terms: Floats) -> Floats:
    # SciPy's logsumexp costs several times as much at this size, and a fit calls this 240 times.
    largest = terms.max(axis=0)
    return largest + np.log(np.exp(terms - largest).sum(axis=0))
