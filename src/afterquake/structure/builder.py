"""The one builder: from a building's description to its model."""

from afterquake.core.building import Building
from afterquake.core.model import Model, Motion
from afterquake.structure.assembly import Assembly
from afterquake.structure.frame import add_frame
from afterquake.structure.storeys import add_storeys


def building_model(building: Building, form: str = "shear") -> Model:
    """The model of a building, before any updating.

    Parameters
    ----------
    building : Building
        Its frame, where it has one, is modelled member by member. Other directions with sensors go by storeys.
    form : str
        One of `forms_of(building)`.
    """
    assembly = Assembly()
    if building.frame:
        add_frame(assembly, building, building.frame)
    for direction in unframed_axes(building):
        add_storeys(assembly, building, direction, form)
    return assembly.model(len(building.sensors))


def forms_of(building: Building) -> dict[str, float]:
    """The kinds of structure that the building may be, each with the log odds against it."""
    return {"shear": 0.0, "bending": 1.0, "isolated": 3.0} if unframed_axes(building) else {"shear": 0.0}


def unframed_axes(building: Building) -> tuple[Motion, ...]:
    directions: tuple[Motion, ...] = ("y",) if building.frame else ("x", "y")
    return tuple(each for each in directions if any(sensor.axis == each for sensor in building.sensors))
