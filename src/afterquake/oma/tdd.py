"""Time domain decomposition (TDD) in given bands, from one FFT.

By Parseval, the covariance of a band-passed record is a sum over the band's bins, so no filter is run.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.fft import rfft
from scipy.linalg.lapack import dsyevr

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma.peak import FEWEST_BINS, fit_peak

Bands = Sequence[tuple[float, float]] | Floats
ROWS_AT_ONCE = 8  # fills the FFT's vector lanes, and stays in the cache


class BandModes(NamedTuple):
    """One entry a band. A band with no peak in it gives its centre of power, with NaN for damping."""

    frequencies: Floats
    shapes: Floats  # bands by channels; of unit length, with the largest entry positive
    damping: Floats
    frequency_sds: Floats


def tdd(acceleration: Floats, sample_rate: float, bands: Bands) -> BandModes:
    """The mode in each band (lowest and highest Hz) of a record with no gaps, channels by samples."""
    channels, samples = acceleration.shape
    frequencies = np.arange(min(samples // 2, int(np.max(bands) * samples / sample_rate) + 1) + 1) * (
        sample_rate / samples
    )
    spectra = np.empty((channels, len(frequencies)), np.complex64)
    scratch = np.empty((ROWS_AT_ONCE, samples), np.float32)  # halves the FFT's time, and is ample with no offsets
    for first in range(0, channels, ROWS_AT_ONCE):
        rows = acceleration[first : first + ROWS_AT_ONCE]
        centred = np.subtract(rows, rows[:, :1], out=scratch[: len(rows)], casting="same_kind")
        spectra[first : first + ROWS_AT_ONCE] = rfft(centred)[:, : len(frequencies)]
    return tdd_of_spectra(spectra, frequencies, bands)


def tdd_of_spectra(spectra: Complexes, frequencies: Floats, bands: Bands) -> BandModes:
    """The same from Fourier coefficients (channels by bins) at rising frequencies; only the bands are read."""
    channels = len(spectra)
    shapes, peaks = [], []
    for first, last in np.searchsorted(frequencies, bands):
        if last - first < FEWEST_BINS:
            raise ValueError(f"a band holds {last - first} bins, and a peak needs {FEWEST_BINS}")
        parts = np.ascontiguousarray(spectra[:, first:last]).view(spectra.real.dtype)
        covariance = (parts @ parts.T).astype(float)
        shape = dsyevr(covariance, range="I", il=channels, iu=channels)[1][:, 0].astype(parts.dtype)
        coordinate = (shape @ parts).astype(float)
        peaks.append(fit_peak(frequencies[first:last], coordinate[::2] ** 2 + coordinate[1::2] ** 2))
        shapes.append(shape * np.sign(shape[np.abs(shape).argmax()]))
    centres, damping, sds = np.transpose(peaks)
    return BandModes(centres, np.array(shapes, float), damping, sds)
