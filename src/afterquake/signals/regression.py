"""Linear least squares on many small problems at once, as in fitting an oscillator's equation of motion."""

import numpy as np

from afterquake.core.arrays import Floats

RIDGE = 1e-10  # of each regressor's own energy: it keeps exactly dependent ones solvable


def least_squares(terms: Floats) -> tuple[Floats, Floats, Floats]:
    """Regress the first signal on the others, by the normal equations.

    Parameters
    ----------
    terms : array, (..., 1 + regressors, samples)

    Returns
    -------
    coefficients : array, (..., regressors)
    variances : array, (..., regressors)
        Of the coefficients, for a residual of unit variance.
    misfit : array, (...)
        The residual's sum of squares.
    """
    products = terms @ terms.mT
    products += np.eye(terms.shape[-2]) * (RIDGE * products + 1e-200)
    inverse, moments = np.linalg.inv(products[..., 1:, 1:]), products[..., 1:, 0]
    coefficients = np.vecdot(inverse, moments[..., None, :])
    misfit = np.maximum(products[..., 0, 0] - np.vecdot(coefficients, moments), 0)
    return coefficients, abs(inverse.diagonal(axis1=-2, axis2=-1)), misfit
