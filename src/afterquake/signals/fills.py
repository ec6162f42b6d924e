"""Gaps that a logger or a person filled in: with zeros, a held value, a straight line or a sentinel such as -9999.

A sensor on a moving building never stays on one value, or on one line, for long.
"""

from collections.abc import Iterator

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.signals.envelope import quantile
from afterquake.signals.gaps import runs

# How far an extreme value lies beyond all other samples, in their own range.
SENTINEL_BEYOND, RAIL_WITHIN = 10.0, 0.1
SINGLE_PRECISION = 5e-7
FEWEST_BESIDE, MOST_BESIDE = 8, 100  # samples on each side of a run
LIVELY = 20.0  # times the rounding: beside the flat top of a smooth peak, the samples fall 8 times
FLICKER = 2.5  # the same: a coarse sensor that is at rest moves no more
CHANCE = 1e-9  # that noise stays so even for so long
MOST_LOOKED_AT = 2000  # samples, to find the rounding
RAGGED_SECONDS = 2.0


def without_fills(values: Floats, sample_rate: float) -> Floats:
    """Put NaN in place of each filled gap. One sensor that stays still to an end is left to be called flat.

    Parameters
    ----------
    values : array, (channels, samples)
        In any units. They are not changed.
    sample_rate : float
        In Hz.
    """
    count = values.shape[1]
    if count < MOST_BESIDE:
        return values
    fills = [(row, start, stop) for row, channel in enumerate(values) for start, stop in _fills(channel)]
    cleaned = values.copy() if fills else values
    at_start, at_end = (sum(edge in fill[1:] for fill in fills) for edge in (0, count))
    for row, start, stop in fills:
        alone = 2 * (at_start if start == 0 else at_end if stop == count else len(values)) <= len(values)
        if not alone or stop - start < RAGGED_SECONDS * sample_rate or _sentinels(values[row])[start]:
            cleaned[row, start:stop] = np.nan
    return cleaned


def _fills(channel: Floats) -> Iterator[tuple[int, int]]:
    steps = np.diff(channel)
    # Only a jump across much of the range can lead to a sentinel.
    if np.fmax.reduce(np.abs(steps)) > 0.4 * (np.fmax.reduce(channel) - np.fmin.reduce(channel)):
        sentinels = _sentinels(channel)
        if sentinels.any():
            yield from zip(*(edges.tolist() for edges in runs(sentinels)), strict=True)
            channel = np.where(sentinels, np.nan, channel)
            steps = np.diff(channel)
    if _holds_a_run(held := steps == 0):
        rounding = _rounding(channel[1:], np.abs(steps))
        for start, stop in _even_runs(channel, held, rounding, 1):
            # A sensor that is at rest, or at a smooth peak, leaves its value by a single step.
            jumps = np.abs(steps[[max(start - 1, 0), min(stop - 1, len(steps) - 1)]]) > FLICKER * rounding[start]
            ends, beyond = _extremes(channel)
            clipped = channel[start] in ends[beyond < RAIL_WITHIN] and stop - start <= MOST_BESIDE
            if jumps.any() and not clipped:
                yield start, stop
    bends = np.abs(np.diff(steps))
    rounding = _rounding(channel[1:-1], bends)
    if _holds_a_run(straight := bends <= 1.5 * rounding):
        for start, stop in _even_runs(channel, straight, rounding, 2):
            # A line joins two true samples, and the next ones may lie near it by chance.
            margin = max(2, (stop - start) // 20)
            inner = channel[start + margin : stop - margin]
            if (
                len(inner) > FEWEST_BESIDE
                and inner[0] != inner[-1]
                and _swing(inner, 2) <= 2 * rounding[start : stop - 2].max()
            ):
                yield start + 1, stop - 1


def _holds_a_run(even: Booleans) -> bool:
    """Fewer than four in a row are never beyond chance."""
    pairs = even[1:] & even[:-1]
    return bool((pairs[2:] & pairs[:-2]).any())


def _sentinels(channel: Floats) -> Booleans:
    ends, beyond = _extremes(channel)
    return np.isin(channel, ends[beyond > SENTINEL_BEYOND])


def _extremes(channel: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest values, and how far each lies beyond all the others, in their range."""
    ends = np.array([np.fmin.reduce(channel), np.fmax.reduce(channel)])
    others = channel[(channel > ends[0]) & (channel < ends[1])]
    if not len(others) or (low := others.min()) == (high := others.max()):
        return ends, np.zeros(2)
    return ends, np.array([low - ends[0], ends[1] - high]) / (high - low)


def _rounding(samples: Floats, steps: Floats) -> Floats:
    """Each sample's, whether they were rounded to a fixed step or to a few significant digits."""
    stride = max(len(steps) // MOST_LOOKED_AT, 1)
    steps, some = steps[::stride], samples[::stride]
    if not (moved := steps > SINGLE_PRECISION * np.abs(some)).any():
        return np.full(len(samples), np.inf)
    steps, some = steps[moved], some[moved]
    share, centre = (steps / (np.abs(some) + steps)).min(), quantile(some, 0.5)
    least = steps.min() + SINGLE_PRECISION * abs(centre)
    return np.maximum(least, (10 * share + 2 * SINGLE_PRECISION) * np.abs(samples - centre))


def _even_runs(channel: Floats, even: Booleans, rounding: Floats, order: int) -> Iterator[tuple[int, int]]:
    """The runs of samples whose differences of this order are `even`, where that is not so of those beside them."""
    starts, stops = runs(even)
    totals = np.append(0, np.cumsum(even))
    first, last = np.maximum(starts - MOST_BESIDE, 0), np.minimum(stops + MOST_BESIDE, len(even))
    lengths = stops - starts
    beside = (totals[last] - totals[first] - lengths + 1) / (last - first - lengths + 1)
    usual = np.minimum(beside, 1 - 1 / MOST_BESIDE)
    for start, stop in zip(*(edges[usual**lengths < CHANCE].tolist() for edges in (starts, stops)), strict=True):
        reach = int(np.clip(stop - start, FEWEST_BESIDE, MOST_BESIDE))
        sides = channel[max(start - reach, 0) : start], channel[stop + order : stop + order + reach]
        swings = np.array([_swing(side[np.isfinite(side)], order) for side in sides if np.isfinite(side).sum() > order])
        swings /= rounding[start:stop].max()
        # No curve passes for a line that is far longer than its sides, and noise does not keep to one direction.
        steps = np.diff(channel[start + MOST_BESIDE // 2 : max(stop - MOST_BESIDE // 2, 0)])
        least = FLICKER if len(steps) > 2 * MOST_BESIDE and steps.min() * steps.max() >= 0 else LIVELY * order**2
        if len(swings) and swings.min() > FLICKER and np.log(swings).mean() > np.log(least):
            yield start, stop + order


def _swing(samples: Floats, order: int) -> float:
    """About their own level, or their own chord."""
    return float(np.ptp(samples - (order - 1) * np.linspace(samples[0], samples[-1], len(samples))))
