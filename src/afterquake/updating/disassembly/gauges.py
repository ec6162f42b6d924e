"""Disassembly with horizontal sensors only: C joins each measured point to the one below it.

"Modes" is an array with a row a mode: its frequency in Hz, then its shape at each sensor, to any scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.building import Sensor
from afterquake.core.model import Model
from afterquake.updating.sensitivity import Solution


@dataclass(frozen=True)
class Unknown:
    """A column, or a run of storeys, whose loss is sought."""

    name: str
    storey: int
    through: int
    alike: tuple[str, ...] = ()  # columns with no sensor between them and this one


@dataclass(frozen=True, eq=False)
class Gauges:
    model: Model  # of one direction; its sensor map has the sensors in use
    orders: tuple[int, ...]  # which of its modes are measured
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
        return _modes(self._solution(kept).table(*self._selection))

    def modelled(self, log_losses: Floats) -> tuple[Floats, Floats]:
        """The log flexibilities where each unknown keeps exp(-log_loss), and their slopes (gauges by unknowns)."""
        solution, nudge = self._solution(np.exp(-log_losses)), 1e-6
        table = solution.table(*self._selection)
        turns = np.moveaxis(solution.by_stiffness(*self._selection) @ self.groups.T, -1, 0)
        logs, nudged = (np.log(self.flexibilities(_modes(one))) for one in (table, table - nudge * turns))
        return logs, (nudged - logs).T / nudge

    @cached_property
    def healthy(self) -> tuple[Floats, Floats]:
        return self.modelled(np.zeros(len(self.unknowns)))

    @property
    def _selection(self) -> tuple[Integers, Floats, Booleans]:
        everywhere = np.ones((len(self.orders), len(self.pooling)))
        return np.array(self.orders), everywhere, everywhere > 0

    def _solution(self, kept: Floats | float) -> Solution:
        return Solution.of(self.model.scaled(1 - (np.ones(len(self.groups)) - kept) @ self.groups))


def column_gauges(model: Model, sensors: Sequence[Sensor], orders: Sequence[int]) -> Gauges:
    """For a frame with a sensor at every joint, or nearly. The gauges and the unknowns are in the columns' order."""
    lines = len(model.masses) // int(model.floors.max())
    places = np.array([(sensor.floor - 1) * lines + (sensor.line or 0) - 1 for sensor in sensors])
    joints = np.unique(places)
    connectivity = np.eye(len(joints))
    for top, joint in enumerate(joints):
        below = np.flatnonzero((joints < joint) & (joints % lines == joint % lines))
        connectivity[below[-1:], top] = -1
    columns = model.parts[: len(model.masses)]
    # Columns of one line share a gauge when they have equally many measured joints below them.
    gauge = [(top % lines, np.isin(np.arange(top % lines, top, lines), joints).sum()) for top in range(len(columns))]
    unknowns = tuple(
        Unknown(
            column.name,
            column.storey,
            column.storey,
            tuple(other.name for other, its in zip(columns, gauge, strict=True) if its == own and other != column),
        )
        for column, own in zip(columns, gauge, strict=True)
    )
    groups = np.eye(len(columns), len(model.parts), dtype=bool)
    return Gauges(model, tuple(orders), _pooling(places, joints), model.masses[joints], connectivity, unknowns, groups)


def storey_gauges(model: Model, sensors: Sequence[Sensor], orders: Sequence[int]) -> Gauges:
    """One gauge from each measured floor to the next. Storeys above the highest sensor join the last run."""
    places = np.array([sensor.floor for sensor in sensors])
    floors = np.unique(places)
    nearest = np.abs(model.floors[:, None] - floors).argmin(axis=1)
    masses = np.bincount(nearest, model.masses, len(floors)).astype(float)
    edges = [0, *floors[:-1].tolist(), int(model.floors.max())]
    unknowns = tuple(Unknown(f"S{low + 1}", low + 1, high) for low, high in pairwise(edges))
    groups = np.array(
        [[run.storey <= part.storey <= run.through and part.kind != "beam" for part in model.parts] for run in unknowns]
    )
    connectivity = np.eye(len(floors)) - np.eye(len(floors), k=1)
    return Gauges(model, tuple(orders), _pooling(places, floors), masses, connectivity, unknowns, groups)


def _pooling(places: Integers, points: Integers) -> Floats:
    belongs = places[:, None] == points
    return belongs / belongs.sum(axis=0)


def _modes(table: Floats) -> Floats:
    return np.concatenate([np.exp(table[..., :1]), table[..., 1:]], axis=-1)
