"""What a file's word for its units means."""

import re
import unicodedata
from functools import lru_cache

from afterquake.core.arrays import Floats
from afterquake.core.hazus import GRAVITY

ACCELERATIONS = {
    "m/s2": 1.0, "g": GRAVITY, "mg": GRAVITY / 1e3, "gal": 0.01, "cm/s2": 0.01, "mm/s2": 1e-3, "in/s2": 0.0254,
    "ft/s2": 0.3048, "ug": GRAVITY / 1e6, "%g": GRAVITY / 100, "g/10": GRAVITY / 10, "mgal": 1e-5, "um/s2": 1e-6,
    "nm/s2": 1e-9,
}  # fmt: skip
USUAL_UNITS = "m/s2, g, mg, gal, cm/s2, mm/s2, in/s2 or ft/s2"
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}
METRES = {"m": 1.0, "ft": 0.3048}
_LENGTHS = ("m", "cm", "mm", "um", "nm", "in", "ft", "mil")
_QUANTITIES = {
    "acceleration": tuple(ACCELERATIONS),
    "time": tuple(SECONDS),
    "raw": ("counts", "v", "mv", "uv", "mv/v", "ma", "lsb", "adc", "raw", "bits"),
    "displacement": _LENGTHS,
    "velocity": (*(f"{length}/s" for length in _LENGTHS), "km/h", "mph", "kine", "ips"),
    "temperature": ("c", "°c", "oc", "degc", "celsius", "°f", "degf", "fahrenheit", "k", "kelvin"),
    "force": ("n", "kn", "newton", "newtons", "lbf", "lb", "kip", "kips", "kg", "kgf"),
    "rotation": ("deg", "°", "degrees", "rad", "deg/s", "°/s", "dps", "rad/s", "rad/s2", "rpm"),
    "pressure": ("pa", "hpa", "kpa", "mpa", "bar", "mbar", "psi", "ksi"),
    "strain": ("strain", "microstrain", "ustrain", "ue", "uε"),
    "another quantity": ("%", "%rh", "hz", "ut", "ml", "db", "lux", "ohm", "rn", "ts"),
}
_QUANTITY_OF = {word: quantity for quantity, words in _QUANTITIES.items() for word in words}
_SPELLINGS = (
    (r"^\s*[(\[{](.*)[)\]}]\s*$", r"\1"), (r"([/^])\((.*)\)", r"\1\2"), (r"[\s^*·.]", ""),
    (r"μ|micro(?!strain)", "u"), ("milli-?", "m"), ("centi", "c"), ("nano", "n"),
    (r"met(er|re)s?", "m"), (r"inch(es)?", "in"), (r"f(ee|oo)t", "ft"), (r"volts?", "v"),
    (r"sec(ond)?s?", "s"), (r"minutes?", "min"), (r"hours?|^hrs?$", "h"), ("per", "/"), ("squared|sq$", "2"),
    (r"(/s/s|/ss|/?s[-\u2212]2|[_p]s2)$", "/s2"), (r"^([cm]?m)s2$", r"\1/s2"), (r"s[-\u2212]1$", "/s"),
    (r"^g('?s|n|-?force)$", "g"), ("^gals$", "gal"), (r"^(digital)?(count|cnt|ct)s?$", "counts"),
    (r"^deg(rees?)?_?([cf])$", r"deg\2"),
)  # fmt: skip


@lru_cache(maxsize=1024)
def standard_units(word: str | None) -> str | None:
    """Our spelling of `word` ("cm/sec/sec" gives "cm/s2"), or None if it names no unit that we know."""
    spelling = unicodedata.normalize("NFKC", word or "").lower()
    for pattern, replacement in _SPELLINGS:
        spelling = re.sub(pattern, replacement, spelling)
    return spelling if spelling in _QUANTITY_OF else None


def quantity(word: str | None) -> str | None:
    """What is measured in these units: "acceleration", "raw" (volts or counts), "displacement" and so on."""
    return _QUANTITY_OF.get(standard_units(word) or "")


def to_si(word: str | None) -> float | None:
    """Metres per second squared in one of these units, or None if they are not an acceleration's."""
    return ACCELERATIONS.get(standard_units(word) or "")


def to_celsius(values: Floats, word: str | None) -> Floats:
    units = standard_units(word)
    if units in ("°f", "degf", "fahrenheit"):
        return (values - 32) / 1.8
    return values - 273.15 if units in ("k", "kelvin") else values
