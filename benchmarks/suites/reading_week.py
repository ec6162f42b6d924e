"""A week of 30-channel miniSEED through `afterquake learn`, beside a tenth of it and beside the first release."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from pymseed import DataEncoding, MS3TraceList

import afterquake
from benchmarks.measure import ROOT, Figure
from benchmarks.release import released_file, sources

START = 1_700_006_400  # a midnight
COUNTS_IN_ONE = 2e4
SIZES = (("tenth", 25, 1), ("week", 36, 7))  # a name, the repeats in a day, and the days


def write_miniseed(folder: Path, counts: np.ndarray, rate: float, repeats: int, days: int) -> None:
    """One file a channel a day, each holding its row of `counts` so many times over, under fresh noise."""
    folder.mkdir()
    for number, row in enumerate(counts):
        for day in range(days):
            values = np.tile(row.astype(np.int32), repeats)
            values += np.random.default_rng([number, day]).integers(-1, 2, len(values), np.int8)
            with MS3TraceList() as traces:
                traces.add_data(
                    f"FDSN:XX_TALL_{number:02}_H_N_E", values, "i", rate, starttime=(START + 86400 * day) * 10**9
                )
                records = traces.generate(max_record_length=512, encoding=DataEncoding.STEIM2, format_version=2)
                (folder / f"XX.TALL.{number:02}.HNE.{day}").write_bytes(b"".join(records))


def learn(source: Path, *arguments: object) -> tuple[float, float]:
    """CPU seconds, and the most megabytes that the command and its workers held at once."""
    before, peak = resource.getrusage(resource.RUSAGE_CHILDREN), 0
    command = psutil.Popen(
        [sys.executable, "-m", "afterquake", "learn", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": str(source)},
    )
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(one.memory_info().rss for one in (command, *command.children(recursive=True))))
        time.sleep(0.1)
    if command.returncode:
        raise RuntimeError("afterquake learn failed")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak / 1e6


def run() -> Iterator[Figure]:
    building = afterquake.read_building(ROOT / "examples" / "five-storey-frame.toml")
    # Forty minutes of sway, repeated: the cost of learning does not depend on what the windows hold.
    record = afterquake.simulate(building, duration=2400, seed=1)
    counts = np.rint(record.values * COUNTS_IN_ONE)
    sensors = (
        replace(sensor, channel=f"XX.TALL.{number:02}.HNE", scale=1 / COUNTS_IN_ONE)
        for number, sensor in enumerate(building.sensors)
    )
    with TemporaryDirectory() as name:
        folder, results = Path(name), []
        today, release = sources(folder)
        (folder / "building.toml").write_text(released_file(replace(building, sensors=tuple(sensors))))
        for label, repeats, days in SIZES:
            write_miniseed(folder / label, counts, record.sample_rate, repeats, days)
            results.append(learn(today, folder / "building.toml", folder / label, "--out", folder / f"{label}.aq"))
        then = learn(release, folder / "building.toml", folder / "week", "--out", folder / "first.aq")
        learnt = afterquake.load_baseline(folder / "week.aq").seconds
    (tenth_seconds, tenth_megabytes), (week_seconds, week_megabytes) = results
    yield Figure("Days learnt, of 30 channels at 50 Hz", learnt / 86400, at_least=6.99)
    yield Figure("Peak MB of all processes, a week", week_megabytes, at_most=631)
    yield Figure("Peak MB of all processes, a tenth of a week", tenth_megabytes)
    yield Figure("CPU seconds, a week", week_seconds)
    yield Figure("  times faster than the first release", then[0] / week_seconds, at_least=3)
    yield Figure("Peak MB of all processes, the first release", then[1])
    yield Figure("CPU time a sample, a week over a tenth", week_seconds / tenth_seconds * 25 / (36 * 7), at_most=1.5)
