"""The demo: a building that differs from its description, an hour of its health, and a damaging earthquake."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.building import Building, LateralLine, Sensor
from afterquake.core.record import Record, sensor_record
from afterquake.simulation.building import simulated_model
from afterquake.simulation.damage import damaged
from afterquake.simulation.motions import synthetic_motion
from afterquake.simulation.recording import record_response
from afterquake.simulation.scenario import Scenario

STOREYS, RATE, NOISE = 10, 50.0, 0.05
HEALTHY_SECONDS, RECORD_SECONDS = 3600, 1100
STIFFNESS_ERROR, MASS_ERROR = 0.1, 0.05  # of each part and each mass, against the building's description
LINE, STOREY, LOSS = "Grid F", 5, 0.5
TRUTH = f"the east wall, on {LINE}, loses {LOSS:.0%} of its stiffness in storey {STOREY}"

# Three channels on each of four levels, as strong-motion agencies place them. None is beside the damaged storey.
BUILDING = Building(
    "Ten-storey concrete building",
    STOREYS,
    tuple(
        sensor
        for floor in (0, 3, 7, STOREYS)
        for sensor in (
            Sensor(f"F{floor}-centre", floor, "x", position=(0.0, 0.0)),
            Sensor(f"F{floor}-west", floor, "y", position=(-19.0, 0.0)),
            Sensor(f"F{floor}-east", floor, "y", position=(19.0, 0.0)),
        )
    ),
    storey_heights=(4.2,) + (3.4,) * (STOREYS - 1),
    system="C2",
    units="m/s2",
    sample_rate=RATE,
    x_azimuth=90.0,
    outline=((-20.0, -11.0), (20.0, -11.0), (20.0, 11.0), (-20.0, 11.0)),
    lateral=(
        LateralLine("Grid 1", "wall", "x", -9.0, (1, STOREYS)),
        LateralLine("Grid 4", "wall", "x", 9.0, (1, STOREYS)),
        LateralLine("Grid A", "wall", "y", -17.0, (1, STOREYS)),
        LateralLine(LINE, "wall", "y", 17.0, (1, STOREYS)),
    ),
)


@dataclass(frozen=True, eq=False)
class Demonstration:
    building: Building
    healthy: Record
    earthquake: Record  # ambient vibration, the earthquake that does the damage, and ambient vibration again


def demonstration() -> Demonstration:
    """The demo's building and its records, which are the same each time."""
    random, model = np.random.default_rng(0), simulated_model(BUILDING)
    intact = model.scaled(
        random.lognormal(0, STIFFNESS_ERROR, len(model.parts)), random.lognormal(0, MASS_ERROR, len(model.masses))
    )
    broken = damaged(intact, {f"{LINE}:{STOREY}": LOSS})
    parameters = Scenario(7.0, 15.0).median()
    motion = {axis: synthetic_motion(parameters, RATE, random) for axis in "xy"}
    healthy = record_response(BUILDING, intact, round(HEALTHY_SECONDS * RATE), RATE, random, noise=NOISE)
    samples = round(RECORD_SECONDS * RATE)
    values = record_response(BUILDING, broken, samples, RATE, random, earthquake=motion, noise=NOISE)
    onset = (samples - len(motion["x"])) // 2
    values[:, :onset] = record_response(BUILDING, intact, onset, RATE, random, noise=NOISE)
    return Demonstration(
        BUILDING, sensor_record("healthy", BUILDING, healthy, RATE), sensor_record("earthquake", BUILDING, values, RATE)
    )
