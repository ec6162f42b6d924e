"""Learning: the healthy modes, the model tuned to them, their real scatter, and held-out scores."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from afterquake.errors import InputError
from afterquake.locate.candidates import storey_groups
from afterquake.locate.tuning import TunedModel, tune
from afterquake.locate.updating import Solver
from afterquake.methods.modal.comparison import Comparison, compare
from afterquake.methods.modal.healthy import Healthy, summarise
from afterquake.methods.modal.reading import Reading, readings_of
from afterquake.nouns.arrays import Arrays, Floats
from afterquake.nouns.baseline import Fit
from afterquake.nouns.building import Building
from afterquake.nouns.evidence import Observation
from afterquake.nouns.mode import Mode
from afterquake.novelty.threshold import blocks
from afterquake.structure.whole import building_model, unframed_axes

CONDITIONS = ("calm", "shaken")
FEWEST_TO_HOLD_OUT = 4
MOST_HELD_OUT = 300
ODD_SCORE = 40.0
MOST_READINGS = 6000  # past this, evenly spaced ones stand for the rest
LEAST_SCATTER = np.array([0.005, 0.001])  # of each storey's log stiffness, and of each sensor's log gain
ISOLATION = 0.05  # the stiffness of an isolated ground storey, against the others
UNCHECKED_WIDENING = 1.5  # where too little was learnt to check the errors against


@dataclass(frozen=True, eq=False)
class Condition:
    shaken: bool
    healthy: Healthy
    inflation: Floats  # of each mode's covariance
    scatter: Floats  # see LEAST_SCATTER


def fit(building: Building, observations: Sequence[Observation], options: dict[str, int]) -> Fit:
    readings = [reading for observation in observations for reading in readings_of(observation)]
    if not readings:
        raise InputError("The default method learns from healthy records, and none was usable. Give a minute or more.")
    groups = {name: [each for each in readings if each.shaken == (name == "shaken")] for name in CONDITIONS}
    groups = {name: group[:: 1 + len(group) // MOST_READINGS] for name, group in groups.items() if group}
    summaries = {name: summarise(group) for name, group in groups.items()}
    bending, tuned = _tuned(building, summaries[max(groups, key=lambda name: len(groups[name]))])
    solver = Solver(tuned)
    state: Arrays = {"model.bending": np.array(bending), "model.draws": tuned.draws, "model.places": tuned.places}
    scores = []
    for name, group in groups.items():
        inflation, scatter, held_out = _calibrated(group, solver)
        arrays = summaries[name].arrays() | {"inflation": inflation, "scatter": scatter}
        state |= {f"{name}.{key}": value for key, value in arrays.items()}
        scores += held_out
    if odd := sum(score > ODD_SCORE for score in scores):
        logging.getLogger("afterquake").warning(
            f"{odd} of {len(scores)} healthy windows look damaged beside the others, so the baseline is much less "
            "sensitive than it could be. Assess the healthy records to find them, and learn again without any that "
            "are faulty."
        )
    return Fit(state, np.array(scores))


_UNPACKED: WeakKeyDictionary[Fit, tuple[Solver, list[Condition]]] = WeakKeyDictionary()


def unpacked(building: Building, fitted: Fit) -> tuple[Solver, list[Condition]]:
    if fitted not in _UNPACKED:
        _UNPACKED[fitted] = _unpacked(building, fitted.state)
    return _UNPACKED[fitted]


def _unpacked(building: Building, state: Arrays) -> tuple[Solver, list[Condition]]:
    conditions = []
    for name in CONDITIONS:
        if arrays := {key.partition(".")[2]: value for key, value in state.items() if key.startswith(f"{name}.")}:
            conditions.append(Condition(name == "shaken", Healthy.of(arrays), arrays["inflation"], arrays["scatter"]))
    model = building_model(building, bool(state["model.bending"]))
    return Solver(TunedModel(model, state["model.draws"], state["model.places"])), conditions


def _tuned(building: Building, healthy: Healthy) -> tuple[bool, TunedModel]:
    """Whether the floors rotate, by which model fits better; and that model."""
    regime = healthy.density.shares.argmax()
    frequencies = np.exp(healthy.density.coefficients[regime, 0])
    sds = frequencies * np.sqrt(healthy.frequency_variances / healthy.count)
    shapes = np.where(healthy.used, healthy.shapes[regime], np.nan)
    modes = [Mode(*values) for values in zip(frequencies, sds, healthy.damping, shapes, strict=True)]
    errors = np.sqrt(np.trace(healthy.shape_covariance, 0, 1, 2))
    best = np.inf
    for bending, isolated in ((False, False), (True, False), (False, True))[: 3 if unframed_axes(building) else 1]:
        model = building_model(building, bending)
        softer = np.log(ISOLATION) * np.array(
            [isolated and (part.kind, part.storey) == ("storey", 1) for part in model.parts]
        )
        tuned = tune(model.scaled(np.exp(softer)), modes, errors)
        # The plain shear building stands unless another fits clearly better.
        if (misfit := tuned.misfit + bending + 3 * isolated) < best:
            places = np.full(len(healthy.reliable), -1)
            places[healthy.reliable] = tuned.places
            draws = tuned.draws + np.pad(softer, (0, tuned.draws.shape[1] - len(softer)))
            best, chosen = misfit, (bending, TunedModel(model, draws, places))
    return chosen


def _calibrated(readings: list[Reading], solver: Solver) -> tuple[Floats, Floats, list[float]]:
    """Each mode's inflation, the storeys' and gains' scatter, and scores: all from readings held out in blocks."""
    inflation: Floats = np.ones(len(readings[0].table))
    if len(readings) < FEWEST_TO_HOLD_OUT:
        return inflation * UNCHECKED_WIDENING, LEAST_SCATTER * UNCHECKED_WIDENING, []
    pairs = []
    for fold in blocks(len(readings)):
        others = summarise([readings[n] for n in np.delete(np.arange(len(readings)), fold)])
        pairs += [(readings[n], others) for n in fold[:: 1 + len(readings) // MOST_HELD_OUT]]

    def compared() -> list[Comparison]:
        comparisons = (compare(reading, others, reading.shaken, inflation) for reading, others in pairs)
        return [comparison for comparison in comparisons if comparison]

    inflation, scatter = _variance_components(compared()[:: 1 + len(pairs) // 60], solver, len(inflation))
    scores = []
    for comparison in compared():
        change, places = comparison.change(solver, scatter)
        odds = solver.explain(change, places, refine=False).damage_odds if len(places) else -np.inf
        scores.append(2 * float(np.logaddexp(odds, comparison.frequency_odds())))
    return inflation, scatter, scores


def _variance_components(comparisons: list[Comparison], solver: Solver, modes: int) -> tuple[Floats, Floats]:
    """MacKay's fixed point: each variance is what its terms take up, over the freedoms that they use."""
    inflation, ratios = np.ones(modes), np.ones(2)
    problems = []
    for comparison in comparisons:
        change, places = comparison.change(solver, LEAST_SCATTER)
        if len(places):
            data = (change.whitener @ (change.now - change.healthy)[:, :, None])[:, :, 0]
            rows = comparison.modes[solver.tuned.places[comparison.modes] >= 0]
            problems.append((rows, change.freedoms, data, change.whitener @ change.variation))
    sizes = storey_groups(solver.tuned.start).shape[1], len(solver.tuned.start.sensor_map)
    for _ in range(6):
        misfits: list[list[float]] = [[] for _ in range(modes)]
        taken, spent = np.zeros(2), np.zeros(2)
        for rows, freedoms, data, causes in problems:
            kinds = np.repeat([0, 1, 2], [*sizes, causes.shape[2] - sum(sizes)])
            roots = inflation[rows, None] ** -0.5
            design = (causes * np.append(ratios, 1)[kinds] * roots[:, :, None]).reshape(data.size, -1)
            covariance = np.linalg.inv(design.T @ design + np.eye(len(kinds)))
            values = covariance @ (design.T @ (data * roots).ravel())
            taken += np.bincount(kinds, values**2)[:2]
            spent += np.bincount(kinds, 1 - covariance.diagonal())[:2]
            residuals = ((data * roots - (design @ values).reshape(data.shape)) ** 2).sum(1)
            for row, misfit in zip(rows, residuals / freedoms, strict=True):
                misfits[row].append(min(misfit, 4))
        # One freedom's worth of doubt keeps a scatter that the readings cannot see from growing on noise.
        ratios = np.clip(ratios * np.sqrt(taken / (spent + np.sqrt(2 * spent) + 1e-9)), 1, 150)
        inflation = np.maximum(inflation * [np.mean([1, *values]) for values in misfits], 1)
    return inflation, LEAST_SCATTER * ratios
