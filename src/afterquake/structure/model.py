"""A linear structure: lumped masses, stiffness as a sum of named parts, and a sensor map."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from afterquake.core.arrays import Floats, Integers

FIXED = -1


@dataclass(frozen=True)
class Part:
    name: str
    kind: Literal["storey", "floor", "column", "beam"]
    storey: int  # a beam or a floor belongs to the storey below it
    direction: str = "x"


@dataclass(frozen=True, eq=False)
class Model:
    """The first `len(masses)` degrees of freedom are horizontal and carry mass; the others carry none."""

    parts: tuple[Part, ...]
    part_dofs: Integers  # parts by local freedoms: the global freedom, or FIXED
    part_stiffness: Floats  # parts by local freedoms by local freedoms
    masses: Floats
    floors: Integers  # of each freedom with mass
    axes: tuple[str, ...]  # of each freedom with mass
    sensor_map: Floats  # the building's sensors by freedoms with mass; a row of zeros for one the model cannot see

    @property
    def freedoms(self) -> int:
        return int(self.part_dofs.max()) + 1

    def scaled(self, stiffness: Floats | float = 1.0, masses: Floats | float = 1.0) -> Self:
        """The model with each part's stiffness and each mass multiplied."""
        factors = np.reshape(stiffness, (-1, 1, 1))
        return replace(self, part_stiffness=self.part_stiffness * factors, masses=self.masses * masses)

    def stiffness(self) -> Floats:
        size = self.freedoms + 1
        # FIXED wraps round to a spare last row and column.
        index = self.part_dofs % size
        cells = index[:, :, None] * size + index[:, None, :]
        sums = np.bincount(cells.ravel(), self.part_stiffness.ravel(), size * size).astype(float, copy=False)
        return sums.reshape(size, size)[:-1, :-1]

    def modes(self) -> tuple[Floats, Floats]:
        """Squared circular frequencies, ascending, and mass-normalised shapes (all freedoms by modes)."""
        stiffness, moving = self.stiffness(), len(self.masses)
        following = coupling = stiffness[moving:, :moving]
        if len(coupling):
            factor = cho_factor(stiffness[moving:, moving:], check_finite=False)
            following = -cho_solve(factor, coupling, check_finite=False)
        root = np.sqrt(self.masses)
        condensed = (stiffness[:moving, :moving] + coupling.T @ following) / np.outer(root, root)
        eigenvalues, vectors = np.linalg.eigh(condensed)
        shapes = vectors / root[:, None]
        return eigenvalues, np.vstack([shapes, following @ shapes])

    def at_parts(self, vectors: Floats) -> Floats:
        """Vectors over all freedoms (freedoms by n), gathered to parts by local freedoms by n."""
        return np.vstack([vectors, np.zeros(vectors.shape[1])])[self.part_dofs]
