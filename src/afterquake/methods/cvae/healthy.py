"""The building's own healthy windows along one direction, and the model's modes that they show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.model import UpdatedModel
from afterquake.methods.cvae.library import Layout, by_column, visible
from afterquake.methods.cvae.shapes import aligned
from afterquake.updating.sensitivity import Solution

MODES = 3  # of a direction, and as many again where its sensors show the floors twist
STEADY = 0.05  # the most that the shape of one of those further modes may scatter, as a share of its length
USUALLY = 0.7  # the share of healthy windows in which a mode or a sensor must be present


@dataclass(frozen=True, eq=False)
class Healthy:
    layout: Layout
    picks: Integers  # which rows of an observation's features are the layout's modes
    observations: Sequence[Observation]  # those that have all of its modes and sensors
    modes: Floats  # theirs


def as_modelled(building: Building, updated: UpdatedModel) -> Healthy:
    """With no records: the frame as the building file gives it."""
    rows = _sensor_rows(building, "x")
    orders = np.flatnonzero(Solution.of(updated.model).directions == "x")[: min(MODES, building.storeys)]
    layout = Layout(building, updated.model, rows, orders)
    return Healthy(layout, np.empty(0, int), (), np.empty((0, len(orders), 1 + len(rows))))


def as_measured(
    building: Building, updated: UpdatedModel, axis: str, observations: Sequence[Observation]
) -> Healthy | None:
    """None where no mode of this direction was found that the model has too."""
    rows, labels = _sensor_rows(building, axis), np.array(updated.labels)
    if not (observations := [each for each in observations if np.isfinite(each.features).any()]):
        return None
    features = np.array([observation.features for observation in observations])
    present = np.isfinite(features[:, :, 1 + rows])
    present = present[:, :, usual := present.any(axis=1).mean(axis=0) >= USUALLY].all(axis=2)
    rows, floors = rows[usual], [building.sensors[row].floor for row in rows[usual]]
    most = MODES * (2 if "twist" in updated.model.motions and len(set(floors)) < len(floors) else 1)
    solution, picks = Solution.of(updated.model), list[int]()
    orders = solution.at(labels)
    for mode in np.flatnonzero((labels != "") & visible(solution, rows)[orders]).tolist():
        if len(picks) < most and present[:, [*picks, mode]].all(axis=1).mean() >= USUALLY:
            windows = features[present[:, mode], mode][:, np.r_[0, 1 + rows]]
            if len(picks) < MODES or np.linalg.norm(aligned(windows, windows[0])[:, 1:].std(axis=0)) < STEADY:
                picks.append(mode)
    if not picks:
        return None
    whole = np.flatnonzero(present[:, picks].all(axis=1))
    layout = Layout(building, updated.model, rows, orders[picks])
    kept = [observations[row] for row in whole.tolist()]
    return Healthy(layout, np.array(picks), kept, features[whole][:, picks][:, :, np.r_[0, 1 + rows]])


def _sensor_rows(building: Building, axis: str) -> Integers:
    """Those above the ground. Where every joint has one, a sensor with no column line adds nothing."""
    rows = np.flatnonzero([sensor.floor and sensor.axis == axis for sensor in building.sensors])
    at_joints = np.array([row for row in rows if building.sensors[row].line], int)
    return at_joints if by_column(building, at_joints) else rows
