"""A building's recent samples, each put in its place by its time, whatever the order of the packets."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from afterquake.core.arrays import Floats

BLOCK = 1024
LONGEST_LAG = 900.0  # seconds for which a channel that is still catching up holds back the others


class Trace:
    """One channel, as blocks of samples numbered from `anchor` (POSIX seconds)."""

    def __init__(self, anchor: float, rate: float, since: float) -> None:
        self.anchor, self.rate = anchor, rate
        self.blocks: dict[int, Floats] = {}
        self.complete = self.index(since)  # all before this sample has come, or has been given up
        self.ahead: list[tuple[int, int]] = []  # runs of samples beyond a gap

    def index(self, time: float) -> int:
        """Of the first sample at or after `time`."""
        return math.ceil((time - self.anchor) * self.rate - 0.01)

    def time(self, index: int) -> float:
        return self.anchor + index / self.rate

    def write(self, first: int, samples: Floats) -> None:
        last = first + len(samples)
        for number in range(first // BLOCK, (last - 1) // BLOCK + 1):
            if number not in self.blocks:
                self.blocks[number] = np.full(BLOCK, np.nan, np.promote_types(samples.dtype, np.float32))
            begin, end = max(first, number * BLOCK), min(last, (number + 1) * BLOCK)
            self.blocks[number][begin - number * BLOCK : end - number * BLOCK] = samples[begin - first : end - first]

    def read(self, first: int, out: Floats) -> None:
        last = first + len(out)
        for number in range(first // BLOCK, (last - 1) // BLOCK + 1):
            if number in self.blocks:
                begin, end = max(first, number * BLOCK), min(last, (number + 1) * BLOCK)
                out[begin - first : end - first] = self.blocks[number][begin - number * BLOCK : end - number * BLOCK]

    def arrived(self, first: int, last: int, wait: float) -> None:
        """Move `complete` on. A gap is given up once `wait` seconds of data lie beyond it."""
        if (first, last) not in self.ahead:
            self.ahead = sorted([*self.ahead, (first, last)])
        # A slow logger clock skips a sample now and then: that is not worth waiting for.
        while self.ahead and (
            self.ahead[0][0] <= self.complete + 1 or sum(end - begin for begin, end in self.ahead) > wait * self.rate
        ):
            self.complete = max(self.complete, self.ahead.pop(0)[1])


class Buffer:
    """Waiting is counted in seconds of data received, so that neither the wall clock nor a wrong date ends it."""

    def __init__(self, awaited: Sequence[str], wait: float, since: float) -> None:
        self.wait = wait
        self.traces: dict[str, Trace] = {}
        self.horizon = self.frontier = since  # nothing older is kept; all before the frontier may be used
        self.longest_packet = 0.0
        self._heard = dict.fromkeys(awaited, 0.0)  # `_received` when each channel last brought something new
        self._received = 0.0

    def add(self, channel: str, start: float, rate: float, samples: Floats) -> None:
        seconds = len(samples) / rate
        if start + seconds <= self.horizon:
            return
        trace = self.traces.get(channel)
        if trace is None or abs(rate / trace.rate - 1) > 1e-3:
            anchor = next((other.anchor for other in self.traces.values() if other.rate == rate), start)
            trace = self.traces[channel] = Trace(anchor, rate, self.frontier)
        first = round((start - trace.anchor) * trace.rate)
        trace.write(first, samples)
        trace.complete = max(trace.complete, trace.index(self.frontier))
        if channel in self._heard and first + len(samples) > trace.complete:
            trace.arrived(first, first + len(samples), self.wait)
            self._received = self._heard[channel] = max(self._heard[channel] + seconds, self._received)
            self.longest_packet = max(self.longest_packet, seconds)

    def settle(self) -> float:
        """The time up to which no more data are awaited."""
        ends = [
            trace.time(trace.complete) if (trace := self.traces.get(channel)) else self.frontier
            for channel, heard in self._heard.items()
            if self._received - heard <= self.wait + self.longest_packet
        ]
        earliest = median(ends) - LONGEST_LAG
        self.frontier = max(self.frontier, min(end for end in ends if end >= earliest))
        return self.frontier

    def newest(self) -> float:
        """The end of the data held, awaited or not."""
        ends = [trace.time(trace.ahead[-1][1] if trace.ahead else trace.complete) for trace in self.traces.values()]
        return max([self.frontier, *(end for end in ends if end < self.frontier + LONGEST_LAG)])

    def next_data(self, time: float) -> float:
        """No sample lies between `time` and this."""
        starts = (
            trace.time(number * BLOCK)
            for trace in self.traces.values()
            for number in trace.blocks
            if trace.time((number + 1) * BLOCK) > time
        )
        return max(time, min(starts, default=math.inf))

    def samples(self, channels: Sequence[str], first: float, last: float) -> Floats:
        """Channels of one rate, by the samples from `first` to just before `last`. NaN where none came."""
        grid = self.traces[channels[0]]
        values = np.full((len(channels), grid.index(last) - grid.index(first)), np.nan)
        for row, channel in zip(values, channels, strict=True):
            self.traces[channel].read(grid.index(first), row)
        return values

    def by_rate(self) -> list[list[str]]:
        """The awaited channels that have come, grouped by their sampling."""
        groups: dict[tuple[float, float], list[str]] = {}
        for channel in self._heard:
            if trace := self.traces.get(channel):
                groups.setdefault((trace.rate, trace.anchor), []).append(channel)
        return [groups[key] for key in sorted(groups)]

    def forget(self, before: float) -> None:
        self.horizon = max(self.horizon, before)
        for trace in self.traces.values():
            oldest = trace.index(self.horizon) // BLOCK
            trace.blocks = {number: block for number, block in trace.blocks.items() if number >= oldest}
