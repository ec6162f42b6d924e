"""Time histories in the Universal File Format's dataset 58, as text or binary, in the units of its dataset 164."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.faults import NoAcceleration, damaged, parsing
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.tables.clock import read_clock
from afterquake.readers.text import decode
from afterquake.readers.trace import Content, Location, Trace
from afterquake.readers.units import ACCELERATIONS, SECONDS, quantity, standard_units, to_si

ACCELERATION = 12  # among the kinds of data
_DELIMITER = re.compile(rb" {4}-1 *(\r?\n|\Z)")
_MEASURES = {2: "stress", 3: "strain", 5: "temperature", 8: "displacement", 9: "force", 11: "velocity", 13: "force",
             15: "pressure", 21: "pressure"}  # fmt: skip
_AXES = {1: "x", 2: "y", 3: "z", -1: "-x", -2: "-y", -3: "-z"}


def read(file: File) -> Content:
    datasets = list(_datasets(file.read()))
    traces: list[Trace] = []
    with parsing("UFF"):
        systems = [_acceleration_units(body) for header, body in datasets if header[0].strip() == b"164"]
        system = systems[0] if systems else None
        for header, body in datasets:
            if header[0].strip() == b"164":
                system = systems.pop(0)
            elif trace := _time_history(header, body, system):
                traces.append(trace)
    if not traces:
        raise NoAcceleration("it holds no acceleration: none of its datasets is a time history. Export those.")
    if len({trace.name for trace in traces}) < len({trace.alias for trace in traces}):
        traces = [replace(trace, name=trace.alias or trace.name) for trace in traces]
    in_g = system and any(standard_units(trace.units) == "g" for trace in traces)
    doubt = f"Its channels are read in g, as their labels say, although its dataset 164 gives {system}."
    return Content("UFF 58", tuple(traces), (doubt,) if in_g else ())


def _acceleration_units(body: bytes) -> str:
    """Dataset 164's second line begins with how many of the file's lengths make a metre."""
    factor = float(body.split(b"\n")[1][:25].split()[0].upper().replace(b"D", b"E"))
    for units, size in ACCELERATIONS.items():
        if units.endswith("/s2") and abs(size * factor - 1) < 1e-3:
            return units
    return f"1/{factor:g} m/s2"


def _datasets(data: bytes) -> Iterator[tuple[list[bytes], bytes]]:
    """The twelve lines of header and the values of each dataset 58, and the first line and the rest of each 164."""
    position = 0
    while opening := _DELIMITER.search(data, position):
        header = data[opening.end() : opening.end() + 4096].split(b"\n", 12)[:12]
        kind = header[0].split()
        wanted = kind[:1] in ([b"58"], [b"58b"], [b"164"])
        header = header[:1] if kind == [b"164"] else header
        body = opening.end() + wanted * sum(len(line) + 1 for line in header)
        size = int(kind[4]) if kind[:1] == [b"58b"] and kind[4:] and kind[4].isdigit() else 0
        if not (closing := _DELIMITER.search(data, body + max(size, 0))):
            raise damaged("its last dataset has no end")
        if wanted:
            yield header, data[body : body + size if size else closing.start()]
        position = closing.end()
    if data[position:].strip():
        raise damaged("it ends in the middle of a dataset")


def _time_history(raw: list[bytes], body: bytes, system: str | None) -> Trace | None:
    header = decode(b"\n".join(raw)).split("\n")
    precision, count, even, first, step = (float(word.replace("D", "E")) for word in header[7].split()[:5])
    if int(header[6][:5]) not in (0, 1) or precision not in (2, 4) or int(header[8][:10]) not in (0, 1, 17):
        return None
    if (kind := header[0].split())[0] == "58b":
        order = "<" if kind[1] == "1" else ">"
        fields = [("time", f"{order}f4")] * (not even) + [("value", f"{order}f{2 * int(precision)}")]
        rows = np.frombuffer(body, fields)
        times, values = rows[fields[0][0]], fortran.counted(rows["value"], int(count))
    else:
        numbers = fortran.free_numbers(body.decode("ascii", "replace"), int(count) * (1 if even else 2))
        times, values = numbers[::2], numbers if even else numbers[1::2]
    unit = SECONDS.get(standard_units(header[8][46:]) or "s", 1.0)
    if even:
        clock = replace(fortran.even_clock(step * unit, None), start=first * unit)
    else:
        clock, order_of_rows = read_clock(times.astype(float), unit)
        values = values if order_of_rows is None else values[order_of_rows]
    node, axis = int(header[6][41:51]), _AXES.get(int(header[6][51:55]))
    title, label, units = (text.strip().replace("NONE", "") for text in (header[1], header[9][26:46], header[9][46:]))
    if system and int(header[9][:10]) == ACCELERATION:
        if (standard_units(units) or "").endswith("/s2") and to_si(units) != to_si(system):
            raise InputError(f"a channel is labelled {units}, but its dataset 164 gives {system}. Export it again.")
        units = units if quantity(units) else system
    point = f"{node}{axis or ''}" if node else None
    name = label if label and title.startswith(label) else title
    return Trace(
        name or point or label or "1",
        values,
        clock,
        units or None,
        alias=point or title or None,
        measures="rotation" if abs(int(header[6][51:55])) > 3 else _MEASURES.get(int(header[9][:10])),
        location=Location("", axis),
    )
