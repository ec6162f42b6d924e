"""Which columns are time, which are channels, and what each channel measures."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from afterquake.errors import InputError
from afterquake.nouns.arrays import Integers
from afterquake.readers.limits import MAX_CHANNELS
from afterquake.readers.tables.clock import read_clock
from afterquake.readers.tables.header import Heading, split_headings
from afterquake.readers.trace import Clock, Content, NotARecord, Trace
from afterquake.readers.units import SECONDS, quantity, standard_units

_TIME = (
    r"t|x_value|zaman|tid|czas|utc|epoch|時間|時刻|时间|시간|"
    r".*(time|zeit|tiempo|temps|tempo|tijd|elapsed)(.?(stamp|stempel|utc|local|s|sec|ms|us|ns|\d+))*|time\b.*"
)
_COUNTER = (
    r"|#|n|no\.?|nr\.?|i|id|idx|index|row|record|scan|step|seq\w*|samples?.?(no\.?|number|index|#)?|.*counter|unnamed.*"
)
_MEASURES = {
    "displacement": r"disp(l|lacements?)?|lvdt|drift",
    "velocity": r"vel|veloc(ity|ities)|speed",
    "temperature": r"p?temp|temperat\w+|tmax|tmin",
    "rotation": r"gyro?|gyroscope|euler|quat|roll|pitch|yaw|tilt",
    "another quantity": r"mag|magnetic|batt?v?|battery|humidity|rh|pressure|strain|force|wind|status|flag|comments?|"
    r"notes?|lat|lon|latitude|longitude|altitude|year|month|day|hour|minute|date",
}


@dataclass(frozen=True, eq=False)
class Column:
    heading: Heading
    values: Any  # numbers, or seconds if `stamped`
    stamped: bool = False
    dated: bool = False


def table_content(format: str, columns: list[Column], rate: float | None = None, units: str | None = None) -> Content:
    """`rate` and `units` are what the file states outside its columns."""
    if len(columns) > MAX_CHANNELS:
        raise InputError(f"it has {len(columns)} columns, and the limit is {MAX_CHANNELS}. Keep one column a channel.")
    roles: list[str] = []
    for column in columns:
        roles.append(_role(column, leading="channel" not in roles and len(roles) < len(columns) - 1))
    channels = [index for index, role in enumerate(roles) if role == "channel"]
    if not channels or len(columns[0].values) < 2:
        raise NotARecord("it holds no channel of samples. Give a table with one column a channel.")
    timed = [index for index, role in enumerate(roles) if role == "time"]
    counted = [index for index, role in enumerate(roles) if role == "counter" and _advances(columns[index].values)]
    clocks: dict[tuple[int, ...], tuple[Clock, Integers | None]] = {}
    traces: list[Trace] = []
    warnings: list[str] = []
    for number, index in enumerate(channels, 1):
        # Some loggers give each channel a time column of its own, on its left.
        left = [one for one in timed if one < index]
        own = tuple(one for one in left if "channel" not in roles[one : left[-1]]) or tuple(timed)
        if own not in clocks:
            clocks[own] = _clock([columns[one] for one in own], [columns[one] for one in counted], rate)
        clock, rows = clocks[own]
        heading, values = columns[index].heading, columns[index].values
        if rows is not None and np.isfinite(values).sum() > np.isfinite(values[rows]).sum() and not warnings:
            warnings.append(f"Rows that repeat an earlier time, or have none, are left out: {len(values) - len(rows)}.")
        measures = None if heading.units else _measures(heading.name)
        traces.append(
            Trace(
                heading.name or str(number),
                values if rows is None else values[rows],
                clock,
                heading.units or (None if measures else units),
                alias=_alias(heading),
                unnamed=not heading.name,
                measures="a magnitude" if _is_magnitude(heading.name, columns) else measures,
            )
        )
    return Content(format, tuple(traces), tuple(warnings))


def _role(column: Column, leading: bool) -> str:
    name, units = column.heading.name.lower(), column.heading.units
    if column.stamped:
        return "time" if leading or re.fullmatch(f"{_TIME}|date", name) else "other"
    if quantity(units) == "time" or (not units and (re.fullmatch(_TIME, name) or quantity(name) == "time")):
        # "T" may as well be a temperature, and "S" a sensor on the south side.
        plain = re.fullmatch(_TIME, name) and (units or len(name) > 2)
        return "time" if plain or (leading and units) or _advances(column.values) else "other" if units else "channel"
    if quantity(units) and standard_units(units) != "rn":
        return "channel"
    if (leading or (name and re.fullmatch(_COUNTER, name))) and _advances(column.values):
        first = np.asarray(column.values[:50], float)
        by_ones = (first == np.rint(first)).all() and np.median(np.diff(first)) == 1
        return "counter" if by_ones or (name and re.fullmatch(_COUNTER, name)) else "time"
    return "channel"


def _advances(values: Any) -> bool:
    """Whether a column climbs steadily from top to bottom, as no acceleration does."""
    for part in (values[:2000], values):
        steps = np.diff(np.asarray(part[np.isfinite(part)], float))
        steps = steps * (np.sign(np.median(steps)) or 1) if len(steps) else steps
        rising = steps[steps > 0][:: max(1, len(steps) // 5000)]
        if len(steps) < 2 or (steps < 0).sum() > 0.02 * len(steps) or (steps > 0).sum() < 0.004 * len(steps) + 1:
            return False
        if np.percentile(rising, 80) > 3 * np.percentile(rising, 20):
            return False
    return True


def _clock(times: list[Column], counters: list[Column], rate: float | None) -> tuple[Clock, Integers | None]:
    """The finest of the time columns gives the steps, and a dated one the date."""
    if not times:
        clock, rows = read_clock(np.asarray(counters[0].values, float), None) if counters else (Clock(), None)
        return Clock(rate, positions=clock.positions), rows
    found, failure = [], None
    for column in sorted(times, key=lambda one: -np.count_nonzero(np.diff(one.values[:2000]) > 0)):
        unit = 1.0 if column.stamped else SECONDS.get(_time_unit(column.heading) or "")
        try:
            found.append(read_clock(np.asarray(column.values, float), unit, column.dated))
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
            exact = clock.sample_rate if unit == 1 and clock.sample_rate else float(f"{1 / (clock.tick * unit):.7g}")
            return replace(clock, sample_rate=exact, start=start, tick=None)
    return Clock(rate, positions=clock.positions) if clock.tick == 1 else None


def _time_unit(heading: Heading) -> str | None:
    name = heading.name.lower()
    return standard_units(heading.units or {"millis": "ms", "micros": "us"}.get(name, name))


def _alias(heading: Heading) -> str | None:
    if heading.units and heading.name == heading.whole and heading.name.endswith(heading.units):
        return heading.name.removesuffix(heading.units)[:-1]
    return heading.whole or None


def _measures(name: str) -> str | None:
    words = re.findall(r"[^\W\d_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())
    if any(word.startswith(("acc", "acel")) for word in words):
        return None
    return next((kind for kind, known in _MEASURES.items() if any(re.fullmatch(known, word) for word in words)), None)


def _is_magnitude(name: str, columns: list[Column]) -> bool:
    """A phone's "Absolute acceleration" beside its three axes."""
    return name.lower().startswith("absolute") and any(one.heading.name.lower().endswith(" z") for one in columns)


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
