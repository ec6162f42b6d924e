"""StationXML: what one count of each SEED channel stands for, and where its sensor points."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from math import inf
from xml.etree import ElementTree

from afterquake.errors import InputError
from afterquake.readers.file import File
from afterquake.readers.formats import explained
from afterquake.readers.trace import Content, Place, Trace
from afterquake.readers.units import quantity, to_si


@dataclass(frozen=True)
class Epoch:
    """A channel while its instrument stayed the same."""

    start: float
    end: float
    counts: float  # in one of `units`
    units: str
    place: Place


def is_stationxml(file: File) -> bool:
    return b"FDSNStationXML" in file.head


def calibrated(content: Content, files: Iterable[File]) -> Content:
    waiting = {one for one in content.traces if one.uncalibrated}
    epochs: dict[str, list[Epoch]] = defaultdict(list)
    for file in files:
        try:
            with explained():
                for name, own in _epochs(file.read()).items() if is_stationxml(file) else ():
                    epochs[name] += own
        except InputError as error:
            raise InputError(f"{file.path.name}: {error}") from error
    traces = []
    for trace in content.traces:
        middle = sum(trace.span or (0, 0)) / 2
        epoch = next((one for one in epochs[trace.name] if one.start <= middle < one.end), None)
        if epoch and trace in waiting:
            trace = replace(with_response(trace, epoch.counts, epoch.units), place=epoch.place)
        traces.append(trace)
    return replace(content, traces=tuple(traces))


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
                location = channel.get("locationCode", "").strip(" -")
                dip, azimuth = float(channel.findtext("{*}Dip") or 0), channel.findtext("{*}Azimuth")
                pointing = "z" if dip < -45 else "-z" if dip > 45 else float(azimuth) % 360 if azimuth else None
                epochs[f"{network.get('code')}.{station.get('code')}.{location}.{channel.get('code')}"].append(
                    Epoch(
                        _seconds(channel.get("startDate"), -inf),
                        _seconds(channel.get("endDate"), inf),
                        float(response.findtext("{*}Value") or 0),
                        response.findtext("{*}InputUnits/{*}Name") or "",
                        Place((channel.findtext("{*}Description") or "").strip(), pointing),
                    )
                )
    return epochs


def _seconds(text: str | None, otherwise: float) -> float:
    if not text:
        return otherwise
    time = datetime.fromisoformat(text)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
