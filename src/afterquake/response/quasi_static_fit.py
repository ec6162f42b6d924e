"""What moves one floor past another below the first frequency: elastic shear, and the sensors' own errors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.fft import dst, idst

from afterquake.core.arrays import Floats, Integers
from afterquake.signals.envelope import running_mean
from afterquake.signals.integration import SineSeries

BAND = 0.7  # of the first frequency
FEWEST_TERMS = 16
SMOOTHED_TERMS = 11
WANDER_CORNER = 0.02  # Hz; below it, no sensor is as good as it may seem
GAIN_SD = 0.02
CERTAIN_SDS = 1.2
MOST_FLEXIBLE = 1.6  # no storey gives more than the whole of a building of that frequency
LESSER_SDS = (0.15, 0.15, 0.07)  # of the flexibility: damping, and two terms for the higher modes
# Shares of the relative motion, and of the floors' own, that no fit is expected to explain.
MODEL_ERROR, CROSS_TALK = 0.03, 0.003
MOST_CROSS_TALK = 0.3  # of the relative motion: what is not there cannot be error


@dataclass(frozen=True, eq=False)
class Fit:
    sizes: Floats  # pairs by causes
    covariance: Floats
    misfit: Floats  # pairs by terms: the variance of what is left

    @property
    def constants(self) -> Floats:
        """For each pair, its difference in gain, kept only as far as it is certain, and its flexibility."""
        gains, flexibilities = self.sizes[:, :2].T
        certain = np.maximum(1 - CERTAIN_SDS**2 * self.covariance[:, 0, 0] / (gains**2 + 1e-30), 0)
        return np.column_stack([gains * certain, np.clip(flexibilities, 0, MOST_FLEXIBLE)])


@dataclass(frozen=True, eq=False)
class SlowProblem:
    """For each pair of floors, the lowest sine terms of their relative acceleration, and what may explain them.

    The first cause is a difference in gain, and the second the storeys' flexibility.
    """

    target: Floats  # pairs by terms
    causes: Floats  # pairs by causes by terms
    priors: Floats  # pairs by causes: the variance of each one's size
    least: Floats  # pairs by terms: the variance that is left at best
    most: Floats  # likewise, at worst: that of the target itself
    wander: Floats

    @classmethod
    def of(cls, relative: SineSeries, mean: Floats, above: Floats, top: Floats, sway: float) -> Self:
        """The arrays are the coefficients of each pair's mean, of the mean of the floors above it, and of the top."""
        ratios = relative.frequencies / sway
        slow, near = slice(max(int(np.searchsorted(ratios, BAND)), FEWEST_TERMS)), np.abs(ratios - 1) < 0.5
        ratio, target = ratios[slow], relative.coefficients[:, slow].astype(float)
        jerk = dst(np.gradient(idst(above), 2 * np.pi * sway / relative.sample_rate, axis=1))[:, slow]
        building = ratio**2 * above[:, slow], ratio**2 * jerk, ratio**4 * top[:, slow], ratio**6 * top[:, slow]
        # An offset and its drift, and the record's starting or ending in motion.
        ends = ratio ** np.array([-1, -1, 1, 1, 3, 3])[:, None]
        ends[1::2, 1::2] *= -1
        causes = np.empty((len(target), 1 + len(building) + len(ends), len(ratio)))
        causes[:, : -len(ends)], causes[:, -len(ends) :] = np.stack([mean[:, slow], *building], axis=1), ends
        moved, pushed = relative.coefficients[:, near].astype(float), ratios[near] ** 2 * above[:, near]
        priors = np.full(causes.shape[:2], np.inf)
        priors[:, 0] = GAIN_SD**2
        priors[:, 2:5] = np.outer(np.vecdot(moved, moved) / (np.vecdot(pushed, pushed) + 1e-30), np.square(LESSER_SDS))
        own, shared = running_mean(np.array([target, causes[:, 0]]) ** 2, SMOOTHED_TERMS)
        least = MODEL_ERROR**2 * own + np.minimum(CROSS_TALK**2 * shared, MOST_CROSS_TALK**2 * own)
        return cls(target, causes, priors + 1e-30, least + 1e-30, own, 1 + (WANDER_CORNER / (ratio * sway)) ** 2)

    def besides(self, pairs: Integers, causes: Floats, priors: Floats) -> Self:
        """For these pairs only, with further causes."""
        return replace(
            self,
            target=self.target[pairs],
            causes=np.hstack([self.causes[pairs], causes]),
            priors=np.hstack([self.priors[pairs], priors]),
            least=self.least[pairs],
            most=self.most[pairs],
        )

    def elastic(self) -> Fit:
        return self.fitted(np.minimum(self.fitted(self.most).misfit, self.most))

    def fitted(self, misfit: Floats) -> Fit:
        """Least squares, with each term weighed by the misfit that is expected of it."""
        weighted = self.causes / ((misfit + self.least) * self.wander)[:, None]
        products = weighted @ self.causes.mT
        diagonal = np.einsum("pii->pi", products)
        diagonal += 1 / self.priors + 1e-9 * diagonal + 1e-100
        covariance = np.linalg.inv(products)
        solver = covariance @ weighted
        sizes = (solver @ self.target[..., None])[..., 0]
        left = self.target - (sizes[:, None] @ self.causes)[:, 0]
        freedom = 1 - np.einsum("pct,pct->pt", solver, self.causes)
        squares, freedom = running_mean(np.array([left**2, freedom]), SMOOTHED_TERMS)
        return Fit(sizes, covariance, squares / np.maximum(freedom, 0.05))
