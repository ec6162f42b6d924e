"""A linear structure: named degrees of freedom, lumped masses, and stiffness as a sum of named parts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from afterquake.core.arrays import Floats, Integers, Strings

FIXED = -1

# A twist is anticlockwise from above. A slope is the rotation that leans an upright towards +x or +y.
Motion = Literal["x", "y", "twist", "vertical", "slope x", "slope y"]


@dataclass(frozen=True)
class Dof:
    """A degree of freedom (DOF), measured from the ground far from the building. Floor 0 is the footing."""

    floor: int
    motion: Motion
    line: str = ""  # the line of columns or walls that it belongs to; empty for a whole floor
    position: tuple[float, float] = (0.0, 0.0)  # in plan, m


@dataclass(frozen=True)
class Part:
    """Springs whose stiffness changes together."""

    name: str
    kind: str
    storey: int  # a beam belongs to the storey below it
    direction: str = "x"
    exposure: float = 1.0  # its prior weight as a place of damage
    span: tuple[int, int] | None = None  # a member of a frame joins these column lines; other parts have none


@dataclass(frozen=True, eq=False)
class Model:
    """K = sum of k d d' over the springs, where d x is a spring's deformation. The DOFs with mass come first."""

    dofs: tuple[Dof, ...]
    masses: Floats  # the diagonal of the mass matrix: kg, or kg m2
    parts: tuple[Part, ...]
    spring_parts: Integers  # the part that each spring belongs to, in the parts' order
    spring_dofs: Integers  # springs by the DOFs that deform each, or FIXED
    spring_weights: Floats  # the entries of d at those DOFs
    spring_stiffness: Floats
    sensor_map: Floats  # the building's sensors by DOFs with mass; a row of zeros for one that the model cannot see

    @cached_property
    def floors(self) -> Integers:
        """Of each DOF with mass."""
        return np.array([dof.floor for dof in self.dofs[: len(self.masses)]])

    @cached_property
    def motions(self) -> Strings:
        """Of each DOF with mass."""
        return np.array([dof.motion for dof in self.dofs[: len(self.masses)]])

    def scaled(self, stiffness: Floats | float = 1.0, masses: Floats | float = 1.0) -> Self:
        """The model with each part's stiffness and each mass multiplied."""
        factors = np.broadcast_to(stiffness, len(self.parts))[self.spring_parts]
        return replace(self, spring_stiffness=self.spring_stiffness * factors, masses=self.masses * masses)

    def adjusted(self, changes: Floats) -> Self:
        """The model with its parts' log stiffnesses, its log masses and its sensors' log gains changed, in turn."""
        stiffness, masses, gains = np.split(np.exp(changes), np.cumsum([len(self.parts), len(self.masses)]))
        return replace(self.scaled(stiffness, masses), sensor_map=self.sensor_map * gains[:, None])

    def stiffness(self) -> Floats:
        """The stiffness matrix over all the DOFs."""
        size = len(self.dofs) + 1
        index = self.spring_dofs % size  # FIXED wraps round to a spare last row and column
        cells = index[:, :, None] * size + index[:, None, :]
        terms = (self.spring_stiffness[:, None] * self.spring_weights)[:, :, None] * self.spring_weights[:, None]
        return np.bincount(cells.ravel(), terms.ravel(), size * size).astype(float).reshape(size, size)[:-1, :-1]

    def modes(self) -> tuple[Floats, Floats]:
        """Squared circular frequencies, ascending, and mass-normalised shapes (all DOFs by modes).

        The DOFs without mass are condensed out first (Guyan 1965), which is exact for them.
        """
        stiffness, moving = self.stiffness(), len(self.masses)
        coupling = stiffness[moving:, :moving]
        following = -np.linalg.solve(stiffness[moving:, moving:], coupling)
        root = np.sqrt(self.masses)
        condensed = (stiffness[:moving, :moving] + coupling.T @ following) / np.outer(root, root)
        eigenvalues, vectors = np.linalg.eigh(condensed)
        shapes = vectors / root[:, None]
        return eigenvalues, np.vstack([shapes, following @ shapes])

    def deformations(self, vectors: Floats) -> Floats:
        """The springs' deformations under displacements of all the DOFs (DOFs by n)."""
        padded = np.vstack([vectors, np.zeros(vectors.shape[1])])
        return (self.spring_weights[:, None] @ padded[self.spring_dofs])[:, 0]

    def by_part(self, values: Floats) -> Floats:
        """Values whose last axis runs over the springs, summed within each part."""
        return np.add.reduceat(values, np.searchsorted(self.spring_parts, np.arange(len(self.parts))), axis=-1)

    def ground_influence(self, direction: str) -> Floats:
        """The motion of the DOFs with mass when the building follows a unit motion of the ground."""
        return (self.motions == direction).astype(float)

    def floor_motion(self, direction: str, position: tuple[float, float] = (0.0, 0.0)) -> Floats:
        """Floors 0 to the roof by DOFs with mass: each floor's motion along `direction` at a point in plan (m).

        The drifts' operator is its difference from floor to floor, over the storeys' heights.
        """
        own = self.floors == np.arange(self.floors.max() + 1)[:, None]
        sway = own * self.ground_influence(direction) * self.masses
        arm = -position[1] if direction == "x" else position[0]
        return sway / np.maximum(sway.sum(1, keepdims=True), 1e-300) + arm * own * (self.motions == "twist")

    def sway_stiffness(self) -> Floats:
        """Each part's stiffness against a drift of its own storey along its direction, with no joint turning."""
        floors, motions = np.array([dof.floor for dof in self.dofs]), np.array([dof.motion for dof in self.dofs])
        storeys = np.array([part.storey for part in self.parts])[self.spring_parts, None]
        directions = np.array([part.direction for part in self.parts])[self.spring_parts, None]
        index = self.spring_dofs
        moved = (index != FIXED) & (floors[index] >= storeys) & (motions[index] == directions)
        return self.by_part(self.spring_stiffness * (self.spring_weights * moved).sum(1) ** 2)


@dataclass(frozen=True, eq=False)
class UpdatedModel:
    """One peak of the posterior: the model that best fits the measured modes, and others that fit about as well."""

    model: Model
    draws: Floats  # a row for each of the others, as `Model.adjusted` takes it
    labels: tuple[str, ...]  # the model's own mode for each measured one, such as "y2"; empty where it has none
    form: str = ""  # the kind of structure
    probability: float = 1.0  # among the peaks
    misfit: float = 0.0

    def drawn(self, index: int) -> Model:
        return self.model.adjusted(self.draws[index])
