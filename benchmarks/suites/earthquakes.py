"""The default method learnt from 70 real ground motions (PEER NGA-West2), and tested on 30 others."""

import csv

import numpy as np
from scipy.signal import resample_poly

from benchmarks.measure import DATA, Figure, gathered, percent
from benchmarks.suites.storeys import SEEDS
from tests.trials import earthquake_trial

FOLDER = DATA / "ground-motions"


def motions():
    with (FOLDER / "nga-west2-pairs.csv").open() as listing:
        for row in csv.DictReader(listing):
            acceleration = np.loadtxt(FOLDER / "nga-west2-pairs" / row["file1"], delimiter=",")[:, 1]
            yield 9.80665 * resample_poly(acceleration, 50, round(1 / float(row["dt"])))


def trial(task):
    seed, records, cases, softening, healthy_scale = task
    rng = np.random.default_rng(seed)
    drawn = [records[n] * rng.uniform(0.1, 1) for n in rng.permutation(len(records))]
    return earthquake_trial(seed, [healthy_scale * each for each in drawn[:70]], drawn[70:], cases, softening, seed % 2)


def run():
    if not FOLDER.exists():
        print(f"skipped: no {FOLDER}")
        return
    records = list(motions())

    def tried(seeds, *settings):
        return gathered(trial, [(seed, records, *settings) for seed in seeds], "Buildings")

    outcomes = tried(SEEDS[:6], (0, 0.1, 0.2), 0.0, 1.0)
    for loss, least in ((0.2, 95), (0.1, 90)):
        cases = [outcome for outcome in outcomes if loss in outcome.losses.values()]
        yield Figure(
            f"A {loss:.0%} loss found and placed, % of {len(cases)}",
            percent(o.storey_named for o in cases),
            at_least=least,
        )
    healthy = [outcome for outcome in outcomes if not outcome.losses]
    yield Figure(f"Healthy called damaged, % of {len(healthy)}", percent(o.damaged for o in healthy), at_most=1)
    for title, seeds, scale in (
        ("Softening up to 15%", SEEDS[12:14], 1.0),
        ("The same, learnt ten times weaker", SEEDS[14:16], 0.1),
    ):
        outcomes = tried(seeds, (0, 0.2), 0.15, scale)
        healthy = [outcome for outcome in outcomes if not outcome.losses]
        yield Figure(
            f"{title}: healthy called damaged, % of {len(healthy)}", percent(o.damaged for o in healthy), at_most=0
        )
        yield Figure("  called no-damage-found, %", percent(o.cleared for o in healthy), at_least=50)
        yield Figure("  a 20% loss found and placed, %", percent(o.storey_named for o in outcomes if o.losses))
