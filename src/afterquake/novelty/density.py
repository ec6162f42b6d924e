"""The density of a table of healthy features: a mixture of regimes, each linear in some covariates.

Rows may have gaps (NaN) and measurement variances of their own, which are kept apart from the real variation.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from afterquake.core.arrays import Floats

ROWS_PER_REGIME = 150
MOST_REGIMES = 6
UNSEEN_VARIANCE = 1e4  # a gap is a measurement this vague; features are of order one at most
ROUNDS = 25


@dataclass(frozen=True, eq=False)
class Density:
    shares: Floats  # of each regime
    coefficients: Floats  # regimes by (1 + covariates) by features
    variation: Floats  # regimes by features by features
    leverage: Floats  # regimes by (1 + covariates) squared: the coefficients' covariance, in rows' worth

    def expected(self, covariates: Floats) -> Floats:
        """Regimes by rows by features."""
        return _design(covariates) @ self.coefficients

    def log_densities(self, table: Floats, noise: Floats, covariates: Floats) -> Floats:
        """Regimes by rows. `noise` is each row's own covariance."""
        residuals = np.nan_to_num(table - self.expected(covariates))
        total = self.variation[:, None] + noise + _diagonals(np.isnan(table) * UNSEEN_VARIANCE)
        distances = (residuals * np.linalg.solve(total, residuals[..., None])[..., 0]).sum(-1)
        return np.log(self.shares)[:, None] - (distances + np.linalg.slogdet(total)[1]) / 2


def fit_density(table: Floats, variances: Floats, covariates: Floats, slope_sds: Floats) -> Density:
    """Fit a mixture of Gaussian regressions by expectation-maximisation (Dempster, Laird and Rubin, 1977).

    Parameters
    ----------
    table, variances : array, (rows, features)
        The features, with NaN for a gap, and the variance of each one's measurement.
    covariates : array, (rows, covariates)
        Centred.
    slope_sds : array, (covariates,)
        The prior standard deviation of a feature's slope on each.
    """
    rows, features = table.shape
    regimes = int(np.clip(rows // ROWS_PER_REGIME, 1, MOST_REGIMES))
    design, gaps = _design(covariates), np.isnan(table)
    filled = np.where(gaps, np.nanmean(table, axis=0), table)
    noise = _diagonals(np.where(gaps, UNSEEN_VARIANCE, variances))
    centred = filled - filled.mean(0)
    scatter = centred.T @ centred / rows
    # Start from slices along the direction in which the rows vary most.
    order = np.argsort(np.argsort(centred @ np.linalg.eigh(scatter)[1][:, -1]))
    responsibility = (order * regimes // rows == np.arange(regimes)[:, None]).astype(float)
    variation = np.tile(scatter + 1e-12 * np.eye(features), (regimes, 1, 1))
    prior = np.kron(np.diag(np.append(0, slope_sds**-2.0)), np.eye(features))
    products = (design[:, :, None] * design[:, None]).reshape(rows, -1)
    terms = design.shape[1]

    for _ in range(ROUNDS if regimes == 1 else 2 * ROUNDS):
        precision = np.linalg.inv(variation[:, None] + noise)
        weighted = (precision * responsibility[:, :, None, None]).reshape(regimes, rows, -1)
        normal = (products.T @ weighted).reshape(regimes, terms, terms, features, features)
        normal = normal.transpose(0, 1, 3, 2, 4).reshape(regimes, terms * features, -1) + prior
        gradient = design.T @ (responsibility[:, :, None] * (precision @ filled[:, :, None])[..., 0])
        coefficients = np.linalg.solve(normal, gradient.reshape(regimes, -1, 1)).reshape(gradient.shape)
        residuals = filled - design @ coefficients
        gradients = (precision @ residuals[..., None])[..., 0]
        counts = responsibility.sum(1)
        surprise = (gradients * responsibility[:, :, None]).transpose(0, 2, 1) @ gradients - weighted.sum(1).reshape(
            variation.shape
        )
        variation = variation + variation @ surprise @ variation / counts[:, None, None]
        # A regime must not collapse onto a few rows.
        variation = (variation + variation.transpose(0, 2, 1)) / 2 + (regimes > 1) * 1e-4 * scatter / counts[
            :, None, None
        ]
        logs = np.log(counts)[:, None] - ((residuals * gradients).sum(-1) - np.linalg.slogdet(precision)[1]) / 2
        responsibility = np.exp(logs - logsumexp(logs, axis=0)) + 1e-9

    counts = responsibility.sum(1)
    typical = (
        np.median(np.nanmedian(np.where(gaps, np.nan, variances), axis=0)) + np.trace(variation, 0, 1, 2) / features
    )
    ridge = typical[:, None, None] * np.diag(np.append(0, slope_sds**-2.0))
    leverage = np.linalg.inv((responsibility @ products).reshape(regimes, terms, terms) + ridge)
    # The fitted mean and slopes take up some of the scatter.
    return Density(counts / counts.sum(), coefficients, variation * (1 + 2 * terms / counts)[:, None, None], leverage)


def _design(covariates: Floats) -> Floats:
    return np.column_stack([np.ones(len(covariates)), covariates])


def _diagonals(rows: Floats) -> Floats:
    return rows[..., None] * np.eye(rows.shape[-1])
