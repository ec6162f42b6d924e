"""Trials of the default method on freshly drawn buildings. The benchmarks run many, and the tests a few."""

from dataclasses import dataclass, replace

import numpy as np

import afterquake
from tests.kit.plane import Truth, frame_building, shear_building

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


def earthquake_trial(seed, healthy_motions, test_motions, cases, softening=0.0, frame=False):
    """A building with a sensor on the ground and every floor and no masses given, learnt from earthquakes alone.

    Each of `cases` is the loss in a random storey's columns, tried with each test motion (m/s2 at 50 Hz).
    """
    rng = np.random.default_rng(seed)
    storeys = 3 + seed % 6
    building = shear_building(storeys, range(storeys + 1), masses=False)
    true_frame = frame_building(storeys, 3) if frame else None
    if frame:
        building = replace(building, storey_heights=true_frame.storey_heights)
    truth = replace(Truth.drawn(building, rng, frame=true_frame), noise=0.02)

    def record(motion, losses):
        weathered = truth.damaged(losses, overall=rng.uniform(0.98, 1.02))
        return weathered.earthquake(motion, rng, softening)

    # With no limit in reach, the verdict rests on the change alone.
    baseline = afterquake.learn(
        replace(building, drift_limit=(0.1,) * storeys), [record(m, {}) for m in healthy_motions]
    )
    drawn = [
        ({int(rng.integers(1, storeys + 1)): loss} if loss else {}, motion) for loss in cases for motion in test_motions
    ]
    return [Outcome(afterquake.assess(baseline, record(motion, losses)), losses) for losses, motion in drawn]


FAULTS = ("flat", "clipped", "noise", "reversed", "swapped", "gain", "late", "gapped")


def with_fault(record, fault, row, rng):
    """The record with one sensor at fault, and the channels that should be named."""
    values, rows = record.values.copy(), [row]
    own, rms = values[row], values[row].std()
    if fault == "swapped":
        rows.append((row + rng.integers(1, len(values))) % len(values))
        values[rows] = values[rows[::-1]]
    elif fault == "gapped":
        own[len(own) // 3 : len(own) // 3 + rng.integers(len(own) // 20, len(own) // 2)] = np.nan
    else:
        values[row] = {
            "flat": np.full_like(own, 0.01),
            "clipped": np.clip(own, -rms, rms),
            "noise": rng.normal(0, rms, len(own)),
            "reversed": -own,
            "gain": own * rng.choice([0.5, 0.8, 1.25, 2]),
            "late": np.roll(own, rng.choice([1, 3, 10, 25])),
        }[fault]
    return replace(record, values=values), {record.channels[row].name for row in rows}


def fault_trial(seed, minutes=120):
    """Six storeys, each fault in turn: (fault, the channels at fault, the outcome), healthy and with a 30% loss."""
    rng = np.random.default_rng(seed)
    truth = Truth.drawn(shear_building(6), rng)
    baseline = learnt(truth, rng, minutes)
    trials = []
    for fault in FAULTS:
        for losses in ({}, {int(rng.integers(1, 7)): 0.3}):
            record, channels = with_fault(in_weather(truth, 600, rng, losses), fault, int(rng.integers(6)), rng)
            trials.append((fault, channels, Outcome(afterquake.assess(baseline, record), losses)))
    return trials
