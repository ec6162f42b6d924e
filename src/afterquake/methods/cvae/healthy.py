"""The model updated to the building's own healthy windows, and those windows along each direction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.core.model import UpdatedModel
from afterquake.methods.cvae.library import Layout, by_column
from afterquake.methods.cvae.shapes import aligned
from afterquake.simulation.building import STOREY_DAMPING
from afterquake.updating.model_updating import posterior
from afterquake.updating.sensitivity import Solution

MODES = 3
USUALLY = 0.7  # the share of healthy windows in which a mode or a sensor must be present


@dataclass(frozen=True, eq=False)
class Healthy:
    layout: Layout
    picks: Integers  # which rows of an observation's features are the layout's modes
    observations: Sequence[Observation]  # those that have all of its modes and sensors
    modes: Floats  # theirs


def updated_models(building: Building, observations: Sequence[Observation]) -> tuple[UpdatedModel, ...]:
    """The model's posterior, given the modes that most windows show."""
    features = np.array([observation.features for observation in observations])
    present = np.isfinite(features)
    usual = present.mean(axis=0) >= USUALLY
    modes = [Mode(1.0, 0.0, STOREY_DAMPING, np.full(len(building.sensors), np.nan))] * len(usual)
    for row in np.flatnonzero(usual[:, 1:].any(axis=1)):
        windows = features[present[:, row, 0], row][:, usual[row]]
        windows = aligned(windows, windows[np.isfinite(windows).sum(axis=1).argmax()])
        centre = np.full(usual.shape[1], np.nan)
        centre[usual[row]] = np.nanmedian(windows, axis=0)
        modes[row] = Mode(centre[0], windows[:, 0].std() / np.sqrt(len(windows)), STOREY_DAMPING, centre[1:])
    return posterior(building, modes)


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
    features = np.array([observation.features for observation in observations])
    present = np.isfinite(features[:, :, 1 + rows])
    picks = np.flatnonzero((present.any(axis=2).mean(axis=0) >= USUALLY) & (labels != ""))[:MODES]
    rows = rows[present.any(axis=1).mean(axis=0) >= USUALLY]
    features = features[:, picks][:, :, np.r_[0, 1 + rows]]
    whole = np.flatnonzero(np.isfinite(features).all(axis=(1, 2)))
    if not (len(picks) and len(rows) and len(whole)):
        return None
    layout = Layout(building, updated.model, rows, Solution.of(updated.model).at(labels[picks]))
    return Healthy(layout, picks, [observations[row] for row in whole.tolist()], features[whole])


def _sensor_rows(building: Building, axis: str) -> Integers:
    """Those above the ground. Where every joint has one, a sensor with no column line adds nothing."""
    rows = np.flatnonzero([sensor.floor and sensor.axis == axis for sensor in building.sensors])
    at_joints = np.array([row for row in rows if building.sensors[row].line], int)
    return at_joints if by_column(building, at_joints) else rows
