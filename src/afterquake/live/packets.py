"""Samples as the miniSEED records that a digitiser would have sent."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pymseed import DataEncoding, MS3Record

from afterquake.core.arrays import Floats
from afterquake.core.record import Record
from afterquake.live.seed_names import Stream, stream_of
from afterquake.signals.gaps import runs

RECORD_BYTES = 512
PAYLOAD_BYTES = 432  # of a record, less its header and blockettes
PACKET_SECONDS = 1.0
ENCODINGS = {"i": DataEncoding.INT32, "f": DataEncoding.FLOAT32, "d": DataEncoding.FLOAT64}


class Packet(NamedTuple):
    stream: Stream
    start: float  # POSIX seconds
    rate: float
    samples: Floats  # int32, float32 or float64; few enough for one miniSEED record

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / self.rate

    def encode(self) -> bytes:
        code = self.samples.dtype.char
        record = _header(self.stream, self.start, ENCODINGS[code])
        record.samprate = self.rate
        (payload,) = record.generate(np.ascontiguousarray(self.samples), code)
        return payload


def packets_of(record: Record, start: float) -> Iterator[Packet]:
    values, rate = _narrowest(record.values), record.sample_rate
    streams = [stream_of(channel.name) for channel in record.channels]
    whole = [bool(np.isfinite(row).all()) for row in values]
    most = max(1, round(PACKET_SECONDS * rate))
    length = math.ceil(most / math.ceil(most * values.itemsize / PAYLOAD_BYTES))
    for first in range(0, values.shape[1], length):
        for stream, samples, has_no_gap in zip(streams, values[:, first : first + length], whole, strict=True):
            if has_no_gap:
                yield Packet(stream, start + first / rate, rate, samples)
                continue
            starts, stops = runs(np.isfinite(samples))
            for begin, end in zip(starts.tolist(), stops.tolist(), strict=True):
                yield Packet(stream, start + (first + begin) / rate, rate, samples[begin:end])


def info_records(text: str) -> list[bytes]:
    return list(_header(Stream("XX", "INFO", "", "INF"), time.time(), DataEncoding.TEXT).generate(text, "t"))


def _header(stream: Stream, start: float, encoding: int) -> MS3Record:
    record = MS3Record(reclen=RECORD_BYTES, encoding=encoding)
    record.formatversion = 2
    record.sourceid = stream.source_id
    record.starttime = round(start * 1e6) * 1000
    return record


def _narrowest(values: Floats) -> Floats:
    """The smallest encoding that changes no sample."""
    with np.errstate(all="ignore"):
        for narrow in (values.astype(np.int32), values.astype(np.float32)):
            if np.array_equal(narrow, values, equal_nan=True):
                return narrow  # type: ignore[return-value]
    return values.astype(np.float64, copy=False)
