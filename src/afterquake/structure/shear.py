"""The shear building: one spring a storey, for each direction that has sensors."""

import numpy as np

from afterquake.core.building import Building
from afterquake.structure.model import FIXED, Model, Part

DEFAULT_FLOOR_MASS = 1e5
PERIOD_PER_STOREY = 0.1


def shear_model(building: Building, axes: tuple[str, ...] | None = None) -> Model:
    """Equal storeys, with a first period of 0.1 s a storey: a start for tuning, and the building of `simulate`."""
    storeys = building.storeys
    axes = axes or tuple(axis for axis in "xy" if any(sensor.axis == axis for sensor in building.sensors))
    masses = np.array(building.floor_masses or [DEFAULT_FLOOR_MASS] * storeys)
    first = 2 * np.pi / (PERIOD_PER_STOREY * storeys)
    spring = masses.mean() * (first / (2 * np.sin(np.pi / (4 * storeys + 2)))) ** 2
    floors = np.tile(np.arange(1, storeys + 1), len(axes))
    freedom_axes = tuple(axis for axis in axes for _ in range(storeys))
    top = np.arange(len(floors))
    return Model(
        parts=tuple(
            Part(f"S{floor}{axis}", "storey", int(floor), axis)
            for floor, axis in zip(floors, freedom_axes, strict=True)
        ),
        part_dofs=np.column_stack([np.where(floors == 1, FIXED, top - 1), top]),
        part_stiffness=np.tile(spring * np.array([[1.0, -1.0], [-1.0, 1.0]]), (len(floors), 1, 1)),
        masses=np.tile(masses, len(axes)),
        floors=floors,
        axes=freedom_axes,
        sensor_map=np.array(
            [(floors == sensor.floor) & (np.array(freedom_axes) == sensor.axis) for sensor in building.sensors], float
        ),
    )
