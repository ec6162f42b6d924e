"""A ground sensor that has changed places with another, seen with no baseline."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.quality.slow_spectra import SlowSpectra
from afterquake.signals.gaps import runs

# The ratio of the loudest sensor's power to the quietest one's.
TOGETHER, APART = 1.6, 3.0
BINS_TOGETHER = 5
LEAST_EXCESS = 0.04  # of the amplitude
LAGS = (-1.0, 0.1)  # radians, of the supposed floor behind the supposed ground
EARLIER_SHARE = 0.1
OUT_OF_ORDER = 0.1  # of the span from the quietest to the loudest
LOWEST_FLOOR = 0.12  # of the height. A lower floor tilts as much as it sways, and can read less than the ground
SLOWEST = 0.1  # Hz


def true_ground(spectra: SlowSpectra, floors: Sequence[int]) -> int | None:
    """The row of a floor that moves as the ground would, where the first row moves as that floor would.

    As the first mode is neared from below, each floor outruns the one beneath it, and lags behind the ground.
    """
    powers, edges = spectra.powers + 1e-100, spectra.edges
    together = powers.max(axis=0) < TOGETHER * powers.min(axis=0)
    for start, stop in zip(*runs(together), strict=True):
        if edges[stop] - edges[start] >= BINS_TOGETHER:
            break
    else:
        return None
    # Above the first mode, floors can pass through step with the ground again.
    if np.ptp(powers[:, :start], axis=0).sum() > EARLIER_SHARE * powers[0, start:stop].sum():
        return None
    # Each against its own slowest motion, so that gains drop out.
    middle = max((start + stop) // 2, start + 1)
    gains = np.sqrt(powers[:, middle:] / powers[:, start:middle].sum(axis=1, keepdims=True))
    (apart,) = (gains.max(axis=0) ** 2 > APART * gains.min(axis=0) ** 2).nonzero()
    if not apart.size or not apart[0]:
        return None
    before, parted = gains[:, apart[0] - 1], gains[:, apart[0]]
    row, bins = int(parted.argmin()), slice(*edges[middle + apart[0] :][:2])
    if floors[row] < LOWEST_FLOOR * max(*floors, 1) or parted[0] < (1 + LEAST_EXCESS) * parted[row]:
        return None
    if before[0] < before[row]:
        return None
    lag = np.angle(np.vdot(spectra.values[row, bins], spectra.values[0, bins]))
    parted[[0, row]] = parted[[row, 0]]
    below = np.greater.outer(floors, floors)
    disorder = ((parted - parted[:, None]) * below).max() / np.ptp(parted)
    return row if LAGS[0] < lag < LAGS[1] and disorder < OUT_OF_ORDER else None


def best_correlated(spectra: SlowSpectra, floor: int) -> int | None:
    """Of the rows after `floor`, which face other ways, the one that moves as it does where the first does not."""
    clear = spectra.frequencies > SLOWEST
    displacements = spectra.values[:, clear] / spectra.frequencies[clear] ** 2
    sizes: Floats = np.linalg.norm(displacements, axis=1) + 1e-100
    correlation = np.vecdot(displacements, displacements[floor]).real / (sizes * sizes[floor])
    row = floor + 1 + int(correlation[floor + 1 :].argmax())
    return row if correlation[row] > correlation[0] else None
