"""Demands in plan: the drift along each line, the bending of floors, and the travel of isolators."""

from collections.abc import Iterator, Sequence

import numpy as np

from afterquake.core.building import Building
from afterquake.core.demands import Diaphragm, LineDrift, Travel
from afterquake.response.drift import DriftProfile
from afterquake.response.floors import offset_of
from afterquake.response.limits import storey_heights
from afterquake.signals.envelope import largest

LEAST_BENDING = 0.1  # of a floor's displacement: less may be the sensors' own errors


def line_drifts(profile: DriftProfile, building: Building) -> Iterator[LineDrift]:
    """The centre, the outermost lines and the lines of lateral resistance, where the floors' twist was measured."""
    floor_map, axis = profile.sway.floor_map, profile.sway.axis
    if not floor_map.twisted:
        return
    across, whole = "y" if axis == "x" else "x", (1, building.storeys)
    edges = {f"-{across} edge": np.nanmin(floor_map.offsets), f"+{across} edge": np.nanmax(floor_map.offsets)}
    lines = [("centre", 0.0, whole), *((name, float(offset), whole) for name, offset in edges.items() if offset)]
    lines += [(line.name, line.offset, line.storeys) for line in building.lateral if line.direction == axis]
    for name, offset, (first, last) in lines:
        if (first := max(first, floor_map.floors[0] + 1)) <= last:
            peaks = largest(np.tensordot(floor_map.at([offset])[0], profile.motion.histories, 1))
            ratios = (peaks / storey_heights(building))[first - 1 : last]
            yield LineDrift(name, axis, offset, (first, last), tuple(ratios.tolist()))


def diaphragms(profile: DriftProfile) -> Iterator[Diaphragm]:
    """The floors that bent in their own plane, from the chord between their outermost sensors."""
    sway = profile.sway
    floor_map, runs = sway.floor_map, sway.by_run(sway.pairs.histories)
    for floor, first, last in floor_map.spans:
        moved = runs[:, : floor_map.floors.index(floor)].sum(axis=1)
        inside = floor_map.offsets[(floor_map.offsets > first) & (floor_map.offsets < last)]
        along = (inside - first) / (last - first)
        chord = np.column_stack([1 - along, along]) @ floor_map.at([first, last])
        bending = largest((floor_map.at(inside) - chord) @ moved)
        if bending.max() > LEAST_BENDING * largest(moved).max():
            yield Diaphragm(floor, sway.axis, float(inside[bending.argmax()]), float(bending.max()), last - first)


def isolator_travel(profiles: Sequence[DriftProfile], building: Building) -> Travel | None:
    """Both directions together, instant by instant, at the worst corner. None unless the storey was measured."""
    isolation = building.isolation
    profiles = [each for each in profiles if isolation and each.sway.floor_map.floors[0] < isolation.storey]
    if not isolation or not profiles:
        return None
    storey, corners = isolation.storey - 1, building.outline or [sensor.position for sensor in building.sensors]
    finest = max(profiles, key=lambda each: each.sway.pairs.sample_rate).sway.times
    squares, margins = np.zeros((len(corners), len(finest))), []
    for profile in profiles:
        sway, motion = profile.sway, profile.motion
        moved = sway.floor_map.at([offset_of(corner, sway.axis) for corner in corners]) @ motion.histories[:, storey]
        squares += np.square([np.interp(finest, sway.times, row) for row in moved])
        margins.append(motion.intervals[:, :, storey].max(axis=1) - motion.peaks[:, storey].max())
    peak, (down, up) = float(np.sqrt(squares.max())), np.abs(margins).max(axis=0).tolist()
    return Travel(isolation.storey, peak, (max(peak - down, 0.0), peak + up), isolation.travel_limit)


def plan_notes(profiles: Sequence[DriftProfile], building: Building) -> Iterator[str]:
    """What was not seen in plan."""
    if profiles and building.outline and not any(each.sway.floor_map.twisted for each in profiles):
        yield (
            "No floor has two parallel sensors with positions, so twist was not measured. The drifts are those at the "
            "sensors, and their intervals allow for more at the outline."
        )
    for sway in (each.sway for each in profiles if np.isnan(each.sway.floor_map.offsets[-1])):
        yield (
            f"Parallel sensors on one floor did not move alike along {sway.axis}, so the one that moved most was "
            "judged. Give each its position, to tell twist from the floor's own bending."
        )
