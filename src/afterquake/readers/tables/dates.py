"""Dates and times of day, in their usual spellings, as seconds."""

import re
from datetime import UTC, datetime
from typing import Any

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.tables.cells import DURATION
from afterquake.readers.tables.header import Heading
from afterquake.readers.tables.roles import Column
from afterquake.readers.units import SECONDS, standard_units

DAY = 86400.0
ZONES = {
    "": 0, "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "NZST": 12,
    "NZDT": 13, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_STAMP = (
    r"^(?<date>.*?)[T_ ,]*(?:(?<hour>\d{1,2}):)?(?<minute>\d{1,2}):(?<second>\d\d)(?:[.,:_](?<fraction>\d+))?"
    r" ?(?<half>[AaPp][Mm])? ?(?<zone>[A-Z]{0,4} ?(?:[+-]\d\d?(?::?\d\d)?)?)(?<year> \d{4})?$"
)
_UNAMBIGUOUS = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %b %d", "%Y %j")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")


def stamp_column(heading: Heading, stamps: Any) -> Column:
    """A column of seconds, from a list or a Polars series of text."""
    import polars as pl

    stamps = pl.Series(stamps).str.strip_chars()
    if stamps.head(50).str.contains(f"^{DURATION}$").any():
        figure, unit = stamps.str.extract_groups(f"^{DURATION}$").struct.unnest()
        sizes = {word: SECONDS[standard_units(word) or ""] for word in unit.drop_nulls().unique()}
        durations = figure.str.replace(",", ".").cast(pl.Float64) * unit.replace_strict(sizes, default=None)
        return Column(heading, durations.to_numpy(), stamped=True)
    stamps = stamps.str.replace(r"^\d+ days? ", "")
    stamps = stamps.str.replace(r"^(\d{8})T(\d\d)(\d\d)(\d\d)", "$1 $2:$3:$4")
    parts = stamps.str.extract_groups(_STAMP).struct.unnest()
    bare = parts["second"].is_null()  # a date alone is its midnight
    date = pl.when(bare).then(stamps).otherwise(pl.col("date") + pl.col("year").fill_null(""))
    hour, minute, second = (pl.col(name).cast(pl.Float64) for name in ("hour", "minute", "second"))
    half = pl.col("half").str.to_lowercase()
    short = hour.is_null() & pl.col("fraction").is_null() & (date != "")  # hours and minutes
    hour, minute, second = (
        pl.when(short).then(minute).otherwise(hour.fill_null(0)),
        pl.when(short).then(second).otherwise(minute),
        pl.when(short).then(0).otherwise(second),
    )
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64).fill_null(0)
    parts = parts.select(date=date, zone="zone", seconds=(3600 * hour + 60 * minute + second + fraction).fill_null(0))
    zones = {zone: zone_offset(zone) for zone in parts["zone"].drop_nulls().unique()}
    seconds = parts["seconds"].to_numpy() - parts["zone"].replace_strict(zones, default=0.0).to_numpy()
    seconds = np.where(stamps.fill_null("").to_numpy() == "", np.nan, seconds) if stamps.has_nulls() else seconds
    dates = [date for date in parts["date"].drop_nulls().unique(maintain_order=True) if date]
    if not dates:
        known = np.isfinite(seconds)
        seconds = seconds.copy()
        seconds[known] = np.unwrap(seconds[known], period=DAY if np.nanmax(seconds) >= 3600 else 3600)
        return Column(heading, seconds, stamped=True)
    starts, doubt = midnights(dates)
    days = parts["date"].replace_strict(dict(zip(dates, starts, strict=True)), default=None).to_numpy()
    return Column(heading, (days - starts[0] * bool(doubt)) + seconds, stamped=True, dated=not doubt, doubt=doubt)


def zone_offset(zone: str) -> float:
    """Seconds ahead of UTC. A time with no zone, or with one that several places share, is taken as UTC."""
    if found := re.search(r"([+-])(\d\d?):?(\d\d)?$", zone):
        return (3600.0 * int(found[2]) + 60 * int(found[3] or 0)) * (-1 if found[1] == "-" else 1)
    return 3600.0 * ZONES.get(zone.strip(), 0)


def midnights(dates: list[str]) -> tuple[list[float], str | None]:
    words = [" ".join(re.findall(r"\d+|[A-Za-z]{3,}", date)) for date in dates]
    words = [re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)\w* ", "", date, flags=re.I) for date in words]
    if sure := _parse(words, _UNAMBIGUOUS):
        return sure, None
    day_first, month_first = _parse(words, _DAY_FIRST), _parse(words, _MONTH_FIRST)
    if day_first and month_first and day_first != month_first and "." not in dates[0]:
        if len(dates) > 1:  # a record passes from one day to the next, not from one month to the next
            return min(day_first, month_first, key=np.ptp), None
        return day_first, f"The date {dates[0]!r} may give the day or the month first, so the record has no date."
    if either := day_first or month_first:
        return either, None
    every = _UNAMBIGUOUS + _DAY_FIRST + _MONTH_FIRST
    wrong = next((date for date, word in zip(dates, words, strict=True) if not _parse([word], every)), dates[-1])
    raise InputError(f"the time {wrong[:40]!r} cannot be read like the others. Write times as 2024-03-21 14:05:09.250.")


def _parse(dates: list[str], spellings: tuple[str, ...]) -> list[float] | None:
    for spelling in spellings:
        try:
            return [datetime.strptime(date, spelling).replace(tzinfo=UTC).timestamp() for date in dates]
        except ValueError:
            continue
    return None
