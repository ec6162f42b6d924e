"""A building of unknown frame whose floors can rotate: one column a storey, and a spring at each floor.

Flexible beams spread a frame's frequencies wider than any shear building's, and walls more so.
"""

from dataclasses import replace

import numpy as np

from afterquake.structure.model import FIXED, Model, Part

RESTRAINT = 0.6  # a floor's spring against a column's sway stiffness, with the storey's height as the unit of length
COLUMN = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]) / 12


def with_bending(shear: Model) -> Model:
    """`shear` with its floors free to rotate."""
    count, springs = len(shear.masses), shear.part_stiffness[:, :1, :1]
    low, high = shear.part_dofs.T
    columns = np.column_stack([low, np.where(low == FIXED, FIXED, low + count), high, high + count])
    floors = np.column_stack([np.full((count, 3), FIXED), high + count])
    return replace(
        shear,
        parts=(*shear.parts, *(Part(f"F{p.storey}{p.direction}", "floor", p.storey, p.direction) for p in shear.parts)),
        part_dofs=np.vstack([columns, floors]),
        part_stiffness=np.vstack([springs * COLUMN, springs * np.diag([0, 0, 0, RESTRAINT])]),
    )
