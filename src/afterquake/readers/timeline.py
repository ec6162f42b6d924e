"""A joined record, from which any window can be taken."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from afterquake.core.arrays import Floats
from afterquake.core.record import Channel, Record
from afterquake.errors import InputError
from afterquake.readers.limits import CACHED_VALUES, FILL_VALUE, MAX_VALUES
from afterquake.readers.segments import Segment, check_fullness, resample, resample_slow
from afterquake.readers.trace import Trace
from afterquake.readers.units import to_celsius


@dataclass(frozen=True, eq=False)
class Stream:
    """One channel's traces in order of time, each with the m/s2 in one of its samples."""

    channel: Channel
    traces: list[Trace]
    gains: list[float]
    temperature: bool = False


@dataclass(frozen=True, eq=False)
class Timeline:
    """A whole record's channels and instants. Samples are fetched only for the window that is asked for."""

    name: str
    streams: list[tuple[Stream, list[Segment]]]
    start: float
    rate: float
    count: int
    time: datetime | None
    synchronised: bool
    warnings: tuple[str, ...]

    @property
    def seconds(self) -> float:
        return max(sum(one.end - one.start for one in own) for stream, own in self.streams if not stream.temperature)

    def whole(self, reuse: bool) -> Record:
        """With `reuse`, the traces' own memory may become the record's."""
        check_fullness(self.count, max(sum(len(one.values) for one in segments) for _, segments in self.streams))
        if not reuse or (values := self._as_one_array()) is None:
            return self.window(0, self.count)
        for row, (_, segments) in zip(values, self.streams, strict=True):
            _finish(row, segments[0].gain)
        return self._record(values, 0)

    def windows(
        self, seconds: float, wanted: Callable[[Record], bool] | None = None, scouts: Sequence[str] = ()
    ) -> Iterator[Record]:
        """Consecutive windows, but for those that fall wholly in a gap between files.

        With `wanted`, a window is read whole only if that accepts the first channel of `scouts` that the record has.
        """
        named = {stream.channel.name: (stream, segments) for stream, segments in self.streams}
        scout = replace(self, streams=[named[name] for name in scouts if name in named][:1])
        length = max(1, round(seconds * self.rate))
        spans = [
            (one.start, one.end) for stream, segments in self.streams for one in segments if not stream.temperature
        ]
        done = 0
        for begin, end in sorted(spans):
            done = max(done, int((begin - self.start) * self.rate + 0.5) // length * length)
            while done < min(self.count, round((end - self.start) * self.rate)):
                count = min(length, self.count - done)
                if wanted is None or wanted(scout.window(done, count)):
                    yield self.window(done, count)
                done += length

    def window(self, first: int, count: int) -> Record:
        if count * len(self.streams) > MAX_VALUES:
            raise InputError(f"it holds over {MAX_VALUES:,} values, too many for memory. Read it window by window.")
        values = np.empty((len(self.streams), count))
        for row, (stream, segments) in zip(values, self.streams, strict=True):
            (resample_slow if stream.temperature else resample)(
                segments, self.start + first / self.rate, self.rate, row
            )
            if stream.temperature:
                row[:] = to_celsius(row, stream.traces[0].units)
            _finish(row, 1.0)
        return self._record(values, first)

    def _record(self, values: Floats, first: int) -> Record:
        channels = tuple(stream.channel for stream, _ in self.streams)
        return Record(
            self.name, channels, values, self.rate, self.time, first / self.rate, self.synchronised, self.warnings
        )

    def _as_one_array(self) -> Floats | None:
        """A table's columns are already the rows of one array, and a copy would double its time and memory."""
        segments = [one for _, own in self.streams for one in own]
        rows: list[Any] = [one.values for one in segments]
        if len(rows) != len(self.streams) or len(rows) < 2 or any(stream.temperature for stream, _ in self.streams):
            return None
        if any((one.start, one.rate, len(one.values)) != (self.start, self.rate, self.count) for one in segments):
            return None
        if not all(isinstance(row, np.ndarray) and row.dtype == float and row.flags.carray for row in rows):
            return None
        apart = set(np.diff([row.ctypes.data for row in rows]))
        if len(apart) > 1 or min(apart) <= 0 or any(row.base is None or row.base is not rows[0].base for row in rows):
            return None
        return as_strided(rows[0], (len(rows), self.count), (apart.pop(), rows[0].itemsize))


def _finish(row: Floats, gain: float) -> None:
    """Scale it, and make gaps of infinity and of loggers' fill values: in parts, so that memory is crossed once."""
    with np.errstate(all="ignore"):
        for begin in range(0, len(row), CACHED_VALUES):
            part = row[begin : begin + CACHED_VALUES]
            if gain != 1:
                part *= gain
            if not part @ part < FILL_VALUE**2:
                part[np.abs(part) >= FILL_VALUE] = np.nan
