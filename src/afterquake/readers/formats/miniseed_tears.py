"""Where a channel's miniSEED records must be decoded apart: libmseed would join any within half a sample."""

from typing import Any

import numpy as np

from afterquake.nouns.arrays import Floats, Integers

TEAR = 0.05  # of a sample; a smaller step in the clock is no tear
STAMP_SECONDS = 1e-4  # the resolution of miniSEED 2's times
FEWEST_FOR_JITTER = 8
MOST_BLOCKETTES = 4


def tears(data: bytes, starts: Integers, rate: float) -> tuple[list[int], float]:
    """The records that change the encoding or leave the grid of those before, and how many samples off is a tear.

    Where every stamp jitters, as a computer's clock makes them, only a step well beyond the jitter is one.
    """
    raw = np.frombuffer(data, np.uint8)
    seconds, counts, encodings = (_version_3 if data.startswith(b"MS", starts[0]) else _version_2)(raw, starts)
    steps = (np.diff(seconds) + 43200) % 86400 - 43200
    slips = steps * rate - counts[:-1]
    jitter = np.sort(np.abs(slips))[len(slips) // 4] if len(slips) >= FEWEST_FOR_JITTER else 0.0
    tolerance = min(max(TEAR, 1.5 * STAMP_SECONDS * rate, 12 * float(jitter)), 0.5)
    changed = encodings[1:] != encodings[:-1]
    if not changed.any() and np.abs(np.cumsum(slips)).max(initial=0) <= tolerance:
        return [], tolerance
    found, astray = [], 0.0
    for index, (slip, change) in enumerate(zip(slips.tolist(), changed.tolist(), strict=True), 1):
        if abs(astray := astray + slip) > tolerance or change:
            found.append(index)
            astray = 0.0
    return found, tolerance


def _version_2(raw: Any, starts: Integers) -> tuple[Floats, Integers, Integers]:
    """Each record's time of day, count and encoding."""
    order = ">" if 1900 <= _field(raw, starts[:1] + 20, ">u2")[0] <= 2100 else "<"
    hour, minute, second, flags = (raw[starts + place].astype(int) for place in (24, 25, 26, 36))
    unapplied = _field(raw, starts + 40, f"{order}i4") * ((flags & 2) == 0)
    seconds = 3600 * hour + 60 * minute + second + STAMP_SECONDS * (_field(raw, starts + 28, f"{order}u2") + unapplied)
    encodings, blockette = np.zeros(len(starts), int), _field(raw, starts + 46, f"{order}u2")
    for _ in range(MOST_BLOCKETTES):
        if not blockette.any():
            break
        kind = _field(raw, starts + blockette, f"{order}u2") * (blockette > 0)
        encodings += (kind == 1000) * _field(raw, starts + blockette + 4, "u1")
        seconds += (kind == 1001) * 1e-6 * _field(raw, starts + blockette + 5, "i1")
        blockette = _field(raw, starts + blockette + 2, f"{order}u2") * (blockette > 0)
    return seconds, _field(raw, starts + 30, f"{order}u2"), encodings


def _version_3(raw: Any, starts: Integers) -> tuple[Floats, Integers, Integers]:
    hour, minute, second, encodings = (raw[starts + place].astype(int) for place in range(12, 16))
    seconds = 3600 * hour + 60 * minute + second + 1e-9 * _field(raw, starts + 4, "<u4")
    return seconds, _field(raw, starts + 24, "<u4"), encodings


def _field(raw: Any, places: Integers, kind: str) -> Integers:
    size = np.dtype(kind).itemsize
    return np.ndarray(len(raw) - size + 1, kind, raw, strides=1)[np.minimum(places, len(raw) - size)].astype(int)
