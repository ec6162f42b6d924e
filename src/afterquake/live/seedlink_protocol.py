"""One connection to a SeedLink server, of version 3 or 4 (https://docs.fdsn.org/projects/seedlink).

Each station is asked for from its own time, and one that the server refuses does not cost the others their data.
"""

import re
import socket
import ssl
from collections.abc import Iterable
from importlib.metadata import version

from afterquake.errors import InputError
from afterquake.live.seed_names import FORM, Form, Stream
from afterquake.store.queries import dated

USUAL_PORT, TLS_PORT = 18000, 18500
REPLY_SECONDS = 10.0
LONGEST_LINE = 8192
ADDRESS = re.compile(r"(?:\[(.*)\]|(.*)(?=@)|([^:@]*))(?:[:@](\d*))?")


def host_and_port(address: str) -> tuple[str, int]:
    match = ADDRESS.fullmatch(address.strip())
    if not match or not 0 < (port := int(match[4] or USUAL_PORT)) < 2**16:
        raise InputError(f"{address}: not a SeedLink address. Give HOST:PORT, such as 127.0.0.1:18000.")
    return match[1] or match[2] or match[3] or "localhost", port


class Connection:
    def __init__(self, address: str) -> None:
        host, port = host_and_port(address)
        self.socket = socket.create_connection((host, port), REPLY_SECONDS)
        self.unread, self.version = b"", 3
        try:
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if port == TLS_PORT:
                self.socket = ssl.create_default_context().wrap_socket(self.socket, server_hostname=host)
            self.greeting = self._greet()
        except BaseException:
            self.close()
            raise
        declared = re.search(rf"{FORM}:(\w+)", self.greeting)
        self.form: Form | None = declared and declared[1]  # type: ignore[assignment]

    def close(self) -> None:
        self.socket.close()

    def _greet(self) -> str:
        self._send("HELLO")
        greeting, _organisation = self._line(), self._line()
        if "seedlink" not in greeting.lower():
            raise ConnectionError("it does not answer as a SeedLink server")
        if re.search(r"SLPROTO:4\.|SeedLink v4\.", greeting) and self.accepts("SLPROTO 4.0"):
            self.version = 4
            self.accepts(f"USERAGENT afterquake/{version('afterquake')}")
        return greeting

    def select(self, streams: Iterable[Stream]) -> bool:
        """Ask for these streams of one station, and tell whether the server has that station."""
        network, station, *_ = next(iter(streams := list(streams)))
        if not self.accepts(f"STATION {network}_{station}" if self.version == 4 else f"STATION {station} {network}"):
            return False
        for _, _, location, channel in streams:
            self.accepts(
                f"SELECT {location or '*'}_{'_'.join(channel)}" if self.version == 4 else f"SELECT {location}{channel}"
            )
        return True

    def from_time(self, time: float) -> bool:
        """Ask for the selected station's data from a POSIX second, and tell whether the server allows that."""
        start = dated(int(time))
        return self.accepts(
            f"DATA ALL {start:%Y-%m-%dT%H:%M:%S}Z" if self.version == 4 else f"TIME {start:%Y,%m,%d,%H,%M,%S}"
        )

    def from_packet(self, last: int | None) -> None:
        """Ask for the selected station's data after the packet of this number, or else from now on."""
        number = last is not None and (str(last + 1) if self.version == 4 else f"{(last + 1) % 2**24:06X}")
        if not (number and self.accepts(f"DATA {number}")):
            self.accepts("DATA")

    def start(self) -> None:
        self._send("END")

    def accepts(self, command: str) -> bool:
        self._send(command)
        return self._line().startswith("OK")

    def receive(self, most: int) -> bytes:
        if not (received := self.socket.recv(most)):
            raise ConnectionError("the connection was closed")
        return received

    def _send(self, command: str) -> None:
        self.socket.sendall(command.encode() + (b"\r" if self.version == 4 else b"\r\n"))

    def _line(self) -> str:
        while b"\r\n" not in self.unread:
            if len(self.unread) > LONGEST_LINE:
                raise ConnectionError("it does not answer as a SeedLink server")
            self.unread += self.receive(LONGEST_LINE)
        line, _, self.unread = self.unread.partition(b"\r\n")
        return line.decode("ascii", "replace")
