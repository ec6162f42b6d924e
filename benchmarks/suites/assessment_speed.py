"""A whole assessment beside pyOMA2's SSI alone, and a very large frame beside the first release."""

import tempfile
from pathlib import Path

import numpy as np

import afterquake
from benchmarks.measure import Figure, in_fresh_process, seconds
from benchmarks.release import released_file, sources
from benchmarks.ssi_peer import pyoma2
from tests.kit.plane import Truth, frame_building

TOWER = 40, 8  # storeys and bays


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

    tower = Truth.drawn(frame_building(*TOWER), rng)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        both = sources(folder)
        (folder / "tower.toml").write_text(released_file(tower.building, 50))
        np.save(folder / "healthy.npy", tower.ambient(1800, rng).values.T.astype(np.float32))
        np.save(folder / "after.npy", tower.damaged({"C4-10": 0.6}).ambient(600, rng).values.T.astype(np.float32))
        baseline = folder / "tower.aq"
        jobs = (
            ("learn", folder / "tower.toml", folder / "healthy.npy", "--out", baseline),
            ("assess", baseline, folder / "after.npy"),
        )
        now, before = ([in_fresh_process("-m", "afterquake", *job, source=source) for job in jobs] for source in both)
    for verb, ours, theirs, most in zip(("learn", "assess"), now, before, (1 / 3, 2), strict=True):
        title = f"{len(tower.building.sensors)} sensors on a frame: {verb}"
        yield Figure(f"{title}, processor s", ours[0])
        yield Figure(f"{title}, over the release's", ours[0] / theirs[0], at_most=most)
        yield Figure(f"{title}, peak MB", ours[1], at_most=2000)
