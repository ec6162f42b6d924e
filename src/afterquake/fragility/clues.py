"""Each measured reason to look somewhere: a loss of stiffness, a drift, or a likely damage state."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log2

from afterquake.core.building import Building
from afterquake.core.damage import STRUCTURE, DamageStates, Visit
from afterquake.core.evidence import POSSIBLE, Evidence
from afterquake.core.hazus import DAMAGE_STATES, STRUCTURAL_DISPERSION
from afterquake.core.shaking import Drift, Shaking
from afterquake.core.words import along, chance, listed
from afterquake.fragility import signs
from afterquake.fragility.catalogue import component_fragility, hazus_fragilities
from afterquake.fragility.contents import PROBABLE, heavy_chance
from afterquake.fragility.curves import exceedance_probabilities
from afterquake.fragility.exceedance import drift_place, fixed_drifts, past_travel, residual_limit
from afterquake.fragility.members import member_place, suspect_groups

# A weight is about the number of Hazus's states that are expected: one at the drift limit and one more each time that
# the drift doubles; one for any loss of stiffness and one more for each quarter of it.
STATES_PER_LOSS = 4.0
MODERATE_MULTIPLE = 2.0  # of the limit: about where Hazus's moderate damage lies, for a building with no `system`
UNRATED = 0.9  # the probability that a loss is weighed with, where its method gives none


@dataclass(frozen=True)
class Clue:
    visit: Visit
    weight: float  # orders the list
    slight: bool = False  # it makes no more than slight damage likely, and so comes after any measured loss
    doubtful: bool = False  # it counts only in a storey that has no other clue


def stiffness_clues(evidence: Evidence, building: Building) -> Iterator[Clue]:
    """From the finest level at which a change was placed: members, then places, then runs of storeys."""
    if not evidence.changed:
        return
    groups = suspect_groups(evidence.members)
    for group in groups:
        for member in group:
            others = [other.name for other in group if other is not member]
            doubt = f"; the sensors cannot tell it from {listed(others, 'or')}" if others else ""
            look_for = f"Damage to {member.kind} {member.name} and its joints ({member_place(member, building)})"
            why = f"{member.loss:.0%} of its stiffness lost{doubt}"
            visit = Visit(member.storey, member.storey, None, look_for, member.probability, why, member=member.name)
            # A member's loss is a mean that already counts the chance of none.
            yield Clue(visit, (member.probability or UNRATED) + STATES_PER_LOSS * member.loss)
    named = {member.storey for group in groups for member in group}
    for place in evidence.places:
        worth_it = place.probability >= min(POSSIBLE, evidence.places[0].probability)
        if worth_it and not (place.direction == "x" and place.storey in named):
            look_for = signs.structural_signs(building, place.kind, place.line)
            why = f"{place.loss:.0%} of the stiffness {along(building, place.direction)} lost"
            if place.probability < PROBABLE:
                why = f"perhaps {why}"
            look_for = look_for if place.storey else signs.FOUNDATION_SIGNS
            visit = Visit(place.storey, place.storey, place.side, look_for, place.probability, why)
            yield Clue(visit, place.probability * (1 + STATES_PER_LOSS * place.loss))
    for run in () if evidence.places else evidence.storeys:
        if run.damaged and not (run.direction == "x" and named.intersection(range(run.storey, run.through + 1))):
            why = f"{run.loss:.0%} of the stiffness {along(building, run.direction)} lost"
            visit = Visit(run.storey, run.through, None, signs.structural_signs(building), None, why)
            yield Clue(visit, UNRATED * (1 + STATES_PER_LOSS * run.loss))


def drift_clues(shaking: Shaking, building: Building) -> Iterator[Clue]:
    """Storeys that may have passed their limit, that have residual drift, or that Hazus expects to be damaged."""
    rows = {(row.storey, row.direction): row for row in shaking.damage_states if row.name == STRUCTURE}
    for drift in fixed_drifts(shaking.drifts, building):
        row, residual = rows.get((drift.storey, drift.direction)), (drift.residual or 0) > residual_limit(building)
        doubtful = not (drift.demand > drift.limit or residual or (row and row.most_likely))
        if doubtful and drift.demand_interval[1] <= drift.limit:
            continue
        probability = 1.0 if residual else row.probabilities[0] if row else _chance_of_damage(drift)
        look_for = signs.structural_signs(building) + f"; {signs.RESIDUAL_SIGNS}" * residual
        why = f"drift of {drift.demand:.2%} {drift_place(drift, building)}"
        if doubtful:
            why += f", and perhaps {drift.demand_interval[1]:.2%}"
        if residual:
            why += f", of which {drift.residual:.2%} stayed"
        slight = not residual and (row.most_likely <= 1 if row else drift.demand < MODERATE_MULTIPLE * drift.limit)
        visit = Visit(drift.storey, drift.storey, drift.side, look_for, probability, why)
        yield Clue(visit, probability * (1 + log2(max(drift.demand / drift.limit, 1)) + residual), slight, doubtful)
    if (travel := shaking.travel) and any(past_travel(travel)):
        visit = Visit(travel.storey, travel.storey, None, signs.ISOLATOR_SIGNS, None, f"travel of {travel.peak:.2f} m")
        yield Clue(visit, len(DAMAGE_STATES))


def contents_clues(shaking: Shaking, building: Building) -> Iterator[Clue]:
    """Listed components that are probably damaged, and typical contents that are probably worse than slightly.

    With no `system` this may not even be a building, so typical contents are listed only for heavy damage.
    """
    typical = hazus_fragilities(building)
    for row in shaking.damage_states:
        if row.name != STRUCTURE and (row.probabilities[1] if building.system else heavy_chance(row)) >= PROBABLE:
            yield _contents_clue(row, typical[row.name].signs, DAMAGE_STATES[1:])
    for component in building.components if shaking.components else ():
        for row in shaking.components:
            within = component.storeys[0] <= row.storey <= component.storeys[1]
            if row.name == component.name and within and row.probabilities[0] >= PROBABLE:
                names = tuple(f"state {number + 1}" for number in range(len(row.probabilities)))
                yield _contents_clue(row, component_fragility(component).signs, names)
    for floor in shaking.accelerations:
        if building.acceleration_limit and floor.peak > building.acceleration_limit:
            storey, why = max(floor.floor, 1), f"{building.floor_name(floor.floor)} passed the acceleration limit"
            yield Clue(Visit(storey, storey, None, signs.CONTENTS_SIGNS, None, why, structural=False), 0.0)


def _contents_clue(row: DamageStates, looks: tuple[str, ...], names: tuple[str, ...]) -> Clue:
    """In the words of the worst state that is more likely than not."""
    state = sum(probability >= PROBABLE for probability in row.probabilities) - 1
    look_for = f"{row.name}: {looks[state]}" if looks else f"{row.name}: damage of {names[state]}"
    why = f"{row.name}: {names[state]} or worse, {chance(row.probabilities[state])}"
    visit = Visit(row.storey, row.storey, None, look_for, row.probabilities[0], why, structural=False)
    return Clue(visit, sum(row.probabilities))


def _chance_of_damage(drift: Drift) -> float:
    """With no `system`, the limit is taken as the median of slight damage, as it is with one."""
    table = exceedance_probabilities([drift.demand], [drift.demand_interval], [drift.limit], [STRUCTURAL_DISPERSION])
    return float(table[0, 0])
