"""What the agencies' text formats share: numbers in fields of fixed width, and counts that must be met."""

import re
from datetime import UTC, datetime

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.readers.faults import damaged, declined
from afterquake.readers.file import File
from afterquake.readers.tables.clock import round_rate
from afterquake.readers.text import decode, with_newlines
from afterquake.readers.trace import Clock


def text_of(file: File) -> str:
    return with_newlines(decode(file.read().rstrip(b"\0\x1a")))


def fixed_numbers(lines: list[str], width: int, count: int | None = None) -> Floats:
    lines = [line.rstrip() for line in lines]
    if broken := next((line for line in lines if len(line) % width), None):
        if broken is next(filter(None, reversed(lines))) and len(broken) < len(lines[0]):
            raise damaged("it ends in the middle of a number")
        raise declined(f"the line {broken[:40]!r} does not hold whole numbers {width} wide")
    fields = np.frombuffer("".join(lines).encode("ascii", "replace").upper().replace(b"D", b"E"), f"S{width}")
    return counted(_as_floats(fields), count)


def free_numbers(text: str, count: int | None) -> Floats:
    """Numbers between blanks, or run together by a minus sign."""
    words = re.sub(r"(?<=[\d.])-", " -", text.upper().replace("D", "E")).split()
    if len(words) > 3 and not text[-1].isspace():
        last, *others = (len(word.lstrip("-")) for word in words[:-30:-1])
        if last < min(others) == max(others):
            raise damaged("it ends in the middle of a number")
    return counted(_as_floats(np.array(words, object)), count)


def counted(values: Floats, count: int | None) -> Floats:
    """Some writers fill the last line with zeros."""
    if count is not None and (len(values) < count or len(values) > count + 10 or values[count:].any()):
        fault = damaged if len(values) < count else declined
        raise fault(f"its header states {count} values, but it holds {len(values)}")
    return values[:count]


def whole_numbers(values: Floats) -> list[int]:
    if not (np.abs(values) < 2**53).all():
        raise declined("its header holds a value that is no whole number")
    return list(map(int, values))


def number(text: str) -> float:
    return float(_as_floats(np.array([text], object))[0])


def found(pattern: str, text: str, what: str) -> re.Match[str]:
    if match := re.search(pattern, text, re.IGNORECASE | re.MULTILINE):
        return match
    raise declined(f"its header does not state {what}")


def step_of(rate: float) -> float:
    return 1 / rate if rate else 0.0


def even_clock(step: float, start: float | None) -> Clock:
    """The channels of an undated record still start together."""
    if not 1e-9 < step < 1e9:
        raise declined(f"its header states a time step of {step:g} s")
    return Clock(round_rate(1 / step, 10**6), start or 0.0, dated=start is not None)


def film_clock(times: Floats, start: float | None) -> Clock:
    """A trace digitised from film has points where it bends, so a long step between them is no gap."""
    if len(times) < 2 or not times[-1] > times[0] or (np.diff(times) < -0.1).any():
        raise declined("its times do not advance")
    rate = float(np.rint((len(times) - 1) / (times[-1] - times[0]))) or 1.0
    positions = (np.maximum.accumulate(times) - times[0]) * rate
    return Clock(rate, (start or 0.0) + times[0], start is not None, positions, gapless=True)


def epoch_seconds(year: float, month: float, day: float, hour: float, minute: float, second: float) -> float | None:
    """None for the placeholders that stand for an unknown date."""
    year += 0 if year > 99 or year < 0 else 1900 if year > 30 else 2000
    if not abs(second) < 86400:
        return None
    try:
        return datetime(int(year), int(month), int(day), int(hour), int(minute), tzinfo=UTC).timestamp() + second
    except (ValueError, OverflowError):
        return None


def _as_floats(fields: np.ndarray) -> Floats:
    try:
        return fields.astype(float)
    except ValueError as error:
        raise declined(f"a value is not a number ({str(error).split(':')[-1].strip()[:40]})") from None
