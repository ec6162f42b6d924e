"""The one builder: from a building's description to its model."""

from itertools import product

from afterquake.core.building import Building
from afterquake.core.model import Dof, Model
from afterquake.structure import priors
from afterquake.structure.assembly import Assembly
from afterquake.structure.footing import add_footing
from afterquake.structure.frame import add_frame
from afterquake.structure.imported import imported_model
from afterquake.structure.imported_priors import IMPORTED
from afterquake.structure.layout import (
    floor_masses,
    lever_arm,
    radius_of_gyration,
    sensor_offsets,
    shows_twist,
    unframed_axes,
)
from afterquake.structure.lines import add_lines, add_torsion, basement_walls, lines_along
from afterquake.structure.priors import BASEMENT, KINDS

SPRING_FORMS = ("shear", "isolated")


def building_model(building: Building, form: str = "shear", twisting: bool | None = None) -> Model:
    """The model of a building, before any updating.

    Parameters
    ----------
    building : Building
        Its frame, where it has one, is modelled member by member. Other directions with sensors go by lines.
    form : str
        The kind of the lines that the building does not state: "wall", "braced" or "frame", or one for x and one for y,
        as in "wall/frame"; or "dual", with walls within and frames at the edges. These stand on soil, and in
        a basement of two storeys if the name ends in ", basement 2". "shear" is a
        stack of springs on rock, and "isolated" is the same with isolators in its first storey. "imported" is fitted
        to the engineer's own model, and stands on rock.
    twisting : bool, optional
        Whether the floors twist. By default they do where the sensors could see it.
    """
    assembly, directions = Assembly(), unframed_axes(building)
    twisting = shows_twist(building) if twisting is None else twisting
    if form == IMPORTED:
        return imported_model(building, twisting, building_model)
    form, _, basement = form.partition(BASEMENT)
    kinds = [
        kind if kind in (*KINDS, "dual") else "storey" for kind in (form.partition("/")[0], form.rpartition("/")[2])
    ]
    isolated = building.isolation.storey if building.isolation else int(form == "isolated")
    if building.frame:
        add_frame(assembly, building, building.frame)
    if "storey" not in kinds:
        add_footing(assembly, building, directions, twisting)
    for direction in directions:
        assembly.masses |= {Dof(floor, direction): mass for floor, mass in enumerate(floor_masses(building), 1)}
        lines = lines_along(building, direction, kinds[direction == "y"], twisting)
        lines += basement_walls(building, direction, lines, int(basement or 0), twisting)
        add_lines(assembly, building, direction, lines, isolated)
    if twisting:
        inertias = floor_masses(building) * radius_of_gyration(building) ** 2
        assembly.masses |= {Dof(floor, "twist"): inertia for floor, inertia in enumerate(inertias, 1)}
        add_torsion(assembly, building, priors.TORSION_SHARE + (2 - len(directions)) / 2, isolated)
    for row, (sensor, offset) in enumerate(zip(building.sensors, sensor_offsets(building), strict=True)):
        if sensor.axis != "z" and sensor.axis in directions:
            arm = lever_arm(sensor.axis, offset)
            assembly.readings[row] = {Dof(sensor.floor, sensor.axis): 1, Dof(sensor.floor, "twist"): arm}
        elif sensor.axis == "z" and sensor.floor == 0 and sensor.position:
            # A footing that leans the building towards +x goes down on that side.
            assembly.readings[row] = {Dof(0, "slope x"): -sensor.position[0], Dof(0, "slope y"): -sensor.position[1]}
    return assembly.model(len(building.sensors))


def forms_of(building: Building) -> dict[str, float]:
    """The forms that the building may have, each with the log odds against it. The likeliest comes first."""
    likely = priors.SYSTEM_KINDS.get((building.system or "").upper().rstrip("LMH"), KINDS)
    choices = []
    for direction in unframed_axes(building):
        stated: list[str] = [line.kind for line in building.lateral if line.direction == direction]
        choices.append(stated[:1] or [*likely, *(kind for kind in KINDS if kind not in likely)])
    forms = {IMPORTED: 0.0} if choices and building.model and building.model.modes else {}
    for kinds in product(*choices) if choices else ():
        if set(kinds) == {"wall", "braced"} and not building.lateral:
            continue  # either start reaches such a peak
        unlikely = not building.lateral and not set(kinds) <= set(likely)
        forms["/".join(dict.fromkeys(kinds))] = (
            priors.MIXED_ODDS * (len(set(kinds)) > 1) + priors.UNLIKELY_ODDS * unlikely
        )
    if shows_twist(building) and not building.lateral:
        forms["dual"] = priors.UNLIKELY_ODDS * ("wall" not in likely)
    forms["shear"] = 0.0
    if choices and not (building.isolation or building.lateral):
        forms["isolated"] = priors.UNLIKELY_ODDS
    return dict(sorted(forms.items(), key=lambda item: item[1]))


def basement_depths(building: Building) -> range:
    """The numbers of storeys that walls may enclose. Isolators stand clear of any that reach above them."""
    deepest = min(priors.DEEPEST_BASEMENT, building.storeys // 2)
    return range(1, min(deepest + 1, building.isolation.storey) if building.isolation else deepest + 1)
