"""Every batch command and its Python twin, from small inputs to large, beside the first release. In processor time."""

import shutil
import sqlite3
import timeit
from collections import deque
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from time import process_time

import numpy as np

import afterquake
from benchmarks.measure import ROOT, Figure, in_fresh_process
from benchmarks.release import released_file, sources
from tests.kit.plane import Truth, shear_building

SIZES = {  # storeys, channels, seconds
    "3 storeys, 1 channel, 1 minute": (3, 1, 60),
    "12 storeys, 12 channels, 10 minutes": (12, 12, 600),
    "60 storeys, 200 channels, 10 minutes": (60, 200, 600),
}
MOST_OVER_THE_RELEASE = {"60 storeys, 200 channels, 10 minutes: plan": 1 / 3}  # and 2 for any other job
WEEK, WINDOW = 7 * 86400, 600
QUICK_SECONDS = 2.5  # a job as quick as this is run twice, since the first run may fill caches
STORED = 30_000  # assessments: a week of one building, every 20 s


def run():
    groups = {title: partial(every_job, storeys=s, channels=c, duration=d) for title, (s, c, d) in SIZES.items()}
    groups |= {"A small store": released_store_jobs, "No input": jobs_without_input}
    with TemporaryDirectory() as name:
        folder = Path(name)
        _, release = sources(folder)
        imports = min(in_fresh_process("-c", "import numpy, scipy.fft, scipy.linalg, scipy.special") for _ in range(3))
        yield Figure("Importing NumPy and SciPy, s", imports[0])
        for title, jobs in groups.items():
            now, before = (jobs(Path(mkdtemp(dir=folder))) for _ in range(2))
            for verb, (arguments, twin) in now.items():
                used, _ = yield from measured(job := f"{title}: {verb}", arguments, twin)
                if "--export" not in arguments:  # the release has none
                    ratio = used / command(*before[verb][0], source=release)[0]
                    yield Figure(f"{job}, over the release's", ratio, at_most=MOST_OVER_THE_RELEASE.get(job, 2))
        yield from growth("3 channels for a week", partial(long_jobs, folder), WEEK)
        yield from growth(f"a store of {STORED:,} assessments", partial(store_jobs, folder), STORED)


def command(*arguments, **source):
    cost = partial(in_fresh_process, "-m", "afterquake", *arguments, **source)
    return first if (first := cost())[0] > QUICK_SECONDS else min(first, cost())


def measured(title, arguments, twin=None):
    used, megabytes = command(*arguments)
    yield Figure(f"{title}: command, s", used)
    yield Figure("  its peak memory, MB", megabytes)
    if twin:
        cost = partial(timeit.timeit, twin, timer=process_time, number=1)
        yield Figure("  Python, warm, s", first if (first := cost()) > QUICK_SECONDS else min(first, cost()))
    return used, megabytes


def growth(title, jobs, size):
    """A tenth of the job, then all of it. The Python twins are the same code, so they are timed on the tenth alone."""
    tenths = {}
    for verb, (arguments, twin) in jobs(size // 10).items():
        tenths[verb] = yield from measured(f"A tenth of {title}: {verb}", arguments, twin)
    for verb, (arguments, _) in jobs(size).items():
        used, megabytes = yield from measured(f"All of {title}: {verb}", arguments)
        yield Figure(f"  {verb}: time over ten times the tenth's", used / (10 * tenths[verb][0]), at_most=1.5)
        yield Figure(f"  {verb}: memory over the tenth's", megabytes / tenths[verb][1], at_most=1.5)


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
        "assess it, with an export": (
            ("assess", baseline, quake, "--export", folder / "export"),
            lambda: afterquake.write_export(afterquake.assess(baseline, quake), folder / "export"),
        ),
        "plan": (("plan", building), lambda: afterquake.plan(building)),
    }


def jobs_without_input(folder):
    return {"--help": (("--help",), None), "demo": (("demo", "--report", folder / "demo.html"), None)}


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
