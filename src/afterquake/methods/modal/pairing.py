"""Setting one healthy window against another, to find those that do not belong in a baseline."""

from dataclasses import replace

import numpy as np

from afterquake.core.baseline import Baseline
from afterquake.core.evidence import Observation
from afterquake.methods.modal.calibration import LEAST_SCATTER, UNCHECKED_WIDENING
from afterquake.methods.modal.fitting import unpacked
from afterquake.methods.modal.healthy import summarise
from afterquake.methods.modal.modal_residual import Comparison
from afterquake.methods.modal.reading import readings_of
from afterquake.methods.modal.residual_covariance import compare
from afterquake.updating.damage_inference import Solver
from afterquake.updating.hypotheses import weigh_hypotheses

SCATTER = UNCHECKED_WIDENING * LEAST_SCATTER


def pair_scores(one: Observation, other: Observation, baseline: Baseline) -> list[float]:
    """Twice the log odds of damage in each, were the other all that was learnt. Only the baseline's model is used."""
    readings, solver = [readings_of(each)[0] for each in (one, other)], unpacked(baseline.fit)[0]
    comparisons = [
        compare(reading, summarise([healthy]), healthy.shaken, np.full(len(healthy.table), UNCHECKED_WIDENING))
        for reading, healthy in (readings, readings[::-1])
    ]
    if baseline.building.isolation:
        comparisons = [each and each.above_isolators(solver) for each in comparisons]
        comparisons = [each if each and len(each.modes) else None for each in comparisons]
    if comparisons[0] and _is_alike(comparisons[0], solver):
        return [2 * each.frequency_odds() if each else 0.0 for each in comparisons]
    return [2 * each.first_odds(solver, SCATTER) if each else 0.0 for each in comparisons]


def _is_alike(comparison: Comparison, solver: Solver) -> bool:
    """Whether the odds are against a loss in either window. One regression serves both, with its sign turned."""
    change, labels = comparison.change(solver, SCATTER)
    if not len(labels):
        return True
    shares = solver.candidates.shares
    regression = solver.regression(change, labels).of(slice(len(shares)))
    both = regression, replace(regression, data=-regression.data)
    return all(weigh_hypotheses(each, shares)[0].log_odds < 0 for each in both)
