"""The demo: a frame that differs from its description, half an hour of its health, and a damaging earthquake."""

from dataclasses import dataclass, replace

import numpy as np

from afterquake.core.building import Building, Sensor
from afterquake.core.record import Record, sensor_record
from afterquake.simulation.building import simulated_model
from afterquake.simulation.damage import damaged
from afterquake.simulation.motions import synthetic_motion
from afterquake.simulation.recording import record_response
from afterquake.simulation.scenario import Scenario
from afterquake.structure.example import FIVE_STOREY_FRAME

DAMAGE = {"C3-1": 0.5}
RATE, NOISE, MODEL_ERROR = 50.0, 0.05, 0.05
HEALTHY_SECONDS, RECORD_SECONDS = 1800, 1100


@dataclass(frozen=True, eq=False)
class Demonstration:
    building: Building
    healthy: Record
    earthquake: Record  # calm, the earthquake that does the damage, and calm again


def demonstration() -> Demonstration:
    building = replace(FIVE_STOREY_FRAME, sensors=(Sensor("G", 0), *FIVE_STOREY_FRAME.sensors))
    random = np.random.default_rng(0)
    model = simulated_model(building)
    intact = model.scaled(*(random.lognormal(0, MODEL_ERROR, len(each)) for each in (model.parts, model.masses)))
    broken = damaged(intact, DAMAGE)
    motion = synthetic_motion(Scenario(7.0, 15.0).median(), RATE, random)
    healthy = record_response(building, intact, round(HEALTHY_SECONDS * RATE), RATE, random, noise=NOISE)
    samples = round(RECORD_SECONDS * RATE)
    values = record_response(building, broken, samples, RATE, random, earthquake={"x": motion}, noise=NOISE)
    onset = (samples - len(motion)) // 2
    values[:, :onset] = record_response(building, intact, onset, RATE, random, noise=NOISE)
    return Demonstration(
        building, sensor_record("healthy", building, healthy, RATE), sensor_record("earthquake", building, values, RATE)
    )
