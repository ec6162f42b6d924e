"""What the frame's sensors record. At 0.0001 g the frame is linear, so its nine tangent modes stand in for OpenSees."""

from functools import cache

import numpy as np
from scipy.signal import lfilter

from afterquake.core.arrays import Floats
from afterquake.core.building import Axis, Building, Sensor
from afterquake.core.hazus import GRAVITY
from afterquake.core.record import SI_ACCELERATION, Record, sensor_record
from afterquake.studies.eltouny_liang.cases import DRIFT_LIMIT, Case
from afterquake.studies.eltouny_liang.earthquake import SAMPLE_RATE, Response
from afterquake.studies.eltouny_liang.frame import (
    FLOOR_MASSES,
    MASSES,
    STOREY_HEIGHT,
    STOREYS,
    FrameModes,
    build_frame,
    tangent_modes,
)

AXES: tuple[Axis, Axis] = ("x", "y")
AMBIENT_LEVEL = 1e-4 * GRAVITY
AMBIENT_SECONDS = 600.0
SETTLING_SECONDS = 10.0
SECONDS_BEFORE, SECONDS_AFTER = 60.0, 120.0  # an earthquake
DAMPING = 0.05
HEALTHY, AFTER = 0, 1  # the two streams of random numbers


def study_building(every_floor: bool = False) -> Building:
    """The frame with the paper's four channels (base x, roof x, base y, roof y), or with sensors on every floor."""
    floors = range(STOREYS + 1) if every_floor else (0, STOREYS)
    return Building(
        "Three-storey concrete frame",
        STOREYS,
        tuple(Sensor(f"{axis}{floor}", floor, axis) for axis in AXES for floor in floors),
        storey_heights=(STOREY_HEIGHT,) * STOREYS,
        floor_masses=FLOOR_MASSES,
        drift_limit=(DRIFT_LIMIT,) * STOREYS,
        units=SI_ACCELERATION,
        sample_rate=SAMPLE_RATE,
    )


@cache
def healthy_modes(temperature: float) -> FrameModes:
    return tangent_modes(build_frame(temperature))


def healthy_record(building: Building, number: int, temperature: float) -> Record:
    """Ten minutes of the unshaken frame."""
    ground = _ambient_ground(AMBIENT_SECONDS, (HEALTHY, number))
    return _record(f"healthy-{number:03d}", building, ambient_response(healthy_modes(temperature), ground))


def ambient_record(building: Building, case: Case, draw: int = 0) -> Record:
    """Ten minutes of the frame as the earthquake left it."""
    ground = _ambient_ground(AMBIENT_SECONDS, (AFTER, case.number, draw))
    return _record(case.name, building, ambient_response(case.response.modes, ground))


def earthquake_record(building: Building, case: Case) -> Record:
    """The earthquake, with ambient vibration on either side."""
    shaking = case.response.acceleration
    onset = round(SECONDS_BEFORE * SAMPLE_RATE)
    end = onset + shaking.shape[-1]
    ground = _ambient_ground(end / SAMPLE_RATE + SECONDS_AFTER, (AFTER, case.number, 0))
    motion = ambient_response(case.response.modes, ground)
    motion[..., :onset] = ambient_response(healthy_modes(case.temperature), ground)[..., :onset]
    motion[..., onset:end] += shaking
    motion[1:, :, end:] += _ringing(case.response, motion.shape[-1] - end)
    return _record(case.name, building, motion)


def ambient_response(modes: FrameModes, ground: Floats) -> Floats:
    """Absolute accelerations, base and floors by x and y by samples, less the time that they take to settle."""
    modal = modes.participation @ ground
    for row, frequency in enumerate(modes.frequencies):
        # The bilinear transform of the transmissibility, which is Newmark's average-acceleration rule.
        half_step = np.pi * frequency / SAMPLE_RATE
        numerator = 2 * DAMPING * half_step * np.array([1, 0, -1]) + half_step**2 * np.array([1, 2, 1])
        modal[row] = lfilter(numerator, numerator + np.array([1, -2, 1]), modal[row])
    floors = np.tensordot(modes.shapes[..., :2], modal, (0, 0))
    return np.concatenate([ground[None], floors])[..., round(SETTLING_SECONDS * SAMPLE_RATE) :]


def _ringing(response: Response, samples: int) -> Floats:
    """What is left of the free vibration when the nonlinear run stops."""
    modes = response.modes
    velocity, acceleration = np.tensordot(response.last_motion * MASSES, modes.shapes, ((1, 2), (1, 2)))
    circular = 2 * np.pi * modes.frequencies
    poles = circular * (-DAMPING + 1j * np.sqrt(1 - DAMPING**2))
    start = acceleration + 1j * (circular**2 * velocity - poles.real * acceleration) / poles.imag
    modal = (start[:, None] * np.exp(np.outer(poles, np.arange(1, samples + 1) / SAMPLE_RATE))).real
    return np.tensordot(modes.shapes[..., :2], modal, (0, 0))


def _ambient_ground(seconds: float, seed: tuple[int, ...]) -> Floats:
    samples = round((seconds + SETTLING_SECONDS) * SAMPLE_RATE)
    return np.random.default_rng(seed).normal(0, AMBIENT_LEVEL, (2, samples))


def _record(name: str, building: Building, motion: Floats) -> Record:
    values = np.array([motion[sensor.floor, AXES.index(sensor.axis)] for sensor in building.sensors])
    return sensor_record(name, building, values, SAMPLE_RATE)
