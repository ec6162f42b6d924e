"""Disassembly with horizontal sensors only: C joins each measured point to the one below it.

"Modes" is an array with a row a mode: its frequency in Hz, then its shape at each sensor, to any scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.building import Sensor
from afterquake.core.model import Model, Part
from afterquake.updating.sensitivity import Solution, pair


@dataclass(frozen=True)
class Unknown:
    """What may have lost stiffness: a column, a run of storeys or one side of it, or the foundation (storey 0)."""

    storey: int
    through: int
    column: Part | None = None
    alike: tuple[str, ...] = ()  # columns with no sensor between them and this one


@dataclass(frozen=True, eq=False)
class Gauges:
    model: Model  # its sensor map has only the sensors in use
    orders: tuple[int, ...]  # which of its modes are measured, counted from the lowest
    pooling: Floats  # sensors by points: sensors at one point are averaged
    masses: Floats  # of the points
    connectivity: Floats  # points by gauges
    unknowns: tuple[Unknown, ...]
    groups: Booleans  # unknowns by the model's parts
    twice: bool = False  # whether each gauge is also read without the highest mode, which the load disturbs most

    def factors(self, modes: Floats) -> Floats:
        """V, modes by points, such that the flexibility matrix is V' V: mass-normalised shapes over frequency."""
        shapes = modes[..., 1:] @ self.pooling.astype(modes.dtype)
        return shapes / (np.sqrt(shapes**2 @ self.masses.astype(modes.dtype))[..., None] * 2 * np.pi * modes[..., :1])

    def flexibilities(self, modes: Floats) -> Floats:
        """The diagonal of B = C' F C."""
        sums = np.cumsum((self.factors(modes) @ self.connectivity) ** 2, axis=-2)[..., -1 - self.twice :, :]
        return sums.reshape(*sums.shape[:-2], -1)

    def model_modes(self, kept: Floats | float = 1.0) -> Floats:
        """The model's measured modes, with each unknown keeping that share of its stiffness."""
        solution, selection = self._solved(kept)
        return _modes(solution.table(*selection))

    def modelled(self, log_losses: Floats) -> tuple[Floats, Floats]:
        """The log flexibilities where each unknown keeps exp(-log_loss), and their slopes (gauges by unknowns)."""
        (solution, selection), nudge = self._solved(np.exp(-log_losses)), 1e-6
        table = solution.table(*selection)
        turns = np.moveaxis(solution.by_stiffness(*selection) @ self.groups.T, -1, 0)
        logs, nudged = (np.log(self.flexibilities(_modes(one))) for one in (table, table - nudge * turns))
        return logs, (nudged - logs).T / nudge

    @cached_property
    def healthy(self) -> tuple[Floats, Floats]:
        """`modelled`, with nothing lost."""
        return self.modelled(np.zeros(len(self.unknowns)))

    @cached_property
    def _inertia_forces(self) -> Floats:
        return self.model.modes()[1][: len(self.model.masses), self.orders].T * self.model.masses

    def _solved(self, kept: Floats | float) -> tuple[Solution, tuple[Integers, Floats, Booleans]]:
        """Damage reorders the modes of different directions, so each is followed by its mass-weighted MAC."""
        solution = Solution.of(self.model.scaled(1 - (np.ones(len(self.groups)) - kept) @ self.groups))
        overlap = self._inertia_forces @ solution.shapes[: len(self.model.masses)]
        everywhere = np.ones((len(self.orders), len(self.pooling)))
        return solution, (pair(-(overlap**2)), everywhere, everywhere > 0)


def column_gauges(model: Model, sensors: Sequence[Sensor], orders: Sequence[int]) -> Gauges:
    """A gauge for each column of a frame that has a sensor at every joint, or nearly.

    Parameters
    ----------
    model : Model
        Its sensor map has only `sensors`.
    sensors : sequence of Sensor
        Along one axis, above the ground.
    orders : sequence of int
        Which of the model's modes are measured, counted from 0.
    """
    joints, pooling = _pooled([(sensor.floor, sensor.line or 0) for sensor in sensors])
    connectivity = np.eye(len(joints))

    def below(floor: int, line: int) -> Integers:
        return np.flatnonzero((joints[:, 0] < floor) & (joints[:, 1] == line))

    for top, joint in enumerate(joints):
        connectivity[below(*joint)[-1:], top] = -1
    # Columns of one line share a gauge when they have equally many measured joints below them.
    columns = {p: (p.span, len(below(p.storey, p.span[0]))) for p in model.parts if p.kind == "column" and p.span}
    unknowns = tuple(
        Unknown(one.storey, one.storey, one, tuple(p.name for p in columns if columns[p] == gauge and p != one))
        for one, gauge in columns.items()
    )
    groups = np.array([[part == column for part in model.parts] for column in columns])
    masses = pooling.T @ (model.sensor_map != 0) @ model.masses
    return Gauges(model, tuple(orders), pooling, masses, connectivity, unknowns, groups)


def storey_gauges(model: Model, sensors: Sequence[Sensor], orders: Sequence[int]) -> Gauges:
    """A gauge from each measured point down to the nearest on the measured floor below it.

    The unknowns are the runs of storeys between measured floors; storeys above the highest join the last run. Where
    the sensors show the floors twist, a run has an unknown for each side. A foundation is one more.

    The parameters are those of `column_gauges`.
    """
    axis, twists = sensors[0].axis, model.motions == "twist"
    arms = [sensor.position[axis == "x"] if sensor.position else row for row, sensor in enumerate(sensors)]
    points, pooling = _pooled([(sensor.floor, arm * twists.any()) for sensor, arm in zip(sensors, arms, strict=True)])
    floors, level, counts = np.unique(points[:, 0].astype(int), return_inverse=True, return_counts=True)
    nearest = np.abs(model.floors[:, None] - floors).argmin(axis=1)
    masses = np.bincount(nearest, model.masses * (model.motions == axis) * (model.floors > 0), len(floors)) / counts
    connectivity, levers = np.eye(len(points)), pooling.T @ model.sensor_map @ twists
    for top in np.flatnonzero(level):
        connectivity[np.where(level == level[top] - 1, abs(levers - levers[top]), np.inf).argmin(), top] = -1

    runs = [(low + 1, high) for low, high in pairwise([0, *floors[:-1].tolist(), int(model.floors.max())])]
    along = [part if part.direction == axis and part.exposure and part.kind != "beam" else None for part in model.parts]
    sided = counts.max() > 1
    groups = {
        (first, last, side): [bool(p and first <= p.storey <= last and (p.side == side or not sided)) for p in along]
        for first, last in [(0, 0), *runs]
        for side in dict.fromkeys(p.side if sided else None for p in along if p and first <= p.storey <= last)
    }
    unknowns = tuple(Unknown(first, last) for first, last, _ in groups)
    return Gauges(model, tuple(orders), pooling, masses[level], connectivity, unknowns, np.array([*groups.values()]))


def _pooled(places: ArrayLike) -> tuple[Any, Floats]:
    """The distinct places in order, and the matrix that averages the sensors at each."""
    points, which = np.unique(np.array(places), axis=0, return_inverse=True)
    return points, np.eye(len(points))[which.ravel()] / np.bincount(which.ravel())  # NumPy 2.0.0 adds an axis


def _modes(table: Floats) -> Floats:
    return np.concatenate([np.exp(table[..., :1]), table[..., 1:]], axis=-1)
