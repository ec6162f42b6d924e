"""pyOMA2's covariance-driven SSI and ours, at the same settings."""

import contextlib
import io
import logging

import numpy as np

from afterquake.oma.clustering import StablePole, stable_poles
from afterquake.oma.covariance import WindowCovariance
from afterquake.oma.subspace import Subspace

RATE, BLOCK_ROWS, HIGHEST_ORDER = 100, 20, 60


def pyoma2(record: np.ndarray, uncertainty: bool = False):
    """Its poles of every order, labelled by stability. Picking the modes is left to its user, and is not timed."""
    from pyoma2.algorithms import SSI
    from pyoma2.setup import SingleSetup

    logging.getLogger("pyoma2").setLevel(logging.ERROR)
    setup = SingleSetup(record.T, fs=RATE)
    algorithm = SSI(name="ssi", method="cov", br=BLOCK_ROWS, ordmax=HIGHEST_ORDER, calc_unc=uncertainty)
    setup.add_algorithms(algorithm)
    with contextlib.redirect_stderr(io.StringIO()):
        setup.run_all()
    return algorithm.result


def at_equal_settings(record: np.ndarray) -> list[StablePole]:
    """One rate, all channels and every order; then clustering, and each mode's uncertainty."""
    covariance = WindowCovariance(len(record), 2 * BLOCK_ROWS)
    covariance.add(record - record.mean(axis=1, keepdims=True))
    subspace = Subspace(covariance.matrix(), covariance.count, len(record), 0, HIGHEST_ORDER)
    return stable_poles(subspace, RATE, (0, RATE / 2), range(2, HIGHEST_ORDER + 1))
