"""`--method cvae` on frames whose members and masses are 5% off their model, with gains 2% off and 2% sensor noise."""

from dataclasses import replace

import numpy as np

import afterquake
from benchmarks.measure import Figure
from tests.kit.plane import Truth, frame_building

FRAMES, HEALTHY, DAMAGED = 2, 60, 10


def run():
    healthy, damaged = [], []
    for frame in range(FRAMES):
        random = np.random.default_rng([2022, frame])
        truth = replace(Truth.drawn(frame_building(), random), noise=0.02)

        def record(losses, truth=truth, random=random):
            """Ten minutes. From one to the next the excitation varies ninefold, and all stiffness by 2% either way."""
            return truth.damaged(losses, random.uniform(0.98, 1.02)).ambient(600, random, 3 ** random.uniform(-1, 1))

        records = [record({}) for _ in range(12)]
        baseline = afterquake.learn(truth.building, records, method="cvae", simulations=1000, epochs=40)
        healthy += [afterquake.assess(baseline, record({})) for _ in range(HEALTHY)]
        damaged += [afterquake.assess(baseline, record({"C3-1": 0.5})) for _ in range(DAMAGED)]

    def share(assessments, verdict):
        return np.mean([one.verdict == verdict for one in assessments])

    losses = [{member.name: member.loss for member in one.members} for one in damaged]
    errors = [abs(loss - 0.5 * (name == "C3-1")) for one in losses for name, loss in one.items()]
    intervals = [member.interval for one in damaged for member in one.members if member.name == "C3-1"]
    yield Figure(f"of {len(healthy)} healthy records, share called damaged", share(healthy, "damaged"), at_most=0.01)
    yield Figure("share cleared", share(healthy, "no-damage-found"), at_least=0.9)
    yield Figure("median detectable loss", np.median([one.detectable_loss for one in healthy]))
    yield Figure(f"of {len(damaged)} records of Case 1, share called damaged", share(damaged, "damaged"), at_least=0.9)
    yield Figure("share with the peak at C3-1", np.mean([max(one, key=one.get) == "C3-1" for one in losses]), 0.9)
    yield Figure("mean loss read at C3-1", np.mean([one["C3-1"] for one in losses]))
    yield Figure("share of its intervals that hold 0.5", np.mean([low <= 0.5 <= high for low, high in intervals]))
    yield Figure("mean absolute error over the columns", np.mean(errors))
