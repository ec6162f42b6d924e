"""Stride-2 convolutions with 3 x 3 kernels, as patches times a matrix.

Images are channels by pixels by batch. With the batch last and so few channels, this is several times faster than
a stock convolution. The code runs on NumPy's arrays as well as JAX's, so encoding needs no JAX.
"""

from functools import cache
from typing import Any

import numpy as np

from afterquake.core.arrays import Integers

Array = Any  # NumPy's or JAX's


def halved(side: int) -> int:
    return (side + 1) // 2


def patches(image: Array, side: int) -> Array:
    """Channels by 9 taps by the halved image's pixels by batch."""
    return _rows(image, _taps(side))


def overlay(patches: Array, side: int) -> Array:
    """The transpose of `patches`: each pixel is the sum of the (at most four) taps that fall on it."""
    flat = patches.reshape(len(patches), -1, patches.shape[-1])
    return sum(_rows(flat, index) for index in _sources(side))


def _rows(image: Array, index: Integers) -> Array:
    """Gather pixels; an index of -1 gives zeros."""
    return image[:, np.maximum(index, 0)] * (index >= 0)[..., None]


@cache
def _taps(side: int) -> Integers:
    along = 2 * np.arange(halved(side)) + np.arange(-1, 2)[:, None]
    rows, columns = along[:, None, :, None], along[None, :, None, :]
    inside = (rows >= 0) & (rows < side) & (columns >= 0) & (columns < side)
    return np.where(inside, rows * side + columns, -1).reshape(9, -1)


@cache
def _sources(side: int) -> Integers:
    sources = np.full((4, side * side), -1)
    for tap, pixel in enumerate(_taps(side).ravel()):
        if pixel >= 0:
            sources[np.argmin(sources[:, pixel] >= 0), pixel] = tap
    return sources
