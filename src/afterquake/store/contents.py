"""How assessments, waveforms and reports are kept as bytes. Nothing is pickled."""

import io
import json
import zlib
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from afterquake.core.assessment import Assessment, seriousness
from afterquake.core.building import Building
from afterquake.core.record import Channel, Record
from afterquake.core.serialisation import from_plain

Json = dict[str, Any]

UNPLACED_SHARE = 0.9  # of a loss that has no interval: what stands for its lower end
QUIET_BYTES = 1140  # of a body every 300 s: 120 MB a year, and 150 with rows and indexes
QUIET_FIGURES = 4


class Gravity(NamedTuple):
    """What ranks assessments of one verdict."""

    severity: str | None
    grade: int  # the damage state's number, where drift that is damage by itself counts even with no severity
    loss: float  # the largest share of stiffness that was found lost
    least_loss: float  # the lower end of that loss's interval
    demand: float  # the largest ratio of a drift to its limit


def gravity(assessment: Assessment) -> Gravity:
    loss, found = assessment.loss, (assessment.places, assessment.storeys, assessment.members)
    least = min((one.interval[0] for kind in found for one in kind if one.loss == loss), default=UNPLACED_SHARE * loss)
    demand = max((drift.demand / drift.limit for drift in assessment.drifts), default=0.0)
    return Gravity(assessment.severity, int(seriousness(assessment)[1]), loss, least, demand)


def described(text: str) -> Building:
    """The building of a row's `description`."""
    return from_plain(Building, json.loads(text))


def pack_quiet(printed: Json) -> bytes:
    """A quiet window's body, with as much of it as fits.

    Its numbers are rounded first. Then the losses go, none of which is more than noise.
    """
    text = json_text(printed)
    if len(packed := pack_text(text)) <= QUIET_BYTES:
        return packed
    rounded = json.loads(text, parse_float=lambda number: float(f"{float(number):.{QUIET_FIGURES}g}"))
    rounded |= {name: printed[name] for name in ("start", "end")}
    for left_out in ((), ("members",), ("members", "storeys"), ("members", "storeys", "unseen")):
        if len(packed := pack_text(json_text(rounded | {name: [] for name in left_out}))) <= QUIET_BYTES:
            break
    return packed


def unpack_json(content: bytes) -> Json:
    return json.loads(unpack_text(content))


def json_text(value: Any) -> str:
    """With null for NaN and infinity, which JSON lacks."""
    finite = json.loads(json.dumps(value, default=np.generic.item), parse_constant=lambda _: None)
    return json.dumps(finite, separators=(",", ":"))


def pack_text(text: str) -> bytes:
    return zlib.compress(text.encode(errors="replace"))


def unpack_text(content: bytes) -> str:
    return zlib.decompress(content).decode()


def pack_record(record: Record) -> bytes:
    about = {
        "name": record.name,
        "channels": [[channel.name, channel.units] for channel in record.channels],
        "sample_rate": record.sample_rate,
        "time": record.time and record.time.isoformat(),
        "start": record.start,
        "synchronised": record.synchronised,
    }
    narrow = record.values.astype(np.float32)
    stream = io.BytesIO()
    values = narrow if np.array_equal(narrow, record.values, equal_nan=True) else record.values
    np.savez(stream, values=values, about=json_text(about | {"dtype": record.values.dtype.name}))
    return stream.getvalue()


def unpack_record(content: bytes) -> Record:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        about = json.loads(str(arrays["about"]))
        values = arrays["values"].astype(about["dtype"])
    channels = tuple(Channel(*channel) for channel in about["channels"])
    time = about["time"] and datetime.fromisoformat(about["time"])
    return Record(about["name"], channels, values, about["sample_rate"], time, about["start"], about["synchronised"])


def shaking_summary(printed: Json) -> Json:
    """An event's peaks, from the `accelerations`, `drifts` and `shaking` of `assess --json`."""
    floors, drifts, shaking = printed["accelerations"], printed["drifts"], printed["shaking"] or {}
    return {
        "peak_acceleration": max((floor["peak"] for floor in floors), default=0.0),
        "peak_ground_acceleration": max((one["peak"] for one in floors if one["floor"] == 0), default=None),
        "peak_drift": max((drift["peak"] for drift in drifts if drift["peak"] is not None), default=None),
        "accelerations": floors,
        "drifts": drifts,
        "exceeded": shaking.get("exceeded", []),
        "unmeasured": shaking.get("unmeasured"),
    }
