"""A whole assessment beside pyOMA2's SSI alone, and a very large frame."""

import tempfile
from pathlib import Path

import numpy as np

import afterquake
from benchmarks.measure import Figure, in_fresh_process, seconds
from benchmarks.ssi_peer import pyoma2
from tests.building_text import building_text
from tests.kit.plane import Truth, frame_building


def run():
    rng = np.random.default_rng(1000)
    truth = Truth.drawn(frame_building(), rng)
    baseline = afterquake.learn(truth.building, truth.ambient(1800, rng))
    for title, losses in (("healthy", {}), ("three damaged columns", {"C1-1": 0.5, "C3-3": 0.5, "C5-5": 0.5})):
        record = truth.damaged(losses).ambient(327.68, rng)
        ours = seconds(lambda record=record: afterquake.assess(baseline, record), 5)
        yield Figure(f"30 channels by 16,384 samples, {title}, ms", 1000 * ours)
        yield Figure(
            "  times faster than pyOMA2's SSI",
            seconds(lambda record=record: pyoma2(record.values), 2) / ours,
            at_least=10,
        )

    tower = Truth.drawn(frame_building(40, 8), rng)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tower.toml").write_text(
            building_text(tower.building) + '\n[records]\nunits = "m/s2"\nsample_rate = 50\n'
        )
        np.save(folder / "healthy.npy", tower.ambient(1800, rng).values.T.astype(np.float32))
        np.save(folder / "after.npy", tower.damaged({"C4-10": 0.6}).ambient(600, rng).values.T.astype(np.float32))
        for verb, *arguments in (
            ("learn", folder / "tower.toml", folder / "healthy.npy", "--out", folder / "tower.aq"),
            ("assess", folder / "tower.aq", folder / "after.npy"),
        ):
            elapsed, megabytes = in_fresh_process("-m", "afterquake", verb, *arguments)
            yield Figure(f"40 storeys by 8 bays, 360 sensors: {verb}, s", elapsed)
            yield Figure("  peak memory, MB", megabytes, at_most=2000)
