"""RobustICA and the KDME density as scikit-learn estimators."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, DensityMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from afterquake.core.arrays import Floats
from afterquake.novelty.kurtosis import independent_rotation
from afterquake.novelty.marginal import MOST_MOMENTS, fit_marginal
from afterquake.novelty.principal import principal_axes


class RobustICA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Independent components of unit variance, by the exact line search of Zarzoso & Comon (2010).

    The data are centred and whitened first, keeping `n_components` principal components: by default all that vary.
    After `fit`, the sources are `(X - mean_) @ components_.T`, and `mixing_` maps them back.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        table = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        span = np.ptp(table, axis=0)
        if not span.any():
            raise ValueError("Every column is constant, so there is nothing to separate.")
        self.mean_ = table.mean(axis=0)
        centred = table - self.mean_
        # With nothing to drop, the columns' units must not decide which directions count as varying.
        scale = np.where(span > 0, span, 1.0) if self.n_components in (None, len(span)) else 1.0
        axes = principal_axes(centred / scale)[0] / scale
        if self.n_components is not None:
            axes = axes[: check_scalar(self.n_components, "n_components", Integral, min_val=1, max_val=len(axes))]
        self.components_ = independent_rotation(centred @ axes.T) @ axes
        self.mixing_ = centred.T @ (centred @ self.components_.T) / len(centred)
        self._n_features_out = len(axes)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return (validate_data(self, X, dtype=np.float64, reset=False) - self.mean_) @ self.components_.T

    def inverse_transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return check_array(X) @ self.mixing_.T + self.mean_


class KDME(DensityMixin, BaseEstimator):
    """The product of one kernel density maximum entropy estimate a column (Eltouny & Liang 2020).

    The columns are taken as independent: put `RobustICA` first. Each density has up to `max_moments` fractional
    moments, whose powers are found by Bayesian optimisation and left in `powers_`.
    """

    def __init__(self, max_moments: int = MOST_MOMENTS, random_state: int | np.random.RandomState | None = 0) -> None:
        self.max_moments = max_moments
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        check_scalar(self.max_moments, "max_moments", Integral, min_val=2)
        table = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        constant = np.flatnonzero(np.ptp(table, axis=0) == 0)
        if constant.size:
            raise ValueError(f"Column {constant[0]} is constant, so it has no density. Leave it out.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self.densities_ = [fit_marginal(column, rng, self.max_moments) for column in table.T]
        self.powers_ = [density.powers for density in self.densities_]
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log density of each row."""
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float64, reset=False)
        pairs = zip(self.densities_, table.T, strict=True)
        return np.sum([density.log_density(column) for density, column in pairs], axis=0)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The log likelihood of all the rows."""
        return float(self.score_samples(X).sum())
