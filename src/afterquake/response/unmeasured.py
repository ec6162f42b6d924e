"""Drift that could not be measured: why not, and whether the shaking was strong enough for that to matter."""

from collections.abc import Mapping

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.response.drift import DriftProfile
from afterquake.response.limits import displacement_at_limit
from afterquake.signals.integration import SineSeries, without_offset
from afterquake.signals.response_spectrum import pseudo_accelerations

# The first periods that a building may have, in seconds a storey, and how far its roof outruns an oscillator.
PERIODS_PER_STOREY = np.geomspace(0.05, 0.2, 8)
ROOF_PARTICIPATION = 1.3
ACROSS_FACTOR = 2.0  # how much harder a place with no working sensor may have been shaken than one with
MOST_NAMED = 8


def unmeasured_drift(
    part: Measurement, whole: Measurement, building: Building, profiles: Mapping[str, DriftProfile | None]
) -> tuple[str | None, list[str]]:
    """The sentence that withholds an all-clear, if any; and notes on what was too slight to matter.

    Parameters
    ----------
    part
        The event, with its gaps bridged.
    whole
        Its channels that have no gap in the strong motion.
    building
    profiles
        What was measured along each direction that the building has sensors for.
    """
    ratios = {axis: _ratio(part, whole, building, axis, profile) for axis, profile in profiles.items()}
    obstacles = {axis: _obstacle(part, whole, building, axis) for axis in profiles}
    # With vertical sensors alone: the ground's horizontal motion is seldom more than twice its vertical.
    known = [ratio for ratio in ratios.values() if ratio is not None] or [
        demand_ratio_bound(row, part.sample_rate, 0, building) for row in part.acceleration
    ]
    unmeasured, notes = None, []
    for axis, obstacle in (obstacles or {"x or y": "no sensor is horizontal. Add horizontal sensors"}).items():
        if obstacle is None:
            continue
        if (ACROSS_FACTOR * max(known) if (ratio := ratios.get(axis)) is None else ratio) >= 1:
            unmeasured = unmeasured or (
                f"The shaking was strong enough to have passed the drift limit, and drift along {axis} could not be "
                f"measured in full: {obstacle}, or have the building inspected."
            )
        else:
            notes.append(f"Drift along {axis} was too slight to matter, but was not measured in full: {obstacle}.")
    if len(profiles) == 1:
        notes.append(f"The sensors all face along {next(iter(profiles))}, so drift across it was not seen.")
    return unmeasured, notes


def demand_ratio_bound(
    acceleration: Floats, sample_rate: float, floor: int, building: Building, fundamental: float | None = None
) -> float:
    """The most of its limit that a storey may have drifted, given one floor's motion (m/s2, with no gaps).

    All of an upper floor's displacement is taken as drift below it. From the ground's, the building is given the
    worst period that its storeys allow, by the coefficient method: FEMA 356 (2000), section 3.3.3.3.2. Where the
    storeys above the floor were measured, `fundamental` is their first frequency in Hz.
    """
    storeys = building.storeys
    if floor:
        corner = fundamental / 2 if fundamental else 1 / (1 + 2 * PERIODS_PER_STOREY[-1] * storeys)
        displacement = np.abs(SineSeries.of(acceleration[None], sample_rate).displacement(corner)).max()
    else:
        periods = PERIODS_PER_STOREY * (storeys + 1)
        spectrum = pseudo_accelerations(without_offset(acceleration[None]), sample_rate, periods)
        displacement = ROOF_PARTICIPATION * (spectrum * (periods / (2 * np.pi)) ** 2).max()
    return float(displacement / displacement_at_limit(building, floor or storeys))


def _ratio(
    part: Measurement, whole: Measurement, building: Building, axis: str, profile: DriftProfile | None
) -> float | None:
    """The most of its limit that any storey may have drifted; None with no sensor left."""
    ratios = [drift.demand_interval[1] / drift.limit for drift in profile.drifts] if profile else []
    if profile is None or profile.drifts[0].storey > 1:
        source, fundamental = (whole, profile.sway.fundamental) if profile else (part, None)
        rows = source.rows_along(axis)
        # Under a measured profile, the lowest floor tells of the storeys below it; otherwise the highest tells most.
        for row in rows[:1] if profile else rows[-1:]:
            floor = source.sensors[row].floor
            ratios.append(demand_ratio_bound(source.acceleration[row], part.sample_rate, floor, building, fundamental))
    # A gap may hide the peak, and so may the loss of the sensor nearest to it.
    blind = _lost(whole, building, axis) if profile else len(whole.sensors) < len(part.sensors)
    return (ACROSS_FACTOR if blind else 1) * max(ratios) if ratios else None


def _obstacle(part: Measurement, whole: Measurement, building: Building, axis: str) -> str | None:
    """Why some drift was not measured, and the remedy."""
    listed, recorded, unbroken = (
        {sensor.floor > 0 for sensor in sensors if sensor.axis == axis}
        for sensors in (building.sensors, part.sensors, whole.sensors)
    )
    for raised, place in ((False, "at the ground"), (True, "above the ground")):
        if raised not in listed:
            return f"there is no sensor {place}. Add one"
        if raised not in recorded:
            return f"every sensor {place} was faulty or missing. Repair the sensors"
        if raised not in unbroken:
            return f"the record {place} has a gap in the strong motion. Fetch the whole record"
    if not part.synchronised:
        return "the sensors' clocks could not be aligned. Record them on one clock"
    if building.storey_heights is None:
        return "the storey heights are not known. Give storey_heights in the building file"
    if lost := _lost(whole, building, axis):
        return f"no sound record of it came from {', '.join(lost[:MOST_NAMED])}. Fetch it or repair the sensor"
    return None


def _lost(whole: Measurement, building: Building, axis: str) -> list[str]:
    """The sensors that failed, where no other stands for the same place."""
    places = {(sensor.floor, sensor.position) for sensor in whole.sensors if sensor.axis == axis}
    return [one.channel for one in building.sensors if one.axis == axis and (one.floor, one.position) not in places]
