"""A model's modes as the sensors see them, and their exact derivatives (Fox & Kapoor 1968).

A table of modes has one row a mode: its log frequency, then its shape at the building's sensors.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers, Strings
from afterquake.core.mac import mac
from afterquake.core.model import Model

UNSEEN = 0.02  # a mode that moves the sensors by less than this share of what the first ones do cannot be measured
COINCIDENT = 0.02  # eigenvalues this close lie under one peak, and how they mix cannot be measured


def by_reading(table: Floats, changes: Floats) -> Floats:
    """A table's derivatives (modes by entries by sensors), where each sensor's reading moves by `changes`."""
    shapes, sensors = table[:, 1:], np.arange(changes.shape[1])
    slopes = np.zeros((*table.shape, len(sensors)), np.float32)
    np.multiply(shapes[:, :, None], (-shapes * changes)[:, None], out=slopes[:, 1:])  # the shape stays of unit length
    slopes[:, 1 + sensors, sensors] += changes
    return slopes


def by_gain(table: Floats) -> Floats:
    """A table's derivatives by each sensor's log gain."""
    return by_reading(table, table[:, 1:])


def unit_rows(shapes: Floats) -> Floats:
    return shapes / np.maximum(np.linalg.norm(shapes, axis=-1, keepdims=True), 1e-300)


@dataclass(frozen=True, eq=False)
class Solution:
    model: Model
    eigenvalues: Floats
    shapes: Floats  # all DOFs by modes, mass-normalised
    seen: Floats  # modes by sensors
    # By mode. Every record asks these of the intact model, whatever sensors it has.
    _by_stiffness: dict[int, Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, model: Model) -> Self:
        eigenvalues, shapes = model.modes()
        return cls(model, eigenvalues, shapes, (model.sensor_map @ shapes[: len(model.masses)]).T)

    @cached_property
    def log_frequencies(self) -> Floats:
        return np.log(self.eigenvalues) / 2 - np.log(2 * np.pi)

    @cached_property
    def strains(self) -> Floats:
        """Modes by springs."""
        return self.model.deformations(self.shapes).T

    @cached_property
    def directions(self) -> Strings:
        """For each mode, the motion that has most of its kinetic energy."""
        motions = np.unique(self.model.motions)
        energies = ((self.model.motions == motions[:, None]) * self.model.masses) @ self.shapes[: len(self.seen)] ** 2
        return motions[energies.argmax(0)]

    @cached_property
    def ranks(self) -> Integers:
        """Of each mode among those of its direction, from 1."""
        return np.tril(self.directions == self.directions[:, None]).sum(1)

    @cached_property
    def labels(self) -> Strings:
        """A name for each mode, such as "y2" or "twist1", that survives modes of two directions changing order."""
        return np.char.add(self.directions, self.ranks.astype(str))

    def at(self, labels: Strings) -> Integers:
        return (self.labels == labels[:, None]).argmax(1)

    def table(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """These modes, with shapes of unit length over the sensors `used` and the sign of the shapes `like`."""
        return np.column_stack([self.log_frequencies[modes], self.seen[modes] * self._scales(modes, like, used)])

    def by_stiffness(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """The table's derivatives by each part's log stiffness (modes by entries by parts), in single precision."""
        if new := [mode for mode in dict.fromkeys(modes.tolist()) if mode not in self._by_stiffness]:
            forces = self.model.spring_stiffness * self.strains[new]
            for mode, influence, own in zip(new, self._influence(np.array(new)), forces, strict=True):
                self._by_stiffness[mode] = (influence @ self.model.by_part(self.strains * own)).astype(np.float32)
        size = len(modes), 1 + len(self.model.sensor_map), len(self.model.parts)
        return self._as_table(np.reshape([self._by_stiffness[mode] for mode in modes], size), modes, like, used)

    def by_mass(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """The table's derivatives by the logarithm of each mass."""
        moving = self.shapes[: len(self.eigenvalues)].T
        inertia = self.eigenvalues[modes, None] * moving[modes] * self.model.masses
        return self._as_table(self._influence(modes), modes, like, used) @ moving * -inertia[:, None]

    def by_parameters(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """The table's derivatives by all that `Model.adjusted` changes, in single precision."""
        model, table, moving = self.model, self.table(modes, like, used), self.shapes[: len(self.eigenvalues)].T
        influence = self._as_table(self._influence(modes), modes, like, used)
        turned = replace(model, spring_weights=model.spring_arms(1.0)).deformations(self.shapes).T
        by_line = np.empty((len(modes), len(turned), model.parameter_counts["line arm"]))
        for line in range(by_line.shape[2]):
            springs = model.spring_lines == line
            forces, levers = self.strains[:, springs] * model.spring_stiffness[springs], turned[:, springs]
            by_line[:, :, line] = levers[modes] @ forces.T + forces[modes] @ levers.T
        twist_dofs = model.twist_dofs[: len(moving)]
        by_centre, sways = np.zeros((*table.shape, len(moving))), np.flatnonzero(twist_dofs >= 0)
        own, twists = moving[:, sways], moving[:, twist_dofs[sways]]
        by_centre[:, :, sways] = (influence @ twists * own[modes, None] + influence @ own * twists[modes, None]) * (
            model.masses[sways] * self.eigenvalues[modes, None, None]
        )
        slopes = [
            self.by_stiffness(modes, like, used),
            self.by_mass(modes, like, used),
            by_gain(table),
            by_reading(table, moving[modes] @ model.sensor_arms(1.0).T * self._scales(modes, like, used)),
            influence @ by_line,
            by_centre,
        ]
        return np.concatenate(slopes, 2, dtype=np.float32)

    def _influence(self, modes: Integers) -> Floats:
        """The change of log frequency and of `seen` for a unit generalised force on each of the model's modes."""
        own = self.eigenvalues[modes, None]
        gaps = own - self.eigenvalues
        mixing = gaps / np.maximum(gaps**2, (COINCIDENT * own) ** 2)
        by_frequency = (modes[:, None] == np.arange(len(self.seen))) / (2 * own)
        return np.concatenate([by_frequency[:, None], self.seen.T * mixing[:, None]], axis=1)

    def _as_table(self, changes: Floats, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """Changes of log frequency and of `seen` (modes by entries by any), made those of `table` in place."""
        scales = self._scales(modes, like, used)
        shapes, of_shapes = (self.seen[modes] * scales).astype(changes.dtype), changes[:, 1:]
        of_shapes *= scales[:, :, None].astype(changes.dtype)
        of_shapes -= shapes[:, :, None] * (shapes[:, None] @ of_shapes)
        return changes

    def _scales(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        shapes = self.seen[modes] * used
        signs = np.where(np.vecdot(shapes, like) < 0, -1, 1)
        lengths = np.sqrt(np.vecdot(shapes, shapes))
        return np.divide(signs, lengths, out=np.zeros(len(modes)), where=lengths > 0)[:, None] * used

    def mismatch(self, table: Floats, used: Booleans, by_frequency: float = 1.5) -> Floats:
        """How unlike each row of `table` is to each mode: 1 is plainly another mode."""
        unlike = 1 - mac(np.where(used, table[:, 1:], np.nan), self.seen)
        lengths = used @ self.seen.T**2
        unlike += lengths < UNSEEN**2 * lengths[:, :3].max(1, keepdims=True)
        return unlike * used.any(1, keepdims=True) + by_frequency * abs(table[:, :1] - self.log_frequencies)


def pair(costs: Floats, limit: float = np.inf) -> Integers:
    """For each row a column of its own, cheapest first; -1 where none is under the limit."""
    chosen, costs = np.full(len(costs), -1), costs.copy()
    for _ in range(min(costs.shape)):
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        if costs[row, column] >= limit:
            break
        chosen[row], costs[row], costs[:, column] = column, np.inf, np.inf
    return chosen
