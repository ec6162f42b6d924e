"""A record of any length in stretches of about ten minutes, for work that passes over it more than once."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np

from afterquake.core.arrays import Integers
from afterquake.core.record import Record
from afterquake.oma.automatic import STRETCH_SECONDS
from afterquake.pipeline.windows import with_tail_joined
from afterquake.progress import track
from afterquake.readers.sources import Opened
from afterquake.signals.fills import without_fills
from afterquake.signals.gaps import runs


class RecordStretches:
    """Each pass reads the record again, so that only the `first` stretch stays in memory. Filled gaps become NaN."""

    def __init__(self, opened: Opened) -> None:
        self._opened, self._count = opened, max(ceil(opened.seconds / STRETCH_SECONDS), 1)
        self._unbroken: dict[float, Integers] = {}  # by stretch: the samples at which such runs start and stop
        self._end = 0
        self.first = self._cleaned(next(self._chunks()))

    def __iter__(self) -> Iterator[Record]:
        yield self.first
        if self.first.values.shape[1] < self._opened.timeline.count:
            rest = (self._cleaned(chunk) for chunk in self._chunks() if chunk.start > self.first.start)
            yield from track(rest, "Identifying", self._count - 1)

    def gaps(self) -> tuple[Integers, Integers]:
        """After a pass: where some channel is missing, as `runs` of samples. None count if one is always missing."""
        starts, stops = np.hstack(list(self._unbroken.values()))
        if not len(starts):
            return starts, stops
        starts, stops = np.append(0, stops), np.append(starts, self._end)
        return starts[stops > starts], stops[stops > starts]

    def _chunks(self) -> Iterator[Record]:
        seconds = max(self._opened.seconds / self._count + 1, STRETCH_SECONDS / 2)
        return with_tail_joined(self._opened.chunks(seconds), seconds)

    def _cleaned(self, chunk: Record) -> Record:
        values = without_fills(chunk.values, chunk.sample_rate)
        origin = next(iter(self._unbroken), chunk.start)
        offset = round((chunk.start - origin) * chunk.sample_rate)
        self._unbroken[chunk.start] = offset + np.array(runs(~np.isnan(values.sum(axis=0))))
        self._end = offset + values.shape[1]
        return replace(chunk, values=values)
