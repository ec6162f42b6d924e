"""One direction's healthy references, with the encoder that finds the nearest."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from afterquake.core.arrays import Arrays, Booleans, Floats, Integers
from afterquake.core.building import Building
from afterquake.core.model import Model
from afterquake.methods.cvae.bands import VISIBLE, bands_around
from afterquake.methods.cvae.network.encoder import latent_means
from afterquake.updating.disassembly.gauges import Gauges, column_gauges, storey_gauges
from afterquake.updating.sensitivity import Solution

NEIGHBOURS = 20  # a single reference would bring all of its own noise into the change


@dataclass(frozen=True, eq=False)
class Layout:
    """The model and the sensors of one direction."""

    building: Building
    model: Model
    rows: Integers  # of the building's sensors, all along one axis
    orders: Integers  # which of the model's modes are measured

    @property
    def axis(self) -> str:
        return self.building.sensors[self.rows[0]].axis

    @cached_property
    def gauges(self) -> Gauges:
        sensors = [self.building.sensors[row] for row in self.rows]
        model = replace(self.model, sensor_map=self.model.sensor_map[self.rows])
        build = column_gauges if by_column(self.building, self.rows) else storey_gauges
        return build(model, sensors, self.orders.tolist())

    @property
    def bands(self) -> Floats:
        """Those in which TDD finds the model's modes."""
        solution = Solution.of(self.model)
        frequencies = np.exp(solution.log_frequencies)
        return bands_around(frequencies[self.orders], frequencies[visible(solution, self.rows)])

    def keeping(self, modes: Booleans, sensors: Booleans) -> Self:
        return replace(self, rows=self.rows[sensors], orders=self.orders[modes])


def visible(solution: Solution, rows: Integers) -> Booleans:
    """Which of the model's modes move these sensors."""
    return (solution.seen[:, rows] ** 2).sum(axis=1) > VISIBLE * (solution.seen**2).sum(axis=1)


def by_column(building: Building, rows: Integers) -> bool:
    """Whether the building file puts a sensor at every joint of a frame, and these are most of them."""
    joints = building.storeys * (len(building.frame.bay_widths) + 1) if building.frame else -1
    placed = {(s.floor, s.line) for s in building.sensors if s.floor and s.line and s.axis == "x"}
    return len(placed) == joints <= 1.25 * sum(building.sensors[row].axis == "x" for row in rows)


@dataclass(frozen=True, eq=False)
class References:
    """Healthy windows: the simulated ones, then the building's own."""

    modes: Floats  # windows by modes by (frequency, then shape)
    latents: Floats
    shaken: Booleans
    sources: Integers  # the simulated run, or a negative number for each stretch of the building's own windows
    seconds: Floats  # of steady vibration that each is worth
    centre: Floats  # the mean modes of quiet windows


@dataclass(frozen=True, eq=False)
class Library:
    layout: Layout
    encoder: Arrays
    references: References

    def encode(self, modes: Floats) -> Floats:
        return latent_means(self.encoder, self.layout.gauges.factors(modes))

    def to_arrays(self) -> Arrays:
        encoder = prefixed("encoder", self.encoder)
        return {"rows": self.layout.rows, "orders": self.layout.orders} | vars(self.references) | encoder

    @classmethod
    def from_arrays(cls, building: Building, model: Model, arrays: Arrays) -> Self:
        references = References(*(arrays[field.name] for field in fields(References)))
        return cls(Layout(building, model, arrays["rows"], arrays["orders"]), under("encoder", arrays), references)


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": value for name, value in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}."): value for name, value in arrays.items() if name.startswith(f"{prefix}.")}


def nearest(latents: Floats, point: Floats, allowed: Booleans | None = None, count: int = 1) -> Integers:
    """The rows of that many nearest points, in no order."""
    rows = np.arange(len(latents)) if allowed is None else np.flatnonzero(allowed)
    distances = sum((unit - value) ** 2 for unit, value in zip(latents.T, point, strict=True))
    return rows[np.argpartition(np.asarray(distances)[rows], min(count, len(rows)) - 1)[:count]]
