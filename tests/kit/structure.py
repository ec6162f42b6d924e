"""A true building: lines of resistance tied by rigid floors, on a footing that may sway, twist and rock.

Motion has 3 * (storeys + 2) rows: x, y and twist (anticlockwise) of each floor at the plan's origin, from floor 0,
which is the footing; then the footing's tilt towards +x, its tilt towards +y, and its rise.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag, eigh

ISOLATOR_DAMPING = 0.15


def arm(direction, at=(0.0, 0.0)):
    """What a floor's x, y and twist add to its motion along "x" or "y" at a point in plan."""
    return np.array((1.0, 0.0, -at[1]) if direction == "x" else (0.0, 1.0, at[0]))


@dataclass(frozen=True)
class Damage:
    """The walls, braces or columns of a storey, on one side or (with None) throughout, lose `share`."""

    storey: int
    direction: str
    side: str | None = None  # "+x" or "-x" for direction y; "+y" or "-y" for direction x
    share: float = 0.5


@dataclass(frozen=True, eq=False)
class Modes:
    frequencies: np.ndarray  # Hz, rising
    damping: np.ndarray
    shapes: np.ndarray  # rows of motion by modes, mass-normalised
    participation: np.ndarray  # modes by the ground's x and y

    @property
    def floors(self):
        """The shapes as floors (from 0) by x, y and twist by modes."""
        return self.shapes[:-3].reshape(-1, 3, len(self.frequencies))


