"""Everything that is measured of an event, and what could not be."""

from collections.abc import Iterator
from dataclasses import dataclass

from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import Event, Shaking
from afterquake.fragility.judging import judged
from afterquake.response.baseline_correction import CorrectedEvent, corrected_event
from afterquake.response.drift import DriftProfile, drift_profile
from afterquake.response.drift_bound import demand_ratio_bound
from afterquake.response.floors import HORIZONTAL
from afterquake.response.intensity import floor_intensities

# How much harder a direction with no working sensor may have been shaken than the other.
ACROSS_FACTOR = 2.0
MOST_NAMED = 8
NOTABLE_STEP = 0.005  # m/s2


@dataclass(frozen=True)
class _Direction:
    profile: DriftProfile | None
    ratio: float | None  # the most of its limit that any storey may have drifted; None with no sensor left
    obstacle: str | None  # why some drift was not measured, and the remedy


def measure_shaking(measurement: Measurement, building: Building, event: Event, urgent: bool = False) -> Shaking:
    """Measure the intensities and drifts of one event.

    Parameters
    ----------
    measurement
        The sensors that passed their checks, in m/s2.
    building
        Its storeys, sensors and limits.
    event
        Where the earthquake lies in the measurement.
    urgent
        Leave out the measures that decide nothing.

    Returns
    -------
    Shaking
        The demands in SI units, the limits that they passed, and what could not be measured.
    """
    corrected = corrected_event(measurement, event)
    part, broken = corrected.part, corrected.broken
    if not part.sensors:
        return Shaking(event, unmeasured="No sensor recorded the shaking. Have the building inspected.")
    accelerations, ground, spectra = floor_intensities(part, urgent and building.acceleration_limit is None)
    axes = [axis for axis in HORIZONTAL if any(sensor.axis == axis for sensor in building.sensors)]
    directions = {axis: _direction(part, broken, building, axis) for axis in axes}
    profiles = [each.profile for each in directions.values() if each.profile and building.storey_heights]
    drifts = tuple(drift for profile in profiles for drift in profile.drifts)

    known = [each.ratio for each in directions.values() if each.ratio is not None]
    if not known:
        # Vertical sensors alone: the ground's horizontal motion is seldom more than twice its vertical.
        known = [demand_ratio_bound(row, part.sample_rate, 0, building) for row in part.acceleration]
    if not axes:
        directions = {"x or y": _Direction(None, None, "no sensor is horizontal. Add horizontal sensors")}
    unmeasured, notes = None, list(_step_note(corrected))
    for axis, each in directions.items():
        if each.obstacle is None:
            continue
        if (ACROSS_FACTOR * max(known) if each.ratio is None else each.ratio) >= 1:
            unmeasured = unmeasured or (
                f"The shaking was strong enough to have passed the drift limit, and drift along {axis} could not be "
                f"measured in full: {each.obstacle}, or have the building inspected."
            )
        else:
            notes.append(f"Drift along {axis} was too slight to matter, but was not measured in full: {each.obstacle}.")
    if len(axes) == 1:
        notes.append(f"The sensors all face along {axes[0]}, so drift across it was not seen.")

    shaking = Shaking(
        event=event,
        accelerations=accelerations,
        drifts=drifts,
        unmeasured=unmeasured,
        ground=ground,
        spectra=spectra,
        drift_band=(max(profile.corner for profile in profiles), float(part.sample_rate / 2)) if profiles else None,
        notes=tuple(notes),
    )
    return judged(shaking, building)


def _step_note(corrected: CorrectedEvent) -> Iterator[str]:
    part = corrected.part
    if steps := [
        f"{part.channels[step.row]} by {step.size:+.2g} m/s2 at {part.start + step.seconds:.0f} s"
        for step in corrected.steps
        if abs(step.size) > NOTABLE_STEP
    ]:
        yield f"A step in offset, such as a tilt gives, was removed: {'; '.join(steps)}."


def _direction(part: Measurement, broken: set[str], building: Building, axis: str) -> _Direction:
    whole = part.without(broken)
    profile = drift_profile(whole, building, axis) if part.synchronised else None
    ratios = [(drift.upper or drift.peak) / drift.limit for drift in profile.drifts] if profile else []
    if profile is None or profile.drifts[0].storey > 1:
        source = whole if profile else part
        rows = source.rows_along(axis)
        # Under a measured profile, the lowest floor tells of the storeys below it; otherwise the highest tells most.
        for row in rows[:1] if profile else rows[-1:]:
            floor = source.sensors[row].floor
            fundamental = profile.fundamental if profile else None
            ratios.append(demand_ratio_bound(source.acceleration[row], part.sample_rate, floor, building, fundamental))
    # A gap may hide the peak, and so may the loss of the sensor nearest to it.
    margin = ACROSS_FACTOR if (broken and profile is None) or (profile and _lost(whole, building, axis)) else 1.0
    return _Direction(profile, margin * max(ratios) if ratios else None, _obstacle(part, whole, building, axis))


def _obstacle(part: Measurement, whole: Measurement, building: Building, axis: str) -> str | None:
    listed, recorded, corrected = (
        {sensor.floor > 0 for sensor in sensors if sensor.axis == axis}
        for sensors in (building.sensors, part.sensors, whole.sensors)
    )
    for raised, place in ((False, "at the ground"), (True, "above the ground")):
        if raised not in listed:
            return f"there is no sensor {place}. Add one"
        if raised not in recorded:
            return f"every sensor {place} was faulty or missing. Repair the sensors"
        if raised not in corrected:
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
