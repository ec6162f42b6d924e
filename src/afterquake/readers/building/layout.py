"""The building in plan: its outline and its lines of lateral resistance."""

from itertools import combinations

import numpy as np

from afterquake.core.building import LateralLine
from afterquake.errors import InputError
from afterquake.readers.building.ranges import storey_run
from afterquake.readers.building.schema import BuildingTable

CENTRAL = 0.1  # the centre of mass lies at least this share of the width inside the outline's extent


def outline(table: BuildingTable) -> tuple[tuple[float, float], ...] | None:
    if table.outline is None:
        return None
    corners = tuple(dict.fromkeys((table.in_metres(x), table.in_metres(y)) for x, y in table.outline))
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    x, y = np.transpose(corners)
    if abs(x @ np.roll(y, -1) - y @ np.roll(x, -1)) <= 1e-9 * np.prod(high - low):
        raise InputError("outline encloses no area. List the corners as [x, y], in order round the floor's edge.")
    if (np.minimum(-low, high) < CENTRAL * (high - low)).any():
        raise InputError(
            "outline has [0, 0] at its edge or outside it. Measure the corners from the centre of mass, "
            "as in [[-20, -11], [20, -11], [20, 11], [-20, 11]]."
        )
    return corners


def lateral_lines(table: BuildingTable, storeys: int) -> tuple[LateralLine, ...]:
    lines = []
    for number, line in enumerate(table.lateral, 1):
        name = line.name or f"Line {number}"
        run = storey_run(f"line {name!r}", line.storeys, storeys)
        lines.append(LateralLine(name, line.kind, line.direction, table.in_metres(line.offset), run))
    for one, other in combinations(lines, 2):
        shared = max(one.storeys[0], other.storeys[0])
        if (one.name, one.direction) == (other.name, other.direction) and shared <= min(
            one.storeys[1], other.storeys[1]
        ):
            raise InputError(f"line {one.name!r} is listed twice in storey {shared}. Give each line its own name.")
    return tuple(lines)
