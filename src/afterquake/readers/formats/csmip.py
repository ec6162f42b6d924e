"""The California Strong Motion Instrumentation Program's volumes: V1 (uncorrected) and V2 (corrected)."""

import re
from math import ceil

from afterquake.core.arrays import Floats
from afterquake.readers.directions import direction
from afterquake.readers.faults import damaged, declined, other_product
from afterquake.readers.file import File
from afterquake.readers.formats import fortran
from afterquake.readers.formats.fortran import fixed_numbers, found
from afterquake.readers.tables.dates import zone_offset
from afterquake.readers.trace import Clock, Content, Location, Trace

# A V2 header's second line looks like a V1 header's first.
_CHANNEL_START = r"^corrected accelerogram.*\n.*|^uncorrected accelerogram.*"
_SPACED_BLOCK = r"^ *(\d+) points of (acc|vel|dis)\w* data equally spaced at *([\d.]+) *sec(.*)\n"
_RATED_BLOCK = r"^ *(\d+) accelerogram points at *([\d.]+) *pts/sec in units of *(\S+?)[ .](.*)\n"
_END = r"^(/&|[- ]*end of data)"
_TIME = r"(?:start|trigger) time: *(\d+)/ ?(\d+)/ ?(\d+)[, ] *(\d+): ?(\d+)(?:: ?(\d*\.?\d+))? *\(?([a-z]*)"


def read(file: File) -> Content:
    text = fortran.text_of(file).lstrip()
    starts = [match.start() for match in re.finditer(_CHANNEL_START, text, re.I | re.M)] or [0]
    parts = [text[begin:end] for begin, end in zip(starts, [*starts[1:], None], strict=True)]
    ended = [re.search(_END, part, re.I | re.M) for part in parts]
    rest = parts[-1][ended[-1].end() :].partition("\n")[2].strip().lower() if ended[-1] else ""
    if (any(ended) and not all(ended)) or rest.startswith(("c", "u")):  # as a further channel begins
        raise damaged("one of its channels has no end")
    if rest:
        raise declined(f"{rest[:40]!r} follows its last channel")
    channels = [
        _channel(part[: end.start()] if end else part, bool(end)) for part, end in zip(parts, ended, strict=True)
    ]
    if not (traces := tuple(filter(None, channels))):
        raise other_product("velocity or displacement", "the whole V2 file")
    return Content("CSMIP V2" if traces[0].corrected else "CSMIP V1", traces)


def read_spectra(file: File) -> Content:
    raise other_product("spectra", "the record's corrected accelerations")


def _channel(text: str, ended: bool) -> Trace | None:
    header = "\n".join(text.split("\n", 25)[:25])
    # USC's volumes have a component in location of a channel.
    line = found(r"^chan +(\d+) *:(.*)$|^comp +(\S+)", header, "its channel")
    pointing = line[3] or line[2]
    number = re.search(r"sta\.? chn:? *(\d+)", pointing, re.I) or line
    where = re.search(r"location: *(.*)", pointing, re.I)
    station = re.search(r"^station .*\n(.{0,42})", header, re.I | re.M)
    corrected = header.lower().startswith("corrected")
    if not (samples := _samples(text, header, corrected, ended)):
        return None
    component = next(iter(re.sub(r"(?i)\(.*|location.*", "", pointing).split()), "")
    location = Location(
        where[1].strip() if where else "", direction(component), component, station[1].strip() if station else ""
    )
    return Trace(line[3] or str(int(number[1])), *samples, networked=True, corrected=corrected, location=location)


def _samples(text: str, header: str, corrected: bool, ended: bool) -> tuple[Floats, Clock, str] | None:
    """The accelerations, with their clock and units."""
    start = _start(header)
    if not corrected and (block := re.search(_RATED_BLOCK, text, re.I | re.M)):
        step = fortran.step_of(fortran.number(block[2]))
        return _values(text[block.end() :], block), fortran.even_clock(step, start), block[3]
    if blocks := list(re.finditer(_SPACED_BLOCK, text, re.I | re.M)):
        if (block := blocks[0])[2].lower() != "acc":
            return None
        if not ended:  # cut in its velocities, a file has lost the channels after them
            _values(text[blocks[-1].end() :], blocks[-1])
        values = _values(text[block.end() : blocks[1].start() if blocks[1:] else None], block)
        stated = re.search(r"(?:units(?: of|:)?| in(?! units)) *([^\s)]+)", block[4], re.I)
        units = stated[1].rstrip(".") if stated else "cm/s2" if corrected else _uncorrected_units(header)
        return values, fortran.even_clock(fortran.number(block[3]), start), units
    if corrected:
        raise declined("its header does not state its count and step")
    # Five pairs of time and acceleration a line, as from film.
    count, units = int(found(r"no\. of points *= *(\d+)", header, "its count")[1]), _uncorrected_units(header)
    if len(lines := text.rstrip().split("\n")) <= ceil(count / 5):
        raise damaged(f"its header states {count} values, but it holds fewer")
    pairs = fixed_numbers(lines[-ceil(count / 5) :], 7, 2 * count)
    return pairs[1::2], fortran.film_clock(pairs[::2], start), units


def _uncorrected_units(header: str) -> str:
    return found(r"units of .* (?:are sec\w* and|is) (g(/10)?|cm/\S+)", header, "its units")[1].rstrip(".")


def _values(text: str, block: re.Match[str]) -> Floats:
    """Where the block's title gives no Fortran format, the decimal points of its first line show the width."""
    lines = text.split("\n")
    stated = re.search(r"\(\d*[fe]([1-9]\d*)\.\d+\)", block[4], re.I)
    width = int(stated[1]) if stated else len(lines[0].rstrip()) // max(lines[0].count("."), 1)
    return fixed_numbers(lines, max(width, 1), int(block[1]))


def _start(header: str) -> float | None:
    if not (time := re.search(_TIME, header, re.I)):
        return None
    month, day, year, hour, minute = map(int, time.groups()[:5])
    # With a poor clock the seconds stand only in the local time.
    local = re.search(r"^(?:rcrd|record) of .*?\d+: ?\d+: ?(\d*\.?\d+)", header, re.I | re.M)
    start = fortran.epoch_seconds(year, month, day, hour, minute, float(time[6] or (local[1] if local else 0)))
    return None if start is None else start - zone_offset(time[7].upper())
