"""Time domain decomposition (TDD; Kim, Stubbs and Park, 2005) in given bands, from one FFT.

By Parseval, the covariance of a band-passed record is a sum over the band's bins, so no filter is run.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.fft import rfft
from scipy.linalg.lapack import dsyevr

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma.whittle import fit_peaks

Bands = Sequence[tuple[float, float]] | Floats
BINS_FOR_A_PEAK = 6
TAPER = 0.01  # of the record at each end; cut off square, strong modes leak into the bands of the others
ROWS_AT_ONCE = 8  # fills the FFT's vector lanes, and stays in the cache


class BandModes(NamedTuple):
    """One entry a band. A band with no peak in it gives the best fit there is, with NaN for damping."""

    frequencies: Floats
    shapes: Floats  # bands by channels; of unit length, with the largest entry positive
    damping: Floats
    frequency_sds: Floats


def tdd(acceleration: Floats, sample_rate: float, bands: Bands) -> BandModes:
    """Find the one mode in each band.

    Parameters
    ----------
    acceleration : array, (..., channels, samples)
        In any units, with no gaps. Windows that are stacked have their peaks fitted together, which is faster.
    sample_rate : float
        In Hz.
    bands : array, (bands, 2)
        The lowest and highest frequency of each, in Hz.
    """
    *stack, channels, samples = acceleration.shape
    frequencies = np.arange(min(samples // 2, int(np.max(bands) * samples / sample_rate) + 1) + 1) * (
        sample_rate / samples
    )
    spectra = np.empty((*stack, channels, len(frequencies)), np.complex64)
    scratch = np.empty((ROWS_AT_ONCE, samples), np.float32)  # halves the FFT's time, and is ample with no offsets
    fade = np.hanning(2 * math.ceil(TAPER * samples) + 2)[1:-1].astype(np.float32)
    ends = np.arange(-len(fade) // 2, len(fade) // 2)
    offsets = acceleration[..., ends].mean(axis=-1, keepdims=True)
    for window, first in product(np.ndindex(*stack), range(0, channels, ROWS_AT_ONCE)):
        rows = (*window, slice(first, first + ROWS_AT_ONCE))
        centred = np.subtract(acceleration[rows], offsets[rows], out=scratch[: channels - first], casting="same_kind")
        centred[:, ends] *= 1 - fade
        spectra[rows] = rfft(centred)[:, : len(frequencies)]
    return tdd_of_spectra(spectra, frequencies, bands)


def tdd_of_spectra(spectra: Complexes, frequencies: Floats, bands: Bands) -> BandModes:
    """Find the one mode in each band of a Fourier transform.

    Parameters
    ----------
    spectra : complex array, (..., channels, bins)
    frequencies : array, (bins,)
        In Hz, rising evenly.
    bands : array, (bands, 2)
        The lowest and highest frequency of each, in Hz.
    """
    *stack, channels, _ = spectra.shape
    shapes, periodograms = [], []
    for window, (first, last) in product(np.ndindex(*stack), np.searchsorted(frequencies, bands)):
        if last - first < BINS_FOR_A_PEAK:
            raise ValueError(f"a band holds {last - first} bins, and a peak needs {BINS_FOR_A_PEAK}")
        parts = np.ascontiguousarray(spectra[window][:, first:last]).view(spectra.real.dtype)
        covariance = (parts @ parts.T).astype(float)
        shape = dsyevr(covariance, range="I", il=channels, iu=channels)[1][:, 0].astype(parts.dtype)
        coordinate = (shape @ parts).astype(float)
        periodograms.append((frequencies[first:last], coordinate[::2] ** 2 + coordinate[1::2] ** 2))
        shapes.append(shape * np.sign(shape[np.abs(shape).argmax()]))
    centres, damping, sds = np.transpose(
        [
            (pole.frequency, pole.damping if pole.clear else np.nan, pole.frequency * pole.log_frequency_sd)
            for pole in fit_peaks(periodograms)
        ]
    ).reshape(3, *stack, -1)
    return BandModes(centres, np.array(shapes, float).reshape(*stack, -1, channels), damping, sds)
