"""LabVIEW measurement text, with one header or one for each segment."""

import io
import re
from dataclasses import replace

import numpy as np

from afterquake.readers.faults import NoAcceleration, damaged, declined
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.tables.body import read_body
from afterquake.readers.tables.cells import Dialect
from afterquake.readers.tables.columns import table_content
from afterquake.readers.tables.header import Heading
from afterquake.readers.tables.layout import Layout
from afterquake.readers.tables.roles import Column
from afterquake.readers.trace import Clock, Content

Header = dict[str, list[str]]


def read(file: File) -> Content:
    text = fortran.text_of(file)
    text = re.sub(r"(?s)\*\*\*Start_Special\*\*\*.*?\*\*\*End_Special\*\*\*[^\n]*\n", "", text)
    separator = "," if re.search(r"^Separator.Comma", text, re.M) else "\t"
    parts = re.split(rf"\n(?=Channels{separator})", text)[1:]
    if not parts:
        raise declined("it has no segment of data")
    headers, bodies = zip(*(_segment(part, separator) for part in parts), strict=True)
    header, rows = headers[0], "\n".join(filter(None, bodies)) + "\n" * text.endswith("\n")
    if any(kind not in ("", "Time") for kind in header.get("X_Dimension", [])[1:]):
        raise NoAcceleration("it holds no acceleration: its first axis is not time. Save the waveforms.")
    names = [name for name in header.get("X_Value", []) if name != "Comment"]
    if len(names) < 2 or any(one.get("X_Value", header["X_Value"]) != header["X_Value"] for one in headers):
        raise declined("its segments do not name the same channels")
    timed = not rows.startswith(separator)
    kinds = ("number" if timed else "missing", *["number"] * (len(names) - 1))
    first_row = rows.partition("\n")[0].split(separator)[: len(names)]
    dialect = Dialect(separator, "," if any("," in cell for cell in first_row) else ".")
    data = rows.encode()
    body = read_body(io.BytesIO(data), len(data), Layout(dialect, kinds, text.count("\n", 0, text.find(bodies[0]))), [])
    units = header.get("Y_Unit_Label", [])
    columns = [
        Column(Heading(name, "s" if name == "X_Value" else (units[index : index + 1] or [""])[0] or None), values)
        for index, (name, values) in enumerate(zip(names, body.numbers, strict=True))
        if timed or name != "X_Value"
    ]
    content = table_content("LVM", columns)
    stated = sum(int(_first(one, "Samples")) for one in headers)
    if stated > body.numbers.shape[1]:
        body.warnings.append(f"Its header states {stated} samples, but it holds {body.numbers.shape[1]}.")
    start = _start(header)
    clock = None if timed else _clock(headers, bodies, body.numbers.shape[1])
    traces = []
    for trace in content.traces:
        own = clock or trace.clock
        if start is not None and not own.dated:
            own = replace(own, start=start + (own.start or 0) - (_x0(header) if timed else 0), dated=True)
        traces.append(replace(trace, clock=own))
    return Content("LVM", tuple(traces), (*body.warnings, *content.warnings))


def _segment(text: str, separator: str) -> tuple[Header, str]:
    head, ended, rest = text.partition("***End_of_Header***")
    if not ended:
        raise damaged("a segment's header has no end")
    rest = rest.partition("\n")[2]
    names, _, rows = rest.partition("\n") if rest.startswith("X_Value") else ("", "", rest)
    cells = [line.rstrip(separator).split(separator) for line in (*head.split("\n"), names)]
    return {row[0]: row for row in cells}, re.sub(r"(\n[\t,]*)+\Z", "", rows)


def _first(header: Header, key: str) -> float:
    if len(header.get(key, [])) < 2:
        raise declined(f"its header does not state {key}")
    return fortran.number(header[key][1].replace(",", "."))


def _x0(header: Header) -> float:
    return _first(header, "X0") if "X0" in header else 0.0


def _start(header: Header) -> float | None:
    stamp = " ".join((header.get(key, [])[1:] or [""])[0] for key in ("Date", "Time"))
    time = re.fullmatch(r"(\d+)/(\d+)/(\d+) (\d+):(\d+):(\d+\.?\d*)", stamp.replace(",", "."))
    return fortran.epoch_seconds(*map(float, time.groups())) if time and int(time[1]) > 1904 else None


def _clock(headers: tuple[Header, ...], bodies: tuple[str, ...], count: int) -> Clock:
    """Segments follow one another, unless their times show a pause."""
    step = _first(headers[0], "Delta_X")
    lengths = [len(re.findall(r"^.*\d", one, re.M)) for one in bodies]
    clock = fortran.even_clock(step, None)
    starts = np.array([_start(header) or 0.0 for header in headers])
    pauses = np.rint(np.diff(starts) / step - lengths[:-1])
    pauses[pauses < 2 + 0.01 * np.array(lengths[:-1])] = 0  # the step is written with few digits
    if not pauses.any() or sum(lengths) != count:
        return clock
    return replace(clock, positions=np.arange(count) + np.repeat([0, *np.cumsum(pauses)], lengths))
