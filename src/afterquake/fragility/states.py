"""The probability of each damage state, storey by storey."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.building import Building
from afterquake.core.damage import STRUCTURE, DamageStates
from afterquake.core.shaking import Shaking
from afterquake.fragility.catalogue import component_fragility, hazus_fragilities
from afterquake.fragility.curves import Fragility, exceedance_probabilities, greatest_demand
from afterquake.fragility.exceedance import fixed_drifts

# FEMA P-58 shakes a component that has no direction by this multiple of the greater direction's demand.
NON_DIRECTIONAL_FACTOR = 1.2


def hazus_states(shaking: Shaking, building: Building) -> tuple[DamageStates, ...]:
    """Hazus's states of the contents and, with a `system`, of the structure, in each storey and direction."""
    storeys = (1, building.storeys)
    return tuple(
        row
        for name, fragility in hazus_fragilities(building).items()
        for row in _states(name, fragility, storeys, shaking)
        if fragility.demand != "drift" or not building.isolation or row.storey != building.isolation.storey
    )


def component_states(shaking: Shaking, building: Building) -> tuple[DamageStates, ...]:
    """The states of each of the building's components, wherever its demand is known."""
    return tuple(
        row
        for component in building.components
        for row in _states(component.name, component_fragility(component), component.storeys, shaking)
    )


def worst_of(rows: Sequence[DamageStates], name: str = STRUCTURE) -> DamageStates | None:
    """For each state, the greatest probability among the rows of one name."""
    rows = [row for row in rows if row.name == name]
    if not rows:
        return None
    worst = max(rows, key=lambda row: sum(row.probabilities))
    greatest = np.max([row.probabilities for row in rows], axis=0)
    return DamageStates(name, worst.storey, worst.direction, tuple(greatest.tolist()))


def overall(shaking: Shaking | None, building: Building, name: str = STRUCTURE) -> DamageStates | None:
    """The states of the building's worst storey, whichever that is, for one of Hazus's fragilities.

    The storeys' capacities are fully correlated, so only the greatest demand matters. The demands' errors are taken as
    fully correlated too, but for storeys between sensors that yielded: any one of those may hold most of the yielding.
    """
    worst = worst_of(shaking.damage_states, name) if shaking else None
    if shaking is None or worst is None or (fragility := hazus_fragilities(building)[name]).demand != "drift":
        return worst
    drifts = fixed_drifts(shaking.drifts, building)
    value, interval = greatest_demand(
        [drift.demand for drift in drifts],
        [drift.demand_interval for drift in drifts],
        [drift.interpolated and drift.inelastic for drift in drifts],
    )
    table = exceedance_probabilities([value], [interval], fragility.medians, fragility.dispersions)
    return replace(worst, probabilities=tuple(np.maximum(table[0], worst.probabilities).tolist()))


def _states(name: str, fragility: Fragility, storeys: tuple[int, int], shaking: Shaking) -> Iterator[DamageStates]:
    demands = [each for each in _demands(fragility, shaking) if storeys[0] <= each[0] <= storeys[1]]
    if not demands:
        return
    factor = 1.0 if fragility.directional else NON_DIRECTIONAL_FACTOR
    values, intervals = (factor * np.array([each[column] for each in demands]) for column in (2, 3))
    table = exceedance_probabilities(values, intervals, fragility.medians, fragility.dispersions)
    greatest: dict[tuple[int, str], list[float]] = {}
    for (storey, direction, *_), probabilities in zip(demands, table.tolist(), strict=True):
        place = (storey, direction if fragility.directional else "")
        greatest[place] = list(map(max, probabilities, greatest.get(place, probabilities)))
    for (storey, direction), probabilities in sorted(greatest.items()):
        yield DamageStates(name, storey, direction or None, tuple(probabilities))


def _demands(fragility: Fragility, shaking: Shaking) -> list[tuple[int, str, float, tuple[float, float]]]:
    """The storey, direction, estimate and interval of each."""
    if fragility.demand == "drift":
        return [(drift.storey, drift.direction, drift.demand, drift.demand_interval) for drift in shaking.drifts]
    return [
        (floor.floor + 1 - offset, floor.direction, floor.peak, floor.interval or (floor.peak, floor.peak))
        for floor in shaking.accelerations
        for offset in fragility.floors
        if floor.direction != "z"
    ]
