"""The speed of the cumulative intensity features, and the memory that learning 48 hours takes."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from afterquake.methods.kdme.intensity import EXPONENTS, cumulative_intensity
from afterquake.readers.building_file import building_text
from benchmarks.measure import Figure, in_fresh_process, seconds
from tests.kdme.shear_truth import Truth

RATE = 100


def run():
    segments = np.random.default_rng(0).normal(0, 1e-3, (10, 4, 60 * RATE))
    ours = seconds(lambda: cumulative_intensity(segments, 1 / RATE), 10)
    broadcast = seconds(lambda: [(np.abs(one)[:, None] ** EXPONENTS[:, None]).sum(axis=2) / RATE for one in segments])
    yield Figure("400 features of one minute, ms", 1000 * ours / len(segments))
    yield Figure("times faster than NumPy's broadcast power", broadcast / ours, at_least=10)

    peaks = {}
    for hours in (12, 48):
        elapsed, peaks[hours], size = _learn(hours)
        yield Figure(f"learn {hours} hours ({size:.0f} MB in one file), s", elapsed)
        yield Figure(f"learn {hours} hours, peak MB", peaks[hours])
    yield Figure("peak memory of 48 hours over 12", peaks[48] / peaks[12], at_most=1.5)


def _learn(hours):
    truth, rng = Truth(3, 4.0, 0.05, "xy"), np.random.default_rng(hours)
    with TemporaryDirectory() as folder:
        building, record = Path(folder, "building.toml"), Path(folder, "healthy.npy")
        building.write_text(building_text(replace(truth.building, units="m/s2", sample_rate=RATE)))
        table = np.lib.format.open_memmap(record, "w+", np.float64, (hours * 3600 * RATE, 4))
        for piece in np.split(table, hours * 6):
            piece[:] = truth.values(rng, rate=RATE).T
        table.flush()
        arguments = "learn", building, record, "--method", "kdme", "--out", Path(folder, "baseline")
        return *in_fresh_process("-m", "afterquake", *arguments), table.nbytes / 2**20
