"""A small building, its earthquake, and real processes to watch it with. Run as a module, it is a bad SeedLink link."""

import heapq
import random
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np

import afterquake
from afterquake.core.record import Channel
from afterquake.errors import InputError
from afterquake.live.calibration import Calibration
from afterquake.live.packets import packets_of
from afterquake.live.registry import register
from afterquake.live.seedlink_server import Server
from afterquake.live.settings import Settings
from afterquake.live.subjects import Subject
from afterquake.store import statuses
from afterquake.store.contents import unpack_record
from afterquake.store.database import Store, owning
from tests.live.webhook import until

START = datetime(2024, 1, 1, tzinfo=UTC)
T0 = START.timestamp()
WINDOW, QUIET = 120, 260
SEED_NAMES = tuple(f"CE.HALL.{floor}0.HNE" for floor in range(4))
ROOT = Path(__file__).parents[2]


@cache
def town_hall():
    """Its truth, which differs from its file, and its baseline."""
    from tests.kit.plane import Truth, shear_building

    rng = np.random.default_rng(11)
    truth = Truth.drawn(replace(shear_building(3, floors=range(4)), name="Town hall"), rng)
    return truth, afterquake.learn(truth.building, [truth.ambient(2400, rng)])


def earthquake(seed=0, damage=None, peak=0.5, truth=None, quiet=QUIET):
    """`quiet` seconds, 40 of shaking, and `quiet` more."""
    from tests.kit.plane import synthetic_motion

    truth, rng = truth or town_hall()[0], np.random.default_rng(seed)
    record = truth.earthquake(synthetic_motion(rng, truth.rate, peak), rng, quiet=quiet, damage=damage)
    return replace(record, values=record.values.astype(np.float32).astype(float), time=START)


def save_csv(record, path):
    times = np.arange(record.values.shape[1]) / record.sample_rate
    header = ",".join(["time (s)", *(f"{channel.name} (m/s2)" for channel in record.channels)])
    np.savetxt(path, np.vstack([times, record.values]).T, fmt="%.17g", delimiter=",", header=header, comments="")
    return path


def named(baseline, name):
    return replace(baseline, building=replace(baseline.building, name=name))


@cache
def _seeded(names):
    truth, rng = town_hall()[0], np.random.default_rng(12)
    sensors = tuple(replace(one, channel=name) for one, name in zip(truth.building.sensors, names, strict=True))
    record = replace(truth.ambient(2400, rng), channels=tuple(Channel(name, "m/s2") for name in names))
    return afterquake.learn(replace(truth.building, sensors=sensors), [record])


def seeded(scale=None, names=SEED_NAMES):
    """The town hall's baseline with SEED names for its channels, and perhaps the m/s2 in a count."""
    baseline = _seeded(tuple(names))
    sensors = tuple(replace(one, scale=scale) for one in baseline.building.sensors)
    return replace(baseline, building=replace(baseline.building, sensors=sensors, units=scale and "m/s2"))


def counts(record, scale, names=SEED_NAMES):
    return replace(record, channels=tuple(map(Channel, names)), values=np.rint(record.values / scale))


def save_miniseed(record, path, scale):
    path.write_bytes(b"".join(one.encode() for one in packets_of(counts(record, scale), record.time.timestamp())))


def shown(store):
    return [(one.name, one.verdict) for one in afterquake.status(store)]


def health(store):
    with Store(store) as opened:
        return statuses.health(opened).status


def stored(store, kind=None, last=None):
    """The assessments so far, if the store is there yet."""
    try:
        return [one for one in afterquake.history(store, last=last) if kind in (None, one["kind"])]
    except InputError:
        return []


def reached(store, seconds):
    return any(datetime.fromisoformat(one["ended"]).timestamp() >= T0 + seconds for one in stored(store, last=1))


def essence(assessments):
    """What must not depend on how the data came. A look at data that stopped does, so it is left out."""
    kept = ("kind", "began", "ended", "verdict", "score", "modes", "storeys", "drifts")
    return [[one[name] for name in kept] for one in assessments if one["kind"] != "cut"]


@contextmanager
def watching(baselines, **settings):
    """In a thread of this process."""
    from afterquake.live.watching import watching

    stop = threading.Event()
    with watching(baselines, **settings) as run:
        thread = threading.Thread(target=run, args=(stop,))
        thread.start()
        try:
            yield lambda condition: until(lambda: not thread.is_alive() or condition())
            assert thread.is_alive()
        finally:
            stop.set()
            thread.join()


def enter(store, *buildings, alerts=(), digest="learnt"):
    """Make a store that watches these buildings, with no watcher."""
    subjects = [Subject(one, one, digest, Calibration(one, {}, {})) for one in buildings]
    with owning(store), Store(store) as opened, opened.transaction():
        register(opened, subjects, Settings(store, seedlink=("<b>",), alerts=alerts))
    return store


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


class Process:
    """A Python process that can be killed without warning, and started again."""

    def __init__(self, *arguments, **options):
        self.command, self.options = [sys.executable, "-m", *map(str, arguments)], options

    def __enter__(self):
        self.running = subprocess.Popen(self.command, **{"cwd": ROOT, "stdout": subprocess.DEVNULL} | self.options)
        return self

    def __exit__(self, *_):
        self.running.kill()
        self.running.wait()

    def restart(self):
        assert self.running.poll() is None, "it had ended by itself"
        self.__exit__()
        self.__enter__()


def disordered(packets, seed):
    """One packet in five comes up to 20 s late, and one in ten comes twice."""
    draw, held = random.Random(seed), []
    for number, packet in enumerate(packets):
        for copy in range(1 + (draw.random() < 0.1)):
            late = draw.uniform(0, 20) * (number > 0 and (copy or draw.random() < 0.2))
            heapq.heappush(held, (packet.end + late, number, copy, packet))
        while held and held[0][0] <= packet.end:
            yield heapq.heappop(held)[-1]
    yield from (entry[-1] for entry in sorted(held))


if __name__ == "__main__":
    path, port, speed = sys.argv[1:]
    record = unpack_record(Path(path).read_bytes())
    Server(lambda: disordered(packets_of(record, T0), 0), int(port), float(speed), "si").serve_forever()
