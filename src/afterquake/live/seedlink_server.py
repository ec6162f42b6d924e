"""A small SeedLink 3.1 server on loopback, for rehearsals."""

import logging
import math
import os
import re
import select
import socket
import socketserver
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from afterquake.errors import InputError
from afterquake.live.packets import Packet, info_records
from afterquake.live.seed_names import FORM, Form, Stream
from afterquake.live.seedlink_info import info

log = logging.getLogger("afterquake")

SEQUENCE_NUMBERS = 0x1000000
BACKLOG_PACKETS = 50_000  # the most that are due and not yet sent


class Server(socketserver.ThreadingTCPServer):
    """Sends `packets()` when they are due. The clock starts with the first client, at the time that it asks for."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # there it would let a second server take the same port

    def __init__(
        self, packets: Callable[[], Iterable[Packet]], port: int, speed: float, form: Form | None = None
    ) -> None:
        self.packets, self.speed, self.form = packets, speed, form
        self.closed = threading.Event()
        self._started: tuple[float, float] | None = None  # by the wall and by the data
        try:
            super().__init__(("127.0.0.1", port), Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"Port {port} cannot be used ({error}). Choose another with --port.") from error
        self.address = f"127.0.0.1:{self.server_address[1]}"

    def seconds_until(self, packet: Packet) -> float:
        self._started = self._started or (time.monotonic(), packet.start)
        return self._started[0] + (packet.end - self._started[1]) / self.speed - time.monotonic()

    @contextmanager
    def running(self) -> Iterator[str]:
        """Serve in the background, and give the address."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield self.address
        finally:
            self.closed.set()
            self.shutdown()
            self.server_close()


class _Request:
    """What a client wants of one station."""

    def __init__(self, station: str = "*", network: str = "*") -> None:
        self.station, self.network = station, network
        self.selectors: list[str] = []
        self.sequence, self.begin, self.end = 0, -math.inf, math.inf

    def matches(self, stream: Stream) -> bool:
        if not (fnmatchcase(stream.station, self.station) and fnmatchcase(stream.network, self.network)):
            return False
        code = (stream.location or "--") + stream.channel
        wanted = [selector for selector in self.selectors if not selector.startswith("!")] or ["*"]
        refused = [selector[1:] for selector in self.selectors if selector.startswith("!")]
        return any(fnmatchcase(code, f"*{s}") for s in wanted) and not any(fnmatchcase(code, f"*{s}") for s in refused)


class Handler(socketserver.BaseRequestHandler):
    server: Server
    request: socket.socket

    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread = b""
        with suppress(OSError):
            self.send_packets(self._negotiate())
            while True:
                self._command(1.0)

    def _negotiate(self) -> list[_Request]:
        stations: list[_Request] = []
        current = _Request()
        while True:
            verb, *words = self._command(1.0) or [""]
            if verb == "END":
                return stations
            if not verb:
                continue
            try:
                if verb == "STATION":
                    stations.append(current := _Request(words[0], *words[1:2]))
                elif verb == "SELECT":
                    current.selectors += [word.partition(".")[0] for word in words]
                elif verb == "TIME":
                    current.begin, current.end = _time(words[0]), _time(words[1]) if words[1:] else math.inf
                elif verb in ("DATA", "FETCH"):
                    current.sequence = int(words[0], 16) if words else 0
                else:
                    raise ValueError(verb)
            except (ValueError, IndexError):
                self.request.sendall(b"ERROR\r\n")
                continue
            if not stations and verb != "SELECT":
                return [current]
            self.request.sendall(b"OK\r\n")

    def send_packets(self, requests: list[_Request]) -> None:
        """A backlog goes out station by station in turn, as SeisComP's does: those with more channels lag."""
        wanted: dict[Stream, _Request | None] = {}
        due: dict[tuple[str, str], deque[tuple[int, Packet]]] = defaultdict(deque)
        held, sent = 0, False
        for number, packet in enumerate(self.server.packets()):
            if packet.stream not in wanted:
                wanted[packet.stream] = next((each for each in requests if each.matches(packet.stream)), None)
            asked = wanted[packet.stream]
            if asked and number >= asked.sequence and packet.end > asked.begin and packet.start < asked.end:
                while (seconds := self.server.seconds_until(packet)) > 0 or held >= BACKLOG_PACKETS:
                    held -= self._send_round(due)
                    self._command(0.0 if held else min(max(seconds, 0), 1.0))
                due[packet.stream[:2]].append((number, packet))
                held, sent = held + 1, True
        while self._send_round(due):
            self._command(0.0)
        if not sent:
            log.warning(
                "A client wants none of these data. If its channels are named otherwise, add --building; "
                "if its store has already passed this time, give it a new store, or add --start."
            )
        if all(asked.end < math.inf for asked in requests):
            self.request.sendall(b"END")

    def _send_round(self, due: dict[tuple[str, str], deque[tuple[int, Packet]]]) -> int:
        packets = [queue.popleft() for queue in due.values() if queue]
        self.request.sendall(
            b"".join(b"SL%06X" % (number % SEQUENCE_NUMBERS) + one.encode() for number, one in packets)
        )
        return len(packets)

    def _command(self, seconds: float) -> list[str]:
        """The words of the next command, if one comes in time. Those that are always allowed are answered here."""
        if not re.search(rb"[\r\n]", self.unread) and select.select([self.request], [], [], seconds)[0]:
            received = self.request.recv(4096)
            self.unread += received if received and len(self.unread) < 4096 else b"\nBYE\n"
        *line, self.unread = re.split(rb"[\r\n]", self.unread, maxsplit=1)
        words = line[0].decode("ascii", "replace").upper().split() if line else []
        if words[:1] == ["BYE"] or self.server.closed.is_set():
            raise ConnectionAbortedError
        if words[:1] == ["HELLO"]:
            capabilities = f"SLPROTO:3.1 {FORM}:{self.server.form}" if self.server.form else "SLPROTO:3.1"
            self.request.sendall(f"SeedLink v3.1 (Afterquake) :: {capabilities}\r\nAfterquake replay\r\n".encode())
        elif words[:1] == ["INFO"]:
            *more, last = info_records(info(words[1] if words[1:] else "ID", self.server.packets))
            self.request.sendall(b"".join([*(b"SLINFO *" + record for record in more), b"SLINFO  " + last]))
        else:
            return words
        return []


def _time(word: str) -> float:
    return datetime.strptime(word.partition(".")[0], "%Y,%m,%d,%H,%M,%S").replace(tzinfo=UTC).timestamp()
