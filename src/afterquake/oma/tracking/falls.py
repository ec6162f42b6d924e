"""When, in a stretch of vibration, the frequencies fell: a change point in the spectral centroid of each mode."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import next_fast_len

from afterquake.core.arrays import Floats
from afterquake.core.mode import Mode
from afterquake.oma.tracking.modal_filter import modal_filters, unit_length
from afterquake.signals.spectra import spectrogram

MOST_MODES = 10
FRAME_CYCLES = 8  # of the lowest mode; frames overlap by half
OVERLAP_INFLATION = 1.5  # of a mean's variance
FEWEST_FRAMES = 3  # on each side of a fall
WIDE_BAND = (0.6, 1.2)  # of the healthy frequency, to hold a mode that fell far
NARROW_BAND = 4.0  # half-widths on each side, to keep the noise out
WILDEST = 5.0  # standard deviations that one frame may count for
LIKELY_FALL, SURE_FALL = 7.0, 20.0  # the sum of the modes' squared standard scores, less one each


class Fall(NamedTuple):
    seconds: float  # from the first sample
    sure: bool  # or else only worth a closer look


def last_fall(acceleration: Floats, sample_rate: float, known: Sequence[Mode]) -> Fall | None:
    """Find the last time at which the natural frequencies fell, by binary segmentation of a CUSUM statistic.

    Parameters
    ----------
    acceleration : array, (channels, samples)
        In m/s2, with no offsets and with zeros in gaps.
    sample_rate : float
        In Hz.
    known : sequence of Mode
        The healthy modes, by rising frequency, with shapes over the channels.
    """
    modes = [mode for mode in known[:MOST_MODES] if WIDE_BAND[1] * mode.frequency < sample_rate / 2]
    if not modes:
        return None
    length = next_fast_len(round(FRAME_CYCLES * sample_rate / modes[0].frequency), real=True)
    if acceleration.shape[1] < (FEWEST_FRAMES + 1) * length:
        return None
    times, centroids = _centroids(acceleration, sample_rate, modes, length)
    first, evidence = 0, 0.0
    while (found := _fall(centroids[..., first:]))[1] > LIKELY_FALL:
        first, evidence = first + found[0], max(evidence, found[1])
    return Fall(float(times[first]), evidence > SURE_FALL) if first else None


def _centroids(acceleration: Floats, sample_rate: float, modes: list[Mode], length: int) -> tuple[Floats, Floats]:
    """The middle of each frame that has data, and each mode's mean log frequency in it."""
    shapes = unit_length(np.array([mode.shape for mode in modes]))
    coordinates = (
        modal_filters(shapes, modes) if shapes.any() else np.eye(len(acceleration))[[-1] * len(modes)]
    ) @ acceleration
    whole = sliding_window_view(coordinates[0] != 0, length)[:: length // 2].mean(axis=1) > 0.9
    frequencies, power = spectrogram(coordinates.astype(np.float32), sample_rate, length, length // 2)
    power, ratios = power[:, whole, 1:], frequencies[1:] / np.array([[mode.frequency] for mode in modes])
    widths = np.maximum(NARROW_BAND * np.array([[mode.damping] for mode in modes]), 2.5 * ratios[:, :1])
    bands = np.array([(ratios > WIDE_BAND[0]) & (ratios < WIDE_BAND[1]), abs(ratios - 1) < widths])
    moments, totals = (np.einsum("mtf,bmf->bmt", power, bands * weight) for weight in (np.log(ratios), 1.0))
    centroids = moments / (totals + 1e-300)
    return (np.flatnonzero(whole) + 1) * (length // 2) / sample_rate, centroids


def _fall(centroids: Floats) -> tuple[int, float]:
    """The likeliest frame, and the evidence for it. `centroids` are bands by modes by frames."""
    count = centroids.shape[-1]
    if count < 2 * FEWEST_FRAMES:
        return 0, 0.0
    # Frames that do not overlap differ by 0.95 standard deviations at the median, whatever steps there are.
    sds = np.median(abs(centroids[..., 2:] - centroids[..., :-2]), axis=-1, keepdims=True) / 0.95 + 1e-3
    scores = np.clip((centroids - np.median(centroids, axis=-1, keepdims=True)) / sds, -WILDEST, WILDEST)
    before, totals = np.arange(FEWEST_FRAMES, count - FEWEST_FRAMES + 1), np.cumsum(scores, axis=-1)
    falls = totals[..., before - 1] / before - (totals[..., -1:] - totals[..., before - 1]) / (count - before)
    squares = np.maximum(falls, 0) ** 2 * before * (count - before) / count / OVERLAP_INFLATION
    evidence = (squares - 1).sum(axis=1).max(axis=0)
    return int(before[evidence.argmax()]), float(evidence.max())
