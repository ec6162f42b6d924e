"""The tables of particular loggers and apps, whose makers fix what their files leave unsaid."""

import re
from dataclasses import replace

import numpy as np

from afterquake.readers.tables.columns import table_content
from afterquake.readers.tables.header import Heading, split_headings
from afterquake.readers.tables.layout import Layout
from afterquake.readers.tables.roles import Column
from afterquake.readers.trace import Content
from afterquake.readers.units import standard_units

_PHYSICS_TOOLBOX = {"gF[xyz]": "g", "a[xyz]": "m/s2", "w[xyz]": "rad/s", "B[xyz]": "uT", "[Pp]": "hPa", "I": "lux",
                    "Gain": "dB", "Azimuth": "deg"}  # fmt: skip


def twincat_headings(above: list[str], layout: Layout) -> list[Heading] | None:
    """TwinCAT Scope gives each channel a clock on its left, and heads the pair "Name,Roof", "Unit,g" and so on."""
    if not any(line.lstrip('"').startswith(("Name", "SampleTime[ms]")) for line in above):
        return None
    rows = {cells[0]: cells for cells in map(layout.dialect.split, above) if cells}
    width, filled = len(layout.kinds), sum(kind != "missing" for kind in layout.kinds)
    key = next(
        (key for key in ("Name", "SymbolName", "SampleTime[ms]") if filled <= len(rows.get(key, [])) <= width + 1), ""
    )
    if not key or not (rows[key].count(key) > 1 or rows.keys() & {"SampleTime[ms]", "Starttime of export"}):
        return None
    cells = [cell if cell == key or key.endswith("Name") else "" for cell in rows[key]]
    names, units = ([*row, *[""] * width][:width] for row in (cells, rows.get("Unit", [])))
    return [
        Heading("time", "ms")
        if name == key
        else replace(own, units=standard_units(unit.removesuffix("(None)")) or own.units)
        for name, own, unit in zip(names, split_headings(names), units, strict=True)
    ]


def with_makers_units(columns: list[Column], above: str) -> list[Column]:
    names = {column.heading.name for column in columns}
    units: dict[str, str] = {}
    if names >= {"gFx", "gFy", "gFz"} or names >= {"ax", "wx", "wy", "wz", "Bx"}:
        units = _PHYSICS_TOOLBOX
    elif "gcdataconcepts" in above and not any((np.nan_to_num(one.values[:200]) % 1).any() for one in columns[1:4]):
        units = {"A[xyz]": "counts", "G[xyz]": "deg/s", "M[xyz]": "uT"}
    return [_with_units(column, units) for column in columns]


def _with_units(column: Column, units: dict[str, str]) -> Column:
    word = next((word for name, word in units.items() if re.fullmatch(name, column.heading.name)), None)
    return replace(column, heading=replace(column.heading, units=word)) if word and not column.heading.units else column


def movella(columns: list[Column], start: float | None) -> Content:
    """Each device counts microseconds in 32 bits from its own switching on, and writes m/s2."""
    for index, column in enumerate(columns):
        name = column.heading.name
        if name == "SampleTimeFine":
            columns[index] = Column(Heading(name, "us"), np.unwrap(column.values - column.values[0], period=2.0**32))
        elif re.fullmatch("(Free)?Acc_[XYZ]", name):
            if column.values[0] == 0:  # written before the first reading
                column.values[0] = np.nan
            columns[index] = Column(Heading(name, "m/s2"), column.values)
    content = table_content("Movella CSV", columns)
    clock = replace(content.traces[0].clock, start=start, dated=start is not None, shared=False)
    return replace(content, traces=tuple(replace(trace, clock=clock) for trace in content.traces))
