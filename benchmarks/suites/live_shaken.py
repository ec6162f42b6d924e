"""Harmless earthquakes, in which the building softens by up to 10% and recovers: none may leave a verdict standing."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import afterquake
from benchmarks.measure import Figure
from tests.kit.plane import synthetic_motion
from tests.live.ordeal import ask, in_peace
from tests.live.rehearsal import START, town_hall

EARTHQUAKES = 20


def run():
    (truth, baseline), rng = town_hall(), np.random.default_rng(101)
    quakes = [
        truth.earthquake(synthetic_motion(rng, truth.rate, rng.uniform(0.1, 2.0)), rng, softening=0.1, quiet=110).values
        for _ in range(EARTHQUAKES)
    ]
    with TemporaryDirectory() as folder:
        record = truth.record(np.hstack([*quakes, truth.ambient(200, rng).values]))
        store = in_peace(baseline, replace(record, time=START), Path(folder, "store.db"))
        yield Figure(
            f"events from {EARTHQUAKES} harmless earthquakes", len(afterquake.events(store)), EARTHQUAKES, EARTHQUAKES
        )
        yield Figure("alerts from them", ask(store, "SELECT count(*) FROM alerts")[0][0], at_most=EARTHQUAKES)
        stood = "SELECT count(*) FROM events WHERE latched IS NOT NULL"
        yield Figure("of them that left a standing verdict", ask(store, stood)[0][0], at_most=0)
