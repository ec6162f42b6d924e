"""What a modelled building's sensors would record."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.model import Model
from afterquake.errors import InputError
from afterquake.simulation.ambient import ambient_response
from afterquake.simulation.response import respond
from afterquake.structure.builder import building_model

FRAME_DAMPING = 0.05
SHEAR_DAMPING = 0.02
AMBIENT_RMS = 0.002  # m/s2, over the sensors above the ground
MICROTREMOR = 0.1  # the ground's RMS as a share of that: a base sensor is never still
Y_STIFFNESS = 1.3  # beside x; equal directions would share every frequency, which no real building does
WARM_UP_SECONDS = 30.0


def building_models(building: Building) -> dict[str, Model]:
    """A model for each axis that a sensor sees. Its sensor map allows for the way each sensor points."""
    seen = {axis: pointing for axis in "xy" if (pointing := _pointing(building, axis)).any()}
    if not seen:
        raise InputError(f"{building.name}: no sensor is horizontal, and only horizontal motion is modelled.")
    models = {}
    for axis, pointing in seen.items():
        along = replace(building, sensors=tuple(replace(sensor, axis=axis) for sensor in building.sensors))  # type: ignore[arg-type]
        model = building_model(along if axis == "x" else replace(along, frame=None))
        model = model.scaled(Y_STIFFNESS if axis == "y" and len(seen) > 1 else 1.0)
        models[axis] = replace(model, sensor_map=model.sensor_map * pointing[:, None])
    return models


def usual_damping(model: Model) -> float:
    return SHEAR_DAMPING if model.parts[0].kind == "storey" else FRAME_DAMPING


def record_response(
    building: Building,
    models: Mapping[str, Model],
    samples: int,
    sample_rate: float,
    random: np.random.Generator,
    *,
    earthquake: Mapping[str, Floats] | None = None,
    noise: float = 0.0,
    ambient: float = AMBIENT_RMS,
    damping: float | None = None,
) -> Floats:
    """Sensors by samples, in m/s2: ambient vibration, with `earthquake` (by axis) in its middle, and sensor noise."""
    warm_up = round(WARM_UP_SECONDS * sample_rate)
    values = np.zeros((len(building.sensors), samples))
    base = np.array([sensor.floor == 0 for sensor in building.sensors])
    for axis in "xyz":
        ground = MICROTREMOR * ambient * random.standard_normal(warm_up + samples)
        if earthquake and axis in earthquake:
            onset = warm_up + (samples - len(earthquake[axis])) // 2
            ground[onset : onset + len(earthquake[axis])] += earthquake[axis]
        pointing = _pointing(building, axis)
        # The models are rigid vertically.
        for row in np.flatnonzero(pointing * (base | (axis == "z"))):
            values[row] += pointing[row] * ground[warm_up:]
        if (model := models.get(axis)) is None or not model.sensor_map.any():
            continue
        if model.modes()[0][0] >= (np.pi * sample_rate) ** 2:
            raise InputError(f"{building.name}: no mode lies below half of {sample_rate:g} Hz. Raise sample_rate.")
        ratio = damping or usual_damping(model)
        values += respond(model, sample_rate, ratio, ground={axis: ground}, highest=sample_rate / 2)[:, warm_up:]
        sway = ambient_response(model, sample_rate, ratio, samples, random).astype(float)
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
