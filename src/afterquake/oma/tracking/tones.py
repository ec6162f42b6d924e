"""Machinery tones: spikes in the spectrum that no known mode accounts for."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.arrays import Booleans, Complexes, Floats
from afterquake.core.mode import Mode
from afterquake.signals.gaps import bridge_gaps
from afterquake.signals.spectra import spectrogram

MEDIAN_BINS = 48
SPIKE = 30.0  # times the median power nearby
SKIRT = (5, 40)  # bins
MOST_CHANNELS, MOST_SECONDS, MOST_NAMED = 12, 600.0, 5
SAME_TONE = 0.03


def tone_bins(spectra: Complexes, total: Floats, shapes: Floats, bins: Floats, damping: Floats) -> Booleans:
    """The bins to leave out. `bins` holds each known mode's frequency, counted in bins."""
    tones, background = np.zeros(len(total), bool), _background(total)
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


def steady_tones(values: Floats, sample_rate: float, modes: Sequence[Mode]) -> list[float]:
    """The frequencies of the strongest lines in the spectrum that none of these modes accounts for.

    Parameters
    ----------
    values : array, (channels, samples)
        In any units; NaN is a gap.
    sample_rate : float
        In Hz, as is the result.
    modes : sequence of Mode
    """
    some = bridge_gaps(values[:: 1 + len(values) // MOST_CHANNELS, -round(MOST_SECONDS * sample_rate) :])
    frequencies, power = spectrogram(some - some.mean(axis=1, keepdims=True), sample_rate, some.shape[1], 1)
    total = power.sum(axis=(0, 1))
    heights = np.where(np.arange(len(total)) > MEDIAN_BINS, total / (_background(total) + 1e-300), 0)
    for mode in modes:
        heights[abs(frequencies - mode.frequency) < 2 * mode.damping * mode.frequency + 2 * frequencies[1]] = 0
    tones: list[float] = []
    while heights.max() > SPIKE and len(tones) < MOST_NAMED:
        tones.append(float(frequencies[heights.argmax()]))
        heights[abs(frequencies / tones[-1] - 1) < SAME_TONE] = 0
    return sorted(tones)


def _background(total: Floats) -> Floats:
    """Infinite, so that nothing stands out, where the spectrum is too short to tell."""
    whole = len(total) // MEDIAN_BINS * MEDIAN_BINS
    if not whole:
        return np.full(len(total), np.inf)
    medians = np.median(total[:whole].reshape(-1, MEDIAN_BINS), axis=1)
    return np.interp(np.arange(len(total)), np.arange(MEDIAN_BINS // 2, whole, MEDIAN_BINS), medians)
