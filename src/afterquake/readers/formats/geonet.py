"""GeoNet's V1A (uncorrected) and V2A (corrected). Header values are numbered from 1, as in the format's definition."""

import re
from math import ceil

from afterquake.readers.directions import direction
from afterquake.readers.faults import damaged
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.formats.fortran import fixed_numbers, found
from afterquake.readers.trace import Content, Location, Trace

TEXT_LINES, HEADER_LINES = 16, 26
WIDTH, ACROSS = 8, 10


def read(file: File) -> Content:
    lines = fortran.text_of(file).strip().split("\n")
    traces = []
    while lines:
        trace, lines = _component(lines)
        traces.append(trace)
    return Content("GeoNet V2A" if traces[0].corrected else "GeoNet V1A", tuple(traces))


def _component(lines: list[str]) -> tuple[Trace, list[str]]:
    """The first component, and the lines after it."""
    if len(lines) < HEADER_LINES:
        raise damaged("it ends in a component's header")
    text = "\n".join(lines[:TEXT_LINES])
    header = fixed_numbers(lines[TEXT_LINES:HEADER_LINES], WIDTH, 100)
    integers = dict(enumerate(fortran.whole_numbers(header[:40]), 1))
    series, end = [], HEADER_LINES
    for count in (integers[34] or integers[31], integers[35], integers[36]):  # acceleration, velocity, displacement
        begin, end = end, end + ceil(count / ACROSS)
        series.append(fixed_numbers(lines[begin:end], WIDTH, count))
    step = float(header[40 + 25])
    # The buffer starts at the first digitised sample, and a corrected record has padding before that.
    year, month, day, hour, minute = (integers[number] for number in (9, 10, 19, 20, 39))
    start = fortran.epoch_seconds(year, month, day, hour, minute, integers[40] / 1000 - integers[32] * step)
    site, component = found(r"^site +(\S+)", text, "its site")[1], found(r"^component +(\S+)", text, "its component")[1]
    sensor = re.search(rf"_{re.escape(site)}_(\w+)", lines[0])
    unit = re.search(r"units of +(\d+\.?\d*) +mm/s/s", text)
    trace = Trace(
        ".".join([site, *(sensor.groups() if sensor else ()), component]),
        series[0] * (float(unit[1]) if unit else 1),
        fortran.even_clock(step, start),
        "mm/s2",
        networked=True,
        corrected=text.lower().startswith("corrected"),
        location=Location(lines[2].strip(), direction(component), component),
    )
    while end < len(lines) and not lines[end].strip():
        end += 1
    return trace, lines[end:]
