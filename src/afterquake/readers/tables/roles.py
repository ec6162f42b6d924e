"""Which columns are time, which are channels, and what each channel measures."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from afterquake.readers.tables.header import Heading
from afterquake.readers.units import quantity, standard_units

CLOCK_ROWS = 200
TIME_NAMES = (
    r"t|x_value|zaman|tid|czas|utc|epoch|時間|時刻|时间|시간|"
    r".*(time|zeit|tiempo|temps|tempo|tijd|elapsed)(.?(stamp|stempel|utc|local|s|sec|ms|us|ns|\d+))*|time\b.*"
)
_COUNTER = (
    r"|#|n|no\.?|nr\.?|i|id|idx|index|row|record|scan|step|seq\w*|samples?.?(no\.?|number|index|#)?|.*counter|unnamed.*"
)
_CALENDAR = re.compile(
    "(?P<Y>year|yyyy)|(?P<M>month)|(?P<D>day)|(?P<h>hours?|hr)|(?P<m>min(?:ute)?s?)|(?P<s>sec(?:ond)?s?)|"
    "(?P<ms>ms(?:ec)?|millisecond)",
    re.I,
)
_MEASURES = {
    "displacement": r"disp(l|lacements?)?|lvdt|drift",
    "velocity": r"vel|veloc(ity|ities)|speed",
    "temperature": r"p?temp|temperat\w+|tmax|tmin",
    "rotation": r"gyro?|angular|gyroscope|euler|quat|roll|pitch|yaw|tilt",
    "another quantity": r"mag|magnetic|batt?v?|battery|humidity|rh|pressure|strain|force|wind|status|flag|comments?|"
    r"notes?|lat|lon|latitude|longitude|altitude|year|month|day|hour|minute|date",
}


@dataclass(frozen=True, eq=False)
class Column:
    heading: Heading
    values: Any  # numbers, or seconds if `stamped`
    stamped: bool = False
    dated: bool = False
    doubt: str | None = None  # why its date is not used


def role_of(column: Column, leading: bool) -> str:
    name, units = column.heading.name.lower(), column.heading.units
    if column.stamped:
        return "time" if leading or re.fullmatch(f"{TIME_NAMES}|date", name) else "other"
    if quantity(units) == "time" or (not units and (re.fullmatch(TIME_NAMES, name) or quantity(name) == "time")):
        # "T" may as well be a temperature, and "S" a sensor on the south side.
        plain = re.fullmatch(TIME_NAMES, name) and (units or len(name) > 2)
        return "time" if plain or (leading and units) or advances(column.values) else "other" if units else "channel"
    if quantity(units) and standard_units(units) != "rn":
        return "channel"
    if (leading or (name and re.fullmatch(_COUNTER, name))) and advances(column.values):
        first = np.asarray(column.values[:50], float)
        by_ones = (first == np.rint(first)).all() and np.median(np.diff(first)) == 1
        return "counter" if by_ones or (name and re.fullmatch(_COUNTER, name)) else "time"
    return "channel"


def with_repeated_clocks(columns: list[Column], roles: list[str]) -> list[str]:
    """A clock before each channel shows itself, however it is headed, by climbing as the first one does."""
    if roles[0] not in ("time", "counter") or columns[0].stamped or len(columns[0].values) < 3:
        return roles
    heads = [np.asarray(one.values[:CLOCK_ROWS], float) for one in columns[:-1]]
    spans = [
        head[-1] - head[0] if role != "other" and (head[1:] >= head[:-1]).all() else 0
        for head, role in zip(heads, roles, strict=False)
    ]
    paired = len(columns) % 2 == 0 and all(span > 0 for span in spans[::2])
    clocks = [
        index
        for index, span in enumerate(spans)
        if roles[index] == "channel" and span > 0 and not quantity(columns[index].heading.units)
        if (index % 2 == 0 if paired else abs(span - spans[0]) < 0.02 * span) and advances(columns[index].values)
    ]
    return [roles[0] if index in clocks else role for index, role in enumerate(roles)]


def advances(values: Any) -> bool:
    """Whether a column climbs steadily from top to bottom, as no acceleration does."""
    for part in (values[:count] for count in (2000, None)):
        steps = np.diff(np.asarray(part[np.isfinite(part)], float))
        steps = steps * (np.sign(np.median(steps[:: 1 + len(steps) // 5000])) or 1) if len(steps) else steps
        rising = steps[steps > 0][:: max(1, len(steps) // 5000)]
        if len(steps) < 2 or (steps < 0).sum() > 0.02 * len(steps) or (steps > 0).sum() < 0.004 * len(steps) + 1:
            return False
        if np.percentile(rising, 80) > 3 * np.percentile(rising, 20):
            return False
    return True


@lru_cache(maxsize=1024)
def measured_by_name(name: str) -> str | None:
    if name in ("wx", "wy", "wz"):  # omega
        return "rotation"
    words = re.findall(r"[^\W\d_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())
    if any(word.startswith(("acc", "acel")) for word in words):
        return None
    return next((kind for kind, known in _MEASURES.items() if any(re.fullmatch(known, word) for word in words)), None)


def is_magnitude(name: str, columns: list[Column]) -> bool:
    """A phone's "Absolute acceleration" beside its three axes."""
    total = re.fullmatch(r"aT|TgF|(?i:absolute.*|(a|acc\w*?|gf)?[ _]?(total|magnitude|resultant))", name)
    return bool(total) and any(one.heading.name.lower().endswith("z") for one in columns)


def with_calendar_joined(columns: list[Column]) -> list[Column]:
    """Columns of hour, minute and second, and perhaps of year, month and day, as one column of time."""
    parts = {found.lastgroup: one for one in columns if (found := _CALENDAR.fullmatch(one.heading.name))}
    if not parts.keys() >= {"h", "m", "s"}:
        return columns
    seconds = sum(
        size * parts[key].values[:]
        for key, size in (("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 1e-3))
        if key in parts
    )
    if dated := parts.keys() >= {"Y", "M", "D"} and parts["Y"].values[:1][0] > 1900:
        months = (12 * (parts["Y"].values[:] - 1970) + parts["M"].values[:] - 1).astype("i8").astype("M8[M]")
        seconds = seconds + months.astype("M8[s]").astype(float) + 86400 * (parts["D"].values[:] - 1)
    time = Column(Heading("time"), seconds if dated else np.unwrap(seconds, period=86400), True, bool(dated))
    return [time, *(one for one in columns if one not in parts.values())]
