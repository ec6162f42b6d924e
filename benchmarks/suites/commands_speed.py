"""Every batch command and its Python twin, on inputs from small to large. The live ones are in `live_speed`."""

import compileall
import shutil
import sqlite3
from collections import deque
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import afterquake
from benchmarks.measure import ROOT, Figure, in_fresh_process, once
from benchmarks.release import released_file
from tests.kit.plane import Truth, shear_building

SIZES = {  # storeys, channels, seconds
    "3 storeys, 1 channel, 1 minute": (3, 1, 60),
    "12 storeys, 12 channels, 10 minutes": (12, 12, 600),
    "60 storeys, 200 channels, 10 minutes": (60, 200, 600),
}
WEEK, WINDOW = 7 * 86400, 600
QUICK_SECONDS = 2.5  # a job as quick as this is run twice, since the first run may fill caches
STORED = 30_000  # assessments: a week of one building, every 20 s


def run():
    # As any installation does, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(Path(afterquake.__file__).parent, quiet=1)
    imports = min(in_fresh_process("-c", "import numpy, scipy.fft, scipy.linalg, scipy.special")[0] for _ in range(3))
    yield Figure("Importing NumPy and SciPy, s", imports)
    yield Figure("--help, as a share of that", command("--help")[0] / imports, at_most=0.5)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for title, size in SIZES.items():
            for verb, (arguments, twin) in every_job(folder, *size).items():
                elapsed, _ = yield from measured(f"{title}: {verb}", arguments, twin)
                if verb == "assess" and size[1] < 200:
                    yield Figure("  the command over importing NumPy and SciPy", elapsed / imports, at_most=1.75)
        yield from growth("3 channels for a week", partial(long_jobs, folder), WEEK)
        yield from growth(f"a store of {STORED:,} assessments", partial(store_jobs, folder), STORED)
        yield from measured("demo", ("demo", "--report", folder / "demo.html"))


def command(*arguments):
    first = in_fresh_process("-m", "afterquake", *arguments)
    return first if first[0] > QUICK_SECONDS else min(first, in_fresh_process("-m", "afterquake", *arguments))


def measured(title, arguments, twin=None):
    elapsed, megabytes = command(*arguments)
    yield Figure(f"{title}: command, s", elapsed)
    yield Figure("  its peak memory, MB", megabytes)
    if twin:
        first = once(twin)
        yield Figure("  Python, warm, s", first if first > QUICK_SECONDS else min(first, once(twin)))
    return elapsed, megabytes


def growth(title, jobs, size):
    """A tenth of the job, then all of it. The Python twins are the same code, so they are timed on the tenth alone."""
    tenths = {}
    for verb, (arguments, twin) in jobs(size // 10).items():
        tenths[verb] = yield from measured(f"A tenth of {title}: {verb}", arguments, twin)
    for verb, (arguments, _) in jobs(size).items():
        elapsed, megabytes = yield from measured(f"All of {title}: {verb}", arguments)
        yield Figure("  time over ten times the tenth's", elapsed / (10 * tenths[verb][0]), at_most=1.5)
        yield Figure("  memory over the tenth's", megabytes / tenths[verb][1], at_most=1.5)


def drawn(folder, storeys, channels):
    """A true building and its file, whose sensors are the columns of a .npy."""
    building = shear_building(storeys, np.linspace(storeys, 1, channels).round().astype(int).tolist())
    sensors = tuple(replace(sensor, channel=str(n + 1)) for n, sensor in enumerate(building.sensors))
    building = replace(building, sensors=sensors, units="m/s2", sample_rate=50)
    (folder / "building.toml").write_text(released_file(building, building.sample_rate))
    rng = np.random.default_rng(2000 + storeys)
    return Truth.drawn(building, rng), folder / "building.toml", rng


def every_job(folder, storeys, channels, duration):
    truth, building, rng = drawn(folder, storeys, channels)
    healthy, after, baseline, out = (folder / name for name in ("healthy.npy", "after.npy", "b.aq", "out.npy"))
    quake, report = folder / "quake.npy", folder / "report.html"
    for path, losses in ((healthy, {}), (after, {2: 0.4})):
        np.save(path, truth.damaged(losses).ambient(duration, rng).values.T.astype(np.float32))
    return {
        "info": (("info", after), lambda: afterquake.info(after)),
        "init": (("init", after), lambda: afterquake.init(after)),
        "modes": (("modes", after, "--building", building), lambda: afterquake.modes(after, building)),
        "simulate": (
            ("simulate", building, "--out", out, "--duration", duration),
            lambda: afterquake.simulate(building, duration=duration, out=out),
        ),
        "learn": (("learn", building, healthy, "--out", baseline), lambda: afterquake.learn(building, healthy)),
        "assess": (("assess", baseline, after), lambda: afterquake.assess(baseline, after)),
        "simulate an earthquake": (("simulate", building, "--out", quake, "--magnitude", 6.5, "--seed", 1), None),
        "assess it, with a report": (
            ("assess", baseline, quake, "--report", report),
            lambda: afterquake.write_report(afterquake.assess(baseline, quake), report),
        ),
        "assess it with no baseline": (("assess", building, quake), lambda: afterquake.assess(building, quake)),
        "plan": (("plan", building), lambda: afterquake.plan(building)),
    }


def long_jobs(folder, duration):
    truth, building, rng = drawn(folder, 3, 3)
    record, baseline = folder / "long.npy", folder / "long.aq"
    table = np.lib.format.open_memmap(record, "w+", np.float32, (round(duration * truth.rate), 3))
    for piece in np.split(table, 20):
        piece[:] = truth.ambient(len(piece) / truth.rate, rng).values.T
    table.flush()
    return {
        "info": (("info", record), lambda: afterquake.info(record)),
        "learn": (("learn", building, record, "--out", baseline), lambda: afterquake.learn(building, record)),
        "assess": (("assess", baseline, record), lambda: afterquake.assess(baseline, record)),
        f"assess --window {WINDOW}": (
            ("assess", baseline, record, "--window", WINDOW),
            lambda: deque(afterquake.assess_all(baseline, record, WINDOW), 0),
        ),
    }


def released_store_jobs(folder, count=0):
    """On the release's store that the tests keep, with its assessments repeated up to `count`."""
    path = shutil.copy(ROOT / "tests" / "fixtures" / "store-1.db", folder / f"{count}.db")
    with closing(sqlite3.connect(path)) as store, store:
        (name,) = store.execute("SELECT name FROM buildings").fetchone()
        rows = [(None, *row[1:]) for row in store.execute("SELECT * FROM assessments")]
        insert = f"INSERT INTO assessments VALUES ({', '.join('?' * len(rows[0]))})"
        store.executemany(insert, islice(cycle(rows), len(rows), count))
    return {
        "history": (("history", path, "--json"), lambda: deque(afterquake.history(path), 0)),
        "clear": (("clear", path, name, "--note", "Inspected"), lambda: afterquake.clear(path, name, "Inspected")),
    }


def store_jobs(folder, count):
    jobs = released_store_jobs(folder, count)
    _, path, name, *_ = jobs["clear"][0]
    afterquake.status(path)  # upgrades it, which is done once and is not what is timed
    return jobs | {
        "prune": (("prune", path, "--before", "2030-01-01"), lambda: afterquake.prune(path, "2030-01-01")),
        "retire": (("retire", path, name), lambda: afterquake.retire(path, name)),
    }
