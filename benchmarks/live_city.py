"""Many buildings of 12 channels at 100 Hz, all shaken at once. Run as a module, it is their SeedLink server."""

import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import afterquake
from afterquake.live.packets import packets_of
from afterquake.live.seed_names import Stream
from afterquake.live.seedlink_server import Server
from afterquake.store.contents import pack_record, unpack_record
from tests.live.ordeal import ask
from tests.live.rehearsal import T0, Process, earthquake, free_port
from tests.live.webhook import until


@cache
def tower():
    """Eleven storeys, with a sensor on the ground and on each floor."""
    from tests.kit.plane import Truth, shear_building

    rng = np.random.default_rng(5)
    truth = Truth.drawn(shear_building(11, floors=range(12)), rng, rate=100.0)
    return truth, afterquake.learn(truth.building, [truth.ambient(3600, rng)])


def tower_record(before, after):
    """The earthquake lasts 40 s, and takes 30% of the third storey's stiffness."""
    quiet = max(before, after)
    record = earthquake(damage={3: 0.3}, peak=1.5, truth=tower()[0], quiet=quiet)
    return replace(record, values=record.values[:, 100 * (quiet - before) : 100 * (quiet + 40 + after)])


def channel(building, sensor):
    return f"XX.B{building:04}.{sensor:02}.HNE"


class City(NamedTuple):
    store: Path
    watcher: subprocess.Popen
    started: float  # when the stream's first sample would have been recorded, by the wall clock

    def wait_for(self, sql, seconds=3600):
        def holds():
            time.sleep(0.5)
            assert self.watcher.poll() is None
            return ask(self.store, sql)[0][0]

        until(holds, seconds)


@contextmanager
def city(count, record, speed, backlog=0):
    """Each building has its own streams, so that every packet is sent and decoded. `backlog` seconds come at once."""
    with TemporaryDirectory() as name:
        folder, port, baseline = Path(name), free_port(), tower()[1]
        (folder / "record").write_bytes(pack_record(record))
        for number in range(count):
            names = tuple(channel(number, sensor) for sensor in range(12))
            sensors = tuple(replace(one, channel=to) for one, to in zip(baseline.building.sensors, names, strict=True))
            building = replace(baseline.building, name=f"Tower {number}", sensors=sensors)
            observations = [replace(seen, channels=names) for seen in baseline.observations]
            afterquake.save_baseline(
                replace(baseline, building=building, observations=observations), folder / f"{number}.aq"
            )
        options = ("--seedlink", f"127.0.0.1:{port}", "--store", folder / "store.db", "--workers", 2)
        with (
            Process(__name__, folder, port, count, speed, backlog),
            Process("afterquake", "watch", *folder.glob("*.aq"), *options, stderr=subprocess.DEVNULL) as watcher,
        ):
            started = until(lambda: (folder / "started").exists() and (folder / "started").read_text(), 600)
            yield City(folder / "store.db", watcher.running, float(started))


class Copy(NamedTuple):
    """A packet under another station's name; encoding each anew would take the watcher's processor time."""

    stream: Stream
    start: float
    end: float
    payload: bytes

    def encode(self):
        return self.payload[:8] + self.stream.station.encode() + self.payload[13:]


def serve(folder, port, count, speed, backlog):
    record = unpack_record((folder / "record").read_bytes())
    record = replace(record, channels=tuple(replace(one, name=channel(0, n)) for n, one in enumerate(record.channels)))
    originals = [Copy(one.stream, one.start, one.end, one.encode()) for one in packets_of(record, T0)]
    streams = [[Stream(*channel(number, sensor).split(".")) for number in range(count)] for sensor in range(12)]

    def packets():
        for stream, *rest in originals:
            yield from (Copy(copy, *rest) for copy in streams[int(stream.location)])

    class Paced(Server):
        began = None

        def seconds_until(self, packet):
            if self.began is None:
                self.began = time.time() - backlog / speed
                (folder / "started").write_text(repr(self.began))
            return self.began + (packet.end - T0) / speed - time.time()

    Paced(packets, port, speed, "si").serve_forever()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]), float(sys.argv[5]))
