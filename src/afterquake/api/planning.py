"""Where to put sensors, and what a layout can see. Both come from rehearsing the default method on the model."""

from dataclasses import replace

import numpy as np

from afterquake.api.inputs import PathLike
from afterquake.api.learning import learn
from afterquake.api.simulating import simulate
from afterquake.core.building import Axis, Building, Sensor
from afterquake.core.plan import MemberDetectability, Plan, StoreyDetectability
from afterquake.errors import InputError
from afterquake.methods import modal
from afterquake.methods.modal.detectability import Reach
from afterquake.parallel import one_blas_thread
from afterquake.pipeline.screen import screen, window_of
from afterquake.progress import track
from afterquake.readers.building_file import as_building
from afterquake.structure.builder import unframed_axes

HEALTHY_SECONDS, RECORD_SECONDS, NOISE = 1800.0, 600.0, 0.05
MOST_SENSORS = 200
MOST_SPOTS = 60  # that are weighed against one another, unless more sensors than that are asked for
FEWEST_FOR_A_BASE = 3  # sensors a direction, from which one is best spent on the ground


def plan(building: Building | PathLike, sensors: int | None = None) -> Plan:
    """The smallest loss that each storey and member would show: to the building's own sensors, or to so many
    `sensors` placed as well as they can be."""
    building = as_building(building)
    with one_blas_thread():
        if sensors is not None:
            building = replace(building, sensors=_layout(building, sensors))
        reach = _rehearsed(building)
        losses = reach.smallest_losses().tolist()
    parts = reach.solver.intact.model.parts
    storeys, members = [], []
    for loss, included in zip(losses, reach.solver.candidates.parts.T, strict=True):
        first, *others = (parts[n] for n in np.flatnonzero(included))
        alike = all((part.kind, part.storey) == (first.kind, first.storey) for part in others)
        if alike and first.kind == ("column" if others else "storey"):
            storeys.append(StoreyDetectability(first.storey, first.direction, loss))
        elif not others and first.kind in ("column", "beam"):
            members.append(MemberDetectability(first.name, loss))
    assumptions = (
        f"Found 95 times in 100 from {RECORD_SECONDS / 60:.0f} minutes of ambient vibration, after "
        f"{HEALTHY_SECONDS / 60:.0f} healthy minutes, with sensor noise at {NOISE:.0%} of the vibration."
    ) + " Without a frame, the period is taken as 0.1 s a storey." * bool(unframed_axes(building))
    return Plan(
        building, tuple(sorted(storeys, key=lambda each: (each.direction, each.storey))), tuple(members), assumptions
    )


def _rehearsed(building: Building) -> Reach:
    baseline = learn(building, simulate(building, duration=HEALTHY_SECONDS, noise=NOISE, seed=0))
    screened = screen(simulate(building, duration=RECORD_SECONDS, noise=NOISE, seed=1), building)
    return Reach(modal.observe(window_of(screened, building, baseline.modes)[1]), baseline)


def _layout(building: Building, count: int) -> tuple[Sensor, ...]:
    """The roof and the base first; then, one by one, the spot that best tells the parts apart, bare floors first."""
    axes: list[Axis] = [axis for axis in ("x", "y") if any(sensor.axis == axis for sensor in building.sensors)] or ["x"]
    spots = [spot for axis in axes for spot in _spots(building, axis)]
    most = min(len(spots) + len(axes), MOST_SENSORS)
    if not len(axes) <= count <= most:
        raise InputError(f"{building.name} has places for {len(axes)} to {most} sensors, not {count}.")
    grounded = count >= FEWEST_FOR_A_BASE * len(axes) or count > len(spots)
    bases = [Sensor(f"G{axis}", 0, axis) for axis in axes if grounded]
    roofs = [next(spot for spot in spots if (spot.floor, spot.axis) == (building.storeys, axis)) for axis in axes]
    kept = np.linspace(0, len(spots) - 1, min(max(MOST_SPOTS, count), len(spots))).round().astype(int)
    spots = list(dict.fromkeys([*roofs, *(spots[n] for n in kept)]))
    chosen = np.arange(len(spots)) < len(roofs)
    if count - len(bases) >= MOST_SPOTS or count - len(bases) == len(spots):
        chosen[: count - len(bases)] = True
    elif more := count - len(bases) - len(roofs):
        reach = _rehearsed(replace(building, sensors=tuple(spots)))
        for _ in track(range(more), "Placing sensors", more):
            covered = {(spot.floor, spot.axis) for spot, taken in zip(spots, chosen, strict=True) if taken}
            bare = [n for n, spot in enumerate(spots) if (spot.floor, spot.axis) not in covered]
            trials = {n: chosen | (np.arange(len(spots)) == n) for n in bare or np.flatnonzero(~chosen).tolist()}
            chosen = max(trials.values(), key=reach.knowledge)
    placed = [*bases, *(spot for spot, taken in zip(spots, chosen, strict=True) if taken)]
    return tuple(sorted(placed, key=lambda sensor: (sensor.floor, sensor.axis, sensor.line or 0)))


def _spots(building: Building, axis: Axis) -> list[Sensor]:
    floors = range(1, building.storeys + 1)
    if building.frame and axis == "x":
        lines = range(1, len(building.frame.bay_widths) + 2)
        return [Sensor(f"F{floor}-{line}", floor, line=line) for floor in floors for line in lines]
    return [Sensor(f"F{floor}{axis}", floor, axis) for floor in floors]
