"""Eltouny & Liang's chain on a table of features: scaling, PCA, RobustICA and the product of KDME densities."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from afterquake.core.arrays import Arrays, Floats
from afterquake.novelty.kurtosis import independent_rotation
from afterquake.novelty.marginal import Marginal, fit_marginal
from afterquake.novelty.principal import principal_axes

VARIANCE_KEPT = 0.99
SAMPLES_A_COMPONENT = 5


@dataclass(frozen=True, eq=False)
class Detector:
    centre: Floats
    unmixing: Floats  # components by features: the scaling, PCA and rotation in one
    densities: tuple[Marginal, ...]

    def sources(self, features: Floats) -> Floats:
        return (features - self.centre) @ self.unmixing.T

    def score(self, features: Floats) -> Floats:
        """The negative log of each row's joint density."""
        pairs = zip(self.densities, self.sources(features).T, strict=True)
        return -np.sum([density.log_density(source) for density, source in pairs], axis=0)

    def to_arrays(self, prefix: str) -> Arrays:
        arrays = {f"{prefix}centre": self.centre, f"{prefix}unmixing": self.unmixing}
        for index, density in enumerate(self.densities):
            arrays |= {f"{prefix}{index}_{name}": np.asarray(value) for name, value in vars(density).items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, prefix: str) -> Self:
        def density(index: int) -> Marginal:
            values: list[Any] = [arrays[f"{prefix}{index}_{field.name}"][()] for field in fields(Marginal)]
            return Marginal(*values)

        unmixing = arrays[f"{prefix}unmixing"]
        return cls(arrays[f"{prefix}centre"], unmixing, tuple(map(density, range(len(unmixing)))))


def fit_detector(features: Floats, components: int | None = None) -> Detector:
    """Fit the chain of Eltouny and Liang (2020) to healthy features.

    Parameters
    ----------
    features : array, (rows, features)
    components : int, optional
        By default as many as hold 99% of the variance, if there are rows enough for them.
    """
    centre = features.mean(axis=0)
    # Only a range of exactly nil marks a constant: at 0.0001 g, a true feature's range may be 1e-40.
    span = np.ptp(features, axis=0)
    span[span == 0] = 1
    scaled = (features - centre) / span
    axes, variances = principal_axes(scaled)
    if components is None:
        enough = int(np.searchsorted(np.cumsum(variances), VARIANCE_KEPT * variances.sum())) + 1
        components = min(enough, max(len(features) // SAMPLES_A_COMPONENT, 1))
    axes = axes[:components]
    unmixing = independent_rotation(scaled @ axes.T) @ axes
    rng = np.random.default_rng(0)
    return Detector(centre, unmixing / span, tuple(fit_marginal(source, rng) for source in unmixing @ scaled.T))
