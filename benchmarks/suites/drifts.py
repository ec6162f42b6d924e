"""Every storey's drift from one triggered record, on linear buildings with agencies' layouts and no baseline."""

from typing import NamedTuple

import numpy as np

import afterquake
from afterquake.pipeline.assess import measure_record
from benchmarks.measure import Figure, gathered, percent
from tests.demands import LIMIT, Compared, linear_case, spline_drifts, true_accelerations, true_drifts
from tests.kit import KINDS, draw

SEEDS, IRREGULAR_SEEDS, SPARSE_SEEDS = range(6000, 6200), range(6200, 6360), range(6400, 6500)
FEATURES = (None, "podium", None, "setback", None)  # each goes round all the kinds


class Outcome(NamedTuple):
    kind: str
    feature: str | None
    drifts: Compared
    spline: Compared
    accelerations: Compared
    between: np.ndarray  # the accelerations that were not measured
    cleared: bool


def trial(seed):
    feature = FEATURES[seed // len(KINDS) % len(FEATURES)]
    response, instruments, record = linear_case(seed, feature=feature)
    answer, truth = afterquake.assess(instruments.building, record), true_drifts(response, instruments)
    drifts = Compared.of(truth, answer.drifts)
    spline = Compared(truth, spline_drifts(record, instruments.building), drifts.intervals)
    floors = Compared.of(true_accelerations(response, instruments), answer.accelerations)
    between, cleared = np.array([one.interpolated for one in answer.accelerations]), answer.verdict == "no-damage-found"
    return [Outcome(response.structure.kind, feature, drifts, spline, floors, between, cleared)]


def irregular_trial(seed):
    """Whether it is cleared a fifth past the limit: with an agency's layout, and with the base and roof alone."""
    layouts, feature = (None, {"floors": [draw(seed).storeys]}), ("soft-storey", "stopped-wall")[seed % 2]
    cases = (linear_case(seed, 1.2 * LIMIT, layout, feature=feature) for layout in layouts)
    return [[_cleared(instruments.building, record) for _, instruments, record in cases]]


def sparse_trial(seed):
    """With the base and roof alone: whether it is cleared at two thirds of the limit, and a fifth past it."""
    feature, layout = FEATURES[seed // len(KINDS) % len(FEATURES)], {"floors": [draw(seed).storeys]}
    response, instruments, record = linear_case(seed, layout=layout, feature=feature)
    limits = (LIMIT,), (2 / 3 * LIMIT / 1.2,)
    buildings = (instruments.telling(drift_limit=each * response.structure.storeys).building for each in limits)
    return [[_cleared(building, record) for building in buildings]]


def _cleared(building, record):
    passed = measure_record(record, building).exceeded
    return not passed and afterquake.assess(building, record).verdict == "no-damage-found"


def run():
    outcomes = gathered(trial, SEEDS, "Buildings")
    groups = {kind: [one for one in outcomes if one.kind == kind] for kind in KINDS}
    groups |= {feature or "regular": [one for one in outcomes if one.feature == feature] for feature in FEATURES}
    print("| Buildings | Each storey | Spline | The peak | Spline | Intervals hold | Cleared |")
    for name, group in (groups | {"all": outcomes}).items():
        print(f"| {name} |", *(f"{figure:.1f}% |" for figure in _figures(group)))

    storey, spline, peak, spline_peak, held, cleared = _figures(outcomes)
    yield Figure("each storey's peak drift, mean error, %", storey, at_most=min(4, spline))
    yield Figure("the building's peak drift, mean error, %", peak, at_most=min(4, spline_peak))
    ours, theirs, *_ = _figures(groups["frames"])
    yield Figure("on frames, each storey's error over the spline's", ours / theirs, at_most=0.8)
    yield Figure("intervals that hold, %", held, at_least=85, at_most=95)
    yield Figure("cleared at two thirds of the limit, %", cleared, at_least=95)
    errors, holds = np.hstack(
        [np.array([one.accelerations.errors, one.accelerations.held])[:, one.between] for one in outcomes]
    )
    yield Figure("peak acceleration of floors with no sensor, mean error, %", percent(errors))
    yield Figure("  intervals that hold, %", percent(holds), at_least=85, at_most=95)
    cleared, sparse = map(percent, np.transpose(gathered(irregular_trial, IRREGULAR_SEEDS, "Irregular buildings")))
    yield Figure("a soft storey or a wall that stops, a fifth past the limit: cleared, %", cleared, at_most=1)
    yield Figure("  with the base and roof alone", sparse, at_most=1)
    sound, past = np.transpose(gathered(sparse_trial, SPARSE_SEEDS, "Base and roof alone"))
    yield Figure("base and roof alone: cleared at two thirds of the limit, %", percent(sound))
    yield Figure("  a fifth past the limit, %", percent(past), at_most=1)


def _figures(group):
    drifts, splines = [one.drifts for one in group], [one.spline for one in group]
    return (
        *(percent(np.concatenate([one.errors for one in each])) for each in (drifts, splines)),
        *(percent(one.peak_error for one in each) for each in (drifts, splines)),
        percent(np.concatenate([one.held for one in drifts])),
        percent(one.cleared for one in group),
    )
