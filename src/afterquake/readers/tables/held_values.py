"""Tables whose rows come faster than a sensor's samples: each value is held, or left blank, until the next one.

The steps between held values would show as modes above the sensor's own Nyquist frequency.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.readers.tables.clock import round_rate
from afterquake.readers.trace import Clock

TRIAL_ROWS = 2000
FEWEST_SAMPLES = 30
FEWEST_REPEATS = 0.08  # of the rows
LONGEST_HOLD = 4  # times the usual one; a longer one is a stall
# Gaussian steps of median size m, digitised in quanta q, repeat a value 0.27 q / m of the time. This is 2.5 times that.
BEYOND_CHANCE = 0.68
MOST_AT_ONE_LEVEL = 0.3  # of the holds: a clipped channel holds only its limits, and a squelched one only zero
ONE_SENSOR = 0.35  # the correlation between the rows in which two of its axes change


def fresh_rows(columns: list[Any]) -> list[Booleans | None]:
    """For each column that is held, the rows that bring a new sample. A sensor's axes share one array."""
    held = [isinstance(one, np.ndarray) and _is_held(_middle(one)) and _is_held(one) for one in columns]
    fresh: list[Booleans | None] = [None] * len(columns)
    if not any(held):
        return fresh
    changes = [_changes(one[:]) for one in columns]
    sensors = [[0]]
    for index in range(1, len(columns)):
        if np.corrcoef(changes[index - 1], changes[index])[0, 1] > ONE_SENSOR:
            sensors[-1].append(index)
        else:
            sensors.append([index])
    for axes in sensors:
        rows = np.any([changes[index] for index in axes], axis=0)
        for index in axes if any(held[index] for index in axes) and rows.mean() < 1 - FEWEST_REPEATS else ():
            fresh[index] = rows
    return fresh


def own_samples(clock: Clock, fresh: Booleans) -> tuple[Clock, Integers]:
    """The sensor's own clock, and the rows of its samples."""
    positions = np.arange(len(fresh), dtype=float) if clock.positions is None else clock.positions
    rows = np.flatnonzero(fresh)
    steps = np.diff(positions[rows])
    usual = float(np.median(steps))
    stride = float(steps[steps <= max(1.5 * usual, usual + 1)].mean())
    # A sample that equals the one before it shows no change.
    periods = np.rint(steps / stride).astype(int) * (steps > stride + 1)
    unseen = [
        positions[rows[:-1][periods == n]] + k * steps[periods == n] / n
        for n in range(2, LONGEST_HOLD + 1)
        for k in range(1, n)
    ]
    rows = np.union1d(rows, np.searchsorted(positions, np.concatenate(unseen) - 0.5))
    if not rows[0] and abs(steps[0] / stride - 1) > 0.25:  # the first row's value came some time before it
        rows = rows[1:]
    elapsed = positions[rows] - positions[rows[0]]
    mean = float(elapsed[-1] / (len(rows) - 1))
    even = clock.positions is None and np.abs(elapsed - mean * np.arange(len(rows))).max() <= 1.01
    stride = mean if even else stride
    start, rate = clock.start, clock.sample_rate
    if start is not None:
        start += positions[rows[0]] * (1 / rate if rate else clock.tick or 0)
    own_rate = rate and round_rate(rate / stride, len(rows))
    return replace(
        clock, sample_rate=own_rate, start=start, positions=None if even else elapsed / stride, stride=stride
    ), rows


def _middle(values: Any) -> Any:
    begin = max(0, (len(values) - TRIAL_ROWS) // 2)
    return np.ascontiguousarray(values[begin : begin + TRIAL_ROWS])


def _changes(values: Floats) -> Booleans:
    changed = np.isfinite(values)
    changed[1:] &= values[1:] != values[:-1]
    return changed


def _is_held(values: Floats) -> bool:
    """Whether it repeats itself steadily, and more often than coarse digitising explains."""
    changed = _changes(values)
    if not FEWEST_SAMPLES <= np.count_nonzero(changed) < (1 - FEWEST_REPEATS) * len(values):
        return False
    rows = np.flatnonzero(changed)
    holds, jumps = np.diff(rows), np.abs(np.diff(values[rows].astype(float)))
    usual = np.quantile(holds, 0.5, method="higher")
    steady = holds <= LONGEST_HOLD * usual
    repeated = steady & (holds > 1)
    repeats = 1 - steady.sum() / holds[steady].sum()
    if repeats < FEWEST_REPEATS or holds[steady].sum() < len(values) / 2:
        return False
    if np.isnan(values[rows[:-1][repeated] + 1]).mean() > 0.5:
        return bool(usual > 1)
    chance = BEYOND_CHANCE * np.quantile(jumps, 0.05) / np.median(jumps[repeated])
    levels = np.unique(values[rows[:-1][repeated]], return_counts=True)[1]
    return bool(chance < min(repeats, 0.9 * BEYOND_CHANCE) and levels.max() < MOST_AT_ONE_LEVEL * levels.sum())
