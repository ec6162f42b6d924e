"""The USGS's SMC format: 11 lines of text, 48 integers, 50 reals, comments, then cm/s2."""

import re
from math import ceil

from afterquake.core.arrays import Floats
from afterquake.readers.directions import direction
from afterquake.readers.faults import declined, other_product
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.formats.cosmos import seed_name
from afterquake.readers.formats.fortran import fixed_numbers
from afterquake.readers.trace import Content, Location, Trace

UNKNOWN_INTEGER, UNKNOWN_REAL = -32768, 1e38
BUILDING = 1  # among the kinds of structure
MOST_STRAY_LINES = 3


def read(file: File) -> Content:
    if b"ACCELEROGRAM" not in (title := file.head.splitlines()[0]).upper():
        kind = title.decode("ascii", "ignore")[2:40].strip().lower()
        raise other_product(kind, "the accelerogram")
    lines = fortran.text_of(file).split("\n")
    integers = fortran.whole_numbers(fixed_numbers(lines[11:17], 10, 48))
    reals = fixed_numbers(lines[17:27], 15, 50)
    first = 27 + max(integers[15], 0)
    comments = "\n".join(lines[27:first])
    values, warnings = _values([line for line in lines[first:] if line.strip()], integers[16])
    start = _start(lines[3], integers)
    if reals[1] < UNKNOWN_REAL:
        clock = fortran.even_clock(fortran.step_of(float(reals[1])), start)
    else:
        values, clock = values[1::2], fortran.film_clock(values[:-1:2], start)
    location = _location(lines[5], comments, integers)
    station = str(integers[29]) if integers[29] > 0 else lines[2].strip()
    name, corrected = seed_name(comments) or f"{station}.{location.component}", lines[0].startswith("2")
    trace = Trace(name, values, clock, "cm/s2", networked=True, corrected=corrected, location=location)
    return Content("USGS SMC", (trace,), warnings)


def _values(rows: list[str], count: int) -> tuple[Floats, tuple[str, ...]]:
    if count < 1:
        raise declined("its header does not state its count")
    # USGS's later converters write five wider values a line.
    width, across = (14, 5) if rows and len(rows[0].rstrip()) == 70 else (10, 8)
    needed = ceil(count / across)
    if (stray := len(rows) - needed) > MOST_STRAY_LINES:
        raise declined(f"{stray} lines follow the {count} values that its header states")
    values = fixed_numbers(rows[:needed], width)
    surplus = stray > 0 or values[count:].any()
    warning = f"What follows the {count} values that its header states is left out."
    return fortran.counted(values[:count], count), (warning,) if surplus else ()


def _location(line: str, comments: str, integers: list[int]) -> Location:
    names = fortran.found(r"^(?:station *=)?(.*?)component *= *(\S*)", line, "its component")
    label = re.search(r"<loclbl=?>(.*?)(<end>|$)", comments, re.M)
    from_up, azimuth, floor = integers[12], integers[13], integers[24]
    if (pointed := direction(names[2])) is None:
        pointed = float(azimuth % 360) if from_up == 90 and azimuth >= 0 else {0: "z", 180: "-z"}.get(from_up)
    words = label[1].strip() if label else ""
    if not words and integers[18] == BUILDING and floor != UNKNOWN_INTEGER:
        words = f"Floor {floor}" if floor > 0 else f"Basement {1 - floor}"
    return Location(words, pointed, names[2], names[1].strip())


def _start(line: str, integers: list[int]) -> float | None:
    """The format has year, day of year, hour, minute, second, millisecond. One converter writes month and day."""
    year, day, hour, minute, second, last = integers[1:7]
    if UNKNOWN_INTEGER in (year, day, hour, minute):
        return None
    written = [int(word) for word in re.findall(r"\d+", line)[:3]]
    if written[1:] == [day, hour] and (day, hour) != (1, 1) and second != UNKNOWN_INTEGER and last < 60:
        return fortran.epoch_seconds(year, day, hour, minute, second, max(last, 0))
    start = fortran.epoch_seconds(year, 1, 1, hour, minute, max(second, 0) + max(last, 0) / 1000)
    return None if start is None else start + 86400 * (day - 1)
