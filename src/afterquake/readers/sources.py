"""Reading a source: its channels named, converted to SI once, and joined."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path

from afterquake.core.building import Building
from afterquake.core.record import SI_ACCELERATION, Channel, Record
from afterquake.errors import InputError
from afterquake.readers.calibration import RATE_TOLERANCE, accelerations, check_plausible, gain, with_known_rate
from afterquake.readers.faults import named
from afterquake.readers.file import File
from afterquake.readers.finding import Source, find_sources
from afterquake.readers.formats import read_file
from afterquake.readers.gathering import gather, with_stations
from afterquake.readers.joining import join
from afterquake.readers.memory import held_content
from afterquake.readers.naming import listed_channels, name_channels, why_none_is_listed
from afterquake.readers.timeline import Stream, Timeline
from afterquake.readers.trace import Content, Trace
from afterquake.readers.units import USUAL_UNITS, standard_units, to_si

__all__ = ["Opened", "Source", "find_sources", "open_source", "read_chunks", "read_content", "read_source"]


@dataclass(frozen=True, eq=False)
class Opened:
    """A source whose channels and times are known, to be read once: whole, or in pieces."""

    source: Source
    timeline: Timeline
    rate_assumed: bool
    assumed_units: str | None

    @property
    def seconds(self) -> float:
        """Of samples in its fullest channel, without the time between its files."""
        return self.timeline.seconds

    def whole(self) -> Record:
        with named(self.source.name):
            return self._checked(self.timeline.whole(reuse=self.source.held is None))

    def chunks(
        self, seconds: float, wanted: Callable[[Record], bool] | None = None, scouts: Sequence[str] = ()
    ) -> Iterator[Record]:
        """Consecutive pieces of the record. The last may be shorter, and one that would be all gap is skipped.

        `wanted` and `scouts` pass over others, as in `Timeline.windows`.
        """
        with named(self.source.name):
            yield from map(self._checked, self.timeline.windows(seconds, wanted, scouts))

    def _checked(self, record: Record) -> Record:
        check_plausible(record)
        if not isinstance(held := self.source.held, Record):
            return replace(record, rate_assumed=self.rate_assumed, assumed_units=self.assumed_units)
        # A window of a longer record keeps its place in it.
        return replace(
            record,
            time=held.time,
            start=held.start + record.start,
            synchronised=held.synchronised,
            rate_assumed=held.rate_assumed,
            assumed_units=held.assumed_units or self.assumed_units,
        )


def open_source(
    source: Source, building: Building | None, units: str | None = None, sample_rate: float | None = None
) -> Opened:
    """Read a source's channels and times, leaving its samples on disk where the format allows.

    Parameters
    ----------
    source : Source
    building : Building or None
        Only its channels are kept. With none, all that may be accelerations are.
    units, sample_rate : str and float (Hz), optional
        They serve where the file states none, and come before the building's.
    """
    with named(source.name):
        return _opened(source, building, units, sample_rate)


def read_source(
    source: Source, building: Building | None = None, *, units: str | None = None, sample_rate: float | None = None
) -> Record:
    """The whole record. The parameters are those of `open_source`."""
    return open_source(source, building, units, sample_rate).whole()


def read_chunks(source: Source, building: Building | None, seconds: float) -> Iterator[Record]:
    """The record in consecutive pieces of so many `seconds`. The other parameters are those of `open_source`."""
    yield from open_source(source, building).chunks(seconds)


def read_content(source: Source) -> Content:
    """The channels as their files hold them."""
    if source.fault:
        raise InputError(source.fault)
    if not source.paths:
        return held_content(source.held)
    files = [File(path) for path in source.paths]
    content = read_file(files[0]) if len(files) == 1 else gather(files, read_file)
    content = with_stations(content, map(File, _xml_files(source)))
    missed = {one.name: one.missing_epoch for one in content.traces if one.missing_epoch}
    notes = [f"Channel {name!r} is not calibrated: {why}." for name, why in missed.items()]
    return replace(content, warnings=(*content.warnings, *notes))


def _xml_files(source: Source) -> Iterator[Path]:
    yield from source.stations
    for folder in dict.fromkeys(path.parent for path in source.paths):
        yield from (path for path in sorted(folder.glob("*.[xX][mM][lL]")) if path not in source.stations)


def _opened(source: Source, building: Building | None, units: str | None, rate: float | None) -> Opened:
    if units is not None and to_si(units) is None:
        raise InputError(f"{units!r} is no unit of acceleration. Use {USUAL_UNITS}.")
    if rate is not None and not (isfinite(rate) and rate > 0):
        raise InputError(f"a sample rate of {rate} is impossible. Give it in Hz.")
    content = read_content(source)
    channels = name_channels(content.traces)
    if building is None:
        channels, scales = accelerations(channels)[0], {}
    else:
        listed = listed_channels(channels, building)
        if not listed.keys() - {building.temperature_channel}:
            raise InputError(why_none_is_listed(accelerations(channels)[0], building))
        channels, scales = listed, {sensor.channel: sensor.scale for sensor in building.sensors}
    units = units or (building.units if building else None)
    usual_rate = building.sample_rate if building else None
    streams, assumed = [], None
    for name, traces in channels.items():
        temperature = building is not None and name == building.temperature_channel
        traces = [with_known_rate(one, rate or usual_rate, rate is not None and not temperature) for one in traces]
        if temperature:
            streams.append(Stream(Channel(name, "degC"), traces, [1.0] * len(traces), temperature=True))
            continue
        scaled = _is_scaled(source, traces[0])
        gains = [gain(one, name, units, None if scaled else scales.get(name), building is not None) for one in traces]
        if units and not (traces[0].units or traces[0].sensitivity or scales.get(name)):
            assumed = standard_units(units)
        unscaled = building is None and not scaled and not traces[0].sensitivity
        channel = Channel(name, SI_ACCELERATION if all(gains) else traces[0].units, unscaled, traces[-1].sensitivity)
        streams.append(Stream(channel, traces, [one or 1.0 for one in gains]))
    timeline = join(source.name, streams, content.warnings, building.synchronised if building else None)
    if usual_rate and not rate and source.paths and abs(timeline.rate / usual_rate - 1) > RATE_TOLERANCE:
        note = f"It is read at its own {timeline.rate:g} Hz, not at the building file's sample_rate of {usual_rate:g}."
        timeline = replace(timeline, warnings=(*timeline.warnings, note))
    rate_assumed = any(traces[0].clock.sample_rate is None for traces in channels.values())
    return Opened(source, timeline, rate_assumed, assumed)


def _is_scaled(source: Source, trace: Trace) -> bool:
    """Whether this channel of a Record has been through its sensor's scale already, or never needed it."""
    return isinstance(source.held, Record) and Channel(trace.name, SI_ACCELERATION) in source.held.channels
