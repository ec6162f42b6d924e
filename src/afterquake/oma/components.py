"""Principal components in place of channels, so that a model's size goes into looking further back."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.oma.subspace import NOISE_FLOOR

LAGS = 8
SPARE_COMPONENTS = 32
ENOUGH_SAMPLES = 6000  # to choose among the channels' combinations
LEAST_BOX_PIERCE = 60.0  # Box and Pierce's statistic, which is about LAGS for white noise


def leading_eigen(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """As `eigh`, but for so many of the largest only, the last of them roughly (Halko, Martinsson and Tropp 2011)."""
    if matrices.shape[-1] <= count:
        return np.linalg.eigh(matrices)
    probes = np.random.default_rng(0).uniform(-1, 1, (matrices.shape[-1], count))
    basis = np.linalg.qr(matrices @ (matrices @ probes)).Q
    values, vectors = np.linalg.eigh(basis.mT @ matrices @ basis)
    return values, basis @ vectors


def principal_components(values: Floats, most: int) -> Floats:
    """The strongest orthonormal combinations of the channels (channels by combinations) that do not repeat others."""
    products = values @ values.T
    powers, directions = leading_eigen(products, most + SPARE_COMPONENTS)
    return directions[:, powers > NOISE_FLOOR * products.trace()][:, ::-1][:, :most]


def coloured_components(values: Floats, most: int) -> Floats:
    """The same without those that are white noise. Where some must go, those of the lower modes stay."""
    step = 1 + values.shape[1] // ENOUGH_SAMPLES
    smoothed = values[:, :-2:step] + 2 * values[:, 1:-1:step] + values[:, 2::step] if len(values) > most else values
    basis = principal_components(smoothed, most)
    signals = basis.T @ values
    products = np.array([np.vecdot(signals[:, lag:], signals[:, : -lag or None]) for lag in range(LAGS + 1)])
    return basis[:, values.shape[1] * ((products[1:] / products[0]) ** 2).sum(axis=0) > LEAST_BOX_PIERCE]
