"""Putting one channel's samples on the record's instants."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.errors import InputError
from afterquake.readers.trace import Samples, Trace
from afterquake.signals.resampling import interpolate, reach

IN_STEP = 0.02  # of a sample: nearer than this to an instant, a sample is taken as it is
LONGEST_BRIDGE = 2.5  # steps between uneven samples; more is a gap
CONTINUOUS = 0.05  # of a sample: segments nearer than this to one grid are joined
EMPTIEST = 100  # times as many instants as samples


@dataclass(frozen=True, eq=False)
class Segment:
    """Evenly spaced samples."""

    values: Samples
    start: float  # seconds on the record's clock
    rate: float
    gain: float

    @property
    def end(self) -> float:
        return self.start + len(self.values) / self.rate


def check_fullness(instants: float, samples: int) -> None:
    if instants > max(EMPTIEST * samples, 1e5):
        raise InputError(
            "its times jump so far that it would be nearly all gap. Mend the stray time, or save each run on its own."
        )


def evenly_sampled(trace: Trace) -> Samples:
    """One value a step, with NaN in the gaps."""
    positions = trace.clock.positions
    if positions is None:
        return trace.values
    check_fullness(positions[-1], len(positions))
    values = np.asarray(trace.values[:], float)
    grid = np.arange(floor(positions[-1] + 1e-6) + 1)
    even = np.full(len(grid), np.nan)
    known = np.isfinite(values)
    if (positions == np.rint(positions)).all():
        even[positions.astype(np.intp)] = values
    elif known.sum() > 1:
        steps = np.diff(positions)
        if steps.min() > 0.25 and not trace.clock.gapless:
            from scipy.interpolate import CubicSpline

            even = CubicSpline(positions[known], values[known])(grid)
        else:  # a spline would swing wildly between samples stamped almost together
            even = np.interp(grid, positions[known], values[known])
        sound = ((steps <= LONGEST_BRIDGE) | trace.clock.gapless) & known[:-1] & known[1:]
        even[~sound[np.clip(np.searchsorted(positions, grid) - 1, 0, len(steps) - 1)]] = np.nan
    return even


def resample(segments: list[Segment], start: float, rate: float, out: Floats) -> None:
    """Fill `out` with the channel at `start`, `start + 1 / rate`, ... Where segments overlap, the earlier stands."""
    runs = _runs(segments, start, start + len(out) / rate, rate)
    if len(runs) != 1:
        out[:] = np.nan
    for run in reversed(runs):
        step, first, length = run.rate / rate, (start - run.start) * run.rate, len(run.values)
        begin, end = max(0, ceil((-0.5 - first) / step)), min(len(out), ceil((length - 0.5 - first) / step))
        if len(runs) == 1:
            out[:begin] = out[max(end, 0) :] = np.nan
        if begin >= end:
            continue
        if abs(step - 1) * len(out) + abs(first - round(first)) < IN_STEP:
            out[begin:end] = run.values[begin + round(first) : end + round(first)]
        else:
            out[begin:end] = interpolate(np.asarray(run.values[:], float), first + begin * step, step, end - begin)
        if run.gain != 1:
            out[begin:end] *= run.gain
    for before, after in pairwise(runs):
        _bridge_tear(before, after, start, rate, out)


def _bridge_tear(before: Segment, after: Segment, start: float, rate: float, out: Floats) -> None:
    """An instant between two segments that lie a fraction of a sample out of step comes from both: a cubic."""
    last = before.end - 1 / before.rate
    apart = (after.start - last) * rate
    if (
        not (before.rate == after.rate == rate and 0.5 <= apart <= 1.5)
        or min(len(before.values), len(after.values)) < 2
    ):
        return
    first = (last - start) * rate
    instants = np.arange(max(ceil(first + IN_STEP), 0), min(ceil(first + apart - IN_STEP), len(out)))
    values = np.concatenate([before.gain * before.values[-2:], after.gain * after.values[:2]])
    out[instants] = np.vander(instants - first, 4) @ np.linalg.solve(np.vander([-1, 0, apart, apart + 1]), values)


def resample_slow(segments: list[Segment], start: float, rate: float, out: Floats) -> None:
    """For a temperature, which is logged at any rate and changes little between readings."""
    runs = _runs(segments, start, start + len(out) / rate, min(one.rate for one in segments))
    times = np.concatenate([[], *(run.start + np.arange(len(run.values)) / run.rate for run in runs)])
    values = np.concatenate([[], *(run.values[:] for run in runs)])
    known = np.isfinite(values)
    out[:] = np.interp(start + np.arange(len(out)) / rate, times[known], values[known]) if known.any() else np.nan


def _runs(segments: list[Segment], start: float, end: float, rate: float) -> list[Segment]:
    """The samples in and around a window, with segments that continue one another made one."""
    runs: list[Segment] = []
    for segment in segments:
        margin = reach(segment.rate / rate) + 1
        begin = max(0, floor((start - segment.start) * segment.rate) - margin)
        stop = min(len(segment.values), ceil((end - segment.start) * segment.rate) + margin)
        if begin >= stop:
            continue
        part = Segment(segment.values[begin:stop], segment.start + begin / segment.rate, segment.rate, segment.gain)
        if runs and (runs[-1].rate, runs[-1].gain) == (part.rate, part.gain):
            repeated = (runs[-1].end - part.start) * part.rate
            if repeated > -CONTINUOUS and abs(repeated - round(repeated)) < CONTINUOUS:
                values = np.concatenate([runs[-1].values[:], part.values[round(repeated) :]])
                runs[-1] = Segment(values, runs[-1].start, part.rate, part.gain)
                continue
        runs.append(part)
    return runs
