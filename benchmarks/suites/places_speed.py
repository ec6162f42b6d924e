"""Learning and assessing 30 storeys with 14 channels at 100 Hz, beside pyOMA2's SSI alone."""

import tempfile
from pathlib import Path

import numpy as np

import afterquake
from benchmarks.measure import Figure, in_fresh_process, once, seconds
from benchmarks.ssi_peer import pyoma2
from tests import kit
from tests.building_text import building_text


def run():
    rng = np.random.default_rng(1000)
    structure = kit.draw(1000, "dual", 30, soil=True)
    instruments = kit.instrument(structure, rng, base="xy")
    healthy = kit.ambient(structure, instruments, 7200, rng)
    baseline = afterquake.learn(instruments.building, healthy)
    for title, damages in (("healthy", ()), ("damaged", (kit.Damage(3, "y"),))):
        record = kit.ambient(structure.damaged(*damages), instruments, 600, rng)
        ours = seconds(lambda record=record: afterquake.assess(baseline, record), 5)
        peer = seconds(lambda record=record: pyoma2(record.values), 2)
        yield Figure(f"Assessing ten minutes, {title}, ms", 1000 * ours)
        yield Figure("  times faster than pyOMA2's SSI", peer / ours, at_least=5)

    ours = once(lambda: afterquake.learn(instruments.building, healthy))
    yield Figure("Learning two hours, s", ours)
    yield Figure("  times faster than pyOMA2's SSI on them", once(lambda: pyoma2(healthy.values)) / ours, at_least=1)
    with tempfile.TemporaryDirectory() as name:
        building, values, out = (Path(name) / file for file in ("tower.toml", "healthy.npy", "tower.aq"))
        building.write_text(building_text(instruments.building) + '\n[records]\nunits = "m/s2"\nsample_rate = 100\n')
        np.save(values, healthy.values.T.astype(np.float32))
        _, megabytes = in_fresh_process("-m", "afterquake", "learn", building, values, "--out", out)
    yield Figure("  the command's peak memory, MB", megabytes, at_most=1000)
