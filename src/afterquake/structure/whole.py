"""The model of a whole building: its frame where it has one, and a shear building for the rest."""

import numpy as np

from afterquake.nouns.building import Building
from afterquake.structure.frame import frame_model
from afterquake.structure.model import FIXED, Model
from afterquake.structure.shear import shear_model


def building_model(building: Building) -> Model:
    if building.frame is None:
        return shear_model(building)
    frame = frame_model(building)
    if not any(sensor.axis == "y" for sensor in building.sensors):
        return frame
    return _side_by_side(frame, shear_model(building, ("y",)))


def _side_by_side(frame: Model, shear: Model) -> Model:
    """The shear building's freedoms, which all carry mass, go between the frame's with mass and those without."""
    moving, extra = len(frame.masses), frame.part_freedoms.shape[1] - shear.part_freedoms.shape[1]
    frame_freedoms = frame.part_freedoms + len(shear.masses) * (frame.part_freedoms >= moving)
    shear_freedoms = shear.part_freedoms + moving * (shear.part_freedoms != FIXED)
    return Model(
        parts=frame.parts + shear.parts,
        part_freedoms=np.vstack([frame_freedoms, np.pad(shear_freedoms, ((0, 0), (0, extra)), constant_values=FIXED)]),
        part_stiffness=np.vstack(
            [frame.part_stiffness, np.pad(shear.part_stiffness, ((0, 0), (0, extra), (0, extra)))]
        ),
        masses=np.concatenate([frame.masses, shear.masses]),
        floors=np.concatenate([frame.floors, shear.floors]),
        axes=frame.axes + shear.axes,
        sensor_map=np.hstack([frame.sensor_map, shear.sensor_map]),
    )
