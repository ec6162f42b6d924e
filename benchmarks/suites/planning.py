"""Do the losses that `plan` says would show, show? Each is tried at its predicted size, and at a third of it."""

from dataclasses import replace

import numpy as np

import afterquake
from benchmarks.measure import Figure, gathered, percent
from tests.kit.plane import Truth, frame_building, shear_building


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


def run():
    tasks = [
        (1010, shear_building(6), None),
        (1011, shear_building(12), 5),
        (1012, frame_building(), None),
        (1013, frame_building(), 10),
    ]
    results = gathered(trial, tasks, "Layouts")
    yield Figure(f"Found at the predicted size, % of {len(results)}", percent(full for full, _ in results), at_least=85)
    yield Figure("Found at a third of it, %", percent(third for _, third in results), at_most=20)
