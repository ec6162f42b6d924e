"""A record matched to a building's sensors."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.building import Sensor


@dataclass(frozen=True, eq=False)
class Measurement:
    sensors: tuple[Sensor, ...]
    acceleration: Floats  # sensors by samples; absolute, in m/s2, along each sensor's positive axis; NaN is a gap
    sample_rate: float
    time: datetime | None = None  # of the source's first sample, in UTC
    start: float = 0.0  # seconds from the source's first sample to this window's
    temperature: float | None = None
    synchronised: bool = True

    @property
    def duration(self) -> float:
        return self.acceleration.shape[1] / self.sample_rate

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(sensor.channel for sensor in self.sensors)

    @property
    def above(self) -> Booleans:
        return np.array([sensor.floor > 0 for sensor in self.sensors], bool)

    @property
    def horizontal(self) -> Booleans:
        return np.array([sensor.axis != "z" for sensor in self.sensors], bool)

    @property
    def peaks(self) -> dict[str, float]:
        """Each channel's largest acceleration about its mean, in m/s2; none for a channel that is all gap."""
        rows = ((channel, row[np.isfinite(row)]) for channel, row in zip(self.channels, self.acceleration, strict=True))
        return {channel: float(np.abs(row - row.mean()).max()) for channel, row in rows if row.size}

    def rows_along(self, axis: str) -> list[int]:
        """From the lowest floor up."""
        rows = [row for row, sensor in enumerate(self.sensors) if sensor.axis == axis]
        return sorted(rows, key=lambda row: self.sensors[row].floor)

    def ground(self) -> Floats:
        """The base's mean motion along each horizontal axis that has sensors there; nothing if clocks differ."""
        axes = np.array([sensor.axis for sensor in self.sensors])
        bases = [rows for axis in "xy" if (rows := ~self.above & (axes == axis) & self.synchronised).any()]
        return np.array([self.acceleration[rows].mean(0) for rows in bases]).reshape(
            len(bases), self.acceleration.shape[1]
        )

    def between(self, first: float, last: float) -> Self:
        """The part from `first` to `last` seconds after this window's first sample."""
        begin, end = round(first * self.sample_rate), round(last * self.sample_rate)
        return replace(self, acceleration=self.acceleration[:, begin:end], start=self.start + begin / self.sample_rate)

    def without(self, channels: Collection[str]) -> Self:
        kept = [row for row, sensor in enumerate(self.sensors) if sensor.channel not in channels]
        if len(kept) == len(self.sensors):
            return self
        return replace(self, sensors=tuple(self.sensors[row] for row in kept), acceleration=self.acceleration[kept])
