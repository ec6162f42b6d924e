"""Channels with their own starts, lengths and rates, joined on one clock."""

from datetime import UTC, datetime, timedelta
from math import ceil
from statistics import median_low

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.naming import overlap, quoted
from afterquake.readers.segments import Segment, evenly_sampled
from afterquake.readers.timeline import Stream, Timeline
from afterquake.readers.trace import Trace

RAGGED_SECONDS = 2.0  # ends that differ by less are trimmed; beyond it, the shorter channels have a gap
SLOWEST_SHARE, SLOW_RATE = 0.25, 20.0  # a channel below both would cost the others their higher modes
MOST_DECIMATION = 1000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
UNALIGNED = (
    "Its files share no clock, so their channels cannot be aligned to within a sample. "
    "Frequencies can be measured, but not mode shapes or drifts."
)
REMEDY = " If they do share one and start together, add synchronised = true under [records] in the building file."


def join(name: str, streams: list[Stream], warnings: tuple[str, ...], one_clock: bool | None) -> Timeline:
    """`one_clock` is the building file's word on whether undated files share a clock and start together."""
    streams, rate, notes = _common_rate(streams)
    moving = [stream for stream in streams if not stream.temperature]
    on_one_axis, synchronised = _compare_clocks(moving)
    firsts = [stream.traces[0] for stream in moving]
    undated_files = len({one.origin for one in firsts}) > 1 and not any(one.clock.dated for one in firsts)
    if undated_files and one_clock is not None:
        on_one_axis, synchronised = on_one_axis and synchronised, one_clock
    origin = min(stream.traces[0].clock.start or 0.0 for stream in moving)
    placed = []
    for stream in streams:
        own = stream.traces[0].clock.start
        zero = origin if on_one_axis and own is not None else own or 0.0
        segments = [
            Segment(evenly_sampled(trace), (trace.clock.start or 0.0) - zero, _rate(trace), gain)
            for trace, gain in zip(stream.traces, stream.gains, strict=True)
        ]
        placed.append((stream, segments))
    starts = [segments[0].start for stream, segments in placed if not stream.temperature]
    ends = [max(one.end for one in segments) for stream, segments in placed if not stream.temperature]
    ragged = min(RAGGED_SECONDS, 0.05 * max(ends))
    start = max(one for one in starts if one <= ragged)
    end = min(one for one in ends if one >= max(ends) - ragged)
    dates = [
        trace.clock.start for stream in moving for trace in stream.traces if trace.clock.dated and trace.clock.start
    ]
    time = EPOCH + timedelta(seconds=min(dates) + start) if dates else None
    notes += [] if synchronised else [UNALIGNED + REMEDY * (undated_files and one_clock is None)]
    count = max(1, ceil((end - start) * rate - 0.5))
    return Timeline(name, placed, start, rate, count, time, synchronised, (*warnings, *notes))


def _rate(trace: Trace) -> float:
    assert trace.clock.sample_rate
    return trace.clock.sample_rate


def _common_rate(streams: list[Stream]) -> tuple[list[Stream], float, list[str]]:
    """The lowest, so that all channels hold the same band."""
    rates = {
        stream: _rate(max(stream.traces, key=lambda one: len(one.values)))
        for stream in streams
        if not stream.temperature
    }
    usual = median_low(rates.values())
    slow = [stream for stream, rate in rates.items() if rate < min(SLOWEST_SHARE * usual, SLOW_RATE)]
    if max(rates.values()) > MOST_DECIMATION * usual:
        raise InputError("the rates of its channels differ over a thousandfold. List only some in a building file.")
    names = quoted([stream.channel.name for stream in slow])
    notes = [f"Left out for being sampled far more slowly than the rest: {names}."] if slow else []
    return (
        [stream for stream in streams if stream not in slow],
        min(rates[one] for one in rates if one not in slow),
        notes,
    )


def _compare_clocks(streams: list[Stream]) -> tuple[bool, bool]:
    """Whether the channels' starts lie on one axis of time, and whether that axis is good to within a sample."""
    firsts = [stream.traces[0] for stream in streams]
    clocks = [trace.clock for trace in firsts]
    one_file = len({trace.origin for trace in firsts}) == 1
    if all(clock.dated for clock in clocks):
        alike = len({clock.stated_start for clock in clocks}) == 1
        return True, one_file or (alike and all(clock.shared for clock in clocks))
    if all(clock.start is not None and not clock.dated for clock in clocks):
        spans = [(stream.traces[0].clock.start or 0, (stream.traces[-1].span or (0, 0))[1]) for stream in streams]
        meet = all(overlap(spans[0], span) for span in spans)
        # Uneven steps that differ from file to file are the work of separate devices, each counting from its own zero.
        uneven = {
            (len(steps), float(steps[len(steps) // 2]))
            for steps in (clock.positions for clock in clocks)
            if steps is not None and (steps != np.rint(steps)).any()
        }
        return meet or one_file, one_file or (meet and len(uneven) < 2 and all(clock.shared for clock in clocks))
    durations = [trace.duration or 0 for trace in firsts]
    equal = max(durations) - min(durations) < 1.5 / min(map(_rate, firsts))
    return False, one_file or (equal and not any(clock.dated for clock in clocks))
