"""The plane moment frame: elastic beam-columns, fixed at the base, with horizontal mass at the joints."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building, Section
from afterquake.errors import InputError
from afterquake.structure.model import FIXED, Model, Part
from afterquake.structure.shear import DEFAULT_FLOOR_MASS


def frame_model(building: Building) -> Model:
    """Joints are numbered along each floor from the left, floor by floor. Columns come first, then beams."""
    frame, heights, storeys = building.frame, building.storey_heights, building.storeys
    if frame is None or heights is None:
        raise InputError(f"{building.name}: this needs a [frame] and storey_heights in the building file.")
    lines = len(frame.bay_widths) + 1
    joints = storeys * lines

    def freedoms(line: int, floor: int) -> list[int]:
        joint = (floor - 1) * lines + line - 1
        return [joint, joints + 2 * joint, joints + 2 * joint + 1] if floor else [FIXED] * 3

    parts, ends, matrices = [], [], []
    for storey, (height, section) in enumerate(zip(heights, frame.columns, strict=True), 1):
        for line in range(1, lines + 1):
            parts.append(Part(f"C{line}-{storey}", "column", storey))
            ends.append(freedoms(line, storey - 1) + freedoms(line, storey))
            matrices.append(_beam_column(frame.elastic_modulus, section, height, upright=True))
    for floor, section in enumerate(frame.beams, 1):
        for bay, width in enumerate(frame.bay_widths, 1):
            parts.append(Part(f"B{bay}-{floor}", "beam", floor))
            ends.append(freedoms(bay, floor) + freedoms(bay + 1, floor))
            matrices.append(_beam_column(frame.elastic_modulus, section, width, upright=False))

    tributary = np.convolve(frame.bay_widths, [0.5, 0.5]) / sum(frame.bay_widths)
    sensor_map = np.zeros((len(building.sensors), storeys, lines))
    for row, sensor in enumerate(building.sensors):
        if sensor.axis == "x" and sensor.floor:
            # A sensor with no stated line is taken to read its floor's mean motion.
            sensor_map[row, sensor.floor - 1] = np.eye(lines)[sensor.line - 1] if sensor.line else tributary
    return Model(
        parts=tuple(parts),
        part_dofs=np.array(ends),
        part_stiffness=np.array(matrices),
        masses=np.outer(building.floor_masses or [DEFAULT_FLOOR_MASS] * storeys, tributary).ravel(),
        floors=np.repeat(np.arange(1, storeys + 1), lines),
        axes=("x",) * joints,
        sensor_map=sensor_map.reshape(-1, joints),
    )


def _beam_column(modulus: float, section: Section, length: float, upright: bool) -> Floats:
    """Stiffness over (horizontal, vertical, rotation) at each end."""
    cos, sin = (0.0, 1.0) if upright else (1.0, 0.0)
    chord = np.array([sin, -cos, 0, -sin, cos, 0]) / length
    deformations = np.array([[-cos, -sin, 0, cos, sin, 0], np.eye(6)[2] - chord, np.eye(6)[5] - chord])
    area, inertia = section.area, section.inertia
    basic = modulus / length * np.array([[area, 0, 0], [0, 4 * inertia, 2 * inertia], [0, 2 * inertia, 4 * inertia]])
    return deformations.T @ basic @ deformations
