"""Packets from a SeedLink server, through any number of lost connections."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from statistics import median
from typing import NamedTuple

from afterquake.live.buffer import Samples
from afterquake.live.messages import plain
from afterquake.live.seed_names import Form, Stream, stream_of
from afterquake.live.seedlink_frames import Frames
from afterquake.live.seedlink_protocol import Connection

log = logging.getLogger("afterquake")

RETRY_SECONDS = 1.0
IDLE_SECONDS = 60.0  # a link that died without a word is noticed after this long
ASK_AGAIN_SECONDS = 600.0  # for a station that no server had
GATHER_SECONDS = 0.05  # between reads, so that each brings many packets
READ_BYTES = 2**20
INBOX_BYTES = 2**22  # beyond these, reading pauses and the server holds the data
STRAGGLER_SECONDS = 3600.0
STARTING_SECONDS = 5  # for which a replay that was started with the watcher is awaited


class Session(NamedTuple):
    """One connection."""

    frames: Frames
    form: Form | None  # of its samples, if the server says
    continued: frozenset[str] = frozenset()  # channels that go on from the last one's packets, and so repeat none


def states_units(address: str) -> bool:
    """Whether the server is a replay that sends m/s2."""
    for _ in range(STARTING_SECONDS):
        with suppress(OSError), closing(Connection(address)) as connection:
            return connection.form in ("si", "unscaled")
        time.sleep(1)
    return False


class Subscription(threading.Thread):
    """Resumes each station by its data's time, since a restarted server numbers its packets anew. It goes by the
    numbers where the server refuses that, and when a building has stopped: but for a ringserver, a server withholds
    all that is dated before the time asked for, even new data from a logger whose date has been reset.

    This thread only moves bytes. Decoding them here, it would wait for the interpreter's lock at every packet.
    """

    def __init__(self, address: str, channels: Iterable[str], resume_at: Callable[[str], float | None]) -> None:
        super().__init__(daemon=True)
        self.address, self._resume_at = address, resume_at
        self._stations: dict[tuple[str, str], dict[str, Stream]] = {}
        for channel in channels:
            stream = stream_of(channel)
            self._stations.setdefault(stream[:2], {})[channel] = stream
        self._names = {one.source_id: name for streams in self._stations.values() for name, one in streams.items()}
        self._inbox: deque[tuple[Session, bytes]] = deque()
        self._stopped = threading.Event()
        self._numbers: dict[str, int] = {}  # of the last connection's packets
        self._said: set[str] = set()
        self._refuses_time = False
        self._withholds = False  # whether this connection leaves out data that are dated too early
        self.some_stopped = False  # whether a building that had been sending is silent
        self.refused: frozenset[str] = frozenset()  # the channels of stations that the server lacks
        self.ask_again = False  # whether some of those are at no other server either

    @property
    def is_behind(self) -> bool:
        """Whether more is waiting at the server."""
        return sum(len(received) for _, received in list(self._inbox)) >= INBOX_BYTES

    def take(self) -> Iterator[tuple[Session, str, Samples]]:
        """All that has come."""
        for _ in range(len(self._inbox)):
            session, received = self._inbox.popleft()
            for channel, samples in session.frames.read(received):
                yield session, channel, samples
            if session.frames.corrupt:
                self._say("corrupt packets are left as gaps.")

    def stop(self) -> None:
        self._stopped.set()

    def run(self) -> None:
        by_number = False
        while not self._stopped.is_set():
            try:
                with closing(Connection(self.address)) as connection:
                    continued = frozenset(self._numbers if by_number else ())
                    if self._ask(connection, by_number):
                        by_number = self._read(connection, continued)
                        continue
                by_number = False
                self._stopped.wait(IDLE_SECONDS)
            except Exception as error:  # whatever a server sends, this thread goes on
                by_number = False
                self._say(f"{error}. Trying again until data come.", "failing")
                self._stopped.wait(RETRY_SECONDS)

    def _say(self, text: str, about: str | None = None) -> None:
        """Once, and not at each try."""
        if (about or text) not in self._said and not self._stopped.is_set():
            self._said.add(about or text)
            log.warning("%s", plain(f"SeedLink {self.address}: {text}"))

    def _ask(self, connection: Connection, by_number: bool) -> bool:
        """Negotiate, and tell whether the server has any of the stations."""
        numbers, self._numbers = self._numbers, {}  # a server that sends nothing after them has started anew
        times = {station: self._time_of(streams) for station, streams in self._stations.items()}
        known = [at for at in times.values() if at is not None]
        # A ringserver goes back to the earliest time for all stations, so one that is long silent must not count.
        is_ring = "ringserver" in connection.greeting.lower()
        floor = median(known) - STRAGGLER_SECONDS if known and is_ring else 0.0
        ask_time = not by_number and (not self._refuses_time or bool(numbers))
        self._refuses_time = self._withholds = False
        refused: set[str] = set()
        for station, streams in self._stations.items():
            if not connection.select(streams.values()):
                refused |= streams.keys()
                continue
            if (at := times[station]) is not None and ask_time:
                self._refuses_time = True  # it may answer by hanging up
                if connection.from_time(max(at, floor) - 1):
                    self._refuses_time, self._withholds = False, not is_ring
                    continue
                self._say("it refuses time windows, so data from while the watcher was stopped are lost.")
            connection.from_packet(max((numbers[name] for name in streams if name in numbers), default=None))
        self.refused = frozenset(refused)
        if len(refused) == len(self._names):
            return False
        connection.start()
        return True

    def _time_of(self, channels: Iterable[str]) -> float | None:
        at = min((at for at in map(self._resume_at, channels) if at is not None), default=None)
        return at and min(at, time.time())  # a clock that has jumped ahead may be right again by now

    def _read(self, connection: Connection, continued: frozenset[str]) -> bool:
        """Until it is time to ask again. Tells whether that should be by number."""
        session = Session(Frames(connection.version, self._names), connection.form, continued)
        self._numbers = session.frames.numbers
        connection.socket.settimeout(RETRY_SECONDS)
        began = heard = time.monotonic()
        self._inbox.append((session, connection.unread))
        while not self._stopped.is_set() and not (self.ask_again and heard - began > ASK_AGAIN_SECONDS):
            if session.frames.ended:
                raise ConnectionError(session.frames.ended)
            if self._withholds and self.some_stopped and time.monotonic() - began > IDLE_SECONDS:
                while self._inbox and not self._stopped.wait(GATHER_SECONDS):  # a packet's number is read with it
                    pass
                return True
            if self.is_behind:
                self._stopped.wait(GATHER_SECONDS)
                heard = time.monotonic()
                continue
            try:
                received = connection.receive(READ_BYTES)
            except TimeoutError:
                if time.monotonic() - heard > IDLE_SECONDS + 2 * RETRY_SECONDS:
                    raise ConnectionError(f"no data for {IDLE_SECONDS:g} s") from None
                continue
            self._inbox.append((session, received))
            heard = time.monotonic()
            if self._numbers:
                self._said.discard("failing")
            if len(received) < 2**13:
                time.sleep(GATHER_SECONDS)
        return False
