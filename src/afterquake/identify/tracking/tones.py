"""Machinery tones: spikes in the spectrum that no known mode accounts for."""

import numpy as np

from afterquake.nouns.arrays import Booleans, Complexes, Floats

BLOCK = 48
SPIKE = 30.0  # times the median power nearby
SKIRT = (5, 40)  # bins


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
    # A tone's leakage falls off with the square of the distance, until the taper cuts it short.
    skirts = np.clip(np.sqrt(total[spikes] / (background[spikes] + 1e-300)), *SKIRT).astype(int)
    for spike, skirt in zip(spikes, skirts, strict=True):
        tones[max(spike - skirt, 0) : spike + skirt + 1] = True
    return tones
