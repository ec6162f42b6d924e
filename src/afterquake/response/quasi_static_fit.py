"""The quasi-static fit: below the fundamental, storey drift follows storey shear, apart from the sensors' errors.

It is iteratively reweighted least squares with Gaussian priors: Gelman et al. (2013), Bayesian Data Analysis, ch. 14.
"""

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
FLICKER_CORNER = 0.02  # Hz; below it, no sensor is as good as it may seem
LEAK_SDS = (0.02, 0.01)  # of a difference in gain, and of one in direction (radians)
CERTAIN_SDS = 1.2
MOST_FLEXIBLE = 1.6  # no storey gives more than the whole of a building of that frequency
# Of the flexibility: damping, two terms for the higher modes, and the twist that motion across the direction gives.
LESSER_SDS = (0.15, 0.15, 0.07, 0.1)
# Shares of the relative motion, and of the floors' own, that no fit is expected to explain.
MODEL_ERROR, CROSS_TALK = 0.03, 0.003
MOST_CROSS_TALK = 0.3  # of the relative motion: what is not there cannot be error


@dataclass(frozen=True, eq=False)
class QuasiStaticFit:
    estimates: Floats  # pairs by regressors
    covariance: Floats
    misfit: Floats  # pairs by terms: what is left
    error_variance: Floats  # likewise: its variance, smoothed over the terms

    @property
    def corrections(self) -> Floats:
        """For each pair: its two leaks, each kept only as far as it is certain, and its flexibility."""
        leaks, variances = self.estimates[:, :2], np.einsum("pii->pi", self.covariance)[:, :2]
        certain = np.maximum(1 - CERTAIN_SDS**2 * variances / (leaks**2 + 1e-30), 0)
        return np.column_stack([leaks * certain, np.clip(self.estimates[:, 2], 0, MOST_FLEXIBLE)])

    @property
    def leak_sds(self) -> Floats:
        """Of what those corrections leave: pairs by leaks."""
        variances = np.abs(np.einsum("pii->pi", self.covariance)[:, :2])
        return np.sqrt(variances + (self.estimates[:, :2] - self.corrections[:, :2]) ** 2)


@dataclass(frozen=True, eq=False)
class QuasiStaticProblem:
    """For each pair of floors, the lowest sine terms of their relative acceleration, and what may explain them.

    The first two regressors are leaks, of the motion along the direction and across it, and the third is the storeys'
    flexibility.
    """

    target: Floats  # pairs by terms
    regressors: Floats  # pairs by regressors by terms
    priors: Floats  # pairs by regressors: the variance of each one's size
    least: Floats  # pairs by terms: the variance that is left at best
    most: Floats  # likewise, at worst: that of the target itself
    flicker: Floats

    @classmethod
    def of(cls, relative: SineSeries, leaking: Floats, above: Floats, top: Floats, fundamental: float) -> Self:
        """The arrays are the coefficients of each pair's two leaks, of the floors above it, and of the top."""
        ratios = relative.frequencies / fundamental
        slow, near = slice(max(int(np.searchsorted(ratios, BAND)), FEWEST_TERMS)), np.abs(ratios - 1) < 0.5
        ratio, target = ratios[slow], relative.coefficients[:, slow].astype(float)
        jerk = dst(np.gradient(idst(above), 2 * np.pi * fundamental / relative.sample_rate, axis=1))[:, slow]
        (mean, across), roof = leaking[..., slow], top[:, slow]
        building = mean, across, *(ratio**2 * [above[:, slow], jerk, ratio**2 * roof, ratio**4 * roof, across])
        # An offset and its drift, and the record's starting or ending in motion.
        ends = ratio ** np.array([-1, -1, 1, 1, 3, 3])[:, None]
        ends[1::2, 1::2] *= -1
        regressors = np.empty((len(target), len(building) + len(ends), len(ratio)))
        regressors[:, : -len(ends)], regressors[:, -len(ends) :] = np.stack(building, axis=1), ends
        moved, pushed = relative.coefficients[:, near].astype(float), ratios[near] ** 2 * above[:, near]
        priors = np.full(regressors.shape[:2], np.inf)
        priors[:, :2] = np.square(LEAK_SDS)
        priors[:, 3:7] = np.outer(np.vecdot(moved, moved) / (np.vecdot(pushed, pushed) + 1e-30), np.square(LESSER_SDS))
        own, shared = running_mean(np.array([target, regressors[:, 0]]) ** 2, SMOOTHED_TERMS)
        least = MODEL_ERROR**2 * own + np.minimum(CROSS_TALK**2 * shared, MOST_CROSS_TALK**2 * own)
        return cls(
            target, regressors, priors + 1e-30, least + 1e-30, own, 1 + (FLICKER_CORNER / (ratio * fundamental)) ** 2
        )

    def augmented(self, pairs: Integers, regressors: Floats, priors: Floats) -> Self:
        """For these pairs only, with further regressors."""
        return replace(
            self,
            target=self.target[pairs],
            regressors=np.hstack([self.regressors[pairs], regressors]),
            priors=np.hstack([self.priors[pairs], priors]),
            least=self.least[pairs],
            most=self.most[pairs],
        )

    def elastic(self) -> QuasiStaticFit:
        return self.fitted(np.minimum(self.fitted(self.most).error_variance, self.most))

    def fitted(self, error_variance: Floats) -> QuasiStaticFit:
        """Least squares, with each term weighed by the error variance that is expected of it."""
        weighted = self.regressors / ((error_variance + self.least) * self.flicker)[:, None]
        products = weighted @ self.regressors.mT
        diagonal = np.einsum("pii->pi", products)
        diagonal += 1 / self.priors + 1e-9 * diagonal + 1e-100
        covariance = np.linalg.inv(products)
        solver = covariance @ weighted
        estimates = (solver @ self.target[..., None])[..., 0]
        left = self.target - (estimates[:, None] @ self.regressors)[:, 0]
        freedom = 1 - np.einsum("pct,pct->pt", solver, self.regressors)
        squares, freedom = running_mean(np.array([left**2, freedom]), SMOOTHED_TERMS)
        return QuasiStaticFit(estimates, covariance, left, squares / np.maximum(freedom, 0.05))
