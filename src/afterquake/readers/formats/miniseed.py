"""miniSEED 2 and 3. Only the headers are read at first; samples are decoded when a window needs them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from pymseed import MS3Record, MS3TraceList, clibmseed, ffi, sourceid2nslc

from afterquake.core.arrays import Integers
from afterquake.readers.faults import damaged, declined, parsing
from afterquake.readers.file import File
from afterquake.readers.formats.miniseed_time_tears import tears
from afterquake.readers.formats.seismic import seed_trace
from afterquake.readers.trace import Clock, Content

CHUNK_BYTES = 2**22
PIECE_BYTES = 2**16
SHORTEST_RECORD = 128


@dataclass(frozen=True, slots=True)
class _Piece:
    """A continuous segment within some records of one channel."""

    records: Integers  # where each begins and ends in the file
    segment: int


@dataclass(eq=False)
class _Trace:
    file: File
    start: float
    rate: float
    pieces: list[_Piece] = field(default_factory=list)
    bounds: list[int] = field(default_factory=lambda: [0])
    decoded: tuple[int, Any] | None = None

    def __len__(self) -> int:
        return self.bounds[-1]

    def __getitem__(self, part: slice) -> Any:
        begin, end, _ = part.indices(len(self))
        indices = range(bisect_right(self.bounds, begin) - 1, bisect_right(self.bounds, end - 1))
        parts = [self._decode(n)[max(begin - self.bounds[n], 0) : end - self.bounds[n]] for n in indices]
        if end == len(self):
            self.decoded = None
        return np.concatenate(parts) if parts else np.empty(0)

    def first_record(self) -> Any:
        begin, end = self.pieces[0].records[0]
        with self.file.open() as stream, parsing("miniSEED"):
            stream.seek(begin)
            values = MS3Record.parse(stream.read(end - begin), unpack_data=True).np_datasamples.copy()
        return values if len(values) else self[:1000]

    def _decode(self, index: int) -> Any:
        if self.decoded is None or self.decoded[0] != index:
            piece = self.pieces[index]
            with self.file.open() as stream, parsing("miniSEED"):
                stream.seek(first := piece.records[0, 0])
                data = _joined(stream.read(piece.records[-1, 1] - first), piece.records - first)
                with MS3TraceList.from_buffer(data, unpack_data=True) as traces:
                    values = traces[0][piece.segment].np_datasamples.copy()
            if len(values) != self.bounds[index + 1] - self.bounds[index]:
                raise damaged("a record holds fewer samples than its header states")
            self.decoded = index, values
        return self.decoded[1]


def skim(file: File) -> Content:
    """Its channels' names and times, with nothing decoded."""
    return read(file, exact=False)


def read(file: File, exact: bool = True) -> Content:
    by_source: dict[str, list[_Trace]] = defaultdict(list)
    end = 0
    for offset, data, records, tear in _pieces(file, exact):
        end = max(end, offset + int(records[-1, 1]))
        with parsing("miniSEED"), MS3TraceList.from_buffer(_joined(data, records)) as traces:
            for number, segment in enumerate(traces[0] if len(traces) else ()):
                start, rate, own = segment.starttime_seconds, segment.samprate, by_source[traces[0].sourceid]
                if rate <= 0 or not segment.samplecnt:  # a log
                    continue
                last = own[-1] if own else None
                if not last or last.rate != rate or abs((start - last.start) * rate - len(last)) > tear:
                    own.append(last := _Trace(file, start, rate))
                last.pieces.append(_Piece(records + offset, number))
                last.bounds.append(len(last) + segment.samplecnt)
    if not end:
        raise damaged("it ends within its first record")
    found = []
    for source, own in by_source.items():
        some = own[0].first_record() if own and exact else np.empty(0)
        for one in own if some.dtype.kind != "S" else ():  # text is a log
            found.append(seed_trace(".".join(sourceid2nslc(source)), one, some, Clock(one.rate, one.start, dated=True)))
    with file.open() as stream:
        stream.seek(end)
        whole = not (rest := stream.read(SHORTEST_RECORD)) or (len(rest) == SHORTEST_RECORD and _is_padding(rest))
    cut = () if whole else ("It ends in the middle of a record, which is left out. It may be cut short.",)
    return Content(f"miniSEED {3 if file.head.startswith(b'MS') else 2}", tuple(found), cut)


def _pieces(file: File, exact: bool) -> Iterator[tuple[int, bytes, Integers, float]]:
    """Records of one channel at a time, so that an interleaved file is not decoded once for every channel."""
    version, offset = ffi.new("uint8_t *"), 0
    with file.open() as stream:
        while data := stream.read(CHUNK_BYTES):
            pointer, position = ffi.from_buffer(data), 0
            channels: dict[bytes, list[int]] = defaultdict(list)
            while (left := len(data) - position) >= 48:
                length = clibmseed.ms3_detect(pointer + position, left, version)
                if length > left or (length <= 0 and left < 256):
                    break
                if length <= 0 and _is_padding(data[position : position + SHORTEST_RECORD]):
                    position += SHORTEST_RECORD
                    continue
                if length == 0 or (length < 0 and not offset + position):
                    raise declined("its records do not state their length")
                if length < 0:
                    raise damaged(f"no miniSEED record begins at byte {offset + position}")
                name = (8, 20) if version[0] == 2 else (40, 40 + data[position + 33])
                # A file that starts with one channel in one layout, as an archive's do, is taken many records at once.
                count = _alike(data, length) if version[0] == 2 and not position else 1
                edges = channels[data[position + name[0] : position + name[1]]]
                edges += (
                    (np.arange(1, 2 * count + 1) // 2 * length).tolist() if count > 1 else (position, position + length)
                )
                position += count * length
            if not position:
                return
            for edges in channels.values():
                records = np.reshape(edges, (-1, 2))
                breaks, tear = tears(data, records) if exact else ([], 0.5)
                most = max(1, PIECE_BYTES // (edges[1] - edges[0]))
                for begin, end in pairwise(sorted({*range(0, len(records), most), *breaks, len(records)})):
                    yield offset, data, records[begin:end], tear
            offset += position
            stream.seek(offset)


def _alike(data: bytes, length: int) -> int:
    """How many miniSEED 2 records in a row have the first one's channel, and state its length as it does."""
    records = np.frombuffer(data, np.uint8, len(data) // length * length).reshape(-1, length)
    if data[46:50] not in (b"\0\x30\x03\xe8", b"\x30\0\xe8\x03"):  # blockette 1000 comes first, in either byte order
        return 1
    heads = records[:, [*range(6, 20), *range(46, 50), 54]]
    return int(np.append((heads == heads[0]).all(axis=1), False).argmin())


def _is_padding(data: bytes) -> bool:
    """A logger's unused space, or SEED's blank record, which holds only its number."""
    return not data[6:].strip(b"\0 ")


def _joined(data: bytes, records: Integers) -> bytes:
    if (records[1:, 0] == records[:-1, 1]).all():
        return data[records[0, 0] : records[-1, 1]]
    return b"".join(data[begin:end] for begin, end in records.tolist())
