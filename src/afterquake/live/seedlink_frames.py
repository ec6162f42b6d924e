"""The packets in the bytes that a SeedLink server sends."""

import struct
from collections.abc import Iterator, Mapping

from pymseed import MS3Record, PymseedError, clibmseed, ffi

from afterquake.live.buffer import Samples

HEADER_3 = 8  # "SL" and a sequence number in hexadecimal; the record tells its own length
USUAL_RECORD = 512
SHORTEST_RECORD = 64
HEADER_4 = struct.Struct("<2sccIQB")  # "SE", format, subformat, and the payload's length, number and station's length
LONGEST_PAYLOAD = 2**20


class Frames:
    """Of one connection. Once it has `ended`, nothing more of it can be read."""

    def __init__(self, version: int, channels: Mapping[str, str]) -> None:
        """`channels` gives the name of each wanted FDSN source identifier."""
        self._frame = self._frame_4 if version == 4 else self._frame_3
        self._channels, self._unread = channels, b""
        self._record, self._format = MS3Record(), ffi.new("uint8_t *")
        self.numbers: dict[str, int] = {}  # of each channel's last packet
        self.corrupt = 0
        self.ended: str | None = None

    def read(self, received: bytes) -> Iterator[tuple[str, Samples]]:
        data, position, record = self._unread + received, 0, self._record
        while not self.ended and (frame := self._frame(data, position)) and frame[1] <= len(data):
            begin, position, number = frame
            if number is None:
                continue
            try:
                record.parse_into(data[begin:position], unpack_data=True)
                channel, rate, code = self._channels.get(record.sourceid), record.samprate, record.sampletype
                if channel and rate > 0 and code in ("i", "f", "d") and (count := len(samples := record.datasamples)):
                    start, self.numbers[channel] = record.starttime / 1e9, number
                    yield channel, Samples(start, start + count / rate, rate, code, samples.tobytes())
            except (PymseedError, ValueError):
                self.corrupt += 1
        self._unread = data[position:]

    def _frame_3(self, data: bytes, position: int) -> tuple[int, int, int | None] | None:
        """Where the payload begins and ends, and its number if it is data. None until enough has come."""
        begin = position + HEADER_3
        if not self._opens(data, position, b"SL") or len(data) < begin + SHORTEST_RECORD:
            return None
        head = data[begin : begin + USUAL_RECORD]
        length = clibmseed.ms3_detect(head, len(head), self._format)
        try:
            number = int(data[position + 2 : begin], 16)
        except ValueError:  # INFO
            number = None
        return begin, begin + (length if 0 < length <= LONGEST_PAYLOAD else USUAL_RECORD), number

    def _frame_4(self, data: bytes, position: int) -> tuple[int, int, int | None] | None:
        if not self._opens(data, position, b"SE") or len(data) < position + HEADER_4.size:
            return None
        _, form, subform, length, number, named = HEADER_4.unpack_from(data, position)
        begin = position + HEADER_4.size + named
        if length > LONGEST_PAYLOAD or form + subform == b"JE":
            self.ended = f"it sent an error ({data[begin : begin + 200]!r})"
        return begin, begin + length, number if form in b"23" else None

    def _opens(self, data: bytes, position: int, signature: bytes) -> bool:
        if not (opens := data.startswith(signature, position)) and len(data) > position + 1:
            self.ended = f"it sent {data[position : position + 40]!r} in place of a packet"
        return opens
