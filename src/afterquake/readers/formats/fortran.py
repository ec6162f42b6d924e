"""What the agencies' text formats share: numbers in fields of fixed width, and counts that must be met."""

import re
from datetime import UTC, datetime

import numpy as np

from afterquake.errors import InputError
from afterquake.nouns.arrays import Floats
from afterquake.readers.file import File
from afterquake.readers.tables.clock import round_rate
from afterquake.readers.text import decode, with_newlines
from afterquake.readers.trace import Clock

CUT_SHORT = "It is damaged or cut short: download it again."
_COMPASS = {"n": 0.0, "north": 0.0, "e": 90.0, "east": 90.0, "s": 180.0, "south": 180.0, "w": 270.0, "west": 270.0}


def text_of(file: File) -> str:
    return with_newlines(decode(file.read().rstrip(b"\0\x1a")))


def fixed_numbers(lines: list[str], width: int, count: int | None = None) -> Floats:
    lines = [line.rstrip() for line in lines]
    if broken := next((line for line in lines if len(line) % width), None):
        raise InputError(f"the line {broken[:40]!r} does not hold whole numbers {width} wide. {CUT_SHORT}")
    fields = np.frombuffer("".join(lines).upper().replace("D", "E").encode("ascii", "replace"), f"S{width}")
    return counted(_as_floats(fields), count)


def free_numbers(text: str, count: int | None) -> Floats:
    """Numbers between blanks, or run together by a minus sign."""
    words = re.sub(r"(?<=[\d.])-", " -", text.upper().replace("D", "E")).split()
    if len(words) > 3 and not text[-1].isspace():
        last, *others = (len(word.lstrip("-")) for word in words[:-30:-1])
        if last < min(others) == max(others):
            raise InputError(f"it ends in the middle of a number. {CUT_SHORT}")
    return counted(_as_floats(np.array(words, object)), count)


def counted(values: Floats, count: int | None) -> Floats:
    """Some writers fill the last line with zeros."""
    if count is not None and (len(values) < count or len(values) > count + 10 or values[count:].any()):
        raise InputError(f"its header states {count} values, but it holds {len(values)}. {CUT_SHORT}")
    return values[:count]


def found(pattern: str, text: str, what: str) -> re.Match[str]:
    if match := re.search(pattern, text, re.IGNORECASE | re.MULTILINE):
        return match
    raise InputError(f"its header does not state {what}. {CUT_SHORT}")


def even_clock(step: float, start: float | None) -> Clock:
    """The channels of an undated record still start together."""
    if not 1e-9 < step < 1e9:
        raise InputError(f"its header states a time step of {step:g} s. {CUT_SHORT}")
    return Clock(round_rate(1 / step, 10**6), start or 0.0, dated=start is not None)


def film_clock(times: Floats, start: float | None) -> Clock:
    """A trace digitised from film has points where it bends, so a long step between them is no gap."""
    if len(times) < 2 or not times[-1] > times[0] or (np.diff(times) < -0.1).any():
        raise InputError(f"its times do not advance. {CUT_SHORT}")
    rate = float(np.rint((len(times) - 1) / (times[-1] - times[0]))) or 1.0
    positions = (np.maximum.accumulate(times) - times[0]) * rate
    return Clock(rate, (start or 0.0) + times[0], start is not None, positions, gapless=True)


def epoch_seconds(year: float, month: float, day: float, hour: float, minute: float, second: float) -> float | None:
    """None for the placeholders that stand for an unknown date."""
    year += 0 if year > 99 or year < 0 else 1900 if year > 30 else 2000
    try:
        return datetime(int(year), int(month), int(day), int(hour), int(minute), tzinfo=UTC).timestamp() + second
    except (ValueError, OverflowError):
        return None


def direction(word: str) -> str | float | None:
    """From "360 Deg", "UP" or "E". Words such as "Tran" and "H1" give no azimuth."""
    first = next(iter(word.lower().split()), "")
    if re.fullmatch(r"\d{1,3}", first) and int(first) <= 360:
        return float(int(first) % 360)
    return {"up": "z", "ud": "z", "z": "z", "down": "-z", "dwn": "-z"}.get(first, _COMPASS.get(first))


def _as_floats(fields: np.ndarray) -> Floats:
    try:
        return fields.astype(float)
    except ValueError as error:
        raise InputError(f"a value is not a number ({str(error).split(':')[-1].strip()[:40]}). {CUT_SHORT}") from None
