"""The table of each floor's peak acceleration and displacement."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from afterquake.core.assessment import Assessment
from afterquake.core.hazus import GRAVITY
from afterquake.core.words import direction_name
from afterquake.report.templating import acceleration, figures


class Cell(NamedTuple):
    text: str
    estimated: bool  # between sensors
    past_limit: bool = False


def floor_peaks(assessment: Assessment) -> dict[str, dict[str, dict[int, Cell]]]:
    """By quantity, then by direction, then by floor."""
    building = assessment.building
    accelerations: dict[str, dict[int, Cell]] = defaultdict(dict)
    for one in sorted(assessment.accelerations, key=lambda one: one.direction):
        cell = Cell(
            acceleration(one.peak / GRAVITY), one.interpolated, one.peak > (building.acceleration_limit or np.inf)
        )
        accelerations[direction_name(building, one.direction)][one.floor] = cell
    sensed = {(sensor.floor, sensor.axis) for sensor in building.sensors}
    displacements: dict[str, dict[int, Cell]] = defaultdict(dict)
    for history in assessment.shaking.histories if assessment.shaking else ():
        if history.quantity == "displacement":
            cell = Cell(figures(1000 * np.abs(history.values).max()), (history.floor, history.direction) not in sensed)
            displacements[direction_name(building, history.direction)][history.floor] = cell
    groups = {"Acceleration, g": accelerations, "Displacement, mm": displacements}
    return {name: columns for name, columns in groups.items() if columns}
