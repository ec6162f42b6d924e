"""Setting one healthy window against another, to find those that do not belong in a baseline."""

import numpy as np

from afterquake.core.baseline import Baseline
from afterquake.core.evidence import Observation
from afterquake.methods.modal.calibration import LEAST_SCATTER, UNCHECKED_WIDENING
from afterquake.methods.modal.fitting import unpacked
from afterquake.methods.modal.healthy import summarise
from afterquake.methods.modal.reading import readings_of
from afterquake.methods.modal.residual_covariance import compare


def pair_score(observation: Observation, reference: Observation, baseline: Baseline) -> float:
    """Twice the log odds of damage, were `reference` all that had been learnt. Only the baseline's model is used."""
    reading, healthy = readings_of(observation)[0], readings_of(reference)[0]
    comparison = compare(reading, summarise([healthy]), healthy.shaken, np.full(len(healthy.table), UNCHECKED_WIDENING))
    solver = unpacked(baseline.fit)[0]
    return 2 * comparison.first_odds(solver, UNCHECKED_WIDENING * LEAST_SCATTER) if comparison else 0.0
