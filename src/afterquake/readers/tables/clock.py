"""From a column of times to a clock: its rate, its start, its gaps and its unevenness."""

from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.errors import InputError
from afterquake.readers.trace import Clock

EPOCH_RANGE = (3e8, 2.9e9)  # 1979 to 2061
LABVIEW_RANGE, LABVIEW_EPOCH = (2.9e9, 5e9), -2_082_844_800
FILETIME_RANGE, FILETIME_TICK, FILETIME_EPOCH = (1.19e17, 1.46e17), 1e-7, -11_644_473_600  # Windows counts from 1601
SPREADSHEET_RANGE, SPREADSHEET_EPOCH = (25_569, 60_000), 25_569
LONGEST_STEP_IN_SECONDS = 0.25  # a unitless step beyond this may be milliseconds
SLOW_STEPS = (1, 60, 300, 600, 900, 1800, 3600)  # of a thermometer
LATEST = 1e20  # in any unit
JITTER = 0.02  # of a step: less is no unevenness


def read_clock(times: Floats, unit: float | None, dated: bool = False) -> tuple[Clock, Integers | None]:
    """The clock, and the rows to take if not all in order. `unit` is the seconds in one, if stated."""
    rows = _rows_in_order(times)
    times = times if rows is None else times[rows]
    if len(times) < 2:
        raise InputError("it holds fewer than two instants. Give a longer record.")
    if (furthest := max(-times[0], times[-1])) > LATEST:
        raise InputError(f"its time column reaches {furthest:.3g}, which is no time. Mend that row.")
    coarse = rows is not None and bool((times[1:] == times[:-1]).any())
    step, positions = _coarse_clock(times) if coarse else _steps(times)
    if step is None:  # the stamps tell when it starts, but not its rate
        return Clock(None, float(times[0]) if dated else None, dated, shared=False), rows
    start, tick = float(times[0]), None
    if FILETIME_RANGE[0] < start < FILETIME_RANGE[1]:
        start, unit, dated = start + FILETIME_EPOCH / FILETIME_TICK, FILETIME_TICK, True
    if unit is None and SPREADSHEET_RANGE[0] < start < SPREADSHEET_RANGE[1] and step < 3e-6:
        start, unit, dated = start - SPREADSHEET_EPOCH, 86400.0, True
    for scale in (1.0, 1e-3, 1e-6, 1e-9) if unit is None else (unit,):
        # A counter of microseconds may pass for a date, but not with the step of a logger.
        likely = unit or 1e-5 < step * scale < 0.9 or (step * scale in SLOW_STEPS)
        if not dated and EPOCH_RANGE[0] < start * scale < EPOCH_RANGE[1] and likely:
            unit, dated = scale, True
    if not dated and unit in (None, 1.0) and LABVIEW_RANGE[0] < start < LABVIEW_RANGE[1] and step < 1:
        start, unit, dated = start + LABVIEW_EPOCH, 1.0, True
    if unit is None:
        tick, unit = step, 1.0 if step <= LONGEST_STEP_IN_SECONDS else None
    clock = Clock(None, start, positions=positions, tick=tick, shared=not coarse)
    if unit is None:
        return clock, rows
    return replace(clock, sample_rate=round_rate(1 / (step * unit), len(times)), start=start * unit, dated=dated), rows


def round_rate(rate: float, samples: int) -> float:
    """The roundest rate, or that of the roundest step, that keeps the last of `samples` close to its time."""
    for digits in range(1, 12):
        for candidate in (float(f"{rate:.{digits}g}"), 1 / float(f"{1 / rate:.{digits}g}")):
            if abs(candidate / rate - 1) < min(0.15 / samples, 2e-4 if digits < 4 else 1e-6):
                return candidate
    return rate


