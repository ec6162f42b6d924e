"""The smallest loss that the method would find in each storey and member."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.core.baseline import Fit
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.plan import MemberDetectability, StoreyDetectability
from afterquake.errors import InputError
from afterquake.methods.modal.fitting import unpacked
from afterquake.methods.modal.modal_residual import Comparison
from afterquake.methods.modal.reading import readings_of
from afterquake.methods.modal.residual_covariance import compare
from afterquake.methods.modal.threshold import threshold_of
from afterquake.structure.priors import BASEMENT_STIFFNESS, DEEPEST_BASEMENT, THROUGH
from afterquake.updating.change import Regression
from afterquake.updating.damage_inference import Solver
from afterquake.updating.hypotheses import LOG_LOSS_SD
from afterquake.updating.samples import ONE_SIDED_95

SURE_MODES = 4  # of each direction
BURIED_DOUBT = 2.0  # the modes say only that a basement is stiff, and it may be so many times stiffer than its model

Detectability = tuple[tuple[StoreyDetectability, ...], tuple[MemberDetectability, ...]]


def smallest_losses(building: Building, fit: Fit, observations: Sequence[Observation]) -> Detectability:
    """The losses of stiffness that would be found 95 times in 100, at the default false-alarm rate.

    Parameters
    ----------
    building : Building
    fit : Fit
        Of the default method.
    observations : sequence of Observation
        Of healthy windows that are like the records to come.

    Returns
    -------
    storeys : tuple of StoreyDetectability
    members : tuple of MemberDetectability
    """
    solver, conditions = unpacked(fit)
    condition = max(conditions, key=lambda each: float(each.healthy.count))
    threshold, losses = threshold_of(fit.held_out_scores, DEFAULT_FALSE_ALARM_RATE), []
    for observation in observations:
        if comparison := compare(readings_of(observation)[0], condition.healthy, condition.shaken, condition.inflation):
            found = [_smallest(each, solver, condition.scatter, threshold) for each in _doubted(comparison, solver)]
            losses.append(np.max(found, axis=0))
    if not losses:
        raise InputError(f"{building.name}: these sensors would see none of its modes. Move them up.")
    return _by_place(solver, np.median(losses, axis=0))


def detectable_storeys(regression: Regression, solver: Solver, threshold: float) -> tuple[StoreyDetectability, ...]:
    """The same for one record, from its regression on the solver's candidates and the gains."""
    return _by_place(solver, _detectable(regression, solver, threshold))[0]


def _doubted(comparison: Comparison, solver: Solver) -> list[Comparison]:
    """Where some DOFs go unwatched, a high mode may be a blend of two, and a loss must show without any one mode."""
    if solver.intact.model.sensor_map.any(0).all():
        return [comparison]
    ranks = solver.intact.ranks[solver.intact.at(solver.labels[comparison.modes])]
    for row in np.flatnonzero(ranks > SURE_MODES)[::-1].tolist():
        comparison = comparison.without(row)
    return [comparison, *map(comparison.without, range(2, len(comparison.modes)))]


def _smallest(comparison: Comparison, solver: Solver, scatter: Floats, threshold: float) -> Floats:
    """For each of the solver's candidates."""
    change, labels = comparison.change(solver, scatter)
    if not len(labels):
        return np.ones(len(solver.candidates.shares))
    return _detectable(solver.regression(change, labels), solver, threshold)


def _detectable(regression: Regression, solver: Solver, threshold: float) -> Floats:
    shares = solver.candidates.shares
    own, gains = np.split(regression.strengths + 1e-12, [len(shares)])
    price = -2 * np.log(shares * np.minimum(own**-0.5 / LOG_LOSS_SD, 1))
    against_none = (np.sqrt(threshold + price) + ONE_SIDED_95) / np.sqrt(own)
    # It must also be told from a change of one sensor's gain.
    shared = regression.columns[len(shares) :] @ regression.columns[: len(shares)].T
    apart = np.maximum(own - (shared**2 / gains[:, None]).max(0), 1e-12)
    return -np.expm1(-np.maximum(against_none, (np.sqrt(threshold) + ONE_SIDED_95) / np.sqrt(apart)))


def _by_place(solver: Solver, losses: Floats) -> Detectability:
    storeys, members, buried = _places(solver)
    values = np.where(buried, 1 - (1 - losses) ** BURIED_DOUBT, losses).tolist()
    # One side's loss mixes the model's close modes, and seems plain for it, though the building's may lie apart.
    rows = (
        StoreyDetectability(*place, values[whole], max(values[n] for n in (whole, *sides)) if sides else None)
        for place, (whole, *sides) in storeys.items()
    )
    return tuple(rows), tuple(MemberDetectability(name, values[n]) for name, n in members.items())


@lru_cache(maxsize=1)
def _places(solver: Solver) -> tuple[dict[tuple[int, str], list[int]], dict[str, int], Booleans]:
    """The candidates in which a storey, and then each side of it, loses stiffness; each member's; and a basement's."""
    parts, storeys = solver.intact.model.parts, defaultdict(list)
    found = {tuple(np.flatnonzero(included).tolist()): n for n, included in enumerate(solver.candidates.parts.T)}
    for n, part in enumerate(parts):
        if part.exposure and part.storey and part.action in THROUGH and part.kind != "beam":
            storeys[part.direction, part.storey].append(n)
    places = {}
    sway, basement = solver.intact.model.sway_stiffness(), np.zeros(len(solver.candidates.shares), bool)
    typical = {
        direction: np.median([sway[each].sum() for (along, _), each in storeys.items() if along == direction])
        for direction in {along for along, _ in storeys}
    }
    for (direction, storey), within in sorted(storeys.items()):
        buried = storey <= DEEPEST_BASEMENT and sway[within].sum() > BASEMENT_STIFFNESS * typical[direction]
        sides = {tuple(n for n in within if parts[n].side == side) for side in {parts[n].side for n in within} - {None}}
        # A basement's walls are squat, so what the model has as their bending may be the footing's rocking.
        places[storey, direction] = [
            found.get(tuple(n for n in each if parts[n].action == "shear" or not buried), found[each])
            for each in (tuple(within), *sides)
        ]
        basement[places[storey, direction]] = buried
    return places, {part.name: found[(n,)] for n, part in enumerate(parts) if part.span}, basement
