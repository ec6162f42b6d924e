"""Features of the roof's motion from which the level and colour of the ground's have been taken out."""

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from afterquake.core.arrays import Complexes, Floats
from afterquake.methods.kdme.intensity import EXPONENTS, SEGMENT_SECONDS, cumulative_intensity
from afterquake.signals.spectra import tapered

FEATURES = 2 * len(EXPONENTS)
TAPER_SECONDS = 3.0
BAND_OCTAVES = 0.35  # the deviation of a bell around the resonance
SMOOTHING = 0.03  # the deviation of the ground spectrum's smoothing, as a share of the resonance's frequency
LEAST_SMOOTHING_BINS = 1.5
SAMPLES_A_CYCLE = 12


def transform(segments: Floats, sample_rate: float) -> Complexes:
    """Tapered, so that a loud part of the spectrum does not leak into a quiet one."""
    return fft.rfft(tapered(segments - segments.mean(axis=-1, keepdims=True), round(TAPER_SECONDS * sample_rate) + 1))


def whitened_features(ground: Complexes, roof: Complexes, resonance: float) -> Floats:
    """For each segment, ln(I / T) / eta of two signals, both confined to the band around the resonance.

    The first is the roof's acceleration under white ground motion of unit level. The second is its velocity for a
    unit of that acceleration, whose size is the period: it grows with damage whatever the damping does.
    """
    centre = resonance * SEGMENT_SECONDS
    samples = fft.next_fast_len(round(SAMPLES_A_CYCLE * centre), real=True)
    kept = slice(1, round(3 * centre))
    bins = np.arange(ground.shape[1])[kept]
    power = gaussian_filter1d(abs(ground[:, kept]) ** 2, max(SMOOTHING * centre, LEAST_SMOOTHING_BINS))
    band = np.exp(-((np.log2(bins / centre) / BAND_OCTAVES) ** 2) / 2)
    acceleration = roof[:, kept] * band / np.sqrt(power)
    velocity = acceleration / (1j * bins / SEGMENT_SECONDS) / np.linalg.norm(acceleration, axis=1, keepdims=True)
    both = np.pad(np.stack([acceleration, velocity], axis=1), ((0, 0), (0, 0), (1, 0)))
    means = cumulative_intensity(fft.irfft(both, samples, norm="forward"), 1 / samples)
    return (np.log(means) / EXPONENTS).reshape(len(roof), FEATURES)


def shifted(features: Floats, size: Floats | float, period: Floats | float) -> Floats:
    """The features that a motion would have if the logarithms of its size and its period were larger by these."""
    return features + np.repeat(np.column_stack(np.broadcast_arrays(size, period)), len(EXPONENTS), axis=1)
