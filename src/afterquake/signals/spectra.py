"""Tapers, short-time spectra and the power spectral density (PSD).

They are not taken from `scipy.signal`, since importing that takes as long as a whole assessment.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft, rfftfreq

from afterquake.core.arrays import Floats


def tapered(values: Floats, samples: int) -> Floats:
    """A copy of `values` under Tukey's window: a half cosine over so many `samples` at each end of the last axis."""
    ramp = np.sin(np.linspace(0, np.pi / 2, max(samples, 1))) ** 2
    result = values.copy()
    result[..., : len(ramp)] *= ramp
    result[..., -len(ramp) :] *= ramp[::-1]
    return result


def spectrogram(values: Floats, sample_rate: float, length: int, step: int) -> tuple[Floats, Floats]:
    """The periodograms of segments under Hann's window. Their mean is the PSD estimate of Welch (1967).

    Parameters
    ----------
    values : array, (..., samples)
        With no gaps or offsets.
    sample_rate : float
        In Hz.
    length, step : int
        The samples in a segment, and from the start of one to that of the next.

    Returns
    -------
    frequencies : array, (bins,)
        In Hz.
    densities : array, (..., segments, bins)
        One-sided, in the square of the unit of `values` per Hz.
    """
    window = np.hanning(length).astype(values.dtype)
    segments = sliding_window_view(values, length, axis=-1)[..., ::step, :]
    power = np.square(abs(rfft(segments * window)), dtype=float)
    power *= 2 / (sample_rate * float(window @ window))
    return rfftfreq(length, 1 / sample_rate), power
