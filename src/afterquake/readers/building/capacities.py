"""What the building and its contents can take: drift limits, the isolators' travel and components' fragilities."""

from itertools import pairwise

from afterquake.core.building import Component, Isolation
from afterquake.errors import InputError
from afterquake.fragility.catalogue import component_fragility
from afterquake.readers.building.ranges import check_range, one_a_storey, storey_run
from afterquake.readers.building.schema import BuildingTable, ComponentTable

Drifts = dict[str, tuple[float, ...] | None]  # by direction, one a storey
# Past these, a figure was given in other units.
MAX_DRIFT = 0.2
MAX_TRAVEL = 3.0  # m
MAX_DISPERSION = 3.0
FRACTION = "a fraction (0.5% is 0.005)"


def drift_limits(table: BuildingTable, storeys: int) -> tuple[Drifts, Drifts]:
    """The stated `drift_limit` and `severe_drift`. An isolation storey's may be of any size."""
    check_range("residual_limit", [table.residual_limit or 0], MAX_DRIFT, FRACTION)
    limits, severe = (
        {axis: one_a_storey(key, getattr(stated, axis), storeys, or_one=True) for axis in "xy"}
        for key, stated in (("drift_limit", table.drift_limit), ("severe_drift", table.severe_drift))
    )
    fixed = [index for index in range(storeys) if not table.isolation or index + 1 != table.isolation.storey]
    for axis in "xy":
        limit, worst = limits[axis], severe[axis]
        for key, drifts in (("drift_limit", limit), ("severe_drift", worst)):
            check_range(key, drifts and [drifts[index] for index in fixed], MAX_DRIFT, FRACTION)
        for index in fixed:
            if limit and worst and worst[index] < limit[index]:
                raise InputError(
                    f"severe_drift ({worst[index]:g}) is below drift_limit ({limit[index]:g}) in storey {index + 1}. "
                    "Passing drift_limit calls for an inspection and passing severe_drift is damage, so raise it."
                )
    return limits, severe


def isolation(table: BuildingTable, storeys: int) -> Isolation | None:
    if (stated := table.isolation) is None:
        return None
    if stated.storey > storeys:
        raise InputError(f"isolation: there is no storey {stated.storey}. Storeys run from 1 to {storeys}.")
    travel = stated.travel_limit and table.in_metres(stated.travel_limit)
    if travel and travel > MAX_TRAVEL:
        units = "feet" if table.length_units == "ft" else "metres"
        raise InputError(f"travel_limit is {stated.travel_limit:g}, which is too large. Give it in {units}.")
    return Isolation(stated.storey, travel)


def component(entry: ComponentTable, storeys: int) -> Component:
    name = entry.name or entry.id or ""
    where = f"component {name!r}"
    medians, dispersions = entry.medians or [], entry.dispersion or []
    if any(later <= earlier for earlier, later in pairwise(medians)):
        raise InputError(f"{where}: medians must rise. Give one for each damage state, from the slightest.")
    if entry.demand == "drift":
        check_range(f"{where}: medians", medians, MAX_DRIFT, FRACTION)
    check_range(f"{where}: dispersion", dispersions, MAX_DISPERSION, "a logarithmic standard deviation, such as 0.4")
    if len(dispersions) == 1:
        dispersions = dispersions * len(medians)
    if len(dispersions) != len(medians):
        raise InputError(f"{where}: dispersion has {len(dispersions)} entries. Give one, or one for each median.")
    run = storey_run(where, entry.storeys, storeys)
    read = Component(name, run, entry.id, entry.demand, tuple(medians), tuple(dispersions))
    component_fragility(read)  # a wrong id is refused now, and not after an earthquake
    return read
