"""Poles fitted again to an earthquake whose ground motion is not given.

The unknown load is the error of any such fit. A mode that rings on while its load is weak shows its pole far more
sharply than it does in the strong shaking, so each instant is weighted by the load that the mode then had.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma.bursts import PIECES
from afterquake.oma.clustering import StablePole

NARROWEST_BAND = 4  # half-widths to each side
FEWEST_FRAMES = 8
PASSES = 4
WIDEST_RANGE = 1000  # of power that is told apart; what is fainter may be only noise
OVERLAP = 0.3  # the correlation between the loads of successive frames
ALIKE = 0.05  # shapes that differ by less cannot be filtered apart
UNDERSTATED = 1.25  # true over predicted scatter: the weights are estimates too


def refitted(poles: list[StablePole], responses: Floats, sample_rate: float) -> list[StablePole]:
    """Improve each pole with a fit to its own modal coordinate, where the two agree. NaN in `responses` is a gap."""
    shapes = np.array([pole.real_shape / np.linalg.norm(pole.real_shape) for pole in poles])
    # An earthquake's spectrum falls through most modes, and would pull them down. That of its steps is more level.
    coordinates = np.diff(np.linalg.pinv(shapes.T, ALIKE) @ responses)
    better = []
    for pole, coordinate in zip(poles, coordinates, strict=True):
        gap = min(abs(other.frequency - pole.frequency) if other is not pole else pole.frequency for other in poles)
        hop = max(1, round(sample_rate / max(gap, NARROWEST_BAND * pole.damping * pole.frequency)))
        fit = _fitted(pole, coordinate, hop, sample_rate)
        agrees = abs(np.log(fit.frequency / pole.frequency)) < 3 * pole.relative_sd and fit.damping > 0
        better.append(_averaged(pole, fit) if agrees else pole)
    return better


def _averaged(one: StablePole, other: StablePole) -> StablePole:
    """By inverse variance. Their errors are averaged too, since they come from the same load."""
    rows = [(pole.frequency, pole.damping, pole.relative_sd) for pole in (one, other)]
    frequency, damping, sd = np.average(rows, axis=0, weights=[other.relative_sd**2, one.relative_sd**2]).tolist()
    return replace(one, frequency=frequency, damping=damping, relative_sd=sd)


def _fitted(pole: StablePole, coordinate: Floats, hop: int, sample_rate: float) -> StablePole:
    """By weighted least squares on z[k + 1] = exp(s hop) z[k] + load, where z is the mode's short-time transform."""
    if len(coordinate) <= FEWEST_FRAMES * hop:
        return pole
    frames = sliding_window_view(coordinate, 2 * hop)[::-hop][::-1]  # the last one ends with the record
    s = 2 * np.pi * pole.frequency / sample_rate * (1j - pole.damping)
    for _ in range(PASSES):
        z = frames @ (np.hanning(2 * hop + 2)[1:-1] * np.exp(-1j * s.imag * np.arange(2 * hop)))
        z *= np.exp(-1j * s.imag * hop * np.arange(len(z)))
        level = _envelope(np.nan_to_num(np.abs(z[:-1]) ** 2))
        heard = np.isfinite(z[:-1] + z[1:]) & (level > level.max() / WIDEST_RANGE)
        if np.count_nonzero(heard) < FEWEST_FRAMES - 1:
            return pole
        before, after = z[:-1][heard], z[1:][heard]
        scale = np.sqrt(_envelope(np.abs(after - np.exp(s.real * hop) * before) ** 2))
        before, after = _decorrelated(before / scale), _decorrelated(after / scale)
        ratio = np.vdot(before, after) / np.vdot(before, before)
        s = np.log(ratio) / hop + 1j * s.imag
    variance = np.mean(np.abs(after - ratio * before) ** 2) / np.vdot(before, before).real / 2
    return replace(
        pole,
        frequency=float(abs(s) * sample_rate / (2 * np.pi)),
        damping=float(-s.real / abs(s)),
        relative_sd=float(UNDERSTATED * np.sqrt(variance) / abs(ratio * s * hop)),
    )


def _envelope(powers: Floats) -> Floats:
    reach = max(4, 4 * len(powers) // PIECES)
    smooth = np.convolve(np.pad(powers, reach, "symmetric"), np.hanning(2 * reach + 1), "valid")
    return smooth + smooth.max() / WIDEST_RANGE


def _decorrelated(values: Complexes) -> Complexes:
    """Undo the moving average that overlapping frames make of the load."""
    return np.convolve(values, (-OVERLAP) ** np.arange(6))[: len(values)]
