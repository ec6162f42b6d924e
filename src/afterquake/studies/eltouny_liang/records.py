"""What the frame's sensors record. At 0.0001 g the frame is linear, so its nine tangent modes stand in for OpenSees."""

from functools import cache

import numpy as np
from scipy.signal import lfilter

from afterquake.core.arrays import Floats
from afterquake.core.building import Axis, Building, Sensor
from afterquake.core.hazus import GRAVITY
from afterquake.core.record import SI_ACCELERATION, Record, sensor_record
from afterquake.studies.eltouny_liang.cases import DRIFT_LIMIT, Case
from afterquake.studies.eltouny_liang.earthquake import SAMPLE_RATE
from afterquake.studies.eltouny_liang.frame import (
    FLOOR_MASSES,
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
DAMPING = 0.05
HEALTHY, AFTER = 0, 1  # the two streams of random numbers


def study_building(floors: tuple[int, ...] = (0, STOREYS)) -> Building:
    """The frame with sensors along x and y on these floors: by default the paper's base and roof."""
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
    ground = ambient_ground(AMBIENT_SECONDS, (HEALTHY, number))
    return frame_record(f"healthy-{number:03d}", building, ambient_response(healthy_modes(temperature), ground))


def ambient_record(building: Building, case: Case, draw: int = 0) -> Record:
    """Ten minutes of the frame as the earthquake left it."""
    ground = ambient_ground(AMBIENT_SECONDS, (AFTER, case.number, draw))
    return frame_record(case.name, building, ambient_response(case.response.modes, ground))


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


def ambient_ground(seconds: float, seed: tuple[int, ...]) -> Floats:
    samples = round((seconds + SETTLING_SECONDS) * SAMPLE_RATE)
    return np.random.default_rng(seed).normal(0, AMBIENT_LEVEL, (2, samples))


def frame_record(name: str, building: Building, motion: Floats) -> Record:
    values = np.array([motion[sensor.floor, AXES.index(sensor.axis)] for sensor in building.sensors])
    return sensor_record(name, building, values, SAMPLE_RATE)
