"""Where a channel's miniSEED records must be decoded apart: libmseed would join any within half a sample."""

from typing import Any, Literal

import numpy as np
from pymseed import MS3Record

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.readers.faults import parsing

TEAR = 0.05  # of a sample; a smaller step in the clock is no tear
STAMP_SECONDS = 1e-4  # the resolution of miniSEED 2's times
FEWEST_FOR_JITTER = 8
MOST_BLOCKETTES = 4
CORRECTION_APPLIED = 2
_SECONDS = np.array([3600.0, 60.0, 1.0])
_VERSION_2 = np.dtype({"names": ["time", "fraction", "count", "flags", "correction", "next"],
                       "formats": ["3u1", "u2", "u2", "u1", "i4", "u2"],
                       "offsets": [24, 28, 30, 36, 40, 46]})  # fmt: skip
_BLOCKETTE = np.dtype([("kind", "u2"), ("next", "u2"), ("encoding", "u1"), ("microseconds", "i1")])
_VERSION_3 = np.dtype({"names": ["nanoseconds", "time", "encoding", "count"],
                       "formats": ["<u4", "3u1", "u1", "<u4"],
                       "offsets": [4, 12, 15, 24]})  # fmt: skip


def tears(data: bytes, records: Integers) -> tuple[list[int], float]:
    """The records that change the encoding or leave the grid of those before, and how many samples off is a tear.

    Where every stamp jitters, as a computer's clock makes them, only a step well beyond the jitter is one.
    """
    starts = records[:, 0]
    with parsing("miniSEED"):
        rate = MS3Record.parse(data[starts[0] : records[0, 1]]).samprate
    seconds, counts, encodings = (_version_3 if data.startswith(b"MS", starts[0]) else _version_2)(data, starts)
    steps = (np.diff(seconds) + 43200) % 86400 - 43200
    return off_grid(steps * rate - counts[:-1], rate, encodings[1:] != encodings[:-1])


def off_grid(slips: Floats, rate: float, changed: Booleans) -> tuple[list[int], float]:
    """As `tears`, given by how many samples each record misses the end of the last, and whether it is unlike it."""
    jitter = np.sort(np.abs(slips))[len(slips) // 4] if len(slips) >= FEWEST_FOR_JITTER else 0.0
    tolerance = min(max(TEAR, 1.5 * STAMP_SECONDS * rate, 12 * float(jitter)), 0.5)
    if not changed.any() and np.abs(np.cumsum(slips)).max(initial=0) <= tolerance:
        return [], tolerance
    found, astray = [], 0.0
    for index, (slip, change) in enumerate(zip(slips.tolist(), changed.tolist(), strict=True), 1):
        if abs(astray := astray + slip) > tolerance or change:
            found.append(index)
            astray = 0.0
    return found, tolerance


def _version_2(data: bytes, starts: Integers) -> tuple[Floats, Integers, Integers]:
    """Each record's time of day, count and encoding."""
    order: Literal["<", ">"] = ">" if 1900 <= int.from_bytes(data[starts[0] + 20 : starts[0] + 22]) <= 2100 else "<"
    head = _at(data, starts, _VERSION_2.newbyteorder(order))
    unapplied = head["correction"] * (head["flags"] & CORRECTION_APPLIED == 0)
    seconds = head["time"] @ _SECONDS + STAMP_SECONDS * (head["fraction"] + unapplied)
    encodings, following = np.zeros(len(starts), int), head["next"]
    for _ in range(MOST_BLOCKETTES):
        if not following.any():
            break
        blockette, present = _at(data, starts + following, _BLOCKETTE.newbyteorder(order)), following > 0
        kind, following = blockette["kind"] * present, blockette["next"] * present
        encodings += (kind == 1000) * blockette["encoding"]
        seconds += (kind == 1001) * blockette["microseconds"] / 1e6
    return seconds, head["count"], encodings


def _version_3(data: bytes, starts: Integers) -> tuple[Floats, Integers, Integers]:
    head = _at(data, starts, _VERSION_3)
    return head["time"] @ _SECONDS + head["nanoseconds"] / 1e9, head["count"], head["encoding"]


def _at(data: bytes, places: Integers, fields: np.dtype) -> Any:
    last = len(data) - fields.itemsize
    return np.ndarray(last + 1, f"V{fields.itemsize}", data, strides=1)[np.minimum(places, last)].view(fields)
