"""A model's modes as the sensors see them, and their exact derivatives (Fox & Kapoor 1968).

A table of modes has one row a mode: its log frequency, then its shape at the building's sensors.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers, Strings
from afterquake.core.mac import mac
from afterquake.core.model import Model


def unit_rows(shapes: Floats) -> Floats:
    return shapes / np.maximum(np.linalg.norm(shapes, axis=-1, keepdims=True), 1e-300)


@dataclass(frozen=True, eq=False)
class Solution:
    model: Model
    eigenvalues: Floats
    shapes: Floats  # all DOFs by modes, mass-normalised
    seen: Floats  # modes by sensors

    @classmethod
    def of(cls, model: Model) -> Self:
        eigenvalues, shapes = model.modes()
        return cls(model, eigenvalues, shapes, (model.sensor_map @ shapes[: len(model.masses)]).T)

    @cached_property
    def log_frequencies(self) -> Floats:
        return np.log(self.eigenvalues) / 2 - np.log(2 * np.pi)

    @cached_property
    def directions(self) -> Strings:
        """For each mode, the motion that has most of its kinetic energy."""
        motions = np.unique(self.model.motions)
        energies = ((self.model.motions == motions[:, None]) * self.model.masses) @ self.shapes[: len(self.seen)] ** 2
        return motions[energies.argmax(0)]

    @cached_property
    def labels(self) -> Strings:
        """A name for each mode, such as "y2" or "twist1", that survives modes of two directions changing order."""
        ranks = np.tril(self.directions == self.directions[:, None]).sum(1)
        return np.char.add(self.directions, ranks.astype(str))

    def at(self, labels: Strings) -> Integers:
        return (self.labels == labels[:, None]).argmax(1)

    def table(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """These modes, with shapes of unit length over the sensors `used` and the sign of the shapes `like`."""
        return np.column_stack([self.log_frequencies[modes], self.seen[modes] * self._scales(modes, like, used)])

    def by_stiffness(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """The table's derivatives by each part's log stiffness (modes by entries by parts)."""
        strains = self.model.deformations(self.shapes).T
        coupling = self.model.by_part(strains * (self.model.spring_stiffness * strains[modes])[:, None])
        return self._derivatives(coupling, modes, like, used)

    def by_mass(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """The table's derivatives by the logarithm of each mass."""
        moving = self.shapes[: len(self.eigenvalues)].T
        inertia = self.eigenvalues[modes, None] * moving[modes] * self.model.masses
        return self._derivatives(-moving * inertia[:, None], modes, like, used)

    def _derivatives(self, coupling: Floats, modes: Integers, like: Floats, used: Booleans) -> Floats:
        """From the generalised force that each change puts on every mode (modes by all modes by changes)."""
        own = self.eigenvalues[modes, None]
        gaps = own - self.eigenvalues
        scales = self._scales(modes, like, used)
        change = scales[:, :, None] * (self.seen.T @ (coupling * (gaps / (gaps**2 + (1e-6 * own) ** 2))[:, :, None]))
        shapes = self.seen[modes] * scales
        change -= shapes[:, :, None] * (shapes[:, None] @ change)
        return np.concatenate([(coupling[np.arange(len(modes)), modes] / (2 * own))[:, None], change], axis=1)

    def _scales(self, modes: Integers, like: Floats, used: Booleans) -> Floats:
        shapes = self.seen[modes] * used
        signs = np.where(np.vecdot(shapes, like) < 0, -1, 1)
        lengths = np.sqrt(np.vecdot(shapes, shapes))
        return np.divide(signs, lengths, out=np.zeros(len(modes)), where=lengths > 0)[:, None] * used

    def mismatch(self, table: Floats, used: Booleans) -> Floats:
        """How unlike each row of `table` is to each mode: 1 is plainly another mode."""
        unlike = 1 - mac(np.where(used, table[:, 1:], np.nan), self.seen)
        return unlike * used.any(1, keepdims=True) + 1.5 * abs(table[:, :1] - self.log_frequencies)


def pair(costs: Floats, limit: float = np.inf) -> Integers:
    """For each row a column of its own, cheapest first; -1 where none is under the limit."""
    chosen, costs = np.full(len(costs), -1), costs.copy()
    for _ in range(min(costs.shape)):
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        if costs[row, column] >= limit:
            break
        chosen[row], costs[row], costs[:, column] = column, np.inf, np.inf
    return chosen
