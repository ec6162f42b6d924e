"""A building of unknown frame, one direction at a time: one column a storey, and floors that may rotate."""

import numpy as np

from afterquake.core.building import Building
from afterquake.core.model import Dof, Motion, Part
from afterquake.structure.assembly import Assembly, Spring

DEFAULT_FLOOR_MASS = 1e5
PERIOD_PER_STOREY = 0.1
RESTRAINT = 0.6  # a floor's spring against a column's sway stiffness, with the storey's height as the unit of length
ISOLATION = 0.05  # the stiffness of an isolated ground storey, against the others


def add_storeys(assembly: Assembly, building: Building, direction: Motion, form: str) -> None:
    """Equal storeys, with a first period of 0.1 s a storey while the floors do not rotate."""
    storeys = building.storeys
    masses = building.floor_masses or [DEFAULT_FLOOR_MASS] * storeys
    first = 2 * np.pi / (PERIOD_PER_STOREY * storeys)
    stiffness = np.mean(masses) * (first / (2 * np.sin(np.pi / (4 * storeys + 2)))) ** 2
    slope: Motion = "slope x" if direction == "x" else "slope y"
    for storey, mass in enumerate(masses, 1):
        low, high, low_slope, high_slope = (Dof(n, each) for each in (direction, slope) for n in (storey - 1, storey))
        assembly.masses[high] = mass
        own = stiffness * (ISOLATION if form == "isolated" and storey == 1 else 1)
        turning = {low_slope: -0.5, high_slope: -0.5} if form == "bending" else {}
        springs: list[Spring] = [(own, {high: 1, low: -1} | turning)]
        if form == "bending":
            assembly.massless.append(high_slope)
            springs.append((own / 12, {high_slope: 1, low_slope: -1}))
        assembly.parts[Part(f"S{storey}{direction}", "storey", storey, direction)] = springs
    for floor in range(1, storeys + 1) if form == "bending" else ():
        # It stands for nothing that an inspector could be sent to.
        restraint = Part(f"F{floor}{direction}", "floor", floor, direction, exposure=1e-30)
        assembly.parts[restraint] = [(RESTRAINT * stiffness, {Dof(floor, slope): 1})]
    for row, sensor in enumerate(building.sensors):
        if sensor.axis == direction:
            assembly.readings[row] = {Dof(sensor.floor, direction): 1}
