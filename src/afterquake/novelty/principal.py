"""Principal components, scaled to unit variance."""

import numpy as np

from afterquake.core.arrays import Floats

ROUNDING = 1e-13  # a variance this far below the largest is rounding error


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """Rows that whiten `centred` (samples by features), and their variances: the largest first, none of them nil."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    kept = np.flatnonzero(variances > ROUNDING * variances[-1])[::-1]
    variances, axes = variances[kept], axes.T[kept]
    # LAPACK's signs are arbitrary, and the density is not indifferent to a mirror image.
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return axes * (signs / np.sqrt(variances))[:, None], variances
