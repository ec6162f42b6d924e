"""From an explanation to losses, or to the reason why none can be given."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.building import Building
from afterquake.core.evidence import POSSIBLE, Evidence
from afterquake.methods.modal.modal_residual import Comparison
from afterquake.updating.losses import member_losses, storey_losses
from afterquake.updating.places import chance_of_soil_alone, places_of
from afterquake.updating.samples import Explained, sampled

UNEXPLAINED_MISFIT = 5.0
STIFFER = 3.0  # times the allowance for weather
WIDESPREAD_PARTS = 6
NO_DAMAGE_EXPLAINS = "No damage of the building's model explains the change"
NO_BASE = "With no sensor at the ground, a loss in storey 1 may be in the foundation."
FOUNDATION_ALONE = "The change may be in the soil and the foundation alone, which often soften for a time."


def placed(
    evidence: Evidence, peaks: Sequence[Explained], comparison: Comparison, building: Building, stiffer: str
) -> Evidence:
    """The most probable peak comes first. `stiffer` is the subject of a sentence on what is stiffer, if anything is."""
    updated, explanation = peaks[0]
    changed, unexplained = evidence.changed, explanation.misfit > UNEXPLAINED_MISFIT
    if changed and explanation.loaded_floor:
        caution = f"{NO_DAMAGE_EXPLAINS}. A change of mass ({building.floor_name(explanation.loaded_floor)}) would."
        return replace(evidence, provisional=caution, confirmable=True)
    # Damage lowers frequencies. Shapes that changed strangely without that are more likely the sensors' doing.
    if unexplained and not (changed and comparison.has_fallen()):
        return replace(
            evidence,
            score=evidence.threshold if changed else evidence.score,
            cannot_say=f"{NO_DAMAGE_EXPLAINS} in its mode shapes, and no known sensor fault does. Check that no sensor "
            "was moved or rewired and that no heavy load was added; else have it inspected.",
            shapes_changed=True,
        )
    if changed and explanation.damage_odds < 0:
        return replace(evidence, notes=(f"{NO_DAMAGE_EXPLAINS}, so it is not placed.",))

    faulty = {problem.channel for problem in evidence.sensors}
    sensors = [
        sensor
        for sensor, used in zip(building.sensors, comparison.used.T, strict=True)
        if (used.any() or sensor.floor == 0) and sensor.channel not in faulty
    ]
    samples, best = sampled(peaks, (evidence.score or 0) / 2), explanation.hypotheses[0]
    storeys = storey_losses(samples, sensors, best.widespread)
    members = member_losses(samples, explanation, updated.model)
    notes = [f"{stiffer} stiffer than was learnt, as after frost or a repair."] if stiffer else []
    if not (changed or stiffer) and comparison.risen > STIFFER * comparison.allowances.common:
        notes.append(
            f"The frequencies are {np.expm1(comparison.risen):.0%} higher than was learnt, as in frost, which could "
            "hide as much loss again."
        )
    if changed and unexplained:
        notes.append(f"{NO_DAMAGE_EXPLAINS} in full, so take the losses as rough.")
    many = best.widespread or (best.log_losses(explanation.candidates) > 0).sum() > WIDESPREAD_PARTS
    if changed and members and many:
        notes.append("The damage is widespread: rely on the storeys' losses more than on single members'.")
    storeys = tuple(replace(storey, damaged=storey.damaged and changed) for storey in storeys)
    places = places_of(samples, building) if changed and storeys else ()
    if places and chance_of_soil_alone(samples) > POSSIBLE:
        evidence = replace(evidence, provisional=FOUNDATION_ALONE, confirmable=True)
    if places and places[0].storey == 1 and not members and all(sensor.floor for sensor in sensors):
        notes.append(NO_BASE)
    return replace(evidence, storeys=storeys, members=members, places=places, notes=tuple(notes))
