"""Gaps in a record, which are samples that are not finite."""

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers

BRIDGEABLE_GAP = 0.025  # seconds


def bridge_gaps(values: Floats, longest: int | None = None) -> Floats:
    """Draw a straight line across each gap.

    Parameters
    ----------
    values : array, (channels, samples)
    longest : int, optional
        A gap of more samples than this is left as NaN. Without it, all are bridged, and an empty channel becomes zero.

    Returns
    -------
    array, (channels, samples)
        A copy, or `values` itself if it has no gap.
    """
    if np.isfinite(values).all():
        return values
    bridged = values.copy()
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
        missing = ~np.isfinite(values[row])
        known, absent = np.flatnonzero(~missing), np.flatnonzero(missing)
        bridged[row, absent] = np.interp(absent, known, values[row, known]) if known.size else 0.0
        if longest is not None:
            starts, stops = runs(missing)
            bridged[row, absent[np.repeat(stops - starts > longest, stops - starts)]] = np.nan
    return bridged


def runs(mask: Booleans) -> tuple[Integers, Integers]:
    """The index at which each run of True in a one-dimensional `mask` starts, and the index just past its end."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    (edges,) = (padded[1:] != padded[:-1]).nonzero()
    return edges[::2], edges[1::2]


def longest_run(mask: Booleans) -> int:
    """The length of the longest run of True in a one-dimensional `mask`."""
    starts, stops = runs(mask)
    return int((stops - starts).max(initial=0))
