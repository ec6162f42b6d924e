"""Shear buildings and plane frames as sums of named members, from the textbook's element matrices."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from tests.kit.dynamics import condensed


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    kind: str
    storey: int
    dofs: list  # -1 is the ground
    stiffness: np.ndarray


@dataclass(frozen=True, eq=False)
class Assembly:
    """The first `len(masses)` DOFs carry mass; `floors` and the columns of `sensor_map` are of those."""

    parts: tuple
    masses: np.ndarray
    floors: np.ndarray
    sensor_map: np.ndarray

    def scaled(self, stiffness=1.0, masses=1.0):
        factors = np.broadcast_to(stiffness, len(self.parts))
        parts = (replace(part, stiffness=part.stiffness * by) for part, by in zip(self.parts, factors, strict=True))
        return replace(self, parts=tuple(parts), masses=self.masses * masses)

    def modes(self):
        """Squared circular frequencies, and mass-normalised shapes at the masses."""
        size = max(max(part.dofs) for part in self.parts) + 2
        whole = np.zeros((size, size))
        for part in self.parts:
            whole[np.ix_(part.dofs, part.dofs)] += part.stiffness
        return eigh(condensed(whole[:-1, :-1], range(len(self.masses))), np.diag(self.masses))


def storey_spring(masses):
    """The stiffness of equal storeys that gives a period of 0.1 s a storey."""
    storeys = len(masses)
    return np.mean(masses) * (10 * np.pi / storeys / np.sin(np.pi / (4 * storeys + 2))) ** 2


def shear_assembly(building):
    """One spring a storey, for each direction that has sensors."""
    storeys, axes = building.storeys, sorted({sensor.axis for sensor in building.sensors} - {"z"})
    masses = building.floor_masses or (1e5,) * storeys
    dofs = [(axis, floor) for axis in axes for floor in range(1, storeys + 1)]
    spring = storey_spring(masses) * np.array([[1, -1], [-1, 1]])
    return Assembly(
        tuple(
            Member(f"S{floor}{axis}", "storey", floor, [dof - 1 if floor > 1 else -1, dof], spring)
            for dof, (axis, floor) in enumerate(dofs)
        ),
        np.tile(masses, len(axes)),
        np.array([floor for _, floor in dofs]),
        np.array([[dof == (sensor.axis, sensor.floor) for dof in dofs] for sensor in building.sensors], float),
    )


def frame_assembly(building):
    """A fixed-base moment frame along x, with horizontal mass at its joints. Columns come first, then beams."""
    frame, storeys = building.frame, building.storeys
    lines = len(frame.bay_widths) + 1

    def joint(line, floor):
        number = (floor - 1) * lines + line - 1
        return [number + block * storeys * lines for block in range(3)] if floor else [-1] * 3

    columns, beams = [], []
    upright = np.kron(np.eye(2), [[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
    for floor, height in enumerate(building.storey_heights, 1):
        column = upright.T @ _beam(frame.elastic_modulus, frame.columns[floor - 1], height) @ upright
        for line in range(1, lines + 1):
            ends = joint(line, floor - 1) + joint(line, floor)
            columns.append(Member(f"C{line}-{floor}", "column", floor, ends, column))
        for bay, width in enumerate(frame.bay_widths, 1):
            beam = _beam(frame.elastic_modulus, frame.beams[floor - 1], width)
            beams.append(Member(f"B{bay}-{floor}", "beam", floor, joint(bay, floor) + joint(bay + 1, floor), beam))
    shares = (np.r_[0, frame.bay_widths] + np.r_[frame.bay_widths, 0]) / (2 * sum(frame.bay_widths))
    seen = [
        np.kron(np.arange(1, storeys + 1) == s.floor, np.eye(lines)[s.line - 1] if s.line else shares) * (s.axis == "x")
        for s in building.sensors
    ]
    floors = np.repeat(np.arange(1, storeys + 1), lines)
    return Assembly((*columns, *beams), np.kron(building.floor_masses, shares), floors, np.array(seen))


def _beam(modulus, section, length):
    """Euler and Bernoulli's beam, over (along, across, rotation) at each end."""
    matrix, arms = np.zeros((6, 6)), np.array([1, length, 1, length])
    bending = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]) * np.outer(arms, arms)
    matrix[np.ix_([1, 2, 4, 5], [1, 2, 4, 5])] = bending * section.inertia / length**3
    matrix[np.ix_([0, 3], [0, 3])] = np.array([[1, -1], [-1, 1]]) * section.area / length
    return modulus * matrix
