"""The covariance of SSI's block Hankel matrix, accumulated block by block."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, next_fast_len, rfft

from afterquake.core.arrays import Floats

FRAMES_A_BLOCK = 32


class WindowCovariance:
    """The mean of w w' over every window w of `lags` samples that touches no gap, ordered by lag and then channel.

    It is a block Toeplitz matrix of lagged products, less the few windows that hang over an end or a gap. The FFT
    makes that far cheaper than the plain product, and unlike the Toeplitz matrix alone it is exact for short records.
    """

    def __init__(self, channels: int, lags: int) -> None:
        self.channels, self.lags, self.count = channels, lags, 0
        self._frame = next_fast_len(8 * lags, real=True)
        self._cross_spectra = np.zeros((self._frame // 2 + 1, channels, channels), complex)
        self._overhang = np.zeros((lags * channels, lags * channels))

    def add(self, values: Floats, weights: Floats | None = None) -> None:
        """Take in a stretch, channels by samples, in which a gap is NaN in every channel.

        A window has the least weight of its samples. Weights should change seldom.
        """
        if weights is None or len(weights) < self.lags or weights.min() == weights.max():
            self._add(values, 1.0 if weights is None or not len(weights) else weights[0])
            return
        least = sliding_window_view(weights, self.lags).min(axis=1)
        for first, last in pairwise([0, *(1 + np.flatnonzero(np.diff(least))), len(least)]):
            self._add(values[:, first : last + self.lags - 1], least[first])

    def _add(self, values: Floats, weight: float) -> None:
        lags, hop = self.lags, self._frame - self.lags + 1
        for first in range(1 - lags, values.shape[1], hop * FRAMES_A_BLOCK):
            frames = min(FRAMES_A_BLOCK, -((first - values.shape[1]) // hop))
            block = np.full((frames * hop + lags - 1, self.channels), np.nan)
            piece = values[:, max(0, first) : first + len(block)].T
            block[max(0, -first) :][: len(piece)] = piece
            missing = np.isnan(block[:, 0])
            block[missing] = 0.0

            framed = sliding_window_view(block, self._frame, axis=0)[::hop].transpose(2, 0, 1)
            leading = rfft(framed[:hop], self._frame, axis=0)
            self._cross_spectra += weight * leading.conj().mT @ rfft(framed, axis=0)

            running = np.concatenate([[0], np.cumsum(missing)])
            gaps = running[lags:] - running[:-lags]
            self.count += int(np.count_nonzero(gaps == 0))
            if len(starts := np.flatnonzero((gaps > 0) & (gaps < lags))):
                broken = sliding_window_view(block.ravel(), lags * self.channels)[starts * self.channels]
                self._overhang += weight * (broken.T @ broken)

    def matrix(self) -> Floats:
        products, lag = irfft(self._cross_spectra, self._frame, axis=0)[: self.lags], np.arange(self.lags)
        both_ways = np.concatenate([products[:0:-1].mT, products])
        toeplitz = both_ways[lag - lag[:, None] + self.lags - 1].transpose(0, 2, 1, 3).reshape(self._overhang.shape)
        return (toeplitz - self._overhang) / max(1, self.count)
