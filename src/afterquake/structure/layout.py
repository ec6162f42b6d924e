"""A building's sizes and lines of resistance: as its file states them, or as far as its sensors suggest them."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building, Direction, Sensor

DEFAULT_FLOOR_MASS, DEFAULT_STOREY_HEIGHT, DEFAULT_HALF_WIDTH = 1e5, 3.5, 12.0  # kg, m, m
CENTRAL = 0.08  # a line that is nearer the centre than this share of the way to the edge is on neither side
ACROSS: dict[str, Direction] = {"x": "y", "y": "x"}


def floor_masses(building: Building) -> Floats:
    return np.array(building.floor_masses or [DEFAULT_FLOOR_MASS] * building.storeys, float)


def storey_heights(building: Building) -> Floats:
    return np.array(building.storey_heights or [DEFAULT_STOREY_HEIGHT] * building.storeys, float)


def half_widths(building: Building) -> dict[str, float]:
    """Of the plan along x and y, in m. Sensors and lines tend to stand near its edges."""
    points = [*(building.outline or [sensor.position for sensor in building.sensors if sensor.position]), (0, 0)]
    points += [(0, line.offset) if line.direction == "x" else (line.offset, 0) for line in building.lateral]
    reach = np.abs(points).max(0)
    widest = reach.max() or DEFAULT_HALF_WIDTH
    return dict(zip("xy", np.where(reach > 0.15 * widest, reach, 0.75 * widest).tolist(), strict=True))


def radius_of_gyration(building: Building) -> float:
    """Of an evenly loaded rectangular floor, in m."""
    return math.hypot(*half_widths(building).values()) / math.sqrt(3)


def lever_arm(direction: str, offset: float) -> float:
    """The motion along `direction`, at `offset` across it, for each radian of twist."""
    return -offset if direction == "x" else offset


def side_of(building: Building, direction: str, offset: float) -> str | None:
    """The side of the plan on which a line along `direction` stands, such as "+x"."""
    across = ACROSS[direction]
    return None if abs(offset) < CENTRAL * half_widths(building)[across] else ("-" if offset < 0 else "+") + across


def sensor_offsets(building: Building) -> list[float]:
    """Across each sensor's direction, in m. Parallel sensors of unstated position are spread from edge to edge."""
    widths, counts, seen = half_widths(building), _parallel(building.sensors), Counter[tuple[int, str]]()
    offsets = []
    for sensor in building.sensors:
        count = counts[key := (sensor.floor, sensor.axis)]
        spread = (2 * seen[key] + 1 - count) / max(count - 1, 1) * widths[ACROSS.get(sensor.axis, "x")]
        offsets.append(sensor.position[sensor.axis == "x"] if sensor.position else spread)
        seen[key] += 1
    return offsets


def unframed_axes(building: Building) -> tuple[Direction, ...]:
    """The directions that have sensors and no `[frame]`."""
    directions: tuple[Direction, ...] = ("y",) if building.frame else ("x", "y")
    return tuple(each for each in directions if any(sensor.axis == each for sensor in building.sensors))


def shows_twist(building: Building) -> bool:
    """Whether the sensors may see the floors twist: they face both ways, or stand side by side, or off the centre."""
    above = [sensor for sensor in building.sensors if sensor.floor and sensor.axis != "z"]
    side_by_side = max(_parallel(above).values(), default=0) > 1
    return not building.frame and (len(unframed_axes(building)) > 1 or side_by_side or tells_sides(building))


def tells_sides(building: Building) -> bool:
    """Whether a sensor that sees twist has a stated side. If not, the plan and its mirror image fit equally well."""
    return any(
        sensor.floor and sensor.axis != "z" and sensor.position and sensor.position[sensor.axis == "x"]
        for sensor in building.sensors
    )


def _parallel(sensors: Sequence[Sensor]) -> Counter[tuple[int, str]]:
    return Counter((sensor.floor, sensor.axis) for sensor in sensors)
