"""A linear structure: named degrees of freedom, lumped masses, and stiffness as a sum of named parts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers, Strings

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
    line: str = ""  # the line of lateral resistance that it belongs to
    side: str | None = None  # of the plan, where that line stands: "+x", "-x", "+y" or "-y"
    action: str = "shear"  # what it resists; a line also has parts for "bending" and for its beams' "restraint"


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
    # A floor sways at its own centre of mass. For each DOF with mass, the lever arm of the plan's origin from there.
    origin_arms: Floats

    @cached_property
    def floors(self) -> Integers:
        """Of each DOF with mass."""
        return np.array([dof.floor for dof in self.dofs[: len(self.masses)]])

    @cached_property
    def motions(self) -> Strings:
        """Of each DOF with mass."""
        return np.array([dof.motion for dof in self.dofs[: len(self.masses)]])

    @cached_property
    def footing_sways(self) -> Booleans:
        """Which parts are the soil's springs against the footing's sway along x or y."""
        sways = (
            part.kind == "foundation" and part.action == "sway" and part.direction != "twist" for part in self.parts
        )
        return np.fromiter(sways, bool)

    def scaled(self, stiffness: Floats | float = 1.0, masses: Floats | float = 1.0) -> Self:
        """The model with each part's stiffness and each mass multiplied."""
        factors = np.broadcast_to(stiffness, len(self.parts))[self.spring_parts]
        return replace(self, spring_stiffness=self.spring_stiffness * factors, masses=self.masses * masses)

    @cached_property
    def spring_lines(self) -> Integers:
        """The line of each spring, counted among the parts' distinct lines."""
        return np.unique([part.line for part in self.parts], return_inverse=True)[1][self.spring_parts]

    @cached_property
    def twist_dofs(self) -> Integers:
        """For each DOF that is a floor's sway, the DOF of that floor's twist. Otherwise a number that is no DOF's."""
        same_floor = (self.floors[:, None] == self.floors) & (self.motions == "twist")
        twists = np.where(same_floor.any(1) & np.isin(self.motions, ("x", "y")), same_floor.argmax(1), FIXED - 1)
        return np.append(twists, np.full(len(self.dofs) - len(twists) + 1, FIXED - 1))

    def spring_arms(self, arms: Floats | float) -> Floats:
        """What `spring_weights` gain if the sways in them are taken at lever arms that are longer by so many metres."""
        turned = self.twist_dofs[self.spring_dofs][:, :, None] == self.spring_dofs[:, None]
        return ((self.spring_weights * arms)[:, None] @ turned)[:, 0]

    def sensor_arms(self, arms: Floats | float) -> Floats:
        """The same, for `sensor_map`."""
        moving = len(self.masses)
        return (self.sensor_map * arms) @ (self.twist_dofs[:moving, None] == np.arange(moving))

    @property
    def parameter_counts(self) -> dict[str, int]:
        """The parameters that `adjusted` takes, in turn. The first three are logarithms, and the rest are metres."""
        masses, sensors = len(self.masses), len(self.sensor_map)
        logarithms = {"stiffness": len(self.parts), "mass": masses, "gain": sensors}
        return logarithms | {"sensor arm": sensors, "line arm": int(self.spring_lines.max()) + 1, "centre": masses}

    def named(self, changes: Floats) -> dict[str, Floats]:
        """Views of `changes`, along its first axis, by the names in `parameter_counts`."""
        counts = self.parameter_counts
        return dict(zip(counts, np.split(changes, np.cumsum(list(counts.values()))[:-1]), strict=True))

    def adjusted(self, changes: Floats) -> Self:
        """The model with its parameters changed."""
        by = self.named(changes)
        centres = np.append(by["centre"], np.zeros(len(self.dofs) - len(self.masses) + 1))
        spring_arms = self.spring_arms(centres[self.spring_dofs] + by["line arm"][self.spring_lines, None])
        sensor_map = self.sensor_map + self.sensor_arms(by["centre"] + by["sensor arm"][:, None])
        return replace(
            self.scaled(np.exp(by["stiffness"]), np.exp(by["mass"])),
            sensor_map=sensor_map * np.exp(by["gain"])[:, None],
            spring_weights=self.spring_weights + spring_arms,
            origin_arms=self.origin_arms + by["centre"],
        )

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
        following = -_solve_banded(stiffness[moving:, moving:], coupling, [dof.floor for dof in self.dofs[moving:]])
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
        if len(self.spring_parts) == len(self.parts):
            return values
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
        sway /= np.maximum(sway.sum(1, keepdims=True), 1e-300)
        return sway + (arm + sway @ self.origin_arms)[:, None] * own * (self.motions == "twist")

    def sway_stiffness(self) -> Floats:
        """Each part's stiffness against a drift of its own storey along its direction, with no joint turning."""
        floors, motions = np.array([dof.floor for dof in self.dofs]), np.array([dof.motion for dof in self.dofs])
        storeys = np.array([part.storey for part in self.parts])[self.spring_parts, None]
        directions = np.array([part.direction for part in self.parts])[self.spring_parts, None]
        index = self.spring_dofs
        moved = (index != FIXED) & (floors[index] >= storeys) & (motions[index] == directions)
        return self.by_part(self.spring_stiffness * (self.spring_weights * moved).sum(1) ** 2)


def _solve_banded(stiffness: Floats, loads: Floats, floors: list[int]) -> Floats:
    """A spring joins only neighbouring floors, so the matrix is banded once its DOFs are taken floor by floor."""
    from scipy.linalg import solveh_banded

    if not floors:
        return loads
    order = np.argsort(floors, kind="stable")
    below = np.minimum(np.arange(len(order)) + np.arange(2 * np.bincount(floors).max())[:, None], len(order) - 1)
    bands = stiffness[order[below[: len(order)]], order]
    return solveh_banded(bands, loads[order], lower=True, check_finite=False)[order.argsort()]


@dataclass(frozen=True, eq=False)
class UpdatedModel:
    """One peak of the posterior: the model that best fits the measured modes, and others that fit about as well."""

    model: Model
    draws: Floats  # a row for each of the others, as `Model.adjusted` takes it
    labels: tuple[str, ...]  # the model's own mode for each measured one, such as "y2"; empty where it has none
    form: str = ""  # the kind of structure
    probability: float = 1.0  # among the peaks
    misfit: float = 0.0  # how far it is from the measured modes: about 1 for a model of the right form
    remark: str = ""  # why the engineer's own model was set aside, if it was

    def drawn(self, index: int) -> Model:
        return self.model.adjusted(self.draws[index])
