"""The modal assurance criterion (MAC)."""

import numpy as np

from afterquake.core.arrays import Complexes, Floats


def mac(first: Floats | Complexes, second: Floats | Complexes) -> Floats:
    """The MAC of every shape in `first` with every shape in `second` (Allemang and Brown, 1982).

    Parameters
    ----------
    first, second : array, (channels,) or (modes, channels)
        Mode shapes, real or complex, at any scale. Each pair is compared on the channels at which neither is NaN.

    Returns
    -------
    array, of the shape that `numpy.inner` gives
        From 0 for orthogonal shapes to 1 for parallel ones. It is 0 where either shape is zero, and 1 where the two
        share no channel, since nothing then tells them apart.
    """
    has_first, has_second = np.isfinite(first), np.isfinite(second)
    first, second = np.where(has_first, first, 0), np.where(has_second, second, 0)
    norms = np.inner(abs(first) ** 2, has_second) * np.inner(has_first, abs(second) ** 2)
    criterion = abs(np.inner(first.conj(), second)) ** 2 / np.where(norms > 0, norms, 1)
    return criterion + ~np.inner(has_first, has_second)
