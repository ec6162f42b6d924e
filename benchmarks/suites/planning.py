"""Do the losses that `plan` says would show, show? Each is tried at its predicted size, and at a third of it."""

from dataclasses import replace

import numpy as np

import afterquake
from benchmarks.measure import Figure, gathered, percent
from tests import kit
from tests.kit.plane import Truth, frame_building, shear_building
from tests.placing import Site


def trial(task, cases=20):
    seed, building, sensors = task
    rng, plan = np.random.default_rng(seed), afterquake.plan(building, sensors)
    truth = replace(Truth.drawn(plan.building, rng), damping=0.05 if building.frame else 0.02)
    baseline = afterquake.learn(plan.building, truth.ambient(1800, rng))
    predicted = [(each.storey, each.smallest_loss) for each in plan.storeys]
    predicted += [(each.name, each.smallest_loss) for each in plan.members if each.smallest_loss < 0.8]

    def found(part, loss):
        return afterquake.assess(baseline, truth.damaged({part: loss}).ambient(600, rng)).verdict == "damaged"

    return [
        (found(part, loss), found(part, loss / 3))
        for part, loss in (predicted[n] for n in rng.integers(len(predicted), size=cases))
    ]


def baseline_trial(seed, cases=8):
    """A 3D building of another form than the model's, planned from its baseline."""
    site, rng = Site.drawn(seed, storeys=6 + seed % 7), np.random.default_rng([seed, 3])
    baseline = site.learnt(rng)
    storeys = [each for each in afterquake.plan(baseline).storeys if each.smallest_loss < 0.8]
    return [
        tuple(
            site.outcome(baseline, rng, "", kit.Damage(each.storey, each.direction, None, loss)).found
            for loss in (each.smallest_loss, each.smallest_loss / 3)
        )
        for each in (storeys[n] for n in rng.integers(len(storeys), size=cases))
    ]


def figures(title, results):
    found, faint = (percent(column) for column in zip(*results, strict=True))
    yield Figure(f"{title}: found at the predicted size, % of {len(results)}", found, at_least=85)
    yield Figure("  found at a third of it, %", faint, at_most=20)


def run():
    tasks = [
        (1010, shear_building(6), None),
        (1011, shear_building(12), 5),
        (1012, frame_building(), None),
        (1013, frame_building(), 10),
    ]
    yield from figures("From a building file", gathered(trial, tasks, "Layouts"))
    yield from figures("From a baseline", gathered(baseline_trial, range(1000, 1005), "Baselines"))
