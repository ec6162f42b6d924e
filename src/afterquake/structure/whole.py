"""The model of a whole building: its frame where it has one, and a model by storeys for the rest."""

import numpy as np

from afterquake.core.arrays import Integers
from afterquake.core.building import Building
from afterquake.structure.bending import with_bending
from afterquake.structure.frame import frame_model
from afterquake.structure.model import FIXED, Model
from afterquake.structure.shear import shear_model


def building_model(building: Building, bending: bool = False) -> Model:
    """`bending` lets the floors rotate in each direction that has no frame."""
    axes = unframed_axes(building)
    if not axes:
        return frame_model(building)
    storeys = with_bending(shear_model(building, axes)) if bending else shear_model(building, axes)
    return _side_by_side(frame_model(building), storeys) if building.frame else storeys


def unframed_axes(building: Building) -> tuple[str, ...]:
    sensed = {sensor.axis for sensor in building.sensors}
    return tuple(axis for axis in ("y" if building.frame else "xy") if axis in sensed)


def _side_by_side(frame: Model, storeys: Model) -> Model:
    """The freedoms with mass of both come first, then the frame's without, then the others."""
    extra = frame.part_dofs.shape[1] - storeys.part_dofs.shape[1]

    def moved(model: Model, with_mass: int, without: int) -> Integers:
        shifts = np.where(model.part_dofs < len(model.masses), with_mass, without)
        return np.where(model.part_dofs == FIXED, FIXED, model.part_dofs + shifts)

    freedoms = np.pad(moved(storeys, len(frame.masses), frame.freedoms), ((0, 0), (0, extra)), constant_values=FIXED)
    return Model(
        parts=frame.parts + storeys.parts,
        part_dofs=np.vstack([moved(frame, 0, len(storeys.masses)), freedoms]),
        part_stiffness=np.vstack(
            [frame.part_stiffness, np.pad(storeys.part_stiffness, ((0, 0), (0, extra), (0, extra)))]
        ),
        masses=np.concatenate([frame.masses, storeys.masses]),
        floors=np.concatenate([frame.floors, storeys.floors]),
        axes=frame.axes + storeys.axes,
        sensor_map=np.hstack([frame.sensor_map, storeys.sensor_map]),
    )
