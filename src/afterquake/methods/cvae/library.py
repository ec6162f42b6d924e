"""One direction's healthy references, with the encoder that finds the nearest."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from afterquake.core.arrays import Arrays, Booleans, Floats, Integers
from afterquake.core.building import Building
from afterquake.core.model import Model
from afterquake.methods.cvae.network.encoder import latent_means
from afterquake.structure.builder import building_model
from afterquake.updating.disassembly.gauges import Gauges, column_gauges, storey_gauges

NEIGHBOURS = 20  # a single reference would bring all of its own noise into the change


@dataclass(frozen=True, eq=False)
class Layout:
    """The model and the sensors of one direction."""

    building: Building
    model: Model  # its sensor map has only those of `rows`
    rows: Integers  # of the building's sensors
    orders: Integers  # which of the model's modes are measured

    @property
    def by_column(self) -> bool:
        """Whether the building file puts a sensor at every joint, and most of them work."""
        joints = {(s.floor, s.line) for s in self.building.sensors if s.floor and s.line and s.axis == "x"}
        return self.model.parts[0].kind == "column" and len(joints) == len(self.model.masses) <= 1.25 * len(self.rows)

    @cached_property
    def gauges(self) -> Gauges:
        sensors = [self.building.sensors[row] for row in self.rows]
        return (column_gauges if self.by_column else storey_gauges)(self.model, sensors, self.orders.tolist())

    def keeping(self, modes: Booleans, sensors: Booleans) -> Self:
        model = replace(self.model, sensor_map=self.model.sensor_map[sensors])
        return replace(self, model=model, rows=self.rows[sensors], orders=self.orders[modes])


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
        layout, model = self.layout, self.layout.model
        return (
            {"rows": layout.rows, "orders": layout.orders}
            | {"part_stiffness": _traces(model)[:, None, None], "masses": model.masses, "sensor_map": model.sensor_map}
            | {field.name: getattr(self.references, field.name) for field in fields(References)}
            | {f"encoder.{name}": weights for name, weights in self.encoder.items()}
        )

    @classmethod
    def from_arrays(cls, building: Building, axis: str, arrays: Arrays) -> Self:
        start = untuned_model(building, axis)
        model = start.scaled(np.trace(arrays["part_stiffness"], 0, 1, 2) / _traces(start))
        model = replace(model, masses=arrays["masses"], sensor_map=arrays["sensor_map"])
        references = References(*(arrays[field.name] for field in fields(References)))
        return cls(Layout(building, model, arrays["rows"], arrays["orders"]), under("encoder", arrays), references)


def untuned_model(building: Building, axis: str) -> Model:
    sensors = tuple(sensor if sensor.axis == axis else replace(sensor, axis="z") for sensor in building.sensors)
    return building_model(replace(building, sensors=sensors, frame=building.frame if axis == "x" else None))


def _traces(model: Model) -> Floats:
    return model.by_part(model.spring_stiffness * (model.spring_weights**2).sum(1))


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}."): value for name, value in arrays.items() if name.startswith(f"{prefix}.")}


def nearest(latents: Floats, point: Floats, allowed: Booleans | None = None, count: int = 1) -> Integers:
    """The rows of that many nearest points, in no order."""
    rows = np.arange(len(latents)) if allowed is None else np.flatnonzero(allowed)
    distances = sum((unit - value) ** 2 for unit, value in zip(latents.T, point, strict=True))
    return rows[np.argpartition(np.asarray(distances)[rows], min(count, len(rows)) - 1)[:count]]
