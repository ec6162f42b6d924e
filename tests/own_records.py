"""Trials of the record as its own baseline, on the bank of yielding buildings."""

from dataclasses import dataclass, replace

import numpy as np

import afterquake
from tests import kit
from tests.kit.cantilevers import RATE, Structure
from tests.kit.yielding import yielded

HEAVY = 0.3  # a storey's lasting loss


@dataclass(frozen=True)
class Outcome:
    assessment: afterquake.Assessment
    material: str
    losses: dict  # each storey's true loss, by direction

    @property
    def greatest_loss(self):
        return max(each.max() for each in self.losses.values())

    @property
    def damaged_by_a_change(self):
        """And not by its drift alone."""
        answer = self.assessment
        return answer.verdict == "damaged" and answer.changed

    @property
    def right_run_first(self):
        """Whether the first place lies between the same sensors as the worst storey of its direction."""
        return (
            self.heavy_run_first and self._first_run().max() == self.losses[self.assessment.places[0].direction].max()
        )

    @property
    def heavy_run_first(self):
        return bool(self.assessment.places) and self._first_run().max() >= HEAVY

    def _first_run(self):
        """The true losses between the sensors on each side of the first place."""
        place, floors = self.assessment.places[0], sorted({each.floor for each in self.assessment.building.sensors})
        run = np.searchsorted(floors, place.storey)
        return self.losses[place.direction][floors[run - 1] : floors[run]]

    def true_loss(self, place):
        return self.losses[place.direction][place.storey - 1]


def own_trial(seed):
    """Sensors as agencies place them. The seed says whether there is a quiet start, MEMS noise or a high-pass."""
    truth, rng = yielded(seed), np.random.default_rng([seed, 17])
    quiet, mems, filtered = rng.random(3) < 0.5
    instruments = kit.instrument(truth.structure, rng, **{"noise": kit.MEMS_NOISE} if mems else {})
    record = truth.record(instruments, rng, quiet=60 * quiet, tilt=True, high_pass=0.1 if filtered else None)
    losses = {direction: truth.losses(direction) for direction in "xy"}
    return [Outcome(afterquake.assess(instruments.building, record), truth.material, losses)]


def tower_record(motion, drift, sharp=False):
    """A sound frame of 30 storeys whose top third is half as heavy and stiff, so that its second mode is low.

    A `sharp` motion is the real one's rate of change, which leaves little to the first mode.
    """
    rng = np.random.default_rng(motion)
    frame, ground = Structure.drawn(rng, "frame", 30, 0.3, [0, 2, 14, 22, 30]), kit.real_motion(motion)[0]
    ground = np.gradient(ground) if sharp else ground
    (line,), sizes = frame.lines, np.where(np.arange(30) < 20, 1, 0.45)
    tower = replace(frame, masses=frame.masses * sizes, lines=(replace(line, shear=line.shear * sizes),), damping=0.012)
    return tower.building, tower.record(len(ground) / RATE + 20, rng, ground=tower.drifting(ground, drift))
