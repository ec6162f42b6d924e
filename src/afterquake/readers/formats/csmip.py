"""The California Strong Motion Instrumentation Program's volumes: V1 (uncorrected) and V2 (corrected)."""

import re
from math import ceil

from afterquake.errors import InputError
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.formats.fortran import CUT_SHORT, fixed_numbers, found
from afterquake.readers.tables.dates import zone_offset
from afterquake.readers.trace import Content, NoAcceleration, Place, Trace

# A V2 header's second line looks like a V1 header's first.
_CHANNEL_START = r"^corrected accelerogram.*\n.*|^uncorrected accelerogram.*"
_V2_BLOCK = r"^ *(\d+) points of (accel|veloc|displ) data equally spaced at *([\d.]+) *sec(.*)\n"
_V1_BLOCK = r"^ *(\d+) accelerogram points at *([\d.]+) *pts/sec in units of *(\S+?)[ .](.*)\n"
_END = r"^(/&|[- ]*end of data)"
_TIME = r"(?:start|trigger) time: *(\d+)/ ?(\d+)/ ?(\d+), *(\d+): ?(\d+)(?:: ?([\d.]+))? *([a-z]*)"


def read(file: File) -> Content:
    text = fortran.text_of(file)
    starts = [match.start() for match in re.finditer(_CHANNEL_START, text, re.I | re.M)]
    parts = [text[begin:end] for begin, end in zip(starts, [*starts[1:], None], strict=True)]
    ended = [re.search(_END, part, re.I | re.M) for part in parts]
    rest = parts[-1][ended[-1].end() :].partition("\n")[2] if ended[-1] else ""
    if (any(ended) and not all(ended)) or rest.strip():
        raise InputError(f"one of its channels has no end. {CUT_SHORT}")
    traces = tuple(
        _channel(part[: end.start()] if end else part, bool(end)) for part, end in zip(parts, ended, strict=True)
    )
    return Content("CSMIP V2" if traces[0].corrected else "CSMIP V1", traces)


def read_spectra(file: File) -> Content:
    raise NoAcceleration("it holds no acceleration, but spectra. Give the record's corrected accelerations.")


def _channel(text: str, ended: bool) -> Trace:
    header = "\n".join(text.split("\n", 25)[:25])
    line = found(r"^chan +(\d+) *:(.*)$", header, "its channel")
    number = re.search(r"sta\.? chn:? *(\d+)", line[2], re.I) or line
    where = re.search(r"location: *(.*)", line[2], re.I)
    start = _start(header)
    corrected = text.lower().startswith("corrected")
    if corrected:
        blocks = list(re.finditer(_V2_BLOCK, text, re.I | re.M)) or [found(_V2_BLOCK, text, "its count and step")]
        ends = [block.start() for block in blocks[1:]] + [len(text)]
        first, last = (text[blocks[n].end() : ends[n]].split("\n") for n in (0, -1))
        if blocks[0][2].lower() != "accel":
            raise NoAcceleration("it holds no acceleration, but velocity or displacement. Give the whole V2 file.")
        if not ended:  # cut in its velocities, a file has lost the channels after them
            fixed_numbers(last, _width(blocks[-1][4], 10), int(blocks[-1][1]))
        values = fixed_numbers(first, _width(blocks[0][4], 10), int(blocks[0][1]))
        stated = re.search(r"(?: in|units:) *([^\s)]+)", blocks[0][4], re.I)
        units, clock = stated[1].rstrip(".") if stated else "cm/s2", fortran.even_clock(float(blocks[0][3]), start)
    elif block := re.search(_V1_BLOCK, text, re.I | re.M):
        values = fixed_numbers(text[block.end() :].split("\n"), _width(block[4], 9), int(block[1]))
        units, clock = block[3], fortran.even_clock(1 / float(block[2]), start)
    else:  # from film: five pairs of time and acceleration a line
        count = int(found(r"no\. of points *= *(\d+)", header, "its count")[1])
        units = found(r"units of .* are sec\w* and (g(/10)?|cm/\S+)", header, "its units")[1]
        pairs = fixed_numbers(text.rstrip().split("\n")[-ceil(count / 5) :], 7, 2 * count)
        values, clock = pairs[1::2], fortran.film_clock(pairs[::2], start)
    place = Place(where[1].strip() if where else "", fortran.direction(line[2]))
    return Trace(str(int(number[1])), values, clock, units, networked=True, corrected=corrected, place=place)


def _width(text: str, usual: int) -> int:
    stated = re.search(r"\(\d*[fe]([1-9]\d*)\.\d+\)", text, re.I)
    return int(stated[1]) if stated else usual


def _start(header: str) -> float | None:
    if not (time := re.search(_TIME, header, re.I)):
        return None
    month, day, year, hour, minute = map(int, time.groups()[:5])
    # With a poor clock the seconds stand only in the local time.
    local = re.search(r"^(?:rcrd|record) of .*?\d+: ?\d+: ?([\d.]+)", header, re.I | re.M)
    start = fortran.epoch_seconds(year, month, day, hour, minute, float(time[6] or (local[1] if local else 0)))
    return None if start is None else start - zone_offset(time[7].upper())
