"""Packets from a SeedLink server, through any number of lost connections."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple

from pymseed import PymseedError
from seedlink_client import SeedLink, SeedLinkError

from afterquake.core.arrays import Floats
from afterquake.errors import InputError
from afterquake.live.seed_names import FORM, stream_of

log = logging.getLogger("afterquake")

RETRY_SECONDS = 1.0
REPLY_SECONDS = 10.0
IDLE_SECONDS = 60.0  # a link that died without a word is noticed after this long
INBOX_PACKETS = 4000  # beyond these, reading pauses and the server holds the data


class Samples(NamedTuple):
    channel: str
    start: float  # POSIX seconds
    rate: float
    values: Floats
    form: str


def check_address(address: str) -> None:
    try:
        SeedLink.from_server_string(address)
    except ValueError as error:
        raise InputError(f"{address}: not a SeedLink address. Give HOST:PORT, such as 127.0.0.1:18000.") from error


class Subscription(threading.Thread):
    """Resumes by the data's time. Sequence numbers would lose data: a restarted server numbers its packets anew,
    and one with a single ring takes the newest number for all stations."""

    def __init__(self, address: str, channels: Iterable[str], resume_at: Callable[[], float | None]) -> None:
        super().__init__(daemon=True)
        self.address, self._resume_at = address, resume_at
        self._streams = {channel: stream_of(channel) for channel in channels}
        self._inbox: deque[Samples] = deque()
        self._stopped = threading.Event()
        self._client = SeedLink()
        self._failing = self._paused = self._holding = False
        self.was_behind = False  # at the last `take`, more was waiting at the server

    def take(self) -> list[Samples]:
        """All that has come. A burst is let in first, as this thread's work would starve the reader of the GIL."""
        waiting = -INBOX_PACKETS
        while waiting + 10 <= (waiting := len(self._inbox)) < INBOX_PACKETS:
            time.sleep(0.002)
        self.was_behind = self._holding or waiting >= INBOX_PACKETS
        return [self._inbox.popleft() for _ in range(waiting)]

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the packets with the server for a moment, and the processor to more pressing work."""
        self._paused = True
        try:
            yield
        finally:
            self._paused = False

    def stop(self) -> None:
        self._stopped.set()
        with suppress(AttributeError):  # the reader may be closing it at the same moment
            self._client.close()

    def run(self) -> None:
        logging.getLogger("seedlink_client.client").setLevel(logging.ERROR)  # we say it once, not at each try
        while not self._stopped.is_set():
            try:
                self._read()
            except Exception as error:  # whatever a server sends, this thread goes on
                if not self._failing and not self._stopped.is_set():
                    log.warning("SeedLink %s: %s. Trying again until data come.", self.address, error)
                self._failing = True
            self._stopped.wait(RETRY_SECONDS)

    def _read(self) -> None:
        client = self._client = SeedLink.from_server_string(
            self.address,
            timeout=REPLY_SECONDS,
            idle_timeout=IDLE_SECONDS,
            clientname="afterquake",
            clientversion=version("afterquake"),  # version 4 of the protocol wants both
        )
        stations: dict[str, list[str]] = {}
        for stream in self._streams.values():
            stations.setdefault(f"{stream.network}_{stream.station}", []).append(stream.location + stream.channel)
        for station, selectors in stations.items():
            client.add_stream(station, selectors)
        if (resume_at := self._resume_at()) is not None:
            client.set_timewindow(datetime.fromtimestamp(int(resume_at) - 1, UTC))
        names = {stream.source_id: channel for channel, stream in self._streams.items()}
        with client:
            declared = client.server_capabilities.get(FORM)
            for packet in client.collect(reconnect=False):
                while (self._paused or len(self._inbox) >= INBOX_PACKETS) and not self._stopped.wait(0.01):
                    self._holding = True
                self._holding = False
                if self._stopped.is_set():
                    return
                try:
                    record = packet.record()
                    channel, rate = names.get(record.sourceid), record.samprate
                    if channel is None or rate <= 0 or not record.unpack_data() or record.sampletype == "t":
                        continue
                except (PymseedError, SeedLinkError, ValueError) as error:
                    log.warning("SeedLink %s: a corrupt packet was left as a gap (%s).", self.address, error)
                    continue
                form = str(declared or ("counts" if record.sampletype == "i" else "plain"))
                self._inbox.append(Samples(channel, record.starttime / 1e9, rate, record.np_datasamples.copy(), form))
                self._failing = False
