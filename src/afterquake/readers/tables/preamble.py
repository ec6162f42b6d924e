"""What the lines above a table state: its rate, units, start and length."""

import re
from contextlib import suppress
from dataclasses import dataclass

from afterquake.errors import InputError
from afterquake.readers.tables.clock import FILETIME_EPOCH, FILETIME_TICK
from afterquake.readers.tables.dates import ZONES, midnights, zone_offset
from afterquake.readers.units import SECONDS, quantity, standard_units

_FIGURE = r"(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?|\.\d+)"
_GAP = r"""[\s:=,;"'|/]*"""
_KEY = r"^\W*(?:{})"
_RATE = rf"\b(?:(?:sampl\w*|scan|data)[ _]?(?:rate|freq\w*)|fs){_GAP}(?:[(\[](k?hz|sps)[)\]])?{_GAP}{_FIGURE}\s*(k?hz)?"
_STEP = (
    r"\b(?:dt|time[ _]?step|sampl\w*[ _]?(?:interval|period)|intervalo de muestreo, c1-c6)"
    rf"{_GAP}(?:[(\[](\w+)[)\]])?{_GAP}{_FIGURE} *([a-zµ]*)"
)
_UNITS = (
    r"(?:\b|amplitude|data|accel\w*?)(?:units?|eu|einheit|単位|unidades de los datos)(?: of| are)?(?![a-z])|"
    r"raw pga values"
)
_NOT_OF_SAMPLES = r"range|scale|sensitiv|trigger|threshold|temperat"
_COUNT = _KEY.format(
    r"(?:total |number of |no\.? of |num[ _]?)(?:data[ _]?)?(?:samples|points|data|rows)|npts|ndata|samples|"
    r"sample[ _]?count|num\. total de muestras, c1-c6"
)
_DURATION = _KEY.format(r"record[ _]?(?:length|duration)|duration")
_START = _KEY.format(
    r"(?:(?:record\w*|data|measurement|log\w*)[ _])?start(?:ed|ing)?[ _]?(?:date|time|at)*(?: of export)?|"
    r"record[ _]?time|initial[ _]?time|(?:time of )?first[ _]sample"
)
_INSTANT = r"(\w.*?)[\sT_,;-]+(\d\d?)[: ](\d\d?)[: ](\d\d?(?:[.,_]\d+)?)(?![ :]?\d) ?([ap]m)?"
_ZONE_NAMES = "|".join(filter(None, ZONES))
_ZONE = rf"(?:UTC|GMT) ?[+-]\d\d?(?::?\d\d)?|(?<=:\d\d)(?:[._]\d+)? ?[+-]\d\d:?\d\d\b|\b(?:{_ZONE_NAMES})\b"


@dataclass(frozen=True)
class Preamble:
    rate: float | None = None
    units: str | None = None
    start: float | None = None  # seconds since 1970
    count: int | None = None
    duration: float | None = None
    doubt: str | None = None  # why a start that it gives is not used


def read_preamble(lines: list[str]) -> Preamble:
    text = "\n".join(line[:300] for line in lines)
    count = re.search(rf"{_COUNT}{_GAP}(\d{{1,12}})(?![.\d])", text, re.I | re.M)
    duration = re.search(rf"{_DURATION}{_GAP}(?:[(\[](\w+)[)\]])?{_GAP}{_FIGURE} *([a-z]*)", text, re.I | re.M)
    unit = SECONDS.get(standard_units(duration[1] or duration[3]) or "") if duration else None
    start, doubt = _start(text)
    seconds = float(duration[2].replace(",", ".")) * unit if duration and unit else None
    return Preamble(stated_rate(text), stated_units(text), start, int(count[1]) if count else None, seconds, doubt)


def stated_rate(text: str) -> float | None:
    if found := re.search(_RATE, text, re.I):
        rate = float(found[2].replace(",", ".")) * (1e3 if (found[1] or found[3] or "").lower() == "khz" else 1)
        return rate if 0 < rate < 1e9 else None
    if found := re.search(_STEP, text, re.I):
        step = float(found[2].replace(",", "."))
        unit = SECONDS.get(standard_units(found[1] or found[3]) or ("s" if step < 0.25 else ""))
        return 1 / (step * unit) if unit and 1e-9 < step < 1e9 else None
    return None


def stated_units(text: str) -> str | None:
    """From "Units: g", "AmplitudeUnit: gal. DCoffset", "UNIT = gal(cm/s/s)" or "Acceleration in cm/s2"."""
    values = [
        found[2]
        for found in re.finditer(rf"^(.*?)(?:{_UNITS})(.*)", text, re.I | re.M)
        if not re.search(_NOT_OF_SAMPLES, found[1], re.I)
    ]
    values = values or re.findall(
        r"(?im)^\W*(?:accelerations?|(?:all |acceleration )?(?:data|values))(?: are)? ?(?:in |[:(\[])(\D.*)", text
    )
    known = {_leading_units(cell) for value in values for cell in re.split(r"[,;|\t]", value)}
    known = {units for units in known if quantity(units) not in (None, "time", "temperature")}
    return known.pop() if len(known) == 1 else None


def _leading_units(text: str) -> str | None:
    """The longest run of words at the start that names a unit."""
    text = text.lstrip(" :=\"'([")
    ends = [found.start() for found in re.finditer(r"""[\s()\]"']|$""", text[:30])]
    return next(filter(None, (standard_units(text[:end]) for end in reversed(ends))), None)


def _start(text: str) -> tuple[float | None, str | None]:
    """The date and the time may stand on two lines. A time with no zone is taken as UTC, but JMA's is Japan's."""
    stated = re.findall(rf"{_START}(?![a-z])( ?[(\[].*?[)\]])?{_GAP}(.*)", text, re.I | re.M)
    value = " ".join(sorted((value for _, value in stated), key=lambda value: ":" in value)).replace('"', "")
    if ticks := re.match(r"1\d{17}\b", value):
        return int(ticks[0]) * FILETIME_TICK + FILETIME_EPOCH, None
    if not (instant := re.match(_INSTANT, value, re.I)):
        return None, None
    zones = [*(key for key, _ in stated), value, *re.findall(r"(?im)^\W*time ?zone(.*)", text)]
    zone = re.search(_ZONE, " ".join(zones))
    offset = zone_offset(zone[0] if zone else "JST" if re.search(r"SITE CODE(.|\n)*INITIAL TIME", text) else "")
    hour = int(instant[2]) if not instant[5] else int(instant[2]) % 12 + 12 * (instant[5].lower() == "pm")
    seconds = 3600 * hour + 60 * int(instant[3]) + float(re.sub("[,_]", ".", instant[4])) - offset
    date = instant[1].replace("/", ".") if "RECORDS OF TURK" in text else instant[1]  # AFAD puts the day first
    with suppress(InputError):
        (midnight,), doubt = midnights([date])
        return (None, doubt) if doubt else (midnight + seconds, None)
    return None, None
