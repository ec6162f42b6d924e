"""A strict server of the FDSN's SeedLink 4, which sends miniSEED 3 and drops the line halfway."""

import re
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from fnmatch import fnmatchcase

import numpy as np
import pytest
from pymseed import DataEncoding, MS3Record

import afterquake
from tests.live.rehearsal import QUIET, T0, stored, watching

STREAMS = ("_H_N_1", "_H_N_2", "10_H_N_1", "20_H_N_1")
GRAMMAR = r"SLPROTO 4\.0|USERAGENT( [^ /]+/[^ /]+)+|STATION CE_24386|SELECT [\w*?]*(_[\w*?]){3}|DATA( ALL \d{4}-\S+Z)?"


def packets(counts, rate):
    length = round(2 * rate)
    for first in range(0, counts.shape[1], length):
        for stream, samples in zip(STREAMS, counts[:, first : first + length], strict=True):
            record = MS3Record(encoding=DataEncoding.STEIM2)
            record.formatversion, record.sourceid, record.samprate = 3, f"FDSN:CE_24386_{stream}", rate
            record.starttime = round((T0 + first / rate) * 1e6) * 1000
            (payload,) = record.generate(np.ascontiguousarray(samples), "i")
            yield stream, T0 + (first + length) / rate, payload


def serve(listener, held, asked):
    for last in (T0 + QUIET + 10, np.inf):
        link, _ = listener.accept()
        with link, suppress(OSError):
            selectors, begin = [], -np.inf
            while (command := next_command(link)) != "END":
                asked.append(command)
                if command == "HELLO":
                    link.sendall(b"SeedLink v4.0 (Strict) :: SLPROTO:4.0 TIME\r\nA test\r\n")
                    continue
                link.sendall(b"OK\r\n" if re.fullmatch(GRAMMAR, command) else b"ERROR ARGUMENTS\r\n")
                verb, *words = command.split()
                selectors += words * (verb == "SELECT")
                begin = datetime.fromisoformat(words[1]).timestamp() if verb == "DATA" and words else begin
            for number, (stream, end, payload) in enumerate(held):
                if begin < end <= last and any(fnmatchcase(stream, selector) for selector in selectors):
                    link.sendall(b"SE3D" + struct.pack("<IQB", len(payload), number, 8) + b"CE_24386" + payload)
            # Closing with the last line feed unread would reset the link, and lose what was sent.
            link.shutdown(socket.SHUT_WR)
            link.makefile("rb").read()


def next_command(link):
    line = b""
    while (letter := link.recv(1)) != b"\r":
        if not letter:
            raise ConnectionResetError
        line += letter
    return line.decode().strip()


def test_version_4_gives_the_same_event_through_a_lost_connection(watched, hall_baseline, damaging, tmp_path):
    names = [f"CE.24386.{stream[:-6]}.{stream[-5:].replace('_', '')}" for stream in STREAMS]
    sensors = tuple(
        replace(sensor, channel=name, scale=1e-6)
        for sensor, name in zip(hall_baseline.building.sensors, names, strict=True)
    )
    building, asked = replace(hall_baseline.building, sensors=sensors, units="m/s2"), []
    held = list(packets(np.rint(damaging.values / 1e-6).astype(np.int32), damaging.sample_rate))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=(listener, held, asked), daemon=True).start()
        with watching(building, store=tmp_path / "s", seedlink=f"127.0.0.1:{listener.getsockname()[1]}") as wait_until:
            wait_until(lambda: stored(tmp_path / "s", "final"))
    (event,), (expected,) = afterquake.events(tmp_path / "s"), afterquake.events(watched)
    assert event.peak_drift == pytest.approx(expected.peak_drift, rel=0.02)
    assert stored(tmp_path / "s", "final")[0]["sensors"] == []
    assert [command[:8] for command in asked if command.startswith("DATA")] == ["DATA", "DATA ALL"]
