"""The probability of each damage state, storey by storey."""

from collections.abc import Iterator, Sequence

import numpy as np

from afterquake.core.building import Building
from afterquake.core.damage import STRUCTURE, DamageStates
from afterquake.core.shaking import Shaking
from afterquake.fragility.catalogue import component_fragility, hazus_fragilities
from afterquake.fragility.curves import Fragility, exceedance_probabilities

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
    """The state of the worst storey, whichever that is, among the rows of one name.

    The storeys' capacities are taken as fully correlated, and so are the errors of their demands. The chance that any
    storey reaches a state is then the greatest of the storeys' chances, however many storeys there are.
    """
    rows = [row for row in rows if row.name == name]
    if not rows:
        return None
    worst = max(rows, key=lambda row: sum(row.probabilities))
    greatest = np.max([row.probabilities for row in rows], axis=0)
    return DamageStates(name, worst.storey, worst.direction, tuple(greatest.tolist()))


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
