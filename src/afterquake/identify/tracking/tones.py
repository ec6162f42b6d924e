"""Machinery tones: spikes in the spectrum that no known mode accounts for."""

import numpy as np

from afterquake.nouns.arrays import Booleans, Complexes, Floats

BLOCK = 32
SPIKE = 30.0  # times the median power nearby
SKIRT = 5


def tone_bins(spectra: Complexes, total: Floats, shapes: Floats, bins: Floats, damping: Floats) -> Booleans:
    """The bins to leave out. `bins` holds each known mode's frequency, counted in bins."""
    whole = len(total) // BLOCK * BLOCK
    tones = np.zeros(len(total), bool)
    if not whole:
        return tones
    medians = np.median(total[:whole].reshape(-1, BLOCK), axis=1)
    background = np.interp(np.arange(len(total)), np.arange(BLOCK // 2, whole, BLOCK), medians)
    spikes = np.flatnonzero(total > SPIKE * background)
    # A lightly damped mode is a spike too.
    narrow = damping * bins < 5
    ratio = spikes / bins[narrow, None]
    alike = abs(shapes[narrow] @ spectra[:, spikes]) ** 2 > 0.5 * total[spikes] if shapes.any() else True
    spikes = spikes[~(alike & (ratio > 0.3) & (ratio < 1.35)).any(axis=0)]
    tones[np.clip(spikes[:, None] + np.arange(-SKIRT, SKIRT + 1), 0, len(total) - 1)] = True
    return tones
