"""Measured modes as model updating takes them, and a first guess of the model from the lowest of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.building import Building
from afterquake.core.mode import Mode
from afterquake.core.model import Model
from afterquake.structure.layout import unframed_axes
from afterquake.structure.priors import DEEPEST_BASEMENT
from afterquake.updating.sensitivity import Solution, pair, unit_rows

# How closely a model of this kind can be expected to follow a building, at best.
FREQUENCY_SD, SHAPE_SD = 0.003, 0.006
MIXING = 0.04  # a shape takes in this much of another mode's, times its damping over their spacing
EVEN_SHARE = 0.25  # of a shape's stated variance, that is spread evenly over the sensors


def _modelled(model: Model, building: Building) -> Booleans:
    """The sensors that the forms of this building see. A form on rock holds those at its base to be still."""
    axes = unframed_axes(building)
    at_base = [
        not each.floor and not building.frame and (each.axis in axes or (each.axis == "z" and bool(each.position)))
        for each in building.sensors
    ]
    return np.array(at_base) | model.sensor_map.any(1)


def spread_sensors(building: Building, count: int) -> Booleans:
    """Those on the lowest floors, where a basement shows, and about `count` more on floors spaced from the top down."""
    stride, kept = len(building.sensors) // count, set()
    for axis in "xyz":
        floors = sorted({sensor.floor for sensor in building.sensors if sensor.axis == axis})
        kept |= {(floor, axis) for floor in floors[::-stride]}
    return np.array([each.floor <= DEEPEST_BASEMENT or (each.floor, each.axis) in kept for each in building.sensors])


@dataclass(frozen=True, eq=False)
class Measured:
    table: Floats  # a row a mode: its log frequency, then a unit shape that is zero at sensors not used
    used: Booleans
    frequency_sds: Floats
    whitener: Floats  # of each shape's errors
    damping: Floats
    sensors: Booleans  # which of the building's it holds
    orders: Floats  # roughly: 1 for the first mode of each direction and of twist, 2 for their second, and so on

    @classmethod
    def of(
        cls, model: Model, building: Building, modes: Sequence[Mode], shape_errors: Floats | None, sensors: Booleans
    ) -> Self:
        shapes = np.array([mode.shape for mode in modes]).reshape(len(modes), -1)[:, sensors]
        used = np.isfinite(shapes) & _modelled(model, building)[sensors]
        axes = np.array([sensor.axis for sensor in building.sensors])[sensors]
        along_y = axes == "y"
        mostly_y = np.nansum(shapes[:, along_y] ** 2, axis=1) > np.nansum(shapes[:, ~along_y] ** 2, axis=1)
        if "twist" not in model.motions:
            # The model's directions are apart, so each mode is judged along the one in which it moves most.
            used &= (along_y == mostly_y[:, None]) | (axes == "z")
        logs, damping = np.log([mode.frequency for mode in modes]), np.array([mode.damping for mode in modes])
        shapes = unit_rows(np.where(used, shapes, 0))
        # Most of a shape's error lies along the shapes of the modes that are nearest in frequency.
        nearness = (1 - np.eye(len(logs))) / np.maximum(abs(logs[:, None] - logs), damping / 5 + 1e-9) ** 2
        stated = np.zeros(len(logs)) if shape_errors is None else shape_errors**2
        mixing = nearness * ((MIXING * damping) ** 2 + stated / (nearness.sum(1) + 1e-9))[:, None]
        floor = (SHAPE_SD**2 + EVEN_SHARE * stated) / np.maximum(used.sum(1) - 1, 1)
        others = shapes.T * used[:, :, None]
        covariance = (others * mixing[:, None]) @ others.transpose(0, 2, 1)
        covariance += floor[:, None, None] * np.eye(used.shape[1])
        alike = (mostly_y[:, None] == mostly_y) & used.any(1)
        firsts = logs.argsort().argsort() < np.isin(("x", "y", "twist"), model.motions).sum()
        return cls(
            np.column_stack([logs, shapes]),
            used,
            np.hypot(FREQUENCY_SD, [mode.frequency_sd / mode.frequency for mode in modes]),
            np.linalg.inv(np.linalg.cholesky(covariance)),
            damping,
            sensors,
            np.ceil((alike & (logs <= logs[:, None])).sum(1) / np.maximum(alike @ firsts.astype(int), 1)),
        )

    def favouring_low_orders(self) -> Self:
        """With the errors of each mode multiplied by its order."""
        orders = np.maximum(self.orders, 1)
        return replace(self, frequency_sds=self.frequency_sds * orders, whitener=self.whitener / orders[:, None, None])

    def first_guess(self, model: Model, building: Building) -> tuple[Model, float]:
        """The model with each direction scaled to its lowest mode; and the log inertia that its twist then lacks."""
        directions = np.array([part.direction for part in model.parts])
        model = replace(model, sensor_map=model.sensor_map + model.sensor_arms(self._arm_changes(model, building)))
        # Equal x and y frequencies would mix the two directions' modes.
        model = model.scaled(1 + 0.05 * (directions == "y"))
        solution = Solution.of(model)
        names = [name for name in ("x", "y", "twist") if f"{name}1" in solution.labels]
        lowest = solution.at(np.char.add(names, "1"))
        costs = solution.mismatch(self.table, self.used, 0)[:, lowest].T
        rows = pair(costs + 0.3 * (self.table[:, 0] - self.table[:, 0].min()), 0.9)
        found = {
            name: 2 * (self.table[row, 0] - solution.log_frequencies[mode])
            for name, row, mode in zip(names, rows, lowest, strict=True)
            if row >= 0
        }
        twist = found.pop("twist", None)
        sway = float(np.mean([*found.values()] or [0.0]))
        return model.scaled(
            np.exp([found.get(each, sway) for each in directions])
        ), 0 if twist is None else sway - twist

    def _arm_changes(self, model: Model, building: Building) -> Floats:
        """Of parallel sensors with no stated positions, the lowest twisting mode tells which is at which edge."""
        arms = model.sensor_map @ (model.motions == "twist") * [not each.position for each in building.sensors]
        places = np.array([f"{sensor.floor}{sensor.axis}" for sensor in building.sensors])
        twists = (self.table[:, 1:] * np.sign(arms)) @ (places[:, None] == places)
        twisting = np.flatnonzero((twists**2).sum(1) > 1)
        return (-2 * arms * (twists[twisting[0]] < 0 if len(twisting) else 0))[:, None]
