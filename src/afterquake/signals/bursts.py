"""Telling a burst that several channels share from vibration that is steady, however it beats."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.signals.envelope import block_length, quantile, running_mean, sustained
from afterquake.signals.gaps import bridge_gaps, longest_run

# Ratios of energy, and lengths in blocks of a second.
LEAST_RISE = 9.0
LEAST_BROADBAND_RISE = 6.0
RISE_BEYOND_BEATING = 60.0
SMALLEST_AFTERSHOCK = 0.003
BUILT_UP = 0.002  # two blocks before the peak
PLATEAU_BLOCKS = 40
HIGHEST_BIN = 24  # 12 Hz


@dataclass(frozen=True)
class Burst:
    """In blocks. It takes in any aftershocks."""

    first: int
    stop: int
    driven: bool = False  # at all frequencies, and it builds up: unlike a resonance, and unlike a blow


def find_burst(values: Floats, sample_rate: float, energy: Floats) -> Burst | None:
    """Find a burst that several channels share, such as an earthquake; None if the vibration is steady.

    Parameters
    ----------
    values : array, (channels, samples)
        They may hold gaps and offsets.
    sample_rate : float
        In Hz.
    energy : array, (channels, blocks)
        The `block_energy` of `values`.
    """
    live = np.flatnonzero(energy.max(axis=1) > 0)
    if not live.size or energy.shape[1] < 5:
        return None
    energy = energy[live]
    rises = energy / np.maximum(quantile(energy, 0.1), 1e-8 * energy.max(axis=1))[:, None]
    # One channel alone is a door or a glitch, but most may face across the motion.
    witnesses = min(len(live), max(2, len(live) // 4))
    level = np.partition(rises, -witnesses, axis=0)[-witnesses]
    held = sustained(level)
    quiet = max(float(quantile(level, 0.1)), 1.0)
    if held.max() < LEAST_RISE * quiet:
        return None

    loudest = live[np.argsort(rises[:, held.argmax() + 1])[-3:]]
    broadband = broadband_level(values[loudest], sample_rate, len(level))
    # Held for five blocks: the frames spread a knock over three or four.
    broadband_held, broadband = sustained(sustained(broadband)).max(), np.exp(running_mean(np.log(broadband), 3))
    loud = level > max(LEAST_RISE * quiet, SMALLEST_AFTERSHOCK * held.max())
    broadband_quiet = quantile(broadband, 0.1)
    if driven := bool(broadband_held > LEAST_BROADBAND_RISE * broadband_quiet):
        if longest_run(broadband > broadband.max() / 4) >= PLATEAU_BLOCKS:
            return None
        loud &= broadband > min(broadband.max() / 2, LEAST_BROADBAND_RISE * broadband_quiet)
    else:
        beyond_beating = RISE_BEYOND_BEATING * min(quantile(level, 0.5), 3 * quantile(level, 0.25))
        if held.max() < beyond_beating or np.count_nonzero(level > held.max() / 4) >= 2 * PLATEAU_BLOCKS:
            return None
        loud &= level > beyond_beating / 2
    found = np.flatnonzero(loud | (level >= held.max()))
    first, stop = _widened(level, quiet, int(found[0]), int(found[-1]) + 1)
    # A blow is at its height at once.
    opening = level[first : first + 15]
    builds_up = opening.argmax() > 1 and level[max(level.argmax() - 2, 0)] > BUILT_UP * level.max()
    return Burst(first, stop, bool(driven and builds_up))


def broadband_level(values: Floats, sample_rate: float, blocks: int) -> Floats:
    """The geometric mean of each block's spectrum: the variance of what drives the motion, blind to resonances.

    Parameters
    ----------
    values : array, (channels, samples)
    sample_rate : float
        In Hz.
    blocks : int
        How many blocks of a second to return. The result is 1 in the quietest of them.
    """
    length = block_length(values.shape[1], sample_rate)
    pieces = bridge_gaps(values)[:, : values.shape[1] // length * length].reshape(len(values), -1, length)
    firsts, seconds = _frame_transform(length)
    squares = np.square(pieces[:, :-1] @ firsts + pieces[:, 1:] @ seconds)
    power = squares[..., ::2] + squares[..., 1::2]
    logs = np.log(power + 1e-12 * power.max(axis=(1, 2), keepdims=True) + 1e-300).mean(axis=2)
    logs = quantile((logs - quantile(logs, 0.1)[:, None]).T, 0.5)
    return np.exp(np.interp(np.arange(blocks), np.arange(len(logs)) + 0.5, logs))


@lru_cache(maxsize=8)
def _frame_transform(length: int) -> Floats:
    """From each half of a frame of two blocks to the bins that count, less the mean and under Blackman's window.

    Real and imaginary parts alternate.
    """
    bins = np.arange(2, min(HIGHEST_BIN, round(0.8 * length)) + 1)
    waves = np.exp(-1j * np.pi / length * np.outer(np.arange(2 * length), bins)) * np.blackman(2 * length)[:, None]
    return (waves - waves.mean(axis=0)).view(float).reshape(2, length, -1)


def _widened(level: Floats, quiet: float, first: int, stop: int) -> tuple[int, int]:
    """Back to the first arrival, and on to where the motion meets the background."""
    background = max(float(quantile(level[:first], 0.25)), 1e-8 * level.max()) if first >= 3 else quiet
    ambient = np.flatnonzero(level[:first] < 5 * background)
    after = level[stop:]
    if len(after) >= 60:
        background = max(background, float(quantile(after[-len(after) // 3 :], 0.5)))
    settled = np.flatnonzero(running_mean(after, 5) < 3 * background)
    return int(ambient[-1]) + 1 if ambient.size else 0, stop + int(settled[0]) if settled.size else len(level)
