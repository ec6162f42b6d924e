"""Kriging: the best linear estimate of what was not measured, and its variance.

Several covariances compete, each weighed by how likely it makes the measured shapes. The formulas are those of
Rasmussen & Williams (2006), Gaussian Processes for Machine Learning, sections 2.2 and 5.4.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Floats

# A record shows one shape in each band, however long it is. The higher bands hold more noise than shape.
BAND_EVIDENCE = np.array([1.5, 0.5, 0.0])
CREST_FACTOR = 3.0  # a peak over the RMS of the strong motion


@dataclass(frozen=True, eq=False)
class Kriging:
    histories: Floats  # lines by points by samples
    signal: Floats  # lines by bands by points: the mean square of the estimate
    error: Floats  # likewise, of its error
    excess: Floats  # lines by measurements: the share of each that the others do not foretell, in the lowest band

    @cached_property
    def peak_variance(self) -> Floats:
        """Lines by points, as a share of the peak's square. A band is near its own peak then only if it dominates."""
        total = self.signal.sum(axis=1, keepdims=True) + 1e-60
        return (self.error / total * (self.signal / total + CREST_FACTOR**-2)).sum(axis=1)


def krige(
    covariances: Floats,
    priors: Floats,
    operator: Floats,
    measured: Floats,
    noise: Floats | float = 0.0,
    spread: float = 1.0,
) -> Kriging:
    """Estimate every point from a few sums of them.

    Parameters
    ----------
    covariances : array, (rivals, lines or 1, bands, points, points)
        Each at any scale.
    priors : array, (rivals,)
        Each rival's probability before the record.
    operator : array, (measurements, points)
    measured : array, (lines, bands, measurements, samples)
    noise : array, (measurements,)
        Each one's relative error. It keeps a rough rival from winning, but the estimate still meets the measurements.
    spread
        A factor on each rival's own standard deviation. Where the rivals disagree, that counts in full.
    """
    count = len(operator)
    moments = (measured @ measured.mT).astype(float) / measured.shape[-1] + 1e-60 * np.eye(count)
    cross = covariances @ operator.T
    exact = operator @ cross
    expected = exact * (1 + np.eye(count) * np.square(noise))
    weights, inverse = cross @ np.linalg.inv(exact), np.linalg.inv(expected)
    products = np.vecdot(inverse, moments)
    surprise = np.abs(products.sum(axis=-1)) / count
    likelihood = -(np.linalg.slogdet(expected)[1] + count * np.log(surprise)).mean(axis=1) @ BAND_EVIDENCE / 2
    posterior = priors * np.exp(likelihood - likelihood.max())
    posterior /= posterior.sum()

    # So few measurements give a rough scale, which their overall size steadies.
    scale = (surprise + np.linalg.trace(moments) / np.linalg.trace(expected)) / 2
    mean = np.tensordot(posterior, weights, 1)
    within = spread**2 * scale[..., None] * (np.linalg.diagonal(covariances) - np.vecdot(weights, cross))
    apart = weights - mean
    between = np.einsum("...m,...m", apart @ moments, apart)
    # Each measurement's leave-one-out residual, regressed on itself (equation 5.12).
    excess = products[:, :, 0] / np.linalg.diagonal(inverse[:, :, 0]) / np.linalg.diagonal(moments[:, 0])
    side_by_side = np.concatenate(mean.swapaxes(0, 1), axis=-1).astype(np.float32)
    return Kriging(
        side_by_side @ measured.reshape(len(measured), -1, measured.shape[-1]),
        np.abs(np.vecdot(mean @ moments, mean)),
        np.abs(np.tensordot(posterior, within + between, 1)),
        np.tensordot(posterior, excess, 1),
    )
