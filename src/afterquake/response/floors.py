"""From sensors to floors: each floor's motion along a direction, on lines across its plan.

An offset is a line's place across the direction, in metres from the centre of mass.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building, Sensor
from afterquake.response.limits import storey_heights

HORIZONTAL = ("x", "y")
# Sensors closer together than this share of the plan would magnify their own errors into a twist or a bend.
LEAST_SPREAD = 0.2
LEAST_DEPARTURE = 0.05  # as a share: more than gains differ by, or than positions are known to
LEAST_ALIGNMENT = 0.95  # the squared cosine between a direction and the row of vertical sensors that sees its rocking
LEAST_LEVER = 2.0  # metres between those sensors


@dataclass(frozen=True, eq=False)
class FloorMap:
    """The floors are straight from each line to the next, so the worst point in plan is on one of them."""

    floors: tuple[int, ...]  # those with a sensor along the direction, from the lowest
    offsets: Floats  # of the lines, rising; a last one whose place is unknown has NaN
    weights: Floats  # lines by floors by sensors
    twisted: tuple[int, ...] = ()  # the floors whose twist was measured
    spans: tuple[tuple[int, float, float], ...] = ()  # each floor whose bending was measured, and between which offsets

    @cached_property
    def centre(self) -> Floats:
        """Floors by sensors."""
        return self.at([0.0])[0] @ self.weights.swapaxes(0, 1)

    def at(self, offsets: Floats | list[float]) -> Floats:
        """The lines' weights in the motion at other offsets: offsets by lines."""
        placed = self.offsets[np.isfinite(self.offsets)]
        weights = np.zeros((len(offsets), len(self.offsets)), np.float32)
        weights[:, : len(placed)] = interpolation(offsets, placed)
        return weights


@lru_cache(maxsize=64)
def map_floors(sensors: tuple[Sensor, ...], building: Building, axis: str) -> FloorMap:
    """Floors are rigid, unless three parallel sensors stand apart on one, which then show how it bends."""
    floors = sorted({sensor.floor for sensor in sensors if sensor.axis == axis})
    twists = _twists(sensors, building)
    here = np.equal.outer(floors, [sensor.floor if sensor.axis == axis else -1 for sensor in sensors])
    centre = here / here.sum(axis=1, keepdims=True)
    if not twists:
        return FloorMap(tuple(floors), np.zeros(1), centre[None])
    turning = _between_floors(twists, building, floors) * arm(1.0, axis)
    own = np.array([offset_of(sensor.position, axis) for sensor in sensors])
    centre -= (centre @ own)[:, None] * turning

    placed = here & np.array([sensor.position is not None for sensor in sensors])
    bending = {row: stations for row, on in enumerate(placed) if len(stations := sorted(set(own[on]))) > 2}
    points = *(one.position for one in building.sensors if one.axis != "z"), *(building.outline or ())
    reach = [offset_of(point, axis) for point in points]
    reach += [0.0, *(line.offset for line in building.lateral if line.direction == axis)]
    offsets = np.array(sorted({min(reach), max(reach)}.union(*map(_with_midspan, bending.values()))))
    weights = centre + offsets[:, None, None] * turning
    for row, stations in bending.items():
        there, inside = placed[row] & np.equal.outer(stations, own), np.clip(offsets, stations[0], stations[-1])
        weights[:, row] = _bent(inside, stations) @ (there / there.sum(axis=1, keepdims=True))
        weights[:, row] += (offsets - inside)[:, None] * turning[row]
    spans = tuple((floors[row], float(stations[0]), float(stations[-1])) for row, stations in bending.items())
    return FloorMap(tuple(floors), offsets, weights, tuple(twists), spans)


def with_unplaced(floor_map: FloorMap, sensors: tuple[Sensor, ...], building: Building, values: Floats) -> FloorMap:
    """Add a line where parallel sensors have no position and do not agree.

    It goes through the sensor that outruns its floor most, and on other floors through those that depart in step.
    """
    unplaced = np.array([sensor.position is None and sensor.line is None for sensor in sensors])
    centres, choices = floor_map.centre, {}
    for floor, centre in zip(floor_map.floors, centres, strict=True):
        if floor and len(rows := np.flatnonzero(unplaced & (centre > 0))) > 1:
            choices[floor] = centre, np.eye(len(sensors))[rows] - centre
    if not choices:
        return floor_map
    moments = values @ values.T
    means = np.array([centre for centre, own in choices.values() for _ in own])
    apart = np.vstack([own for _, own in choices.values()])
    shared, own_size = (np.sqrt(np.abs(np.vecdot(each @ moments, each))) for each in (means, means + apart))
    leader = (own_size - shared).argmax()
    if own_size[leader] <= (1 + LEAST_DEPARTURE) * shared[leader]:
        return floor_map
    departures = {floor: own[(own @ moments @ apart[leader]).argmax()] for floor, (_, own) in choices.items()}
    line = centres + _between_floors(departures, building, list(floor_map.floors))
    return replace(
        floor_map, offsets=np.append(floor_map.offsets, np.nan), weights=np.vstack([floor_map.weights, line[None]])
    )


