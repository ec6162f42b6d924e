"""StationXML: what one count of each SEED channel stands for, and where its sensor points."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from math import inf
from xml.etree import ElementTree

import numpy as np

from afterquake.readers.faults import named, parsing
from afterquake.readers.file import File
from afterquake.readers.trace import Content, Location, Trace
from afterquake.readers.units import quantity, to_si

MOST_TILT = 10.0  # degrees from level or upright


@dataclass(frozen=True)
class Epoch:
    """A channel while its instrument stayed the same."""

    start: float
    end: float
    counts: float  # in one of `units`
    units: str
    location: Location

    @property
    def oriented(self) -> bool:
        return self.location.direction is not None or self.location.dip is not None


def calibrated(content: Content, files: Iterable[File]) -> Content:
    epochs = epochs_in(files)
    traces = (with_epoch(trace, epochs[trace.name]) if trace.uncalibrated else trace for trace in content.traces)
    return replace(content, traces=tuple(traces))


def epochs_in(files: Iterable[File]) -> dict[str, list[Epoch]]:
    """By each channel's SEED name. Files that are not StationXML are passed over."""
    epochs: dict[str, list[Epoch]] = defaultdict(list)
    for file in files:
        with named(file.path.name), parsing("StationXML", (ElementTree.ParseError,)):
            for name, own in _epochs(file.read()).items() if b"FDSNStationXML" in file.head else ():
                epochs[name] += own
    return epochs


def with_epoch(trace: Trace, known: list[Epoch]) -> Trace:
    """Calibrated by the one of its channel's epochs that holds its middle."""
    middle = sum(trace.span or (0, 0)) / 2
    if epoch := next((one for one in known if one.start <= middle < one.end), None):
        location = epoch.location if epoch.oriented else replace(epoch.location, direction=trace.location.direction)
        return replace(with_response(trace, epoch.counts, epoch.units), location=location, missing_epoch=None)
    if known and trace.units:
        covered = ", ".join(f"{_day(one.start)} to {_day(one.end)}" for one in known[-3:])
        return replace(trace, missing_epoch=f"its StationXML has no epoch for {_day(middle)}, only {covered}")
    return trace


def with_response(trace: Trace, counts: float, units: str | None) -> Trace:
    """An accelerometer's response is flat where buildings sway, so its overall sensitivity is enough."""
    in_counts = trace.units == "counts"  # fractions have been converted already, to units that nothing states
    if size := to_si(units):
        return replace(trace, sensitivity=size / counts if counts and in_counts else None, other_instrument=None)
    return replace(trace, measures=quantity(units)) if in_counts and quantity(units) not in (None, "raw") else trace


@lru_cache(maxsize=4)
def _epochs(data: bytes) -> dict[str, list[Epoch]]:
    epochs: dict[str, list[Epoch]] = defaultdict(list)
    for network in ElementTree.fromstring(data.lstrip()).iterfind("{*}Network"):
        for station in network.iterfind("{*}Station"):
            for channel in station.iterfind("{*}Channel"):
                if (response := channel.find("{*}Response/{*}InstrumentSensitivity")) is None:
                    continue
                code = channel.get("locationCode", "").strip(" -")
                location = _location(channel, station.findtext("{*}Site/{*}Name") or "")
                epochs[f"{network.get('code')}.{station.get('code')}.{code}.{channel.get('code')}"].append(
                    Epoch(
                        _seconds(channel.get("startDate"), -inf),
                        _seconds(channel.get("endDate"), inf),
                        float(response.findtext("{*}Value") or 0),
                        response.findtext("{*}InputUnits/{*}Name") or "",
                        location,
                    )
                )
    return epochs


def _location(channel: ElementTree.Element, station: str) -> Location:
    location = Location((channel.findtext("{*}Description") or "").strip(), station=station)
    dip, azimuth = channel.findtext("{*}Dip"), channel.findtext("{*}Azimuth")
    if not dip and channel.get("code", "").endswith("Z"):
        return location
    if abs(down := float(dip or 0)) >= 90 - MOST_TILT:
        return replace(location, direction="z" if down < 0 else "-z")
    if abs(down) > MOST_TILT:
        return replace(location, dip=down)
    return replace(location, direction=float(azimuth) % 360 if azimuth else None)


def _day(seconds: float) -> str:
    return "any time" if abs(seconds) == inf else str(np.datetime64(int(seconds), "s").astype("M8[D]"))


def _seconds(text: str | None, otherwise: float) -> float:
    if not text:
        return otherwise
    time = datetime.fromisoformat(text)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
