"""PEER's AT2, old and new."""

import re

from afterquake.readers.faults import other_product
from afterquake.readers.file import File
from afterquake.readers.formats.fortran import even_clock, found, free_numbers, number, text_of
from afterquake.readers.trace import Content, Trace
from afterquake.readers.units import standard_units

_COUNT_AND_STEP = r"NPTS\s*=\s*(\d+)\W+DT\s*=\s*([\d.]+(?:e[+-]?\d+)?).*$|^\s*(\d+)\s+([\d.]+)\s+NPTS,\s*DT.*$"


def read(file: File) -> Content:
    text = text_of(file)
    line = found(_COUNT_AND_STEP, text, "NPTS and DT")
    header = text[: line.start()]
    if other := re.search(r"(velocity|displacement) time", header, re.I):
        raise other_product(other[1].lower(), "the AT2 file")
    units = re.search(r"in units of +(\S+?)[.,]?(\s|$)", header, re.I)
    values = free_numbers(text[line.end() :], int(line[1] or line[3]))
    clock = even_clock(number(line[2] or line[4]), None)
    stated = units and (standard_units(units[1]) or units[1])
    return Content("PEER AT2", (Trace("1", values, clock, stated, unnamed=True),))
