"""From columns, however they were stored, to channels with their clocks."""

from dataclasses import replace
from typing import Any

import numpy as np

from afterquake.core.arrays import Booleans, Integers
from afterquake.errors import InputError
from afterquake.readers.directions import directions_of_columns
from afterquake.readers.faults import NotARecord
from afterquake.readers.limits import MAX_CHANNELS
from afterquake.readers.tables.clock import read_clock
from afterquake.readers.tables.header import Heading, split_headings
from afterquake.readers.tables.held_values import fresh_rows, own_samples
from afterquake.readers.tables.roles import (
    Column,
    advances,
    is_magnitude,
    measured_by_name,
    role_of,
    with_calendar_joined,
    with_repeated_clocks,
)
from afterquake.readers.trace import Clock, Content, Location, Trace
from afterquake.readers.units import SECONDS, quantity, standard_units


def table_content(format: str, columns: list[Column], rate: float | None = None, units: str | None = None) -> Content:
    """`rate` and `units` are what the file states outside its columns."""
    if len(columns) > MAX_CHANNELS:
        raise InputError(f"it has {len(columns)} columns, and the limit is {MAX_CHANNELS}. Keep one column a channel.")
    columns = with_calendar_joined(columns)
    roles: list[str] = []
    for column in columns:
        roles.append(role_of(column, leading="channel" not in roles and len(roles) < len(columns) - 1))
    roles = with_repeated_clocks(columns, roles) if columns else roles
    channels = [index for index, role in enumerate(roles) if role == "channel"]
    if not channels or len(columns[0].values) < 2:
        raise NotARecord("it holds no channel of samples. Give a table with one column a channel.")
    timed = [index for index, role in enumerate(roles) if role == "time"]
    counters = [one for one, role in zip(columns, roles, strict=True) if role == "counter" and advances(one.values)]
    clocks: dict[tuple[tuple[int, ...], int], tuple[Clock, Integers | None]] = {}
    traces: list[Trace] = []
    warnings: list[str] = []
    pointings = directions_of_columns([columns[index].heading.name for index in channels])
    updates = fresh_rows([columns[index].values for index in channels])
    for number, (index, pointing, fresh) in enumerate(zip(channels, pointings, updates, strict=True), 1):
        # Some loggers give each channel a time column of its own, on its left.
        left = [one for one in timed if one < index]
        own = tuple(one for one in left if "channel" not in roles[one : left[-1]]) or tuple(timed)
        if (key := (own, id(fresh))) not in clocks:
            times = [columns[one] for one in own]
            clocks[key] = _clock(times, counters, rate) if fresh is None else _held_clock(times, counters, rate, fresh)
        clock, rows = clocks[key]
        heading, values = columns[index].heading, columns[index].values
        lost = fresh is None and rows is not None and np.isfinite(values[:]).sum() > np.isfinite(values[rows]).sum()
        if lost and rows is not None and not warnings:
            warnings.append(f"Rows that repeat an earlier time, or have none, are left out: {len(values) - len(rows)}.")
        measures = None if heading.units else measured_by_name(heading.name)
        traces.append(
            Trace(
                heading.name or str(number),
                values if rows is None else values[rows],
                clock,
                heading.units or (None if measures else units),
                alias=_alias(heading),
                unnamed=not heading.name,
                measures="a magnitude" if is_magnitude(heading.name, columns) else measures,
                location=Location(direction=pointing),
            )
        )
    moving = [one for one in traces if not one.measures and quantity(one.units) in (None, "raw", "acceleration")]
    if held := next((one for one in moving if one.clock.stride != 1), None):
        warnings.append(f"Its rows come faster than the samples of {held.name!r}, so only the new values are read.")
    return Content(format, tuple(traces), (*(one.doubt for one in columns if one.doubt), *warnings))


