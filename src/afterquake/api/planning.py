"""Where to put sensors, and what a layout can see."""

from dataclasses import replace
from itertools import islice
from typing import get_args

import numpy as np

from afterquake.api.inputs import Reference, as_reference
from afterquake.api.rehearsal import REHEARSAL, rehearsed
from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building, Direction, Sensor
from afterquake.core.evidence import Observation
from afterquake.core.model import Model
from afterquake.core.plan import Plan
from afterquake.errors import InputError
from afterquake.methods.modal.detectability import smallest_losses
from afterquake.parallel import one_blas_thread
from afterquake.simulation.building import is_described, simulated_model
from afterquake.structure.spots import sensor_rows, spots_along
from afterquake.updating.sensor_placement import best_sensors

MOST_SENSORS, TYPICAL_WINDOWS = 200, 3
FEWEST_FOR_A_BASE = 3  # sensors a direction, from which one is best spent on the ground


def plan(building: Reference, sensors: int | None = None) -> Plan:
    """The smallest loss that each storey and member would show, and the sensor to add next.

    Parameters
    ----------
    building : Building, Baseline or path
        A building file needs no sensors if `sensors` is given. A baseline brings its updated model and, for its own
        sensors, the scatter that it measured.
    sensors : int, optional
        Place this many afresh, in place of the building's own.

    Returns
    -------
    Plan
    """
    reference = as_reference(building, sensorless=True)
    building = building_of(reference)
    if sensors is None and not any(each.floor and each.axis != "z" for each in building.sensors):
        raise InputError(f"{building.name} has no horizontal sensor above the ground. Add --sensors N to place some.")
    with one_blas_thread():
        model, spots = _model_and_spots(reference)
        if sensors is not None:
            building = replace(building, sensors=_layout(building, model, spots, sensors))
            model = replace(model, sensor_map=sensor_rows(model, building.sensors))
        if isinstance(reference, Baseline) and reference.method == "modal" and sensors is None:
            fit, typical = reference.fit, _typical(reference)
            basis = f"records like the baseline's own, of {np.median([each.duration for each in typical]):.0f} s"
        else:
            (fit, typical), basis = rehearsed(building, model), REHEARSAL
        storeys, members = smallest_losses(building, fit, typical)
        following = next(iter(_added(building.sensors, model, spots, 1)), None)
    return Plan(building, storeys, members, _assumptions(reference, basis, spots), following)


def _model_and_spots(reference: Baseline | Building) -> tuple[Model, list[Sensor]]:
    """The model, with the building's own sensors in its map, and the spots for others along the same directions."""
    building = building_of(reference)
    axes = [axis for axis in get_args(Direction) if any(each.axis == axis for each in building.sensors)]
    axes = axes or list(get_args(Direction))[: 1 if building.frame else 2]
    in_plan = not building.frame and bool(building.outline or is_described(building))
    if isinstance(reference, Baseline) and reference.fit.models:
        model = reference.fit.models[0].model
        in_plan &= "twist" in model.motions
        return model, [spot for axis in axes for spot in spots_along(building, axis, in_plan)]
    spots = [spot for axis in axes for spot in spots_along(building, axis, in_plan)]
    model = simulated_model(replace(building, sensors=(*building.sensors, *spots)), twisting=in_plan)
    return replace(model, sensor_map=model.sensor_map[: len(building.sensors)]), spots


def _layout(building: Building, model: Model, spots: list[Sensor], count: int) -> tuple[Sensor, ...]:
    axes = {spot.axis for spot in spots}
    most = min(len(spots) + len(axes), MOST_SENSORS)
    if not len(axes) <= count <= most:
        raise InputError(f"{building.name} has places for {len(axes)} to {most} sensors, not {count}.")
    placed = _added((), replace(model, sensor_map=model.sensor_map[:0]), spots, count)
    return tuple(sorted(placed, key=lambda each: (each.floor, each.axis, each.line or 0, each.position or ())))


def _added(standing: tuple[Sensor, ...], model: Model, spots: list[Sensor], count: int) -> list[Sensor]:
    """The roof comes first, since it sees every mode, and the base, since drift is measured from it."""
    free = [spot for spot in spots if not any(_serves(sensor, spot) for sensor in standing)]
    axes, top = dict.fromkeys(spot.axis for spot in spots), spots[0].floor
    held = {(sensor.floor, sensor.axis) for sensor in standing}
    first = [next(spot for spot in free if spot.axis == axis) for axis in axes if (top, axis) not in held]
    total = len(standing) + count
    if total >= FEWEST_FOR_A_BASE * len(axes) or count > len(free):
        first += [Sensor(f"G{axis}", 0, axis) for axis in axes if (0, axis) not in held]
    free = [spot for spot in free if spot not in first]
    if len(first) < count and free:
        rows = np.vstack([model.sensor_map, sensor_rows(model, [*first, *free])])
        fixed = len(rows) - len(free)
        ranking = best_sensors(replace(model, sensor_map=rows), fixed)
        first += [free[row - fixed] for row in islice(ranking, count - len(first))]
    return first[:count]


def _serves(sensor: Sensor, spot: Sensor) -> bool:
    """Whether the sensor stands at that spot, or nearer to it than to the floor's centre."""
    if (sensor.floor, sensor.axis) != (spot.floor, spot.axis) or spot.line not in (None, sensor.line):
        return False
    across = int(spot.axis == "x")
    return not spot.position or (sensor.position or (0, 0))[across] / spot.position[across] > 0.5


def _typical(baseline: Baseline) -> list[Observation]:
    observations = baseline.observations
    return [observations[n] for n in range(0, len(observations), -(-len(observations) // TYPICAL_WINDOWS))]


def _assumptions(reference: Baseline | Building, basis: str, spots: list[Sensor]) -> str:
    building, sentences = building_of(reference), [f"Found 95 times in 100 from {basis}."]
    if isinstance(reference, Baseline):
        sentences.append("The model is the one that the baseline updated.")
    elif not building.model and any(spot.line is None for spot in spots):
        sentences.append("Without a frame or a model, the period is taken as 0.1 s a storey.")
    if spots[0].position and not building.outline:
        sentences.append("With no outline in the building file, the floors' edges are a guess.")
    return " ".join(sentences)
