"""The limits of the structure that the shaking passed, in words."""

from collections.abc import Iterator, Sequence

from afterquake.core.building import Building
from afterquake.core.damage import DamageStates
from afterquake.core.demands import Travel
from afterquake.core.shaking import Drift
from afterquake.core.words import along, chance, side_name

SEVERE_MULTIPLE = 4.0  # of the drift limit, where there is neither `severe_drift` nor `system`
DEFAULT_RESIDUAL_LIMIT = 0.005
SURE_OF_MODERATE = 0.9  # the probability of at least moderate structural damage that is `damaged` by itself


def severe_drift(drift: Drift, building: Building) -> float | None:
    """The drift ratio past which this storey is damaged; None where Hazus's probabilities alone decide."""
    if stated := building.severe_drift_along(drift.direction):
        return stated[drift.storey - 1]
    return None if building.system else SEVERE_MULTIPLE * drift.limit


def residual_limit(building: Building) -> float:
    """The residual drift ratio past which a storey is damaged."""
    return building.residual_limit or DEFAULT_RESIDUAL_LIMIT


def fixed_drifts(drifts: Sequence[Drift], building: Building) -> list[Drift]:
    """All but an isolation storey's, which is meant to move and is judged by its travel."""
    return [drift for drift in drifts if not building.isolation or drift.storey != building.isolation.storey]


def past_limit(drifts: Sequence[Drift], building: Building) -> Iterator[str]:
    """The drift that passed its limit furthest, or else the one whose interval did."""
    if passed := [drift for drift in drifts if drift.demand > drift.limit]:
        worst = max(passed, key=lambda drift: drift.demand / drift.limit)
        size = f"about {worst.demand:.2%} (interpolated)" if worst.interpolated else f"{worst.demand:.2%}"
        sentence = (
            f"Storey {worst.storey} drifted {size} {drift_place(worst, building)}, past its limit of {worst.limit:.2%}"
        )
        if others := len({drift.storey for drift in passed}) - 1:
            sentence += f"; {others} other {'storey' if others == 1 else 'storeys'} passed the limit too"
        yield sentence + "."
    elif doubtful := [drift for drift in drifts if drift.demand_interval[1] > drift.limit]:
        worst = max(doubtful, key=lambda drift: drift.demand_interval[1] / drift.limit)
        doubts = {"lacks sensors of its own": worst.interpolated, "may have yielded": worst.inelastic}
        why = " and ".join(doubt for doubt, holds in doubts.items() if holds)
        yield (
            f"Storey {worst.storey} may have passed its drift limit of {worst.limit:.2%} "
            f"{along(building, worst.direction)}: {f'it {why}, and ' if why else ''}its "
            f"{'interpolated ' * worst.interpolated}{worst.demand:.2%} could be as much as "
            f"{worst.demand_interval[1]:.2%}."
        )


def past_severe(drifts: Sequence[Drift], building: Building) -> Iterator[str]:
    """The drift and the residual drift that are damage, whatever the stiffness shows."""
    limits = [(drift, severe_drift(drift, building)) for drift in drifts]
    if passed := [(drift, limit) for drift, limit in limits if limit and drift.demand > limit]:
        worst, limit = max(passed, key=lambda pair: pair[0].demand / pair[1])
        yield f"Storey {worst.storey}'s drift of {worst.demand:.2%} is past the {limit:.2%} that is taken as damage."
    if passed_residual := [drift for drift in drifts if (drift.residual or 0) > residual_limit(building)]:
        worst = max(passed_residual, key=lambda drift: drift.residual or 0)
        yield (
            f"Storey {worst.storey} was left leaning by {worst.residual:.2%} {along(building, worst.direction)}, past "
            f"the limit of {residual_limit(building):.2%} for residual drift."
        )


def expected_damage(structure: DamageStates | None) -> Iterator[str]:
    """What Hazus expects of the structure, if that is any damage."""
    if structure and (state := structure.most_likely):
        yield (
            f"At such drift, Hazus's most likely structural damage is {structure.hazus_state}, and the chance that it "
            f"is at least {'moderate' if state > 1 else 'slight'} is {chance(structure.probabilities[state > 1])}."
        )


def past_travel(travel: Travel | None) -> Iterator[str]:
    """The isolators' travel, if it or its interval passed their limit."""
    if travel and travel.limit and max(travel.peak, travel.interval[1]) > travel.limit:
        doubt = "" if travel.peak > travel.limit else f" and perhaps {travel.interval[1]:.2f} m,"
        yield f"The isolators moved {travel.peak:.2f} m,{doubt} past their limit of {travel.limit:.2f} m."


def drift_place(drift: Drift, building: Building) -> str:
    """Such as "north-south on the east side"."""
    side = f" on the {side_name(building, drift.side)}" if drift.side else ""
    return f"{along(building, drift.direction)}{side}{'' if drift.net is None else ', net of rocking'}"