def _held_clock(
    times: list[Column], counters: list[Column], rate: float | None, fresh: Booleans
) -> tuple[Clock, Integers]:
    """Rows of several sensors may share a time, and the last of them holds all their news."""
    lasts = [np.diff(one.values[:], append=np.inf) != 0 for one in times]
    times = [
        replace(one, values=np.where(last, one.values[:], np.nan)) if last.sum() > 0.9 * fresh.sum() else one
        for one, last in zip(times, lasts, strict=True)
    ]
    clock, rows = _clock(times, counters, rate)
    rows = np.arange(len(fresh)) if rows is None else rows
    clock, samples = own_samples(clock, np.diff(np.cumsum(fresh)[rows], prepend=0) != 0)
    return clock, rows[samples]


def _clock(times: list[Column], counters: list[Column], rate: float | None) -> tuple[Clock, Integers | None]:
    """The finest of the time columns gives the steps, and a dated one the date."""
    if not times:
        clock, rows = read_clock(np.asarray(counters[0].values[:], float), None) if counters else (Clock(), None)
        return Clock(rate, positions=clock.positions), rows
    found, failure = [], None
    for column in sorted(times, key=lambda one: -np.count_nonzero(np.diff(one.values[:2000]) > 0)):
        unit = 1.0 if column.stamped else SECONDS.get(_time_unit(column.heading) or "")
        try:
            found.append(read_clock(np.asarray(column.values[:], float), unit, column.dated))
        except InputError as error:
            failure = failure or error
    if not found:
        raise failure or InputError("its time column cannot be read.")
    clock, rows = next((one for one in found if one[0].sample_rate), found[0])
    if not clock.dated and clock.sample_rate and (dated := next((one for one, _ in found if one.dated), None)):
        clock = replace(clock, start=dated.start, dated=True, tick=None)
    return (with_rate(clock, rate) or clock) if rate else clock, rows


def with_rate(clock: Clock, rate: float) -> Clock | None:
    """The clock of a unitless time column, if it ticks at `rate` in some usual unit."""
    for unit in (1.0, 1e-3, 1e-6, 1e-9) if clock.tick else ():
        if clock.tick and abs(clock.tick * unit * rate - 1) < 0.02:
            start = None if clock.start is None else clock.start * unit
            step = clock.tick * unit * clock.stride
            exact = clock.sample_rate if unit == 1 and clock.sample_rate else float(f"{1 / step:.7g}")
            return replace(clock, sample_rate=exact, start=start, tick=None)
    return Clock(rate / clock.stride, positions=clock.positions, stride=clock.stride) if clock.tick == 1 else None


def _time_unit(heading: Heading) -> str | None:
    name = heading.name.lower()
    return standard_units(heading.units or {"millis": "ms", "micros": "us"}.get(name, name))


def _alias(heading: Heading) -> str | None:
    if heading.units and heading.name == heading.whole and heading.name.endswith(heading.units):
        return heading.name.removesuffix(heading.units)[:-1]
    return heading.whole or None


def array_columns(array: Any, headings: list[Heading] | None = None) -> list[Column]:
    """The columns of an array of samples by channels."""
    if array.dtype.names:
        names = [name for name in array.dtype.names if array.dtype[name].kind in "fiu"]
        return [Column(one, array[name].ravel()) for one, name in zip(split_headings(names), names, strict=True)]
    if array.dtype.kind not in "fiu" or not 1 <= array.ndim <= 2:
        raise InputError(f"it is a {array.ndim}-dimensional array of {array.dtype}. Give real samples by channels.")
    rows = array[None] if array.ndim == 1 else array.T
    if len(rows) > max(rows.shape[1], 200):  # no record has more channels than samples
        rows = rows.T
    if len(rows) > MAX_CHANNELS:
        raise InputError(f"it has {len(rows)} channels, and the limit is {MAX_CHANNELS}. Give samples by channels.")
    named = headings if headings and len(headings) == len(rows) else [Heading()] * len(rows)
    return [Column(heading, row) for heading, row in zip(named, rows, strict=True)]
