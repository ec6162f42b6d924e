"""The building's own healthy windows in one direction, and the model tuned to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.core.model import Model
from afterquake.methods.cvae.library import Layout, untuned_model
from afterquake.methods.cvae.shapes import aligned, partner
from afterquake.simulation.recording import usual_damping
from afterquake.updating.disassembly.gauges import storey_gauges
from afterquake.updating.model_updating import update

MODES = 3
USUALLY = 0.7  # the share of healthy windows in which a mode or a sensor must be present


@dataclass(frozen=True, eq=False)
class Healthy:
    layout: Layout
    picks: Integers  # which rows of an observation's features are the layout's modes
    observations: Sequence[Observation]  # those that have all of its modes and sensors
    modes: Floats  # theirs


def as_modelled(building: Building) -> Healthy:
    """With no records: the frame as the building file gives it."""
    model = untuned_model(building, "x")
    rows = _sensor_rows(building, model)
    orders = np.arange(min(MODES, building.storeys))
    layout = Layout(building, replace(model, sensor_map=model.sensor_map[rows]), rows, orders)
    return Healthy(layout, np.empty(0, int), (), np.empty((0, len(orders), 1 + len(rows))))


def as_measured(building: Building, axis: str, observations: Sequence[Observation]) -> Healthy | None:
    """None where no mode of this direction was found that the model has too."""
    model = untuned_model(building, axis)
    rows = _sensor_rows(building, model)
    features = np.array([observation.features for observation in observations])
    present = np.isfinite(features[:, :, 1 + rows])
    usual = np.flatnonzero(present.any(axis=2).mean(axis=0) >= USUALLY)
    rows = rows[present.any(axis=1).mean(axis=0) >= USUALLY]
    if not (len(usual) and len(rows)):
        return None
    features = features[:, usual][:, :, np.r_[0, 1 + rows]]
    fullest = np.isfinite(features).sum(axis=2).argmax(axis=0)
    features = aligned(features, features[fullest, np.arange(len(usual))])
    centre, scatter = np.nanmedian(features, axis=0), np.nanstd(features[:, :, 0], axis=0)

    shapes = np.full((len(usual), len(building.sensors)), np.nan)
    shapes[:, rows] = centre[:, 1:] / centre[:, 1:].max(axis=1, keepdims=True)
    sds = np.maximum(scatter / np.sqrt(len(features)), 0.002 * centre[:, 0])
    measured = [
        Mode(f, sd, usual_damping(building, axis), shape)
        for f, sd, shape in zip(centre[:, 0], sds, shapes, strict=True)
    ]
    tuned = update(model, measured).model
    tuned = replace(tuned, sensor_map=tuned.sensor_map[rows])

    sensors = [building.sensors[row] for row in rows]
    modelled = storey_gauges(tuned, sensors, range(min(MODES, building.storeys))).model_modes()
    pairs = {pick: order for order, mode in enumerate(modelled) if (pick := partner(mode, centre)) is not None}
    picks, orders = np.array(list(pairs), int), np.array(list(pairs.values()), int)
    whole = np.flatnonzero(np.isfinite(features[:, picks]).all(axis=(1, 2)))
    if not (len(picks) and len(whole)):
        return None
    layout = Layout(building, tuned, rows, orders)
    return Healthy(layout, usual[picks], [observations[row] for row in whole.tolist()], features[whole][:, picks])


def _sensor_rows(building: Building, model: Model) -> Integers:
    """Those that see the model. Where every joint has one, a sensor with no column line adds nothing."""
    rows = np.flatnonzero(model.sensor_map.any(axis=1))
    at_joints = np.array([row for row in rows if building.sensors[row].line], int)
    return at_joints if Layout(building, model, at_joints, np.empty(0, int)).by_column else rows
