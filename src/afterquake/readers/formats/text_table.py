"""Text tables: CSV and its kin, OpenSees recorder text, and the tables of Campbell and Movella loggers."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.file import File
from afterquake.readers.tables.body import Body, read_body
from afterquake.readers.tables.columns import table_content
from afterquake.readers.tables.dates import read_stamps, zone_offset
from afterquake.readers.tables.header import Heading, read_headings, stated_rate, stated_units
from afterquake.readers.tables.layout import Layout, find_layout
from afterquake.readers.tables.roles import Column
from afterquake.readers.text import decode, with_newlines
from afterquake.readers.trace import Content

HEAD_BYTES = 2**20
HEAD_LINES = 1000
SKIM_BYTES = 2**17


def read(file: File) -> Content:
    file.check_size()
    if b"\0" in file.head[:200] or (b"\r" in file.head and b"\n" not in file.head):
        file = File(file.path, with_newlines(decode(file.read())).encode())
    with file.open() as stream:
        head = stream.read(HEAD_BYTES).rstrip(b"\0").split(b"\n", HEAD_LINES)
        head = head[:-1] if len(head) > HEAD_LINES or (file.size > HEAD_BYTES and len(head) > 1) else head
        lines = [line.rstrip("\r") for line in decode(b"\n".join(head)).split("\n")]
        stream.seek(file.size // 2)
        middle = stream.read(SKIM_BYTES).split(b"\n", 21)[1:-1] if len(head) == HEAD_LINES else []
        layout = find_layout(lines, decode(b"\n".join(middle)).splitlines())
        above = lines[: layout.first]
        headings = read_headings(lines, layout)
        _refuse_interleaved(lines[layout.first : layout.first + 300], layout, headings)
        layout = replace(layout, kinds=(*layout.kinds, *["missing"] * (len(headings) - len(layout.kinds))))
        stream.seek(sum(len(line) + 1 for line in head[: layout.first]) or 3 * file.head.startswith(b"\xef\xbb\xbf"))
        body = read_body(stream, file.size, layout, above)
    columns = _columns(headings, layout.kinds, body)
    if any(heading.name == "SampleTimeFine" for heading in headings):
        content = _movella(columns, "\n".join(above))
    else:
        toa5 = file.head.lstrip(b'\xef\xbb\xbf"').startswith(b"TOA5")
        content = table_content("TOA5" if toa5 else "text table", columns, stated_rate(above), stated_units(above))
    return replace(content, warnings=(*body.warnings, *content.warnings))


def skim(file: File) -> Content:
    """The first and last rows, which tell a long table's channels and times."""
    if file.size < 3 * SKIM_BYTES or b"\0" in file.head or b"\n" not in file.head:
        return read(file)
    with file.open() as stream:
        head = stream.read(SKIM_BYTES) + stream.readline(SKIM_BYTES)
        stream.seek(file.size - SKIM_BYTES // 4)
        return read(File(file.path, head + stream.read().partition(b"\n")[2]))


def _refuse_interleaved(lines: list[str], layout: Layout, headings: list[Heading]) -> None:
    """With one row for each sensor in turn, all the sensors would pass for one."""
    for column, (heading, kind) in enumerate(zip(headings, layout.kinds, strict=False)):
        if kind == "text" or re.fullmatch(r"(sensor|channel|device|node).?(id|no)?|id", heading.name, re.I):
            labels = [cells[column] for cells in map(layout.dialect.split, lines) if len(cells) > column]
            count = len(set(labels))
            repeats = sum(one == other for one, other in zip(labels, labels[count:], strict=False))
            changes = sum(one != other for one, other in pairwise(labels))
            if 1 < count <= len(labels) / 3 and min(repeats + count, changes + 1) > 0.8 * len(labels):
                raise InputError(
                    f"its rows take turns between {', '.join(map(repr, labels[:2]))} and so on (column {column + 1}). "
                    "Save it with one column for each channel."
                )


def _columns(headings: list[Heading], kinds: tuple[str, ...], body: Body) -> list[Column]:
    columns: list[Column] = []
    stamps = dict(body.stamps)
    for index, (heading, kind) in enumerate(zip(headings, kinds, strict=True)):
        if index in stamps:
            text = stamps[index]
            if index + 1 in stamps and not text.head(50).str.contains(":").any():  # a date, then a time of day
                text = text + " " + stamps.pop(index + 1)
            if not any(column.stamped for column in columns) or "time" in heading.name.lower():
                seconds, dated, doubt = read_stamps(text)
                body.warnings += [doubt] if doubt else []
                columns.append(Column(heading, seconds, stamped=True, dated=dated))
        elif kind == "number" or (kind == "missing" and _is_channel(index, heading, kinds, body)):
            columns.append(Column(heading, body.numbers[index]))
    return columns


def _is_channel(index: int, heading: Heading, kinds: tuple[str, ...], body: Body) -> bool:
    """A column that starts empty is a channel if it has a name or later values, or holds a place among bare ones."""
    between = "number" in kinds[:index] and "number" in kinds[index:]
    return bool(heading.name) or between or bool(np.isfinite(body.numbers[index]).any())


def _movella(columns: list[Column], preamble: str) -> Content:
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
    start = None
    if found := re.search(r"StartTime:\W*(\d{4}-\d\d-\d\d_\d\d:\d\d:\d\d_\d{3}) ?([\w+:-]*)", preamble):
        start = datetime.strptime(found[1], "%Y-%m-%d_%H:%M:%S_%f").replace(tzinfo=UTC).timestamp()
        start -= zone_offset(found[2])
    clock = replace(content.traces[0].clock, start=start, dated=start is not None, shared=False)
    return replace(content, traces=tuple(replace(trace, clock=clock) for trace in content.traces))
