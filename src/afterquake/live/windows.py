"""A buffer's samples as records, converted by the readers as a file's would be."""

from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.record import SI_ACCELERATION, Channel, Record
from afterquake.errors import InputError
from afterquake.live.buffer import Buffer
from afterquake.readers.sources import find_sources, read_source
from afterquake.signals.resampling import resample

NAME = "live"
UNITS = {"counts": "counts", "unscaled": SI_ACCELERATION, "si": SI_ACCELERATION}


class Windows:
    def __init__(self, buffer: Buffer, building: Building, warn: Callable[[str], None]) -> None:
        self.buffer, self.building, self._warn = buffer, building, warn
        self.forms: dict[str, str] = {}  # what each channel's samples are
        self._rows = {sensor.channel: row for row, sensor in enumerate(building.sensors)}
        self._gains = np.ones(len(self._rows))
        self._gains_of: dict[str, str] = {}

    def levels(self, first: int, last: int) -> list[list[float]]:
        """Seconds by sensors: the RMS about each second's own mean, in m/s2. NaN where a sample is missing."""
        levels = np.full((len(self._rows), last - first), np.nan)
        for channels in self.buffer.by_rate():
            grid, values = self.buffer.traces[channels[0]], self.buffer.samples(channels, first, last)
            edges = np.array([grid.index(second) for second in range(first, last + 1)]) - grid.index(first)
            if (counts := np.diff(edges)).all():
                with np.errstate(invalid="ignore", over="ignore"):
                    values -= np.repeat(np.add.reduceat(values, edges[:-1], axis=1) / counts, counts, axis=1)
                    power = np.add.reduceat(values**2, edges[:-1], axis=1) / counts
                levels[[self._rows[channel] for channel in channels]] = np.sqrt(
                    np.where(np.isinf(power), np.nan, power)
                )
        return (levels.T * self._to_si()).tolist()

    def raw(self, first: int, last: int) -> Record:
        """As it came, at the lowest rate among the channels that have data."""
        groups = [(channels, self.buffer.samples(channels, first, last)) for channels in self.buffer.by_rate()]
        groups = [(channels, values) for channels, values in groups if not np.isnan(values).all()]
        if not groups:
            return Record(NAME, (), np.empty((0, last - first)), 1.0, datetime.fromtimestamp(first, UTC))
        grid, length = self.buffer.traces[groups[0][0][0]], groups[0][1].shape[1]
        rows: dict[str, Floats] = {}
        for channels, values in groups:
            if (rate := self.buffer.traces[channels[0]].rate) != grid.rate:
                values = resample(values, rate, grid.rate)
            if (short := length - values.shape[1]) > 0:
                values = np.pad(values, ((0, 0), (0, short)), constant_values=np.nan)
            rows |= {name: row[:length] for name, row in zip(channels, values, strict=True) if not np.isnan(row).all()}
        names = sorted(rows, key=self._rows.__getitem__)
        listed = [self._channel(name) for name in names]
        if (thermometer := self.building.temperature_channel) in self.buffer.traces:
            readings = self.buffer.samples([thermometer], first, last)[0]
            if np.isfinite(readings).any():
                rows[thermometer] = np.full(length, readings[np.isfinite(readings)].mean())
                listed.append(Channel(thermometer))
        values = np.array([rows[channel.name] for channel in listed])
        # A stream starts and stops within a second, and the rest of that second is no gap.
        held = np.flatnonzero(~np.isnan(values[: len(names)]).all(axis=0))
        begin = held[0] if held[0] <= grid.rate else 0
        end = held[-1] + 1 if length - held[-1] - 1 <= grid.rate else length
        time = datetime.fromtimestamp(round(grid.time(grid.index(first) + int(begin)), 5), UTC)
        return Record(NAME, tuple(listed), values[:, begin:end], grid.rate, time)

    def converted(self, record: Record) -> Record:
        if not record.channels:
            raise InputError("No data came in this window. Check the logger and the link.")
        return read_source(find_sources([record], self.building)[0], self.building)

    def _channel(self, name: str) -> Channel:
        form = self.forms[name]
        return Channel(name, UNITS.get(form), form == "unscaled")

    def _to_si(self) -> Floats:
        """What the readers make of a sample of 1."""
        if self._gains_of != self.forms:
            self._gains_of = dict(self.forms)
            channels = tuple(self._channel(name) for name in self._rows if name in self.forms)
            try:
                ones = self.converted(Record(NAME, channels, np.ones((len(channels), 2)), 100.0))
            except InputError as error:
                self._warn(str(error))
            else:
                self._gains[[self._rows[channel.name] for channel in ones.channels]] = np.abs(ones.values[:, 0])
        return self._gains
