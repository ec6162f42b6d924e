"""Learning: the healthy modes, the model updated to them, their real scatter, and held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from afterquake.core.arrays import Arrays, Floats
from afterquake.core.baseline import Fit
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.core.model import UpdatedModel
from afterquake.errors import InputError
from afterquake.methods.modal.calibration import calibrated
from afterquake.methods.modal.healthy import Healthy, summarise
from afterquake.methods.modal.reading import readings_of
from afterquake.methods.modal.threshold import FEWEST_SCORES
from afterquake.oma.tracking.soil import ON_ROCK, sway_of
from afterquake.updating.damage_inference import Solver, solver_of
from afterquake.updating.model_updating import posterior

CONDITIONS = ("calm", "shaken")  # the baseline file's names for ambient vibration and for earthquakes
MOST_READINGS = 6000  # past this, evenly spaced ones stand for the rest


@dataclass(frozen=True, eq=False)
class Condition:
    shaken: bool
    healthy: Healthy
    inflation: Floats  # of each mode's covariance
    scatter: Floats  # of each storey's log stiffness, and of each sensor's log gain
    misfit: Floats  # of each mode's spectrum, in the worse of the healthy readings


def fit(
    building: Building,
    observations: Sequence[Observation],
    options: dict[str, int],
    models: tuple[UpdatedModel, ...] = (),
) -> Fit:
    readings = [reading for observation in observations for reading in readings_of(observation)]
    if not readings:
        raise InputError("The default method learns from healthy records, and none was usable. Give a minute or more.")
    groups = {name: [each for each in readings if each.shaken == (name == "shaken")] for name in CONDITIONS}
    groups = {name: group[:: 1 + len(group) // MOST_READINGS] for name, group in groups.items() if group}
    summaries = {name: summarise(group) for name, group in groups.items()}
    models = models or _updated(building, summaries[max(groups, key=lambda name: len(groups[name]))])
    solver = solver_of(models[0])
    state: Arrays = {}
    scores = []
    for name, group in groups.items():
        inflation, scatter, held_out = calibrated(group, solver, len(readings) >= FEWEST_SCORES)
        misfit = np.quantile([reading.misfit for reading in group], 0.75, axis=0, method="lower")
        arrays = summaries[name].arrays() | {"inflation": inflation, "scatter": scatter, "misfit": misfit}
        state |= {f"{name}.{key}": value for key, value in arrays.items()}
        scores += held_out
    return Fit(state, np.array(scores), models)


def unpacked(fitted: Fit) -> tuple[Solver, list[Condition]]:
    state, conditions = fitted.state, []
    for name in CONDITIONS:
        if arrays := {key.partition(".")[2]: value for key, value in state.items() if key.startswith(f"{name}.")}:
            errors = arrays["inflation"], arrays["scatter"], arrays["misfit"]
            conditions.append(Condition(name == "shaken", Healthy.of(arrays), *errors))
    return solver_of(fitted.models[0]), conditions


def _updated(building: Building, healthy: Healthy) -> tuple[UpdatedModel, ...]:
    regime = healthy.density.shares.argmax()
    frequencies = np.exp(healthy.density.coefficients[regime, 0])
    sds = frequencies * np.sqrt(healthy.frequency_variances / healthy.count)
    shapes = np.where(healthy.used, healthy.shapes[regime], np.nan)
    modes = [Mode(*values) for values in zip(frequencies, sds, healthy.damping, shapes, strict=True)]
    errors = np.sqrt(np.trace(healthy.shape_covariance, 0, 1, 2))
    ranks = np.cumsum(healthy.reliable) * healthy.reliable
    # Where the known modes are ambient ones, an earthquake is read for those, and the footing sways in them.
    held = [sway_of(mode, building.sensors) for mode in modes] <= ON_ROCK * abs(healthy.shapes[regime]).max(1)
    return tuple(
        replace(peak, labels=tuple(("", *peak.labels)[rank] for rank in ranks))
        for peak in posterior(building, modes, errors, from_base=bool((healthy.from_ground * held).mean() > 0.5))
    )