@dataclass(frozen=True, eq=False)
class Structure:
    name: str
    kind: str
    feature: str | None
    heights: np.ndarray  # of each storey, m
    plans: np.ndarray  # each floor's least x, least y, greatest x and greatest y, from floor 0
    masses: np.ndarray  # from floor 0, kg
    centres: np.ndarray  # each floor's centre of mass
    lines: tuple
    damping: float
    site_frequency: float  # Hz, at which the ambient ground motion is strongest
    soil: np.ndarray | None = None  # springs against x, y, twist and the two tilts
    weather: float = 1.0  # multiplies the stiffness of the lines, and not of the soil

    @property
    def storeys(self):
        return len(self.heights)

    @property
    def inertias(self):
        """About the vertical through each floor's centre of mass, from floor 0, in kg m2."""
        return self.masses * ((self.plans[:, 2:] - self.plans[:, :2]) ** 2).sum(axis=1) / 12

    def corners(self, floor=-1):
        left, front, right, back = self.plans[floor].tolist()
        return (left, front), (right, front), (right, back), (left, back)

    def damaged(self, *damages, soil=0.0, weather=1.0):
        """With these losses, soil softer by the share `soil`, and the lines' stiffness multiplied by `weather`."""
        lines = self.lines
        for damage in damages:
            struck = self._lines_at(damage, lines)
            if not struck:
                raise ValueError(f"{self.name} has nothing at {damage}")
            lines = tuple(line.weakened(damage.storey, damage.share) if line in struck else line for line in lines)
        springs = None if self.soil is None else self.soil * (1 - soil)
        return replace(self, lines=lines, soil=springs, weather=self.weather * weather)

    def squared(self, stiffer=1.0):
        """Square in plan, with its lines along x also along y, so that its sways come in pairs of one frequency."""
        along_x = [line for line in self.lines if line.direction == "x"]
        along_y = [replace(line, direction="y", modulus=line.modulus * stiffer) for line in along_x]
        soil = None if self.soil is None else self.soil[[0, 0, 2, 3, 3]]
        return replace(self, lines=(*along_x, *along_y), plans=self.plans[:, [1, 1, 3, 3]], soil=soil)

    def loss(self, damage, side):
        """The true share of stiffness that `damage` takes from one side of its storey, or with None from all of it.

        A storey's stiffness is here that of its walls, braces and frames' columns: their shear over its drift, while
        no joint turns or rises. So a side whose columns lose half has lost half, however flexible its beams are.
        """
        place = replace(damage, side=side)
        return 1 - self.damaged(damage).storey_stiffness(place) / self.storey_stiffness(place)

    def storey_stiffness(self, place):
        return sum(line.storey_stiffness(place.storey) for line in self._lines_at(place, self.lines))

    def kinds_at(self, place):
        """The kinds of line there, the stiffest first."""
        lines = sorted(self._lines_at(place, self.lines), key=lambda line: -line.storey_stiffness(place.storey))
        return tuple(dict.fromkeys(line.kind for line in lines))

    def random_damage(self, rng, share=0.5):
        """Any storey and direction; both sides, or one that holds at least a fifth of the storey's stiffness."""
        first = 2 if self.feature == "isolation" else 1
        whole = Damage(int(rng.integers(first, self.storeys + 1)), "xy"[rng.integers(2)], None, share)
        sides = [replace(whole, side=sign + ("y" if whole.direction == "x" else "x")) for sign in "+-"]
        choices = [whole, *(side for side in sides if self.storey_stiffness(side) > self.storey_stiffness(whole) / 5)]
        return choices[rng.integers(len(choices))]

    @cached_property
    def modes(self):
        return self.modes_with(self._stiffness(self.lines))

    def modes_with(self, stiffness):
        """The modes if this were the stiffness against the x, y and twist of each floor, past the footing's."""
        springs = () if self.soil is None else self.soil
        motion, mass = self._motion[:, : len(stiffness) + len(springs)], self._mass
        squares, vectors = eigh(block_diag(self.weather * stiffness, np.diag(springs)), motion.T @ mass @ motion)
        above, below = vectors[: len(stiffness)], vectors[len(stiffness) :]
        in_soil = springs @ below**2 / squares
        isolators = self._stiffness([line for line in self.lines if line.kind == "isolator"])
        in_isolators = (above * (isolators @ above)).sum(axis=0) / squares
        own = self.damping * (squares / squares[0]) ** 0.06 * (1 - in_soil - in_isolators)
        shapes = motion @ vectors
        participation = shapes.T @ mass @ ground_rows(self.storeys)[:, :2]
        frequencies = np.sqrt(squares) / (2 * np.pi)
        radiation = np.minimum(0.04 + 0.025 * frequencies, 0.35)
        return Modes(frequencies, own + radiation * in_soil + ISOLATOR_DAMPING * in_isolators, shapes, participation)

    def engineers_model(self, rng, members=0.1, overall=0.3):
        """As its engineer might have it: each member off by `members` (sd), all by `overall`, and on a fixed base."""
        lines = tuple(line.scaled(rng.lognormal(0, members, len(line.members))) for line in self.lines)
        return replace(self, lines=lines, soil=None, weather=1 + overall * rng.choice([-1, 1]))

    def write_modes(self, path, count=12):
        """Write the table that a building file's `model` names, with shapes at each floor's centre of mass."""
        rows = ["mode,period,floor,mass,inertia,x,y,rotation"]
        for mode, frequency in enumerate(self.modes.frequencies[:count]):
            for floor in range(1, self.storeys + 1):
                shape = self.modes.floors[floor, :, mode]
                x, y = (arm(direction, self.centres[floor]) @ shape for direction in "xy")
                values = (mode + 1, 1 / frequency, floor, self.masses[floor], self.inertias[floor], x, y, shape[2])
                rows.append(",".join(f"{value:.8g}" for value in values))
        Path(path).write_text("\n".join(rows) + "\n")
        return path

    @staticmethod
    def _lines_at(place, lines):
        return [
            line
            for line in lines
            if line.direction == place.direction and place.storey in line.storeys and place.side in (None, line.side)
        ]

    def _stiffness(self, lines):
        total = np.zeros((3 * self.storeys,) * 2)
        for line in lines:
            lever = arm(line.direction, (line.offset, line.offset))
            total += np.kron(line.stiffness, np.outer(lever, lever))
        return total

    @property
    def _motion(self):
        """The rows of motion from the floors' motion past the footing, and then the footing's five DOFs."""
        floors, levels = 3 * self.storeys, np.cumsum([0, *self.heights])
        motion = np.zeros((floors + 6, floors + 5))
        motion[3:-3, :floors] = np.eye(floors)
        motion[:-3, floors:-2] = np.tile(np.eye(3), (len(levels), 1))
        motion[:-3, -2:] = np.kron(levels[:, None], np.eye(3, 2))
        motion[-3:-1, -2:] = np.eye(2)
        return motion

    @property
    def _mass(self):
        floors = []
        for mass, inertia, centre in zip(self.masses, self.inertias, self.centres, strict=True):
            arms = np.array([arm("x", centre), arm("y", centre)])
            floors.append(mass * arms.T @ arms + np.diag([0, 0, inertia]))
        tilting = self.masses @ (self.plans[:, 2:] - self.plans[:, :2]) ** 2 / 12
        return block_diag(*floors, np.diag([*tilting, 0]))


def ground_rows(storeys):
    """The rows of motion by the ground's x, y and rise, for a building that is carried along rigidly."""
    return np.vstack([np.tile(np.diag([1.0, 1.0, 0.0]), (storeys + 1, 1)), np.diag([0.0, 0.0, 1.0])])
