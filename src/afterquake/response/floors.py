"""From sensors to floors: each rigid diaphragm's translation, at the centre of its plan and at the edges."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building, Sensor
from afterquake.response.limits import storey_heights

HORIZONTAL = ("x", "y")
# Sensors closer together than this share of the plan would magnify their own errors into a twist.
LEAST_SPREAD = 0.2


@dataclass(frozen=True, eq=False)
class FloorMap:
    floors: tuple[int, ...]  # those with a sensor along the direction, from the lowest
    weights: Floats  # lines by floors by sensors; the first line is the centre, and any others are edges or sensors'


def map_floors(sensors: tuple[Sensor, ...], building: Building, axis: str) -> FloorMap:
    floors = sorted({sensor.floor for sensor in sensors if sensor.axis == axis})
    twists = _twists(sensors, building)
    here = np.equal.outer(floors, [sensor.floor if sensor.axis == axis else -1 for sensor in sensors])
    centre = here / here.sum(axis=1, keepdims=True)
    centre -= (centre @ [_arm(sensor, axis) for sensor in sensors])[:, None] * twists[floors]
    if not twists[floors].any():
        return FloorMap(tuple(floors), centre[None])
    arms = [_arm(sensor, axis) for sensor in building.sensors]
    edges = sorted({min(arms), max(arms)} - {0.0})
    lines = [centre + arm * twists[floors] for arm in (0.0, *edges)]
    # Three parallel sensors can show that a floor is not rigid, and then each one's own place counts too.
    own = np.array([_arm(sensor, axis) if sensor.position else np.nan for sensor in sensors])
    flexible = np.array([len(set(own[row & np.isfinite(own)])) > 2 for row in here])
    for arm in sorted(set(own[here[flexible].any(axis=0) & np.isfinite(own)])):
        there = here & (own == arm)
        count = there.sum(axis=1, keepdims=True)
        lines.append(np.where(count > 0, there / np.maximum(count, 1), centre + arm * twists[floors]))
    return FloorMap(tuple(floors), np.array(lines))


def _arm(sensor: Sensor, axis: str) -> float:
    """How far the sensor's place moves along `axis` for a unit twist, anticlockwise from above."""
    x, y = sensor.position or (0.0, 0.0)
    return -y if axis == "x" else x


def _twists(sensors: tuple[Sensor, ...], building: Building) -> Floats:
    """Every floor's twist, as floors by sensors: measured where parallel sensors stand apart, else interpolated."""
    placed = [sensor.position for sensor in building.sensors if sensor.position]
    if len(placed) < 2:
        return np.zeros((building.storeys + 1, len(sensors)))
    least = LEAST_SPREAD * np.ptp(placed, axis=0).max()
    measured = {0: np.zeros(len(sensors))}
    for floor in sorted({sensor.floor for sensor in sensors}):
        arms = np.zeros(len(sensors))
        for axis in HORIZONTAL:
            here = [i for i, sensor in enumerate(sensors) if (sensor.floor, sensor.axis) == (floor, axis)]
            if here := [index for index in here if sensors[index].position]:
                own = np.array([_arm(sensors[index], axis) for index in here])
                arms[here] = own - own.mean()
        if np.ptp(arms) > least:
            measured[floor] = arms / (arms @ arms)
    levels = np.cumsum([0.0, *storey_heights(building)])
    shares = np.array([np.interp(levels, levels[list(measured)], unit) for unit in np.eye(len(measured))])
    return shares.T @ np.array(list(measured.values()))
