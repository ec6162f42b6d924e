"""Naming the place of a change, which takes more than disassembly.

A wall that softens in one storey turns all the storeys above it, and a loss on one side twists the floors, so a gauge
can read a loss that lies elsewhere. The modes of both directions are therefore weighed together against each peak of
the model's posterior, and a run of storeys is named only where that bears it out.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.baseline import Baseline
from afterquake.core.evidence import LIKELY, Evidence, Place, StoreyLoss
from afterquake.core.model import Model, UpdatedModel
from afterquake.methods.cvae.calibration import DRIFT, Calibration
from afterquake.methods.cvae.scatter import blended, second_moment
from afterquake.methods.cvae.shapes import aligned
from afterquake.updating.change import Change
from afterquake.updating.damage_inference import Explanation, Solver
from afterquake.updating.places import places_of
from afterquake.updating.samples import sampled

WORST_MISFIT = 3.0
DECISIVE_ODDS = 10.0  # logarithmic; a change of load alone can give TDD's modes lesser odds of damage
MODEL_ALONE = 0.85  # the most that is believed of a place which no gauge of its own bears out
LOW_MODES = 6  # a model that lacks half of them has not shown that it fits the building
NOT_PLACED = "The building's model does not explain the change, so it is not placed."
SUPPORTS_ALONE = "The change may be in the foundation or the isolators alone, which often soften for a time."


class Residual(NamedTuple):
    """One direction's modes beside the healthy ones, laid out as the rows of a `Change`."""

    picks: Integers  # which of the baseline's modes they are
    now: Floats
    healthy: Floats
    used: Booleans
    covariance: Floats


def modal_residual(calibration: Calibration, modes: Floats, picks: Integers, precision: float) -> Residual:
    """`modes` and `picks` follow the library's modes, and `precision` is the window's beside the healthy ones'."""
    references, layout = calibration.library.references, calibration.library.layout
    entries, columns = np.r_[True, calibration.sensors], np.r_[0, 1 + layout.rows[calibration.sensors]]

    def table(modes: Floats) -> Floats:
        kept = aligned(*(each[..., calibration.modes, :][..., entries] for each in (modes, references.centre)))
        return np.concatenate([np.log(kept[..., :1]), kept[..., 1:]], axis=-1, dtype=float)

    tables, own = table(references.modes[calibration.like]), references.sources[calibration.like] < 0
    healthy = tables.mean(axis=0)
    departures = tables - healthy
    # The weather moves all frequencies together, and is allowed for as one cause.
    departures[own, :, 0] -= departures[own, :, 0].mean(axis=1, keepdims=True) * (len(healthy) > 1)
    size = len(healthy), 1 + len(layout.building.sensors)
    now, mean, covariance = np.zeros(size), np.zeros(size), np.zeros((*size, size[1]))
    now[:, columns], mean[:, columns] = table(modes), healthy
    for block, mode in zip(covariance, departures.swapaxes(0, 1), strict=True):
        simulated = second_moment(mode[~own])
        block[np.ix_(columns, columns)] = blended(simulated, mode[own]) if calibration.measured else simulated
    return Residual(picks[calibration.modes], now, mean, now[:, 1:] != 0, covariance / precision**2)


def joined(residuals: Sequence[Residual]) -> Residual:
    """Those of both directions, with a mode that both have taken once."""
    whole = [np.concatenate(arrays) for arrays in zip(*residuals, strict=True)]
    rows = np.unique(whole[0], return_index=True)[1]
    return Residual(*(array[rows] for array in whole))


def second_opinion(residual: Residual, baseline: Baseline) -> tuple[float, str | None]:
    """The log odds that the modes give to damage; and a caution, if a sensor's change of gain explains them better."""
    if not (found := _explained(residual, baseline.fit.models[0], refine=False)):
        return -np.inf, None
    if found.damage_odds > 0 or not found.judgement.gain:
        return found.damage_odds, None
    channel = baseline.building.sensors[found.judgement.gain[0]].channel
    return found.damage_odds, f"A change in the gain of {channel} would explain it too. Check that sensor."


def places_from(residual: Residual, baseline: Baseline) -> tuple[Place, ...]:
    """Where stiffness was lost, given that the building has changed. Empty if no damage explains the change."""
    peaks = [
        (updated, found)
        for updated in baseline.fit.models
        if _has_the_low_modes(updated)
        and (found := _explained(residual, updated, refine=True))
        and found.damage_odds > DECISIVE_ODDS
        and found.misfit < WORST_MISFIT
        and not found.loaded_floor
    ]
    if sum(updated.probability for updated, _ in peaks) < LIKELY:
        return ()
    samples, building = sampled(peaks, peaks[0][1].damage_odds), baseline.building
    # TDD takes each direction's sensors apart, so only two of them on one floor can tell its sides apart.
    counts = Counter((sensor.floor, sensor.axis) for sensor in building.sensors if sensor.floor)
    sided = {axis for (_, axis), count in counts.items() if count > 1}
    unplaced = replace(building, sensors=tuple(replace(sensor, position=None) for sensor in building.sensors))
    whole = {(place.storey, place.direction): place for place in places_of(samples, unplaced)}
    places = places_of(samples, building)
    return tuple(place if place.direction in sided else whole[place.storey, place.direction] for place in places)


def _has_the_low_modes(updated: UpdatedModel) -> bool:
    lowest = updated.labels[:LOW_MODES]
    return 2 * sum(map(bool, lowest)) > len(lowest)


def _explained(residual: Residual, updated: UpdatedModel, refine: bool) -> Explanation | None:
    labels = np.array(updated.labels)[residual.picks] if updated.labels else np.empty(0, str)
    if not (rows := labels != "").any():
        return None
    _, now, healthy, used, covariance = (array[rows] for array in residual)
    weather = np.broadcast_to(DRIFT * np.eye(now.shape[1], 1), (*now.shape, 1))
    solver = _solver(updated)
    # Isolators soften with the shaking, so they are free to have any stiffness.
    causes = np.concatenate([weather, solver.isolator_slopes(labels[rows], healthy[:, 1:], used)], axis=2)
    return solver.explain(Change(now, healthy, used, covariance, causes), labels[rows], refine)


_solver = lru_cache(maxsize=8)(Solver)


def placed(evidence: Evidence, places: Sequence[Place], model: Model) -> Evidence:
    """Evidence of a change, with its places, and with no run of storeys named against them."""

    def checked(run: StoreyLoss) -> StoreyLoss:
        within = (
            each for each in places if each.direction == run.direction and run.storey <= each.storey <= run.through
        )
        if sum(place.probability for place in within) >= LIKELY:
            return run
        return replace(run, damaged=False, interval=(0.0, run.interval[1]))

    read = {(run.storey, run.direction) for run in evidence.storeys if run.damaged and run.storey == run.through}

    def tempered(place: Place) -> Place:
        return (
            place
            if (place.storey, place.direction) in read
            else replace(place, probability=MODEL_ALONE * place.probability)
        )

    supports = places[0].kind == "foundation" if places else any(part.kind == "isolator" for part in model.parts)
    return replace(
        evidence,
        storeys=tuple(map(checked, evidence.storeys)),
        places=tuple(sorted(map(tempered, places), key=lambda place: -place.probability)),
        provisional=evidence.provisional or (SUPPORTS_ALONE if supports else None),
        notes=evidence.notes if places else (*evidence.notes, NOT_PLACED),
    )
