"""The model that stands for a building in a simulation, and its damping."""

from dataclasses import replace
from typing import get_args

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Axis, Building
from afterquake.core.model import Model
from afterquake.errors import InputError
from afterquake.structure.builder import building_model, forms_of

AXES: tuple[Axis, ...] = get_args(Axis)
FRAME_DAMPING, STOREY_DAMPING = 0.05, 0.02
DAMPING_OF_KINDS = {"foundation": 0.15, "isolator": 0.15}
Y_STIFFNESS = 1.3  # beside x; equal directions would share every frequency, which no real building does


def is_described(building: Building) -> bool:
    """Whether its file says more than storeys and plain sensors, which alone make a shear building."""
    stated = building.system or building.lateral or building.isolation or building.model
    return bool(stated) or any(sensor.position for sensor in building.sensors)


def simulated_model(building: Building, twisting: bool = True) -> Model:
    """The building's model, whose sensor map allows for the way each sensor points.

    Parameters
    ----------
    building : Building
        A sensor with no position stands at its floor's centre. A vertical one reads what the footing does below it.
    twisting : bool
        Whether the floors twist. Those of a `[frame]` never do.
    """
    shares = {axis: pointing(building, axis) for axis in AXES}
    components = [(row, axis) for axis in AXES for row in np.flatnonzero(shares[axis])]
    if all(axis == "z" for _, axis in components):
        raise InputError(f"{building.name}: no sensor is horizontal, so none would see the building sway.")
    sensors = []
    for row, axis in components:
        sensor = building.sensors[row]
        floor, position = sensor.floor * (axis != "z"), sensor.position or (0.0, 0.0)
        sensors.append(replace(sensor, floor=floor, axis=axis, angle=0.0, position=position))
    measured = replace(building, sensors=tuple(sensors))
    form = next(iter(forms_of(measured))) if is_described(building) else "shear"
    model = building_model(measured, form, twisting and not building.frame)
    if {"x", "y"} <= {axis for _, axis in components} and form != "imported":
        model = model.scaled(np.array([Y_STIFFNESS if part.direction == "y" else 1.0 for part in model.parts]))
    mixing = np.array([shares[axis] * (np.arange(len(building.sensors)) == row) for row, axis in components])
    return replace(model, sensor_map=mixing.T @ model.sensor_map)


def pointing(building: Building, axis: str) -> Floats:
    """Each sensor's reading of unit motion along `axis`."""
    turn = np.radians([sensor.angle + 90 * (sensor.axis == "y") for sensor in building.sensors])
    vertical = np.array([sensor.axis == "z" for sensor in building.sensors])
    return np.round((np.sin(turn) if axis == "y" else np.cos(turn)) * (vertical == (axis == "z")), 12)


def usual_damping(building: Building, axis: str) -> float:
    """The structure's damping ratio where none is given."""
    return FRAME_DAMPING if building.frame and axis == "x" else STOREY_DAMPING


def damped_modes(model: Model, damping: float) -> tuple[Floats, Floats, Floats]:
    """The model's modes, with the damping of its structure, soil and isolators weighted by their strain energy.

    This is the composite modal damping of Roesset, Whitman and Dobry (1973).

    Parameters
    ----------
    model : Model
    damping : float
        The structure's, as a share of critical.

    Returns
    -------
    circular, ratios : array, (modes,)
        Each mode's frequency in rad/s, and its damping ratio.
    shapes : array, (DOFs with mass, modes)
        Mass-normalised.
    """
    eigenvalues, shapes = model.modes()
    own = np.array([DAMPING_OF_KINDS.get(part.kind, damping) for part in model.parts])[model.spring_parts]
    ratios = own * model.spring_stiffness @ model.deformations(shapes) ** 2 / eigenvalues
    return np.sqrt(eigenvalues), ratios, shapes[: len(model.masses)]
