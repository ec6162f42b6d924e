"""What a record holds, channel by channel, before any joining."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import Any

import numpy as np

from afterquake.core.record import SI_ACCELERATION
from afterquake.core.serialisation import to_plain
from afterquake.readers.calibration import accelerations, own_gain, why_unusable
from afterquake.readers.faults import named
from afterquake.readers.joining import EPOCH
from afterquake.readers.limits import FILL_VALUE
from afterquake.readers.naming import name_channels
from afterquake.readers.segments import LONGEST_BRIDGE
from afterquake.readers.sources import Source, read_content
from afterquake.readers.trace import Trace

BLOCK = 2**20


@dataclass(frozen=True)
class ChannelSummary:
    name: str
    samples: int
    sample_rate: float | None
    units: str | None  # of `peak`: m/s2 wherever the file says enough
    peak: float | None  # the largest departure from the mean
    stated_units: str | None
    time: str | None  # of the first sample, in UTC
    gaps: int
    missing_samples: int
    location: str | None
    direction: str | float | None  # an axis or an azimuth
    component: str | None  # the file's own word for that
    file: str | None  # the name of its file, if that is its only name
    unusable: str | None  # why a building cannot list it


@dataclass(frozen=True)
class Summary:
    record: str
    format: str
    channels: tuple[ChannelSummary, ...]
    ignored: dict[str, str]  # what each other channel is
    warnings: tuple[str, ...]
    station: str | None

    def to_dict(self) -> dict[str, Any]:
        return dict(to_plain(self))


def summarise(source: Source) -> Summary:
    with named(source.name):
        content = read_content(source)
        kept, ignored = accelerations(name_channels(content.traces))
        files = Counter(traces[0].origin for traces in kept.values())
        channels = tuple(
            _channel(name, traces, len(files) > 1 and files[traces[0].origin] == 1) for name, traces in kept.items()
        )
    station = next((one.location.station for one in content.traces if one.location.station), None)
    return Summary(source.name, content.format, channels, ignored, content.warnings, station)


def _channel(name: str, traces: list[Trace], alone_in_file: bool) -> ChannelSummary:
    first, clock = traces[0], traces[0].clock
    known = all(map(own_gain, traces))
    total, count, low, high = 0.0, 0, np.inf, -np.inf
    gaps: list[int] = []
    for trace in traces:
        blank = [np.empty(0, int)]
        for begin in range(0, len(trace.values), BLOCK):
            values = np.asarray(trace.values[begin : begin + BLOCK], float)
            sound = np.abs(values) < FILL_VALUE
            blank.append(begin + np.flatnonzero(~sound))
            if len(values := values[sound] * (own_gain(trace) or 1 if known else 1)):
                total, count = total + values.sum(), count + len(values)
                low, high = min(low, values.min()), max(high, values.max())
        rows = np.concatenate(blank)
        gaps += [len(run) for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(run)]
        if trace.clock.positions is not None and not trace.clock.gapless:
            steps = np.diff(trace.clock.positions)
            gaps += [round(step) - 1 for step in steps[(steps == 2) | (steps > LONGEST_BRIDGE)]]
    for one, other in pairwise(trace.span or (0, 0) for trace in traces):
        gaps += [lost for lost in [round((other[0] - one[1]) * (clock.sample_rate or 0))] if lost > 0]
    return ChannelSummary(
        name=name,
        samples=sum(len(trace.values) for trace in traces),
        sample_rate=clock.sample_rate,
        units=SI_ACCELERATION if known else first.units,
        peak=float(max(high - total / count, total / count - low)) if count else None,
        stated_units=first.units,
        time=(EPOCH + timedelta(seconds=clock.start or 0)).isoformat() if clock.dated else None,
        gaps=len(gaps),
        missing_samples=sum(gaps),
        location=first.location.description or None,
        direction=first.location.direction,
        component=first.location.component or None,
        file=first.origin if alone_in_file and first.unnamed else None,
        unusable=why_unusable(first),
    )
