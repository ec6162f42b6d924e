"""The Engineering Strong Motion database's ASCII (DYNA 1.2), which ITACA and AFAD also use."""

import re

from afterquake.readers.directions import direction
from afterquake.readers.faults import other_product
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.formats.fortran import found
from afterquake.readers.trace import Content, Location, Trace


def read(file: File) -> Content:
    text = fortran.text_of(file)
    first = found(r"^ *[+-]?[\d.]+(e[+-]?\d+)? *$", text, "any value").start()
    header = dict(re.findall(r"(?m)^ *(\w+) *:[ \t]*(.*?)[ \t]*$", text[:first]))
    kind = header.get("DATA_TYPE", "").lower()
    if kind != "acceleration":
        raise other_product(kind[:40] or "something unnamed", "the ACC file")
    count = int(found(r"^NDATA: *(\d+)", text, "NDATA")[1])
    step = fortran.number(found(r"^SAMPLING_INTERVAL_S: *([\d.]+)", text, "SAMPLING_INTERVAL_S")[1])
    stamp = header.get("DATE_TIME_FIRST_SAMPLE_YYYYMMDD_HHMMSS", "")
    time = re.match(r"(\d{4})\D?(\d\d)\D?(\d\d)\D(\d\d):?(\d\d):?(\d+\.?\d*)", stamp)
    trace = Trace(
        ".".join(header.get(key, "") for key in ("NETWORK", "STATION_CODE", "LOCATION", "STREAM")),
        fortran.free_numbers(text[first:], count),
        fortran.even_clock(step, fortran.epoch_seconds(*map(float, time.groups())) if time else None),
        header.get("UNITS") or None,
        networked=True,
        corrected=header.get("PROCESSING", "").lower() not in ("", "none"),
        location=Location("", direction(header.get("STREAM", "")[-1:])),
    )
    return Content("ESM", (trace,))
