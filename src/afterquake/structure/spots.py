"""The spots at which a building could have a sensor, and what one would read there."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building, Direction, Sensor
from afterquake.core.model import Model
from afterquake.structure.imported_start import with_imported_size
from afterquake.structure.layout import ACROSS, half_widths


def spots_along(building: Building, axis: Direction, in_plan: bool) -> list[Sensor]:
    """A sensor at each spot above the ground, from the roof down.

    Parameters
    ----------
    building : Building
        Its frame, where it has one, has a spot at every joint.
    axis : str
        Along which the sensors point.
    in_plan : bool
        Whether each floor has a spot at both of its edges, rather than one at its centre.
    """
    floors = range(building.storeys, 0, -1)
    if building.frame and axis == "x":
        lines = range(1, len(building.frame.bay_widths) + 2)
        return [Sensor(f"F{floor}-{line}", floor, line=line) for floor in floors for line in lines]
    edges = _edges(building, axis) if in_plan else {"": None}
    return [Sensor(f"F{floor}{axis}{side}", floor, axis, position=at) for floor in floors for side, at in edges.items()]


def _edges(building: Building, axis: Direction) -> dict[str, tuple[float, float] | None]:
    """The outline's farthest point on each side, across `axis`."""
    building = with_imported_size(building) if building.model else building
    width, depth = half_widths(building).values()
    corners = np.array(building.outline or [(width, 0), (0, depth), (-width, 0), (0, -depth)])
    edges: dict[str, tuple[float, float] | None] = {}
    for sign, reach in (("+", corners[:, int(axis == "x")]), ("-", -corners[:, int(axis == "x")])):
        # An edge's middle; but the outline may reach equally far at two wings, with nothing between them.
        farthest = corners[np.isclose(reach, reach.max())]
        x, y = (farthest.mean(axis=0) if len(farthest) == 2 else farthest[0]).round(2).tolist()
        edges[sign + ACROSS[axis]] = x, y
    return edges


def sensor_rows(model: Model, sensors: Sequence[Sensor]) -> Floats:
    """The rows of the model's sensor map for horizontal sensors that it was not built with."""
    lines = np.array([dof.line for dof in model.dofs[: len(model.masses)]])
    motions = {(each.axis, each.position) for each in sensors}
    floors = {(axis, at): model.floor_motion(axis, at or (0.0, 0.0)) for axis, at in motions}
    rows = [
        (model.floors == each.floor) & (lines == str(each.line))
        if each.line
        else floors[each.axis, each.position][each.floor]
        for each in sensors
    ]
    return np.array(rows, float).reshape(len(sensors), len(model.masses))
