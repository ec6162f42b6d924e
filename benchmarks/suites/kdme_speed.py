"""The speed of the cumulative intensity features, and the memory that learning 48 hours takes."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from afterquake.methods.kdme.intensity import EXPONENTS, cumulative_intensity
from benchmarks.measure import Figure, in_fresh_process, seconds
from tests.building_text import building_text
from tests.kit.ground_and_roof import Truth

RATE = 100


def run():
    segments = np.random.default_rng(0).normal(0, 1e-3, (10, 4, 60 * RATE))
    ours = seconds(lambda: cumulative_intensity(segments, 1 / RATE), 10)
    broadcast = seconds(lambda: [(np.abs(one)[:, None] ** EXPONENTS[:, None]).sum(axis=2) / RATE for one in segments])
    yield Figure("400 features of one minute, ms", 1000 * ours / len(segments))
    yield Figure("times faster than NumPy's broadcast power", broadcast / ours, at_least=10)

    peaks = []
    for hours, files in ((12, 12), (48, 48), (48, 1)):
        elapsed, peak = _learn(hours, files)
        peaks.append(peak)
        yield Figure(f"learn {hours} hours from {files} .npy, s", elapsed)
        yield Figure(f"learn {hours} hours from {files} .npy, peak MB", peak)
    yield Figure("peak memory of 48 hourly files over 12", peaks[1] / peaks[0], at_most=1.5)
    yield Figure("peak memory of 48 hours in one file over 12 hourly files", peaks[2] / peaks[0], at_most=1.5)


def _learn(hours, files):
    """Four channels in double precision: 11 MB an hour."""
    truth, rng = Truth(3, 4.0, 0.05, "xy"), np.random.default_rng(hours)
    with TemporaryDirectory() as folder:
        building = Path(folder, "building.toml")
        building.write_text(building_text(replace(truth.building, units="m/s2", sample_rate=RATE)))
        records = [Path(folder, f"healthy-{number:02d}.npy") for number in range(files)]
        for record in records:
            table = np.lib.format.open_memmap(record, "w+", np.float64, (hours // files * 3600 * RATE, 4))
            for piece in np.split(table, hours // files * 6):
                piece[:] = truth.values(rng, rate=RATE).T
            table.flush()
        arguments = "learn", building, *records, "--method", "kdme", "--out", Path(folder, "baseline")
        return in_fresh_process("-m", "afterquake", *arguments)
