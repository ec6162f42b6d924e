"""Channels with their own starts, lengths and rates, joined on one clock."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import ceil
from statistics import median_low
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from afterquake.errors import InputError
from afterquake.nouns.arrays import Floats
from afterquake.nouns.record import SI_ACCELERATION, Channel, Record
from afterquake.readers.limits import MAX_VALUES
from afterquake.readers.naming import overlap, quoted
from afterquake.readers.placing import Stretch, check_fullness, evened, place, place_slow
from afterquake.readers.trace import Trace
from afterquake.readers.units import to_celsius

RAGGED_SECONDS = 2.0  # ends that differ by less are trimmed; beyond it, the shorter channels have a gap
SLOWEST_SHARE, SLOW_RATE = 0.25, 20.0  # a channel below both would cost the others their higher modes
MOST_DECIMATION = 1000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
UNALIGNED = (
    "Its files share no clock, so their channels cannot be aligned to within a sample. "
    "Frequencies can be measured, but not mode shapes or drifts."
)


@dataclass(frozen=True, eq=False)
class Lane:
    channel: Channel
    traces: list[Trace]
    gains: list[float]
    temperature: bool = False


@dataclass(frozen=True, eq=False)
class Timeline:
    """A whole record's channels and instants. Samples are fetched only for the window that is asked for."""

    name: str
    lanes: list[tuple[Lane, list[Stretch]]]
    start: float
    rate: float
    count: int
    time: datetime | None
    synchronised: bool
    warnings: tuple[str, ...]

    def whole(self, reuse: bool) -> Record:
        """With `reuse`, the traces' own memory may become the record's."""
        check_fullness(self.count, max(sum(len(one.values) for one in stretches) for _, stretches in self.lanes))
        values = self._in_place() if reuse else None
        return self.window(0, self.count) if values is None else self._record(values, 0)

    def windows(self, seconds: float) -> Iterator[Record]:
        """Consecutive windows, but for those that fall wholly in a gap between files."""
        length = max(1, round(seconds * self.rate))
        spans = [(one.start, one.end) for lane, stretches in self.lanes for one in stretches if not lane.temperature]
        done = 0
        for begin, end in sorted(spans):
            done = max(done, int((begin - self.start) * self.rate + 0.5) // length * length)
            while done < min(self.count, round((end - self.start) * self.rate)):
                yield self.window(done, min(length, self.count - done))
                done += length

    def window(self, first: int, count: int) -> Record:
        if count * len(self.lanes) > MAX_VALUES:
            raise InputError(f"it holds over {MAX_VALUES:,} values, too many for memory. Read it window by window.")
        values = np.empty((len(self.lanes), count))
        for row, (lane, stretches) in zip(values, self.lanes, strict=True):
            (place_slow if lane.temperature else place)(stretches, self.start + first / self.rate, self.rate, row)
            if lane.temperature:
                row[:] = to_celsius(row, lane.traces[0].units)
        return self._record(values, first)

    def _record(self, values: Floats, first: int) -> Record:
        with np.errstate(all="ignore"):
            for row in values:
                if not np.isfinite(row @ row):  # infinity and the fill values of loggers are gaps
                    row[np.abs(row) > 1e30] = np.nan
        channels = tuple(lane.channel for lane, _ in self.lanes)
        return Record(
            self.name, channels, values, self.rate, self.time, first / self.rate, self.synchronised, self.warnings
        )

    def _in_place(self) -> Floats | None:
        """A table's columns are already the rows of one array, and a copy would double its time and memory."""
        stretches = [one for _, own in self.lanes for one in own]
        rows: list[Any] = [one.values for one in stretches]
        if len(rows) != len(self.lanes) or len(rows) < 2 or any(lane.temperature for lane, _ in self.lanes):
            return None
        if any((one.start, one.rate, len(one.values)) != (self.start, self.rate, self.count) for one in stretches):
            return None
        if not all(isinstance(row, np.ndarray) and row.dtype == float and row.flags.carray for row in rows):
            return None
        apart = set(np.diff([row.ctypes.data for row in rows]))
        if len(apart) > 1 or min(apart) <= 0 or any(row.base is None or row.base is not rows[0].base for row in rows):
            return None
        for row, stretch in zip(rows, stretches, strict=True):
            if stretch.gain != 1:
                row *= stretch.gain
        return as_strided(rows[0], (len(rows), self.count), (apart.pop(), rows[0].itemsize))


def join(name: str, lanes: list[Lane], warnings: tuple[str, ...]) -> Timeline:
    lanes, rate, notes = _common_rate(lanes)
    moving = [lane for lane in lanes if not lane.temperature]
    on_one_axis, synchronised = _compare_clocks(moving)
    origin = min(lane.traces[0].clock.start or 0.0 for lane in moving)
    placed = []
    for lane in lanes:
        zero = origin if on_one_axis and lane.traces[0].clock.start is not None else lane.traces[0].clock.start or 0.0
        stretches = [
            Stretch(evened(trace), (trace.clock.start or 0.0) - zero, _rate(trace), gain)
            for trace, gain in zip(lane.traces, lane.gains, strict=True)
        ]
        placed.append((lane, stretches))
    starts = [stretches[0].start for lane, stretches in placed if not lane.temperature]
    ends = [max(one.end for one in stretches) for lane, stretches in placed if not lane.temperature]
    ragged = min(RAGGED_SECONDS, 0.05 * max(ends))
    start = max(one for one in starts if one <= ragged)
    end = min(one for one in ends if one >= max(ends) - ragged)
    dates = [trace.clock.start for lane in moving for trace in lane.traces if trace.clock.dated and trace.clock.start]
    time = EPOCH + timedelta(seconds=min(dates) + start) if dates else None
    notes += [] if synchronised else [UNALIGNED]
    count = max(1, ceil((end - start) * rate - 0.5))
    return Timeline(name, placed, start, rate, count, time, synchronised, (*warnings, *notes))


def _rate(trace: Trace) -> float:
    assert trace.clock.sample_rate
    return trace.clock.sample_rate


def _common_rate(lanes: list[Lane]) -> tuple[list[Lane], float, list[str]]:
    """The lowest, so that all channels hold the same band."""
    rates = {lane: _rate(max(lane.traces, key=lambda one: len(one.values))) for lane in lanes if not lane.temperature}
    usual = median_low(rates.values())
    slow = [lane for lane, rate in rates.items() if rate < min(SLOWEST_SHARE * usual, SLOW_RATE)]
    if max(rates.values()) > MOST_DECIMATION * usual:
        raise InputError("the rates of its channels differ over a thousandfold. List only some in a building file.")
    names = quoted([lane.channel.name for lane in slow])
    notes = [f"Left out for being sampled far more slowly than the rest: {names}."] if slow else []
    return [lane for lane in lanes if lane not in slow], min(rates[one] for one in rates if one not in slow), notes


def _compare_clocks(lanes: list[Lane]) -> tuple[bool, bool]:
    """Whether the channels' starts lie on one axis of time, and whether that axis is good to within a sample."""
    firsts = [lane.traces[0] for lane in lanes]
    clocks = [trace.clock for trace in firsts]
    one_file = len({trace.origin for trace in firsts}) == 1
    if all(clock.dated for clock in clocks):
        return True, one_file or all(clock.shared for clock in clocks)
    if all(clock.start is not None and not clock.dated for clock in clocks):
        spans = [(lane.traces[0].clock.start or 0, (lane.traces[-1].span or (0, 0))[1]) for lane in lanes]
        meet = all(overlap(spans[0], span) for span in spans)
        # Uneven steps that differ from file to file are the work of separate devices, each counting from its own zero.
        uneven = {
            (len(steps), float(steps[len(steps) // 2]))
            for steps in (clock.positions for clock in clocks)
            if steps is not None and (steps != np.rint(steps)).any()
        }
        return meet or one_file, one_file or (meet and len(uneven) < 2 and all(clock.shared for clock in clocks))
    durations = [trace.duration or 0 for trace in firsts]
    equal = max(durations) - min(durations) < 1.5 / min(map(_rate, firsts))
    return False, one_file or (equal and not any(clock.dated for clock in clocks))


def check_plausible(record: Record) -> None:
    """No building shakes at 10 g for a whole record, so such numbers are counts or in a smaller unit."""
    rows = [row for row, channel in enumerate(record.channels) if channel.units == SI_ACCELERATION]
    some = record.values[rows, :: max(1, record.values.shape[1] // 200)]
    steps = np.sort(np.abs(np.diff(some)).ravel())
    steps = steps[steps < np.inf]
    if len(steps) > 20 and (level := steps[len(steps) // 2]) > 100:
        raise InputError(
            f"in these units its usual swing is {level / 9.81:.3g} g, which no building reaches. "
            "Check the units, or give its sensors a scale if it holds counts."
        )
