"""The covariance of a window of consecutive samples, accumulated block by block."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.nouns.arrays import Floats

BLOCK = 8192  # samples
FOLDED_WIDTH = 48  # BLAS is slow on narrow matrices, so several samples are laid side by side


class WindowCovariance:
    """The sum of w w' over every window w of `lags` samples that touches no gap, ordered by lag and then channel.

    It is a block Toeplitz matrix of lagged products, less the few windows that hang over an end or a gap. That costs
    `lags` times less than the plain product, and unlike the Toeplitz matrix alone it is exact for short transients.
    """

    def __init__(self, channels: int, lags: int) -> None:
        self.channels, self.lags, self.count = channels, lags, 0
        self._products = np.zeros((lags, channels, channels))
        self._overhang = np.zeros((lags * channels, lags * channels))

    def add(self, values: Floats) -> None:
        """Take in a stretch, channels by samples."""
        lags, channels = self.lags, self.channels
        fold = max(1, FOLDED_WIDTH // channels)
        reach = -(-(lags - 1) // fold)
        for first in range(1 - lags, values.shape[1], BLOCK):
            size = min(BLOCK, values.shape[1] - first)
            rows = -(-size // fold)
            block = np.full(((rows + reach) * fold, channels), np.nan)
            piece = values[:, max(0, first) : first + len(block)].T
            block[max(0, -first) :][: len(piece)] = piece
            missing = np.isnan(block[:, 0])
            block[missing] = 0.0

            leading = block[: rows * fold].copy()
            leading[size:] = 0.0
            folded = block.reshape(-1, fold * channels)
            products = np.hstack(
                [leading.reshape(rows, -1).T @ folded[step : step + rows] for step in range(reach + 1)]
            )
            by_lag = products.reshape(fold, channels, -1, channels).transpose(0, 2, 1, 3)
            for phase in range(fold):
                self._products += by_lag[phase, phase : phase + lags]

            running = np.concatenate([[0], np.cumsum(missing)])
            gaps = (running[lags:] - running[:-lags])[:size]
            self.count += int(np.count_nonzero(gaps == 0))
            windows = sliding_window_view(block.ravel(), lags * channels)[::channels]
            broken = windows[np.flatnonzero((gaps > 0) & (gaps < lags))]
            if len(broken):
                self._overhang += broken.T @ broken

    def matrix(self) -> Floats:
        both_ways = np.concatenate([self._products[:0:-1].transpose(0, 2, 1), self._products])
        lag = np.arange(self.lags)
        toeplitz = both_ways[lag - lag[:, None] + self.lags - 1].transpose(0, 2, 1, 3).reshape(self._overhang.shape)
        return (toeplitz - self._overhang) / max(1, self.count)
