"""The nonlinear three-storey concrete frame in OpenSees, which holds one model in each process."""

import os
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.errors import import_extra
from afterquake.studies.eltouny_liang.sections import (
    BEAM,
    BEAM_DEPTH,
    BEAM_WIDTH,
    COLUMN,
    COLUMN_SIDE,
    define_sections,
)

STOREYS = 3
STOREY_HEIGHT = 3.66
BAY = 6.096
FLOOR_MASSES = (47717.0, 47717.0, 38827.0)
UNIT_WEIGHT = 23.56e3
SLAB_DEPTH = 0.1524
CORNERS = ((-BAY / 2, -BAY / 2), (BAY / 2, -BAY / 2), (BAY / 2, BAY / 2), (-BAY / 2, BAY / 2))
CENTRES = (19, 29, 39)  # the node at each floor's centre; its corners are 10 to 13, and so on
FLOOR_DOFS = (1, 2, 6)  # x, y and twist
MASSES = np.outer(FLOOR_MASSES, (1, 1, BAY**2 / 2))  # floors by x, y and twist; the mass sits at the corners


@dataclass(frozen=True, eq=False)
class FrameModes:
    frequencies: Floats  # Hz, ascending
    shapes: Floats  # modes by floors by x, y and twist; of unit modal mass

    @property
    def participation(self) -> Floats:
        """Modes by the ground's x and y."""
        return (self.shapes * MASSES).sum(axis=1)[:, :2]

    @property
    def sway_frequencies(self) -> Floats:
        """Of the modes that carry the most mass along x and along y."""
        return self.frequencies[np.abs(self.participation).argmax(axis=0)]


def build_frame(temperature: float) -> ModuleType:
    """OpenSees, holding the frame at rest under its own weight."""
    ops = import_extra("openseespy.opensees", "opensees")
    ops.wipe()
    ops.logFile(os.devnull, "-noEcho")
    ops.model("basic", "-ndm", 3, "-ndf", 6)
    define_sections(ops, temperature)
    _nodes(ops)
    _members(ops)
    start_analysis(ops, "Transformation", 1e-7)
    ops.integrator("LoadControl", 0.25)
    ops.analysis("Static")
    if ops.analyze(4) != 0:
        raise ArithmeticError(f"The frame does not stand under its own weight at {temperature:g} C.")
    ops.loadConst("-time", 0.0)
    return ops


def start_analysis(ops: ModuleType, constraints: str, tolerance: float) -> None:
    ops.wipeAnalysis()
    ops.constraints(constraints)
    ops.numberer("RCM")
    ops.system("BandGeneral")
    ops.test("NormDispIncr", tolerance, 20)
    ops.algorithm("Newton")


def tangent_modes(ops: ModuleType) -> FrameModes:
    """All nine modes of the frame as it now stands; a frequency is NaN if the frame has become unstable."""
    start_analysis(ops, "Transformation", 1e-7)
    eigenvalues = np.array(ops.eigen("-fullGenLapack", MASSES.size))
    shapes = np.array(
        [
            [[ops.nodeEigenvector(node, mode + 1, dof) for dof in FLOOR_DOFS] for node in CENTRES]
            for mode in range(MASSES.size)
        ]
    )
    shapes /= np.sqrt((shapes**2 * MASSES).sum(axis=(1, 2), keepdims=True))
    return FrameModes(np.sqrt(np.where(eigenvalues > 0, eigenvalues, np.nan)) / (2 * np.pi), shapes)


def _nodes(ops: ModuleType) -> None:
    for floor in range(STOREYS + 1):
        for corner, (x, y) in enumerate(CORNERS):
            ops.node(10 * floor + corner, x, y, floor * STOREY_HEIGHT)
    for corner in range(4):
        ops.fix(corner, 1, 1, 1, 1, 1, 1)
    for floor, (centre, (mass, _, inertia)) in enumerate(zip(CENTRES, MASSES, strict=True), 1):
        ops.node(centre, 0.0, 0.0, floor * STOREY_HEIGHT, "-mass", mass, mass, 0.0, 0.0, 0.0, inertia)
        ops.fix(centre, 0, 0, 1, 1, 1, 0)
        ops.rigidDiaphragm(3, centre, *range(10 * floor, 10 * floor + 4))


def _members(ops: ModuleType) -> None:
    # Each transformation and integration rule takes its section's tag. A beam's local y points up.
    ops.geomTransf("PDelta", COLUMN, 0.0, 1.0, 0.0)
    for section in (COLUMN, BEAM):
        ops.beamIntegration("Lobatto", section, section, 5)
    ops.timeSeries("Linear", 1)
    ops.pattern("Plain", 1, 1)
    beam_load = UNIT_WEIGHT * (BEAM_DEPTH * BEAM_WIDTH + SLAB_DEPTH * BAY / 4)
    for corner in range(4):
        following = (corner + 1) % 4
        along_x, along_y = np.subtract(CORNERS[following], CORNERS[corner])
        ops.geomTransf("Linear", BEAM + corner, along_y, -along_x, 0.0)
        for floor in range(1, STOREYS + 1):
            top = 10 * floor + corner
            ops.element("forceBeamColumn", top, top - 10, top, COLUMN, COLUMN)
            ops.eleLoad("-ele", top, "-type", "-beamUniform", 0.0, 0.0, -UNIT_WEIGHT * COLUMN_SIDE**2)
            ops.element("forceBeamColumn", 100 + top, top, 10 * floor + following, BEAM + corner, BEAM)
            ops.eleLoad("-ele", 100 + top, "-type", "-beamUniform", -beam_load, 0.0)
