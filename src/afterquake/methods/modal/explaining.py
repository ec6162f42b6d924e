"""The solver's explanation, once each nuisance cause that it is sure of has been set aside."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Sensor
from afterquake.core.problem import SensorProblem
from afterquake.methods.modal.modal_residual import Comparison
from afterquake.quality.shapes import gain_problem
from afterquake.updating.damage_inference import Explanation, Solver

MOST_CAUSES = 2
FAULTY_GAIN = 0.06  # a smaller change is ordinary drift: allowed for, and not named
SHIFTED_GAINS_SD = 0.04


@dataclass(frozen=True, eq=False)
class Explained:
    explanation: Explanation | None  # None where the model has none of the modes
    trusted: Comparison  # without the faulty sensors
    problems: tuple[SensorProblem, ...] = ()
    stiffer: str = ""  # the subject of a sentence on what is stiffer, if anything is


def explained(comparison: Comparison, solver: Solver, scatter: Floats, sensors: Sequence[Sensor]) -> Explained:
    problems: list[SensorProblem] = []
    stiffened: list[int] = []
    trusted = comparison
    for _ in range(MOST_CAUSES + 1):
        change, labels = trusted.change(solver, scatter)
        if not len(labels):
            return Explained(None, comparison)
        explanation = solver.explain(solver.allowing(change, labels, stiffened) if stiffened else change, labels)
        judgement = explanation.judgement
        if explanation.loaded_floor or (judgement.gain is None and judgement.stiffened is None):
            return Explained(explanation, trusted, tuple(problems), _stiffer(solver, stiffened))
        if judgement.stiffened is not None:
            stiffened.append(judgement.stiffened)
        elif judgement.gain is not None:
            row, gain = judgement.gain
            if abs(gain) > FAULTY_GAIN and not (judgement.damage_odds > 0 and _may_twist(sensors[row], sensors)):
                problems.append(gain_problem(sensors[row].channel, 1 + gain))
            trusted = replace(trusted, used=trusted.used & (np.arange(len(sensors)) != row))
    # So many causes at once are not to be believed. All the gains may have shifted, as after a recalibration.
    return Explained(solver.explain(*comparison.change(solver, np.maximum(scatter, [0, SHIFTED_GAINS_SD]))), comparison)


def _may_twist(sensor: Sensor, sensors: Sequence[Sensor]) -> bool:
    """Damage to one side of a storey twists it, and that looks like a gain to the sensors on its floor."""
    return not sensor.line and sum((each.floor, each.axis) == (sensor.floor, sensor.axis) for each in sensors) > 1


def _stiffer(solver: Solver, stiffened: list[int]) -> str:
    parts = solver.intact.model.parts
    storeys = sorted({parts[n].storey for n in np.flatnonzero(solver.candidates.parts[:, stiffened].any(1))})
    if not storeys or len(storeys) > MOST_CAUSES:
        return "The building is" if storeys else ""
    if storeys[0] == 0:
        return "The foundation is"
    return f"Storey {storeys[0]} is" if len(storeys) == 1 else f"Storeys {storeys[0]} and {storeys[1]} are"
