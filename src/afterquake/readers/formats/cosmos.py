"""COSMOS volumes 0 to 2, of one channel or many. Header values are numbered from 1, as in the format's definition."""

import re
from collections.abc import Iterator
from itertools import islice
from math import ceil

from afterquake.core.arrays import Floats
from afterquake.core.hazus import GRAVITY
from afterquake.readers.directions import direction
from afterquake.readers.faults import declined, other_product
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.formats.fortran import fixed_numbers, found
from afterquake.readers.trace import Content, Location, Trace

UNKNOWN = -999
_END = r"/&|\W*end\b|\W+$"  # "End-of-data" by the definition, but agencies also write CSMIP's line
_VERTICALS = {400: "z", 401: "-z"}
_UNITS = {2: "g", 4: "cm/s2", 7: "in/s2", 10: "gal", 11: "mg", 12: "ug", 50: "counts", 51: "V", 52: "mV"}


def read(file: File) -> Content:
    lines = iter(fortran.text_of(file).split("\n"))
    traces = []
    for line in lines:
        if line.strip() and not re.match(_END, line, re.I):
            traces.append(_channel(line, lines))
    if not any(traces):
        raise other_product("velocity or displacement", "the acceleration's file")
    return Content("COSMOS", tuple(filter(None, traces)))


def _channel(title: str, lines: Iterator[str]) -> Trace | None:
    if "spectr" in title.lower():
        raise other_product("spectra", "the acceleration's file")
    text = "\n".join(islice(lines, int(found(r"with +0*([1-9]\d*) text lines", title, "its length")[1]) - 1))
    integers, reals = (
        {number: value for number, value in enumerate(block, 1) if value != UNKNOWN}
        for block in (fortran.whole_numbers(_block(lines)), _block(lines).tolist())
    )
    comments = "\n".join(islice(lines, int(found(r"^ *(\d+) comment", next(lines, ""), "its comments")[1])))
    values = _block(lines)
    if integers.get(2, 1) != 1 or re.search("veloc|displ", title, re.I):
        return None
    units = _UNITS.get(int(integers.get(3, 0)))
    step = reals[62] / 1000 if 62 in reals else reals.get(34)
    if units is None or step is None:
        raise declined("its header does not state its units and time step")
    date = [integers.get(number, UNKNOWN) for number in (40, 42, 43, 44, 45)]
    start = fortran.epoch_seconds(date[0], date[1], date[2], date[3], date[4], reals.get(30, 0.0))
    sensitivity = None
    if units == "counts" and reals.get(22) and reals.get(42):  # microvolts a count, volts a g, and a gain
        sensitivity = 1e-6 * reals[22] / reals[42] / (reals.get(47) or 1) * GRAVITY
    line = re.search(r"sta chan *(\d*)\?? *:(.*?)(?:location:(.*))?$", text, re.I | re.M)
    number, pointing, where = line.groups("") if line else ("", "", "")
    names = [name for name in (seed_name(comments), number) if name]
    names = names[::-1] if names and names[0].startswith("CE.") else names  # CSMIP's go by number
    station = re.search(r"^statn no.*code *: *\S* +(.*)", text, re.I | re.M)
    component, azimuth = next(iter(pointing.split()), ""), int(integers.get(54, UNKNOWN))
    if (pointed := direction(component)) is None:
        pointed = float(azimuth % 360) if 1 <= azimuth <= 360 else _VERTICALS.get(azimuth)
    location = Location(where.strip(), pointed, component, station[1].strip() if station else "")
    return Trace(
        names[0] if names else "1",
        values,
        fortran.even_clock(step, start),
        units,
        sensitivity,
        alias=names[-1] if names else None,
        networked=True,
        corrected=bool(integers.get(1) == 2),
        location=location,
    )


def seed_name(comments: str) -> str | None:
    """NET.STA.LOC.CHA from the comment in which USGS gives station, channel, network and location."""
    code = re.search(r"<SCNL>([\w-]*)\.([\w-]*)\.([\w-]*)\.([\w-]*)", comments)
    return f"{code[3]}.{code[1]}.{code[4].strip('-')}.{code[2]}" if code else None


def _block(lines: Iterator[str]) -> Floats:
    """A line that gives a count and a Fortran format, then those values."""
    line = found(
        r"^ *(\d+) .*format *= *\((?:\dp,?)?([1-9]\d*)?[ifegd]([1-9]\d*)", next(lines, ""), "a count and format"
    )
    count = int(line[1])
    return fixed_numbers(list(islice(lines, ceil(count / int(line[2] or 1)))), int(line[3]), count)
