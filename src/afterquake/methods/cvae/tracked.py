"""The default method's observation and fit, which travel inside this method's own."""

from dataclasses import replace

from afterquake.core.arrays import Arrays
from afterquake.core.baseline import Baseline, Fit
from afterquake.core.evidence import Observation
from afterquake.methods.cvae.library import prefixed, under

PREFIX = "tracked"


def observation_arrays(observation: Observation) -> Arrays:
    return prefixed(PREFIX, observation.details | {"features": observation.features})


def tracked_observation(observation: Observation) -> Observation | None:
    """None for one that release 0.1.0 stored."""
    details = under(PREFIX, observation.details)
    return replace(observation, features=details.pop("features"), details=details) if details else None


def fit_arrays(fit: Fit) -> Arrays:
    return prefixed(PREFIX, fit.state | {"held_out_scores": fit.held_out_scores})


def tracked_baseline(baseline: Baseline) -> Baseline | None:
    """None for one that was learnt from no records, or by release 0.1.0. Its observations are left out."""
    if not (state := under(PREFIX, baseline.fit.state)):
        return None
    fit = Fit(state, state.pop("held_out_scores"), baseline.fit.models)
    return replace(baseline, method="modal", observations=(), fit=fit)
