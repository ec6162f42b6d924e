"""From healthy observations to a baseline: the method's fit, the updated model and the healthy range."""

from collections.abc import Sequence
from dataclasses import replace

from afterquake.core.baseline import Baseline, Fit
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.core.model import UpdatedModel
from afterquake.methods import method_named
from afterquake.pipeline.healthy_range import range_of
from afterquake.updating.model_updating import posterior


def fitted(
    building: Building,
    method: str,
    modes: tuple[Mode, ...],
    observations: Sequence[Observation],
    options: dict[str, int],
    fit: Fit | None = None,
    models: tuple[UpdatedModel, ...] = (),
) -> Baseline:
    """Fit a method to healthy observations. Unless it updates the model itself, that is updated to the reference modes.

    Parameters
    ----------
    building
    method
        One of `METHODS`.
    modes
        The reference modes, which the observations tracked.
    observations
        By that method, in any order.
    options
        The method's own.
    fit
        The method's fit to them, if it has been made already.
    models
        The model, if it has been updated to these modes already.
    """
    if all(observation.time is not None for observation in observations):
        observations = sorted(observations, key=lambda observation: observation.time or 0)
    # The default method updates the model itself, to the mean of all its windows' modes.
    if modes and method != "modal" and not (models or (fit and fit.models)):
        models = posterior(building, modes)
    fit = fit or method_named(method).fit(building, observations, options, models)
    return Baseline(
        building,
        method,
        modes,
        observations,
        replace(fit, models=fit.models or models),
        options=options,
        seconds=sum(observation.duration for observation in observations),
        healthy=range_of(method, observations, len(modes)),
    )