def rocking_weights(sensors: tuple[Sensor, ...], axis: str) -> Floats | None:
    """The base's rotation towards +`axis`, from a plane through its vertical sensors; None if they cannot show it."""
    rows = [row for row, one in enumerate(sensors) if (one.floor, one.axis) == (0, "z") and one.position]
    if len(rows) < 2:
        return None
    points = np.array([sensors[row].position for row in rows], float)
    points -= points.mean(axis=0)
    along, slopes = HORIZONTAL.index(axis), np.linalg.pinv(points, rtol=LEAST_SPREAD / 2)
    alignment = (slopes @ points)[along, along]
    if alignment < LEAST_ALIGNMENT or np.ptp(points[:, along]) < LEAST_LEVER:
        return None
    weights = np.zeros(len(sensors))
    weights[rows] = -slopes[along] / alignment
    return weights


def base_weights(sensors: tuple[Sensor, ...], axis: str) -> Floats:
    """The mean of the lowest sensors along `axis`; zeros if there is none."""
    floors = np.array([sensor.floor if sensor.axis == axis else np.inf for sensor in sensors])
    lowest = np.isfinite(floors) & (floors == floors.min())
    return lowest / max(lowest.sum(), 1)


def offset_of(position: tuple[float, float] | None, axis: str) -> float:
    return position[axis == "x"] if position else 0.0


def arm(offset: float, axis: str) -> float:
    """How far a line moves along `axis` for a unit twist, anticlockwise from above."""
    return -offset if axis == "x" else offset


def floor_levels(building: Building) -> Floats:
    return np.cumsum([0.0, *storey_heights(building)])


def interpolation(wanted: Floats | list[float], known: Floats | list[float]) -> Floats:
    """The matrix of linear interpolation, wanted points by known ones. These rise, and are held beyond their ends."""
    return np.array([np.interp(wanted, known, unit) for unit in np.eye(len(known))]).T


def _is_parabola(stations: list[float]) -> bool:
    return len(stations) == 3 and np.diff(stations).min() > LEAST_SPREAD * np.ptp(stations)


def _with_midspan(stations: list[float]) -> list[float]:
    middle = (stations[0] + stations[-1]) / 2
    apart = _is_parabola(stations) and abs(stations[1] - middle) > LEAST_DEPARTURE * np.ptp(stations)
    return [*stations, middle] if apart else stations


def _bent(offsets: Floats, stations: list[float]) -> Floats:
    """Offsets by stations. One span sags as a parabola, and so most at its middle, wherever its sensor stands."""
    if _is_parabola(stations):
        return np.vander(offsets, 3) @ np.linalg.inv(np.vander(stations, 3))
    return interpolation(offsets, stations)


def _between_floors(measured: dict[int, Floats], building: Building, floors: list[int]) -> Floats:
    """Weights of the sensors, carried in proportion to height from the floors that have them. The base's are zero."""
    levels, known = floor_levels(building), {0: 0 * next(iter(measured.values()))} | measured
    return interpolation(levels[floors], levels[list(known)]) @ np.array(list(known.values()))


def _twists(sensors: tuple[Sensor, ...], building: Building) -> dict[int, Floats]:
    """By floor, where parallel sensors stand apart: their weights in its twist, anticlockwise from above."""
    placed = [sensor.position for sensor in building.sensors if sensor.position]
    if len(placed) < 2:
        return {}
    floors, arms = np.array([sensor.floor for sensor in sensors]), np.zeros(len(sensors))
    for floor, axis in {(one.floor, one.axis) for one in sensors if one.position and one.axis != "z"}:
        rows = [row for row, one in enumerate(sensors) if (one.floor, one.axis) == (floor, axis) and one.position]
        own = [arm(offset_of(sensors[row].position, axis), axis) for row in rows]
        arms[rows] = np.subtract(own, sum(own) / len(own))
    least = LEAST_SPREAD * np.ptp(placed, axis=0).max()
    by_floor = {floor: arms * (floors == floor) for floor in sorted(set(floors.tolist()))}
    return {floor: each / (each @ each) for floor, each in by_floor.items() if np.ptp(each) > least}
