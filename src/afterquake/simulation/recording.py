"""What a modelled building's sensors would record."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Axis, Building
from afterquake.core.model import Model
from afterquake.errors import InputError
from afterquake.simulation.ambient import ambient_response
from afterquake.simulation.response import respond
from afterquake.structure.builder import building_model

AXES: tuple[Axis, ...] = ("x", "y", "z")
FRAME_DAMPING, STOREY_DAMPING = 0.05, 0.02
AMBIENT_RMS = 0.002  # m/s2, over the sensors above the ground
MICROTREMOR = 0.1  # the ground's RMS as a share of that: a base sensor is never still
Y_STIFFNESS = 1.3  # beside x; equal directions would share every frequency, which no real building does
WARM_UP_SECONDS = 30.0


def simulated_model(building: Building) -> Model:
    """The building's model, with a sensor map that allows for the way each sensor points."""
    shares = {axis: _pointing(building, axis) for axis in AXES[:2]}
    components = [(row, axis) for axis in shares for row in np.flatnonzero(shares[axis])]
    if not components:
        raise InputError(f"{building.name}: no sensor is horizontal, and only horizontal motion is modelled.")
    sensors = tuple(replace(building.sensors[row], axis=axis, angle=0.0) for row, axis in components)
    model = building_model(replace(building, sensors=sensors))
    if len({sensor.axis for sensor in sensors}) > 1:
        model = model.scaled(np.array([Y_STIFFNESS if part.direction == "y" else 1.0 for part in model.parts]))
    mixing = np.array([shares[axis] * (np.arange(len(building.sensors)) == row) for row, axis in components])
    return replace(model, sensor_map=mixing.T @ model.sensor_map)


def usual_damping(building: Building, axis: str) -> float:
    """The damping ratio that is assumed where none is given."""
    return FRAME_DAMPING if building.frame and axis == "x" else STOREY_DAMPING


def record_response(
    building: Building,
    model: Model,
    samples: int,
    sample_rate: float,
    random: np.random.Generator,
    *,
    earthquake: Mapping[str, Floats] | None = None,
    noise: float = 0.0,
    ambient: float = AMBIENT_RMS,
    damping: float | None = None,
) -> Floats:
    """Ambient vibration, with an earthquake in its middle, as the sensors record it.

    Parameters
    ----------
    building : Building
    model : Model
        From `simulated_model`, damaged or not.
    samples : int
    sample_rate : float
        In Hz.
    random : numpy.random.Generator
    earthquake : mapping, optional
        The ground's acceleration along each axis that moves, in m/s2.
    noise : float
        The sensors' white noise, as a share of `ambient`.
    ambient : float
        The RMS acceleration above the ground, in m/s2.
    damping : float, optional
        Of every mode, as a share of critical.

    Returns
    -------
    array, (sensors, samples)
        Absolute accelerations in m/s2.
    """
    if model.modes()[0][0] >= (np.pi * sample_rate) ** 2:
        raise InputError(f"{building.name}: no mode lies below half of {sample_rate:g} Hz. Raise sample_rate.")
    warm_up = round(WARM_UP_SECONDS * sample_rate)
    values = np.zeros((len(building.sensors), samples))
    base = np.array([sensor.floor == 0 for sensor in building.sensors])
    for axis in AXES:
        ground = MICROTREMOR * ambient * random.standard_normal(warm_up + samples)
        if earthquake and axis in earthquake:
            onset = warm_up + (samples - len(earthquake[axis])) // 2
            ground[onset : onset + len(earthquake[axis])] += earthquake[axis]
        pointing = _pointing(building, axis)
        # The model is rigid vertically.
        for row in np.flatnonzero(pointing * (base | (axis == "z"))):
            values[row] += pointing[row] * ground[warm_up:]
        if axis != "z" and pointing[~base].any():
            ratio = damping or usual_damping(building, axis)
            values += respond(model, sample_rate, ratio, axis, ground, highest=sample_rate / 2)[:, warm_up:]
            sway = ambient_response(model, sample_rate, ratio, axis, samples, random).astype(float)
            sway *= ambient * np.linalg.norm(pointing[~base]) * np.sqrt(samples) / np.linalg.norm(sway)
            values += sway
    for channel in values:
        channel += noise * ambient * random.standard_normal(samples)
    return values


def _pointing(building: Building, axis: str) -> Floats:
    """Each sensor's reading of unit motion along `axis`."""
    turn = np.radians([sensor.angle + 90 * (sensor.axis == "y") for sensor in building.sensors])
    vertical = np.array([sensor.axis == "z" for sensor in building.sensors])
    return np.round((np.sin(turn) if axis == "y" else np.cos(turn)) * (vertical == (axis == "z")), 12)
