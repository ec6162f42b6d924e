"""Many buildings of 12 channels at 100 Hz, all shaken at once. Run as a module, it is their SeedLink server.

Each is one of `STRUCTURES` true buildings of the kit, under its own name and with its own streams. Their baselines and
packets are kept on disk, until the code that makes them changes.
"""

import hashlib
import inspect
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from platformdirs import user_cache_path
from pymseed import DataEncoding, MS3Record
from scipy.signal.windows import tukey

import afterquake
from afterquake.files import replacing
from afterquake.live.seed_names import stream_of
from afterquake.live.seedlink_server import Handler, Server
from afterquake.parallel import ordered_map
from benchmarks.measure import ROOT
from tests import kit
from tests.live.ordeal import ask
from tests.live.rehearsal import T0, Process, free_port
from tests.live.webhook import until

STRUCTURES, FIRST_SEED = 20, 1000
COUNT = 2.4e-6  # m/s2: 24 bits over 2 g either way
ONSET, MOTION, AFTER = 440, 40, 440  # seconds
STATION = "B0000"
SYSTEMS = {"frames": "S1", "braces": "S2"}
UNUSED = {"cli", "live", "report", "studies", "web"}  # by learning
TICK = 0.1


@cache
def cache_folder():
    digest = hashlib.sha256(inspect.getsource(_prepare).encode())
    for path in sorted([*(ROOT / "src").rglob("*.py"), *(ROOT / "tests" / "kit").glob("*.py")]):
        digest.update(b"" if UNUSED & set(path.relative_to(ROOT).parts) else path.read_bytes())
    return user_cache_path("afterquake-city") / digest.hexdigest()[:12]


def prepare(structures=STRUCTURES):
    lacking = [number for number in range(structures) if not (cache_folder() / f"{number}.npz").exists()]
    list(ordered_map(_prepare, lacking, "Learning the buildings"))


def _prepare(number, seed=FIRST_SEED):
    """A baseline from an hour. The earthquake drifts it by 0.1% to 1%, and damages every other one."""
    rng, structure = np.random.default_rng(number), kit.draw(seed + number)
    top = structure.storeys
    instruments = kit.instrument(structure, rng, [max(1, top // 3), 2 * top // 3, top])
    sensors = tuple(
        replace(sensor, channel=f"XX.{STATION}.{row:02}.HN1", scale=COUNT)
        for row, sensor in enumerate(instruments.building.sensors)
    )
    system = SYSTEMS.get(structure.name.split("-")[0], "C2")
    instruments = instruments.telling(name=f"{STATION} {structure.name}", sensors=sensors, units="m/s2", system=system)
    try:
        baseline = afterquake.learn(instruments.building, [kit.ambient(structure, instruments, 3600, rng)])
    except afterquake.InputError as error:  # other suites judge learning; this one needs only a building
        print(f"{structure.name} could not be learnt, and another takes its place: {error}", file=sys.stderr)
        _prepare(number, seed + STRUCTURES)
        return
    afterquake.save_baseline(baseline, cache_folder() / f"{number}.aq", force=True)

    motion = kit.real_motion(number)
    first = max(0, np.hypot(*motion).argmax() - 1000)
    motion = motion[:, first : first + 100 * MOTION]
    shaken = structure.damaged(structure.random_damage(rng)) if number % 2 else structure
    response = kit.earthquake(shaken, motion * tukey(motion.shape[1], 0.1), drift=10 ** rng.uniform(-3, -2))
    record = replace(response, before=structure.modes).record(instruments, rng, quiet=max(ONSET, AFTER))
    frames, ends = [], []
    for channel, row in zip(record.channels, np.rint(record.values / COUNT).astype(np.int32), strict=True):
        header = MS3Record(reclen=512, encoding=DataEncoding.STEIM2)
        header.formatversion, header.samprate, header.starttime = 2, 100.0, int(T0) * 10**9
        header.sourceid = stream_of(channel.name).source_id
        for payload in header.generate(row, "i"):
            frames.append(np.frombuffer(b"SL000000" + payload, np.uint8))
            ends.append(MS3Record.parse(payload).endtime / 1e9 - T0)
    order = np.argsort(ends)
    with replacing(cache_folder() / f"{number}.npz") as stream:
        np.savez(stream, frames=np.array(frames)[order], ends=np.array(ends)[order])


def station(number):
    return f"B{number:04}"


def _copy_baseline(number, structures, to):
    with zipfile.ZipFile(cache_folder() / f"{number % structures}.aq") as given, zipfile.ZipFile(to, "w") as copy:
        for name in given.namelist():
            content = given.read(name)
            for encoding in ("ascii", "utf-32-le"):  # in JSON, and in NumPy's strings
                content = content.replace(STATION.encode(encoding), station(number).encode(encoding))
            copy.writestr(name, content)


class City(NamedTuple):
    store: Path
    watcher: subprocess.Popen
    started: float  # when the stream's first sample would have been recorded, by the wall clock

    def figure(self, sql):
        return ask(self.store, sql)[0][0]

    def wait_for(self, sql, latest):
        """Whether it came true by so many seconds into the stream."""
        while not self.figure(sql) and time.time() < self.started + latest:
            assert self.watcher.poll() is None
            time.sleep(1)
        return bool(self.figure(sql))


@contextmanager
def city(count, backlog, structures=STRUCTURES, workers=2):
    """At the pace of life, but for the first `backlog` seconds, which come at once."""
    prepare(structures := min(count, structures))
    with TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        for number in range(count):
            _copy_baseline(number, structures, folder / f"{number}.aq")
        options = ("--seedlink", f"127.0.0.1:{port}", "--store", folder / "store.db", "--workers", workers)
        baselines = [folder / f"{number}.aq" for number in range(count)]
        with (
            Process(__name__, folder, port, structures, backlog),
            Process("afterquake", "watch", *baselines, *options, stderr=subprocess.DEVNULL) as watcher,
        ):
            started = until(lambda: (folder / "started").exists() and (folder / "started").read_text())
            yield City(folder / "store.db", watcher.running, float(started))


def serve(folder, port, structures, backlog):
    """The packets are only copied under each station's name, so that the watcher keeps the processor."""
    packed = [dict(np.load(cache_folder() / f"{number}.npz")) for number in range(structures)]

    @cache
    def started():
        (folder / "started").write_text(repr(first := time.time() - backlog))
        return first

    class Copying(Handler):
        def send_packets(self, requests):
            numbers = [int(asked.station[1:]) for asked in requests]
            names = [
                np.frombuffer("".join(station(n) for n in numbers if n % structures == kind).encode(), np.uint8)
                for kind in range(structures)
            ]
            sent = 0.0
            while True:
                if (due := min(time.time() - started(), sent + 2)) < sent + 2:
                    time.sleep(TICK)
                for own, stations in zip(packed, names, strict=True):
                    first, last = np.searchsorted(own["ends"], [sent, due])
                    frames = np.repeat(own["frames"][first:last, None], len(stations) // 5, axis=1)
                    frames[..., 16:21] = stations.reshape(-1, 5)
                    self.request.sendall(frames.tobytes())
                sent = due

    server = Server(list, port, 1.0, "counts")  # as a replay, since its dates are years old
    server.RequestHandlerClass = Copying
    server.serve_forever()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
