"""Text tables: CSV and its kin, OpenSees recorder text, and the tables of loggers and agencies."""

import re
from dataclasses import replace

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.faults import NoAcceleration, declined
from afterquake.readers.file import File
from afterquake.readers.tables.body import Body, read_body
from afterquake.readers.tables.cells import is_comment
from afterquake.readers.tables.columns import table_content
from afterquake.readers.tables.dates import stamp_column
from afterquake.readers.tables.header import Heading
from afterquake.readers.tables.heading_rows import read_headings
from afterquake.readers.tables.layout import find_layout
from afterquake.readers.tables.loggers import movella, twincat_headings, with_makers_units
from afterquake.readers.tables.preamble import Preamble, read_preamble
from afterquake.readers.tables.refusals import refuse_interleaved, refuse_wrapped
from afterquake.readers.tables.roles import Column
from afterquake.readers.text import decode, with_newlines
from afterquake.readers.trace import Clock, Content
from afterquake.readers.units import quantity

HEAD_BYTES = 2**20
HEAD_LINES = 1000
SKIM_BYTES = 2**17
LATEST_FIRST_ROW = 5.0  # seconds
# The heading of our table of modes, or of one of ETABS's, which may lie beside the records.
_MODEL = re.compile(rb"(?im)^\W*(TABLE:  |(case\W+)?mode\W+period\b|story\W+(diaphragm|label|UX)\b)")


def read(file: File) -> Content:
    file.check_size()
    if b"\0" in file.head[:200] or (b"\r" in file.head and b"\n" not in file.head):
        file = File(file.path, with_newlines(decode(file.read())).encode())
    if _MODEL.search(file.head, 0, 400):
        raise NoAcceleration("it holds no acceleration, but a model's table. Name it as `model` in the building file.")
    with file.open() as stream:
        head = stream.read(HEAD_BYTES).rstrip(b"\0").split(b"\n", HEAD_LINES)
        head = head[:-1] if len(head) > HEAD_LINES or (file.size > HEAD_BYTES and len(head) > 1) else head
        lines = [line.rstrip("\r") for line in decode(b"\n".join(head)).split("\n")]
        stream.seek(file.size // 2)
        middle = stream.read(SKIM_BYTES).split(b"\n", 21)[1:-1] if len(head) == HEAD_LINES else []
        layout = find_layout(lines, decode(b"\n".join(middle)).splitlines())
        above = lines[: layout.first]
        rows = lines[layout.first : layout.first + 300]
        refuse_wrapped(rows, layout)
        headings = twincat_headings(above, layout) or read_headings(lines, layout)
        headings = _with_units_beside(headings, layout.dialect.split(rows[0]) if rows else [], layout.kinds)
        refuse_interleaved(rows, layout, headings)
        layout = replace(layout, kinds=(*layout.kinds, *["missing"] * (len(headings) - len(layout.kinds))))
        stream.seek(sum(len(line) + 1 for line in head[: layout.first]) or 3 * file.head.startswith(b"\xef\xbb\xbf"))
        try:
            body = read_body(stream, file.size, layout, above)
        except InputError as error:
            if layout.dialect.separator == " " and _is_agency_header(above) and not any(one.name for one in headings):
                raise declined(str(error).partition(". ")[0]) from error
            raise
    columns = with_makers_units(_columns(headings, layout.kinds, body), "\n".join(above))
    stated = read_preamble(above)
    if any(heading.name == "SampleTimeFine" for heading in headings):
        content = movella(columns, stated.start)
    else:
        toa5 = file.head.lstrip(b'\xef\xbb\xbf"').startswith(b"TOA5")
        content = table_content("TOA5" if toa5 else "text table", columns, stated.rate, stated.units)
        body.warnings += _doubts(stated, body.numbers.shape[1], content)
        content = _with_start(content, stated)
    return replace(content, warnings=(*body.warnings, *content.warnings))


def _is_agency_header(above: list[str]) -> bool:
    return sum(bool(line.strip()) and not is_comment(line, " ") for line in above) >= 4


def skim(file: File) -> Content:
    """The first and last rows, which tell a long table's channels and times."""
    if file.size < 3 * SKIM_BYTES or b"\0" in file.head or b"\n" not in file.head:
        return read(file)
    with file.open() as stream:
        head = stream.read(SKIM_BYTES) + stream.readline(SKIM_BYTES)
        stream.seek(file.size - SKIM_BYTES // 4)
        return read(File(file.path, head + stream.read().partition(b"\n")[2]))


def _with_units_beside(headings: list[Heading], row: list[str], kinds: tuple[str, ...]) -> list[Heading]:
    """A column that repeats "g" beside each value gives its neighbour's units."""
    beside = {
        column: word
        for column, (word, kind) in enumerate(zip(row[1:], kinds[1:], strict=False))
        if kind == "text" and quantity(word) in ("time", "acceleration") and len(word) + word.islower() > 1
    }
    return [replace(one, units=one.units or beside.get(column)) for column, one in enumerate(headings)]


def _columns(headings: list[Heading], kinds: tuple[str, ...], body: Body) -> list[Column]:
    columns: list[Column] = []
    stamps = dict(body.stamps)
    for index, (heading, kind) in enumerate(zip(headings, kinds, strict=True)):
        if index in stamps:
            text = stamps[index]
            if index + 1 in stamps and not text.head(50).str.contains(":").any():  # a date, then a time of day
                text = text + " " + stamps.pop(index + 1)
            if not any(column.stamped for column in columns) or "time" in heading.name.lower():
                columns.append(stamp_column(heading, text))
        elif kind == "number" or (kind == "missing" and _is_channel(index, heading, kinds, body)):
            columns.append(Column(heading, body.numbers[index]))
    return columns


def _is_channel(index: int, heading: Heading, kinds: tuple[str, ...], body: Body) -> bool:
    """A column that starts empty is a channel if it has a name or later values, or holds a place among bare ones."""
    between = "number" in kinds[:index] and "number" in kinds[index:]
    return bool(heading.name) or between or bool(np.isfinite(body.numbers[index]).any())


def _with_start(content: Content, stated: Preamble) -> Content:
    """A time column that begins far from zero may count from the stated start or from anything else."""

    def dated(clock: Clock) -> Clock:
        elapsed = clock.start or 0.0
        if clock.dated or not 0 <= elapsed <= LATEST_FIRST_ROW or (clock.tick and not clock.sample_rate):
            return clock
        return replace(clock, start=(stated.start or 0) + elapsed, dated=True, tick=None, stated_start=stated.start)

    if stated.start is None:
        return content
    return replace(content, traces=tuple(replace(trace, clock=dated(trace.clock)) for trace in content.traces))


def _doubts(stated: Preamble, rows: int, content: Content) -> list[str]:
    first = content.traces[0]
    doubts = [stated.doubt] if stated.doubt and not first.clock.dated else []
    if stated.count and rows < stated.count != rows * len(content.traces):
        return [*doubts, f"Its header states {stated.count:,} samples, but it holds {rows:,}. It may be cut short."]
    if stated.duration and first.duration and first.duration < 0.99 * stated.duration - 0.5:
        return [
            *doubts,
            f"Its header states {stated.duration:g} s, but it holds {first.duration:g} s. It may be cut short.",
        ]
    return doubts
