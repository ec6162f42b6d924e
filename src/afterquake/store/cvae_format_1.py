"""A cvae baseline of format 1, which held a plane model for each direction among its arrays."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from afterquake.core.arrays import Arrays
from afterquake.core.building import Building, Direction
from afterquake.core.mode import Mode
from afterquake.core.model import Dof, Part, UpdatedModel
from afterquake.structure.assembly import Assembly
from afterquake.structure.frame import add_frame
from afterquake.updating.model_updating import posterior
from afterquake.updating.sensitivity import Solution


def with_model_apart(
    building: Building, modes: Sequence[Mode], state: Arrays
) -> tuple[Arrays, tuple[UpdatedModel, ...]]:
    """The fit's state and models in format 2.

    The references and the encoders stay as they were, and so does the plane model that their gauges are read against.
    It becomes a last peak with no probability, after those of today's posterior, which place the damage.
    """
    state, assembly, traces, masses = dict(state), Assembly(), [], []
    axes: list[Direction] = [axis for axis in get_args(Direction) if f"{axis}.rows" in state]
    for axis in axes:
        traces += list(np.trace(state.pop(f"{axis}.part_stiffness"), 0, 1, 2))
        masses += list(state.pop(f"{axis}.masses"))
        if building.frame and axis == "x":
            add_frame(assembly, building, building.frame)
            continue
        for storey in range(1, building.storeys + 1):
            low, high = Dof(storey - 1, axis), Dof(storey, axis)
            assembly.masses[high] = 1.0
            assembly.parts[Part(f"S{storey}{axis}", "storey", storey, axis)] = [(1.0, {high: 1, low: -1})]
        along = [row for row, sensor in enumerate(building.sensors) if sensor.axis == axis]
        assembly.readings |= {row: {Dof(building.sensors[row].floor, axis): 1} for row in along}
    model = assembly.model(len(building.sensors))
    # Updating only scaled each part's matrix, so the traces give the factors.
    own = model.by_part(model.spring_stiffness * (model.spring_weights**2).sum(1))
    model = model.scaled(traces / own, masses / model.masses)
    directions = Solution.of(model).directions
    for axis in axes:
        model.sensor_map[np.ix_(state[f"{axis}.rows"], model.motions == axis)] = state.pop(f"{axis}.sensor_map")
        state[f"{axis}.orders"] = np.flatnonzero(directions == axis)[state[f"{axis}.orders"]]
    peaks = posterior(building, modes)
    plane = UpdatedModel(model, np.zeros((len(peaks[0].draws), sum(model.parameter_counts.values()))), (), "shear", 0.0)
    return state | {f"{axis}.peak": np.array(len(peaks)) for axis in axes}, (*peaks, plane)
