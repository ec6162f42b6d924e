"""A rigid footing on soil springs, on which it sways, twists and rocks."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.building import Building, Direction
from afterquake.core.model import Dof, Part
from afterquake.structure.assembly import Assembly
from afterquake.structure.layout import floor_masses, radius_of_gyration, storey_heights
from afterquake.structure.lines import SLOPE, first_circular_frequency
from afterquake.structure.priors import FOOTING_MASS, SOIL_RATIO


def add_footing(assembly: Assembly, building: Building, directions: Sequence[Direction], twisting: bool) -> None:
    """Each spring alone would give the building, if it were rigid, `SOIL_RATIO` times its first frequency."""
    masses, radius = floor_masses(building), radius_of_gyration(building)
    own, squared = FOOTING_MASS * masses.mean(), (SOIL_RATIO * first_circular_frequency(building)) ** 2

    # Only the base's sensors, or a change in both directions at once, can tell the soil from the first storey.
    exposure = float(len(directions) > 1 or any(sensor.floor == 0 for sensor in building.sensors))

    def add(dof: Dof, mass: float, carried: float, direction: str, action: str) -> None:
        assembly.masses[dof] = mass
        part = Part(f"Foundation {direction} {action}", "foundation", 0, direction, exposure, action=action)
        assembly.parts[part] = [(carried * squared, {dof: 1})]

    for direction in directions:
        add(Dof(0, direction), own, masses.sum(), direction, "sway")
        overturned = float(masses @ np.cumsum(storey_heights(building)) ** 2)
        add(Dof(0, SLOPE[direction]), own * radius**2 / 8, overturned, direction, "rocking")
    if twisting:
        add(Dof(0, "twist"), own * radius**2, 2 * masses.sum() * radius**2, "twist", "sway")
