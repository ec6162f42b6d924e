"""A bounded window of samples, as read from a file or a stream."""

from dataclasses import dataclass, field
from datetime import datetime

from afterquake.core.arrays import Floats
from afterquake.core.building import Building

SI_ACCELERATION = "m/s2"


@dataclass(frozen=True)
class Channel:
    name: str
    units: str | None = None  # SI_ACCELERATION once known; else the file's own word, if it has one
    unscaled: bool = False  # read without a building, so its sensor's `scale` is yet to be applied
    # The m/s2 in one count, where the file or its StationXML gave that. It has been applied; a stream needs it too.
    sensitivity: float | None = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Record:
    name: str
    channels: tuple[Channel, ...]
    values: Floats  # channels by samples; NaN is a gap
    sample_rate: float
    time: datetime | None = None  # of the source's first sample, in UTC
    start: float = 0.0  # seconds from the source's first sample to this window's
    synchronised: bool = True  # False where the channels' clocks could not be aligned
    warnings: tuple[str, ...] = ()
    rate_assumed: bool = False  # the file states no rate, and the building file's was taken
    assumed_units: str | None = None  # those that were taken, where the file states none

    @property
    def duration(self) -> float:
        return self.values.shape[1] / self.sample_rate


def sensor_record(name: str, building: Building, values: Floats, sample_rate: float) -> Record:
    """A record with a row of `values`, in m/s2, for each of the building's sensors."""
    channels = tuple(Channel(sensor.channel, SI_ACCELERATION) for sensor in building.sensors)
    return Record(name, channels, values, sample_rate)
