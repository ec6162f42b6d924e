"""How assessments, waveforms and reports are kept as bytes. Nothing is pickled."""

import io
import json
import zlib
from datetime import datetime
from typing import Any

import numpy as np

from afterquake.core.record import Channel, Record
from afterquake.core.shaking import Shaking

Json = dict[str, Any]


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


def shaking_summary(shaking: Shaking) -> Json:
    return {
        "peak_acceleration": max((floor.peak for floor in shaking.accelerations), default=0.0),
        "peak_ground_acceleration": max((one.peak for one in shaking.accelerations if one.floor == 0), default=None),
        "peak_drift": max((drift.peak for drift in shaking.drifts), default=None),
        "accelerations": [vars(floor) for floor in shaking.accelerations],
        "drifts": [vars(drift) for drift in shaking.drifts],
        "exceeded": shaking.exceeded,
        "unmeasured": shaking.unmeasured,
    }
