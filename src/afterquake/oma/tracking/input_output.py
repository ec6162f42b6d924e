"""The known modes among those that an earthquake and its measured ground motion show."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment

from afterquake.core.arrays import Floats
from afterquake.core.mac import mac
from afterquake.core.mode import FUNDAMENTALS
from afterquake.oma.tracking.joint_fit import fit_band
from afterquake.oma.tracking.shapes import ShapeFit
from afterquake.oma.tracking.spectra import Spectra

GROUP, MARGIN = 1.35, 1.3  # ratios of frequency: across the modes that share a band, and from them to its edges
FEWEST_BINS = 50
BY_FREQUENCY = 2.0  # the weight of log frequency in a mismatch, beside one less the MAC
WORST_MISMATCH, WORST_MIXED = 0.35, 0.6  # damage to one side mixes the shapes of the first modes


def input_output_modes(spectra: Spectra, shapes: Floats, healthy: Floats, starts: Floats) -> list[ShapeFit | None]:
    """One for each known mode, or None. Each is sought at its `healthy` frequency and at its start, both in Hz."""
    found: list[ShapeFit | None] = [None] * len(shapes)
    limits = np.where(np.arange(len(shapes)) < FUNDAMENTALS, WORST_MIXED, WORST_MISMATCH)[:, None]
    channels = np.vstack([spectra.response, spectra.footing])
    for rows, band in _bands(starts, spectra.frequencies):
        fits = fit_band(spectra.frequencies[band], channels[:, band], spectra.ground[:, band])
        if not (fits := [fit for fit in fits if not fit.pole.loose]):
            continue
        frequencies = np.array([fit.pole.frequency for fit in fits])
        distances = np.minimum(*(abs(np.log(frequencies / each[:, None])) for each in (healthy, starts)))
        mismatch = 1 - mac(shapes, np.array([fit.shape[: shapes.shape[1]] for fit in fits])) + BY_FREQUENCY * distances
        mismatch += [np.linalg.norm(fit.scatter) / 2 for fit in fits]
        for row, column in zip(*linear_sum_assignment(np.minimum(mismatch - limits, 0)), strict=True):
            if row in rows and mismatch[row, column] < limits[row]:
                found[row] = fits[column]
    return found


def _bands(starts: Floats, frequencies: Floats) -> Iterator[tuple[list[int], slice]]:
    """Groups of neighbouring modes, each with the bins around it."""
    left = np.argsort(starts).tolist()
    while left:
        rows = [row for row in left if starts[row] < GROUP * starts[left[0]]]
        left = left[len(rows) :]
        middle, reach = np.sqrt(starts[rows[0]] * starts[rows[-1]]), MARGIN * np.sqrt(GROUP)
        first, last = np.searchsorted(frequencies, [middle / reach, middle * reach])
        first = max(first - max(FEWEST_BINS - (last - first), 0) // 2, 2)
        yield rows, slice(first, max(last, first + FEWEST_BINS))
