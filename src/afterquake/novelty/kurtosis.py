"""RobustICA (Zarzoso & Comon 2010): the directions of greatest absolute kurtosis, found by exact line search."""

import numpy as np
from numpy.polynomial import polynomial

from afterquake.core.arrays import Floats

MOST_ROUNDS = 1000
FLAT_GRADIENT = 1e-9
SETTLED = 1e-10


def independent_rotation(white: Floats) -> Floats:
    """Find the independent components of whitened data, one after another.

    Parameters
    ----------
    white : array, (samples, variables)

    Returns
    -------
    array, (variables, variables)
        Orthonormal rows, each of which draws one source from the data.
    """
    size = white.shape[1]
    rotation = np.empty((0, size))
    for source in range(size):
        remaining = np.eye(size) - rotation.T @ rotation
        start = remaining[source if remaining[source, source] > 1e-12 else remaining.diagonal().argmax()]
        direction = start / np.linalg.norm(start)
        if source < size - 1:
            direction = _climb(white, direction, remaining)
        rotation = np.vstack([rotation, direction])
    return rotation


def kurtosis_along_line(source: Floats, step: Floats) -> tuple[Floats, Floats, Floats]:
    """Polynomials H, I and A in mu: source + mu step has the kurtosis H / I^2 - 3, and that has the slope A / I^3."""
    products = np.array([source * source, 2 * source * step, step * step])
    pairs = products @ products.T / len(source)
    fourth = np.array([pairs[0, 0], 2 * pairs[0, 1], 1.5 * pairs[1, 1], 2 * pairs[1, 2], pairs[2, 2]])
    second = products.mean(axis=1)
    slope = np.convolve(fourth[1:] * (1, 2, 3, 4), second) - 2 * np.convolve(fourth, second[1:] * (1, 2))
    return fourth, second, slope[:5]  # the fifth powers cancel


def _climb(white: Floats, direction: Floats, remaining: Floats) -> Floats:
    for _ in range(MOST_ROUNDS):
        source = white @ direction
        squares = source * source
        second, fourth = squares.mean(), (squares * squares).mean()
        gradient = remaining @ (4 * (source * (squares * second - fourth)) @ white) / (len(white) * second**3)
        steepness = np.linalg.norm(gradient)
        if steepness < FLAT_GRADIENT:
            break
        gradient /= steepness
        fourths, seconds, slope = kurtosis_along_line(source, white @ gradient)
        steps = polynomial.polyroots(slope).real
        kurtoses = polynomial.polyval(steps, fourths) / polynomial.polyval(steps, seconds) ** 2 - 3
        moved = remaining @ (direction + steps[np.abs(kurtoses).argmax()] * gradient)
        previous, direction = direction, moved / np.linalg.norm(moved)
        if 1 - abs(direction @ previous) < SETTLED:
            break
    return direction
