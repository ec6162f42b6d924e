"""The plane moment frame: elastic beam-columns, fixed at the base, with horizontal mass at the joints."""

import numpy as np

from afterquake.core.building import Building, Frame, Section
from afterquake.core.model import Dof, Motion, Part
from afterquake.errors import InputError
from afterquake.structure.assembly import Assembly, Spring
from afterquake.structure.layout import floor_masses

JOINT: tuple[Motion, ...] = ("x", "vertical", "slope x")


def add_frame(assembly: Assembly, building: Building, frame: Frame) -> None:
    """Joints are numbered along each floor from the left, floor by floor. Columns come first, then beams."""
    if building.storey_heights is None:
        raise InputError(f"{building.name}: a [frame] needs storey_heights in the building file.")
    along = np.cumsum([0, *frame.bay_widths]) - sum(frame.bay_widths) / 2
    tributary = np.convolve(frame.bay_widths, [0.5, 0.5]) / sum(frame.bay_widths)
    lines = range(1, len(along) + 1)

    def joint(line: int, floor: int) -> list[Dof]:
        return [Dof(floor, motion, str(line), (float(along[line - 1]), 0.0)) for motion in JOINT]

    for floor, mass in enumerate(floor_masses(building), 1):
        for line in lines:
            sway, *others = joint(line, floor)
            assembly.masses[sway] = mass * tributary[line - 1]
            assembly.massless += others
    for storey, (height, section) in enumerate(zip(building.storey_heights, frame.columns, strict=True), 1):
        for line in lines:
            ends = joint(line, storey - 1) + joint(line, storey)
            column = Part(f"C{line}-{storey}", "column", storey, span=(line, line))
            assembly.parts[column] = _beam_column(ends, frame.elastic_modulus, section, height, upright=True)
    for floor, section in enumerate(frame.beams, 1):
        for bay, width in enumerate(frame.bay_widths, 1):
            ends = joint(bay, floor) + joint(bay + 1, floor)
            beam = Part(f"B{bay}-{floor}", "beam", floor, exposure=0.5, span=(bay, bay + 1))
            assembly.parts[beam] = _beam_column(ends, frame.elastic_modulus, section, width, upright=False)
    for row, sensor in enumerate(building.sensors):
        if sensor.axis == "x":
            # A sensor with no stated line is taken to read its floor's mean motion.
            shares = np.eye(len(along))[sensor.line - 1] if sensor.line else tributary
            assembly.readings[row] = {joint(line, sensor.floor)[0]: shares[line - 1] for line in lines}


def _beam_column(ends: list[Dof], modulus: float, section: Section, length: float, upright: bool) -> list[Spring]:
    """An Euler-Bernoulli member is three springs: it stretches, bends into an S, and bends into an arc."""
    cos, sin = (0.0, 1.0) if upright else (1.0, 0.0)
    stretch, arc = (-cos, -sin, 0, cos, sin, 0), (0, 0, -1, 0, 0, 1)
    sway = (-sin, cos, -length / 2, sin, -cos, -length / 2)
    bending = modulus * section.inertia / length
    springs = (modulus * section.area / length, stretch), (12 * bending / length**2, sway), (bending, arc)
    return [(stiffness, dict(zip(ends, weights, strict=True))) for stiffness, weights in springs]
