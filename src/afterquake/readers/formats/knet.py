"""NIED's K-NET and KiK-net ASCII."""

from afterquake.readers.directions import direction
from afterquake.readers.faults import damaged
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.formats.fortran import found
from afterquake.readers.trace import Content, Location, Trace

BEFORE_RECORD_TIME = 15 + 9 * 3600  # the recorder's delay, and Japan's time zone
_KIK_NET = {"1": "NS1", "2": "EW1", "3": "UD1", "4": "NS2", "5": "EW2", "6": "UD2"}


def read(file: File) -> Content:
    text = fortran.text_of(file)
    memo = found(r"^Memo\..*$", text, "its last line")
    header = text[: memo.start()]
    rate = fortran.number(found(r"^Sampling Freq\S* +([\d.]+)", header, "its rate")[1])
    seconds = fortran.number(found(r"^Duration Time\S* +([\d.]+)", header, "its duration")[1])
    counts = fortran.free_numbers(text[memo.end() :], None)
    if len(counts) < round(rate * seconds):
        raise damaged(f"its header states {rate * seconds:.0f} values, but it holds {len(counts)}")
    scale = found(r"^Scale Factor +([\d.]+)\(gal\)/([\d.]+)", header, "its scale")
    time = found(r"^Record Time +(\d+)/(\d+)/(\d+) +(\d+):(\d+):(\d+)", header, "its time")
    start = fortran.epoch_seconds(*map(int, time.groups()))
    component = found(r"^Dir\. +(\S+)", header, "its direction")[1].replace("-", "")
    component = _KIK_NET.get(component, component)
    trace = Trace(
        found(r"^Station Code +(\S+)", header, "its station")[1] + f".{component}",
        counts * fortran.number(scale[1]) / fortran.number(scale[2]),
        fortran.even_clock(fortran.step_of(rate), start and start - BEFORE_RECORD_TIME),
        "gal",
        networked=True,
        location=Location("borehole" * component.endswith("1"), direction(component[:2])),
    )
    return Content("KiK-net" if component[-1].isdigit() else "K-NET", (trace,))
