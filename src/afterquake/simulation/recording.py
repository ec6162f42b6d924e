"""What a modelled building's sensors would record."""

from collections.abc import Mapping

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.model import Model
from afterquake.errors import InputError
from afterquake.simulation.ambient import ambient_response
from afterquake.simulation.building import AXES, pointing, usual_damping
from afterquake.simulation.response import respond

AMBIENT_RMS = 0.002  # m/s2, over the sensors above the ground
MICROTREMOR = 0.1  # the ground's RMS as a share of that: a base sensor is never still
WARM_UP_SECONDS = 30.0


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
        Of the structure, as a share of critical.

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
        shares = pointing(building, axis)
        # The model is rigid vertically, and one with no footing leaves its base sensors on the ground.
        for row in np.flatnonzero(shares * ((axis == "z") | ~model.sensor_map.any(axis=1))):
            values[row] += shares[row] * ground[warm_up:]
        if axis != "z" and model.sensor_map[:, model.motions == axis].any():
            ratio = damping or usual_damping(building, axis)
            values += respond(model, sample_rate, ratio, axis, ground, highest=sample_rate / 2)[:, warm_up:]
            sway = ambient_response(model, sample_rate, ratio, axis, samples, random).astype(float)
            sway *= ambient * np.linalg.norm(shares[~base]) * np.sqrt(samples) / np.linalg.norm(sway)
            values += sway
    for channel in values:
        channel += noise * ambient * random.standard_normal(samples)
    return values