def _rows_in_order(times: Floats) -> Integers | None:
    if len(times) < 2 or (np.isfinite(times[[0, -1]]).all() and (times[1:] > times[:-1]).all()):
        return None
    rows = np.flatnonzero(np.isfinite(times))
    steps = np.diff(times[rows])
    if (steps < 0).sum() > (steps > 0).sum():
        rows, steps = rows[::-1], -steps[::-1]
    if (steps == 0).sum() > 0.1 * len(steps) and not (steps < 0).any():
        return rows  # stamps coarser than the step
    _, firsts = np.unique(times[rows], return_index=True)
    behind = np.flatnonzero(times[rows] < np.maximum.accumulate(times[rows]))
    # An overlap repeats a little. A clock that starts again means that two records share the file.
    if len(behind) > 0.2 * len(rows) or (len(behind) > 1 and times[rows[behind]].min() <= times[rows[1]]):
        row = rows[behind[0]]
        raise InputError(f"time runs backwards at row {row + 1} of the data. Save each run as a file of its own.")
    return rows[firsts]


def _steps(times: Floats) -> tuple[float, Floats | None]:
    """The step, and each sample's position in steps unless they are evenly spaced."""
    step = float((times[-1] - times[0]) / (len(times) - 1))
    errors = np.linspace(times[0], times[-1], len(times))
    errors -= times
    astray = float(max(errors.max(), -errors.min()))
    if astray <= JITTER * step:
        return step, None
    elapsed = times - times[0]
    steps = np.diff(elapsed)
    usual, quantum = float(np.median(steps)), _quantum(times)
    # Times rounded to a quantum wander by that much. But if it is the step itself, a rare long step is a gap.
    rounded = quantum < usual / 2.5 or np.mean(np.abs(steps - usual) > quantum / 2) > 0.05
    tolerance = max(1.01 * quantum * rounded, JITTER * usual)
    if astray <= tolerance:
        return step, None
    step = float(steps[np.abs(steps - usual) <= 0.55 * usual].mean()) if len(steps) > 2 else usual
    whole = np.concatenate([[0], np.cumsum(np.maximum(np.rint(steps / step), 1))])
    if np.abs(elapsed - whole * (elapsed[-1] / whole[-1])).max() <= tolerance:
        return float(elapsed[-1] / whole[-1]), whole
    return step, elapsed / step


def _quantum(times: Floats) -> float:
    """The last decimal place that the times use."""
    some = times[-2000:]  # where a fixed number of digits leaves the fewest decimals
    single = np.array_equal(some, some.astype(np.float32)) and not np.array_equal(some, np.rint(some))
    noise = float(np.spacing(np.float32(some[-1])) if single else 4 * np.spacing(np.abs(times[[0, -1]]).max()))
    for places in range(10):
        if np.abs(some - some.round(places)).max() <= max(noise, 1e-4 * 10.0**-places):
            return max(10.0**-places, noise)
    return noise


def _coarse_clock(times: Floats) -> tuple[float | None, Floats | None]:
    """Several samples share each stamp, so the step comes from how many fall between its changes."""
    changes = np.flatnonzero(np.diff(times)) + 1
    if len(changes) < 2:
        return None, None
    jumps = times[changes] - times[changes - 1]
    pauses = jumps > 1.5 * np.median(jumps)
    whole = ~pauses[:-1] & ~pauses[1:]
    counts = np.diff(changes)[whole]
    if not len(counts) or np.abs(counts - np.median(counts)).max() > max(1, 0.02 * np.median(counts)):
        raise InputError(
            "several rows share each time, and not equally many, so the samples cannot be placed. "
            "Save the times with more decimals."
        )
    if not pauses.any():
        return float(np.polyfit(changes, times[changes] - times[0], 1)[0]), None
    step = float(jumps[1:][whole].sum() / counts.sum())
    # Each run is placed by the first change of stamp within it.
    starts = np.array([0, *changes[pauses]])
    anchors = np.minimum([*changes, len(times) - 1], len(times) - 1)[np.searchsorted(changes, starts, "right")]
    lags = np.rint((times[anchors] - times[anchors[0]]) / step) - (anchors - anchors[0])
    return step, np.arange(len(times)) + np.repeat(np.maximum.accumulate(lags), np.diff([*starts, len(times)]))
