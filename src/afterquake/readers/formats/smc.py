"""The USGS's SMC format: 11 lines of text, 48 integers, 50 reals, comments, then cm/s2."""

import re

from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.formats.cosmos import seed_name
from afterquake.readers.formats.fortran import fixed_numbers
from afterquake.readers.trace import Content, NoAcceleration, Place, Trace

UNKNOWN_INTEGER, UNKNOWN_REAL = -32768, 1e38


def read(file: File) -> Content:
    lines = fortran.text_of(file).split("\n")
    if "ACCELEROGRAM" not in lines[0].upper():
        raise NoAcceleration(f"it holds no acceleration, but {lines[0][2:40].strip().lower()}. Give the accelerogram.")
    integers, reals = fixed_numbers(lines[11:17], 10, 48), fixed_numbers(lines[17:27], 15, 50)
    first = 27 + max(int(integers[15]), 0)
    comments = "\n".join(lines[27:first])
    rows = [line for line in lines[first:] if line.strip()]
    # USGS's later converters write five wider values a line.
    values = fixed_numbers(rows, 14 if rows and len(rows[0].rstrip()) == 70 else 10, int(integers[16]))
    start = _start(lines[3], list(map(int, integers[:8])))
    if reals[1] < UNKNOWN_REAL:
        clock = fortran.even_clock(1 / float(reals[1]) if reals[1] else 0, start)
    else:
        values, clock = values[1::2], fortran.film_clock(values[::2], start)
    component = fortran.found(r"component *= *(\S*)", lines[5], "its component")[1]
    station = str(int(integers[29])) if integers[29] > 0 else lines[2].strip()
    where = re.search(r"<loclbl=?>(.*?)(<end>|$)", comments, re.M)
    return Content(
        "USGS SMC",
        (
            Trace(
                seed_name(comments) or f"{station}.{component}",
                values,
                clock,
                "cm/s2",
                networked=True,
                corrected=lines[0].startswith("2"),
                place=Place(where[1].strip() if where else "", fortran.direction(component)),
            ),
        ),
    )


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
