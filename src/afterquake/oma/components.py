"""Principal components in place of channels, so that a model's size goes into looking further back."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.oma.subspace import NOISE_FLOOR

LAGS = 8
LEAST_BOX_PIERCE = 60.0  # Box and Pierce's statistic, which is about LAGS for white noise


def principal_components(values: Floats, most: int) -> Floats:
    """The strongest orthonormal combinations of the channels (channels by combinations) that do not repeat others."""
    powers, directions = np.linalg.eigh(values @ values.T)
    return directions[:, powers > NOISE_FLOOR * powers.sum()][:, ::-1][:, :most]


def coloured_components(values: Floats, most: int) -> Floats:
    """The same without those that are white noise. Where some must go, those of the lower modes stay."""
    smoothed = values[:, :-2] + 2 * values[:, 1:-1] + values[:, 2:] if len(values) > most else values
    basis = principal_components(smoothed, most)
    signals = basis.T @ values
    products = np.array([np.vecdot(signals[:, lag:], signals[:, : -lag or None]) for lag in range(LAGS + 1)])
    return basis[:, values.shape[1] * ((products[1:] / products[0]) ** 2).sum(axis=0) > LEAST_BOX_PIERCE]
