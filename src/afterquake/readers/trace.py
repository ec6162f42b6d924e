"""What a format's reader returns: each channel as its file holds it."""

from dataclasses import dataclass
from typing import Any, Protocol

from afterquake.core.arrays import Floats


class Samples(Protocol):
    """An array, or something that reads a slice from disk when asked."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Clock:
    """When a channel's samples were taken, as far as its file says."""

    sample_rate: float | None = None
    start: float | None = None  # seconds: since 1970 if `dated`, else on the file's own time axis
    dated: bool = False
    positions: Floats | None = None  # of each sample, in steps from the first, where they are not 0, 1, 2, ...
    tick: float | None = None  # the step of a time column that states no unit
    gapless: bool = False  # a long step between its samples is no gap
    shared: bool = True  # False for a device's own clock, which cannot align it with another device
    stated_start: float | None = None  # of a table's preamble: too coarse to align it with a file that states another
    stride: float = 1.0  # rows of its table to one sample; `tick` is a row's


@dataclass(frozen=True)
class Location:
    """Where a file says its sensor is."""

    description: str = ""  # such as "3rd Floor: West Wall"
    direction: str | float | None = None  # "z", "-z" or an azimuth
    component: str = ""  # the file's own word for the direction, such as "Tran" or "S16W"
    station: str = ""  # its name, which may give the number of storeys
    dip: float | None = None  # degrees below the horizontal, of a sensor that is neither level nor upright


@dataclass(frozen=True, eq=False)
class Trace:
    """One channel, or one segment of it."""

    name: str
    values: Samples
    clock: Clock = Clock()
    units: str | None = None  # the file's own word
    sensitivity: float | None = None  # m/s2 in one of `units`, where the file carries its calibration
    alias: str | None = None  # another name that a building file may use, such as the whole heading
    unnamed: bool = False  # `name` is only its position
    networked: bool = False  # a seismic network's format: the name is the station's, and the units are the format's
    corrected: bool = False  # an agency's processed product, which takes the location of the raw one
    measures: str | None = None  # what its name or header says it is, if not an acceleration
    other_instrument: str | None = None  # why its SEED code rules out an accelerometer, where nothing overrules it
    missing_epoch: str | None = None  # what its StationXML covers, if not this record's date
    location: Location = Location()
    origin: str = ""  # the stem of its file, or its sheet
    file_name: str = ""  # with its ending, which may be all that tells "roof.NS" from "roof.EW"

    @property
    def uncalibrated(self) -> bool:
        """A seismic network's channel, of which StationXML may tell more."""
        return self.networked and self.units in (None, "counts") and not self.sensitivity

    @property
    def duration(self) -> float | None:
        clock = self.clock
        steps = len(self.values) if clock.positions is None else float(clock.positions[-1]) + 1
        return None if clock.sample_rate is None else steps / clock.sample_rate

    @property
    def span(self) -> tuple[float, float] | None:
        start, duration = self.clock.start, self.duration
        return None if start is None or duration is None else (start, start + duration)


@dataclass(frozen=True)
class Content:
    format: str
    traces: tuple[Trace, ...]
    warnings: tuple[str, ...] = ()
    archive: bool = False  # of several files: a record of its own, never joined to others
