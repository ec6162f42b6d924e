"""Trials of the default method on freshly drawn buildings. The benchmarks run many, and the tests a few."""

from dataclasses import dataclass, replace

import numpy as np

import afterquake
from tests.truth import Truth, frame_building, shear_building

FRAME_SIZES = ((5, 5), (3, 4), (4, 4), (6, 3), (7, 3), (5, 3))


@dataclass(frozen=True)
class Outcome:
    assessment: afterquake.Assessment
    losses: dict  # the truth: by member name, or by storey number

    @property
    def damaged(self):
        return self.assessment.verdict == "damaged"

    @property
    def cleared(self):
        return self.assessment.verdict == "no-damage-found"

    @property
    def storey_named(self):
        worst = max(self.assessment.storeys, key=lambda storey: storey.loss, default=None)
        return (
            self.damaged and bool(worst) and worst.damaged and worst.storey <= next(iter(self.losses)) <= worst.through
        )

    @property
    def storey_error(self):
        """Of the damaged storey."""
        ((number, loss),) = self.losses.items()
        return abs(sum(storey.loss for storey in self.assessment.storeys if storey.storey == number) - loss)

    @property
    def storey_covered(self):
        ((number, loss),) = self.losses.items()
        return any(s.storey == number and s.interval[0] <= loss <= s.interval[1] for s in self.assessment.storeys)

    def members(self, kinds="CB"):
        """Each member of these kinds with its true loss, the greatest estimate first."""
        found = sorted((m for m in self.assessment.members if m.name[0] in kinds), key=lambda member: -member.loss)
        return [(member, self.losses.get(member.name, 0.0)) for member in found]

    @property
    def members_on_top(self):
        return self.damaged and {member.name for member, _ in self.members()[: len(self.losses)]} == set(self.losses)

    @property
    def members_grouped(self):
        """Whether each damaged member is a likely one, or is named as alike to one."""
        likely = [member for member, _ in self.members() if member.probability >= 0.1]
        return self.damaged and set(self.losses) <= {name for member in likely for name in (member.name, *member.alike)}

    def member_error(self, kinds="C"):
        return np.mean([abs(member.loss - loss) for member, loss in self.members(kinds)] or [1.0])


def in_weather(truth, seconds, rng, losses=None):
    """A record whose excitation varies ninefold, and whose stiffness varies by 2% either way."""
    weathered = truth.damaged(losses or {}, overall=rng.uniform(0.98, 1.02))
    return weathered.ambient(seconds, rng, level=3 ** rng.uniform(-1, 1))


def learnt(truth, rng, minutes=120):
    records = [in_weather(truth, 60 * min(minutes, 10), rng) for _ in range(max(minutes // 10, 1))]
    return afterquake.learn(truth.building, records)


def outcome(baseline, truth, seconds, rng, losses):
    return Outcome(afterquake.assess(baseline, in_weather(truth, seconds, rng, losses)), losses)


def storey_trial(seed, healthy=10, damaged=3, minutes=120):
    """One shear building of 3 to 12 storeys: the outcomes of healthy and of damaged ten-minute records."""
    rng = np.random.default_rng(seed)
    truth = Truth.drawn(shear_building(3 + seed % 10), rng)
    baseline = learnt(truth, rng, minutes)
    cases = [{}] * healthy + [
        {int(rng.integers(1, truth.building.storeys + 1)): rng.uniform(0.1, 0.3)} for _ in range(damaged)
    ]
    return [outcome(baseline, truth, 600, rng, losses) for losses in cases]


def random_losses(truth, rng, kind="column", low=0.2, high=0.6):
    names = [part.name for part in truth.model.parts if part.kind == kind]
    return {str(name): rng.uniform(low, high) for name in rng.choice(names, rng.integers(1, 4), replace=False)}


def member_trial(seed, healthy=0, damaged=5, minutes=120, error=0.05, sensors=None, **damage):
    """One frame: the outcomes of 328 s records. `sensors` thins them out evenly over the floors."""
    rng = np.random.default_rng(seed)
    building = frame_building(*FRAME_SIZES[0 if sensors else seed % len(FRAME_SIZES)])
    if sensors:
        lines = {5: (1,), 10: (1, 6)}[sensors]
        building = replace(building, sensors=tuple(sensor for sensor in building.sensors if sensor.line in lines))
    truth = Truth.drawn(building, rng, error)
    baseline = learnt(truth, rng, minutes)
    cases = [{}] * healthy + [random_losses(truth, rng, **damage) for _ in range(damaged)]
    return [outcome(baseline, truth, 328, rng, losses) for losses in cases]
