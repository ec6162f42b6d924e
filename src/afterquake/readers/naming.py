"""Giving each channel one name, and matching names to a building's."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from afterquake.core.building import Building
from afterquake.errors import InputError
from afterquake.readers.limits import MAX_CHANNELS
from afterquake.readers.trace import Trace

Channels = dict[str, list[Trace]]  # each channel's segments, in order of time


def name_channels(traces: Iterable[Trace]) -> Channels:
    by_name: Channels = defaultdict(list)
    for trace in traces:
        by_name[trace.name].append(trace)
    channels: Channels = {}
    for name, namesakes in by_name.items():
        namesakes = [trace for trace in namesakes if trace.corrected] or namesakes
        if (segments := _one_channel(namesakes)) is not None:
            channels[name] = segments
            continue
        origins = dict.fromkeys(trace.origin for trace in namesakes)
        for origin in origins:
            own = [trace for trace in namesakes if trace.origin == origin]
            longer = f"{origin}/{name}" if len(origins) > 1 else name
            if (segments := _one_channel(own)) is not None:
                channels[longer] = segments
            else:
                channels |= {f"{longer} #{number}": [trace] for number, trace in enumerate(own, 1)}
    if len(channels) > MAX_CHANNELS:
        raise InputError(
            f"it has {len(channels)} channels, and the limit is {MAX_CHANNELS}. Keep those of one building."
        )
    return channels


def listed_channels(channels: Channels, building: Building) -> Channels:
    """Those that the building lists, under its names and in its order. May be empty."""
    wanted = [sensor.channel for sensor in building.sensors] + [building.temperature_channel or ""]
    files = Counter(traces[0].origin for traces in channels.values())
    spellings: dict[str, set[str]] = defaultdict(set)
    for name, (trace, *_) in channels.items():
        if name not in wanted:
            homes = trace.origin, trace.file_name
            alone = homes if files[trace.origin] == 1 else ()
            for spelling in filter(
                None, (name, trace.name, *(f"{home}/{trace.name}" for home in homes), trace.alias, *alone)
            ):
                spellings[spelling].add(name)
                spellings["\0" + _loosely(spelling)].add(name)
    found: dict[str, str] = {}
    for name in filter(None, wanted):
        matches = {name} if name in channels else spellings.get(name) or spellings.get("\0" + _loosely(name), set())
        if len(matches) > 1:
            raise InputError(
                f"{name!r} may be any of {quoted(sorted(matches))}. Name one of those in the building file."
            )
        if matches and (match := min(matches)) not in found.values():
            found[name] = match
    columns = [traces[0] for traces in channels.values()] if len(files) == 1 else []
    numbered = bool(columns) and all(one.unnamed or (one.name.isdigit() and not one.networked) for one in columns)
    if numbered and not found and len(columns) == len(building.sensors):
        found = dict(zip(wanted, channels, strict=False))
    # Which column is missing cannot be told, so the others may all be out of place.
    beyond = [name for name in wanted if name.isdigit() and name not in found]
    if (
        beyond
        and found.keys() & channels.keys()
        and columns
        and all(one.unnamed and not one.networked for one in columns)
    ):
        raise InputError(
            f"the building lists column {beyond[0]!r}, but it has only {len(columns)} columns of samples. "
            "They are numbered from 1, and a time column is not counted."
        )
    return {name: channels[match] for name, match in found.items()}


def why_none_is_listed(channels: Channels, building: Building) -> str:
    sensors = [sensor.channel for sensor in building.sensors]
    if all(traces[0].unnamed for traces in channels.values()):
        return (
            f"it has {len(channels)} unnamed columns of samples, and the building has {len(sensors)} sensors. "
            'Give the columns a header, or name the sensors by column ("1", "2", ...).'
        )
    return (
        f"none of its channels ({quoted(list(channels))}) is one of the building's ({quoted(sensors)}). "
        "Check the names in the building file against `afterquake info`."
    )


def quoted(names: list[str], most: int = 6) -> str:
    return ", ".join(f"{name!r:.60}" for name in names[:most]) + (", ..." if len(names) > most else "")


def _loosely(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _one_channel(namesakes: list[Trace]) -> list[Trace] | None:
    """Its segments, or None if these are different sensors that share a name."""
    first = namesakes[0]
    if len(namesakes) == 1 or (first.networked and all(_is_copy(first, other) for other in namesakes[1:])):
        return [first]
    if any(trace.clock.start is None or trace.duration is None for trace in namesakes):
        return None
    ordered = sorted(namesakes, key=lambda trace: trace.clock.start or 0)
    # Within one file, a SEED name is one sensor's however its segments overlap.
    resent = first.networked and first.name.count(".") == 3 and len({trace.origin for trace in namesakes}) == 1
    return ordered if resent or not any(overlap(one.span, other.span) for one, other in pairwise(ordered)) else None


def overlap(one: tuple[float, float] | None, other: tuple[float, float] | None) -> bool:
    """Whether two spans of time are largely the same, as a logger's consecutive files are not."""
    if one is None or other is None:
        return False
    return min(one[1], other[1]) - max(one[0], other[0]) > 0.2 * min(one[1] - one[0], other[1] - other[0])


def _is_copy(one: Trace, other: Trace) -> bool:
    same_size = one.span == other.span and len(one.values) == len(other.values)
    return same_size and np.array_equal(one.values[:10_000], other.values[:10_000], equal_nan=True)
