"""Everything that is measured of an event, and what could not be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from afterquake.core.building import Building
from afterquake.core.demands import History, LineDrift, StoreyDisplacement
from afterquake.core.measurement import Measurement
from afterquake.core.model import UpdatedModel
from afterquake.core.shaking import Drift, Event, Shaking
from afterquake.fragility.judging import judged
from afterquake.response.baseline_correction import CorrectedEvent, corrected_event
from afterquake.response.drift import DriftProfile, drift_profile
from afterquake.response.floors import HORIZONTAL
from afterquake.response.histories import acceleration_histories, every_floor, sway_histories, thinned
from afterquake.response.intensity import floor_intensities
from afterquake.response.limits import ASSUMED_STOREY_HEIGHT
from afterquake.response.plan import diaphragms, isolator_travel, line_drifts, plan_notes
from afterquake.response.residual import residual_note
from afterquake.response.shape_covariance import Shapes, expected_shapes
from afterquake.response.sway import measured_sway
from afterquake.response.unmeasured import unmeasured_drift

NOTABLE_STEP = 0.005  # m/s2


def measure_shaking(
    measurement: Measurement,
    building: Building,
    event: Event,
    urgent: bool = False,
    models: tuple[UpdatedModel, ...] = (),
) -> Shaking:
    """Measure the intensities and drifts of one event, at every floor.

    Parameters
    ----------
    measurement
        The sensors that passed their checks, in m/s2.
    building
        Its storeys, sensors and limits.
    event
        Where the earthquake lies in the measurement.
    urgent
        Give the drifts and the sensors' own peaks at once: with no structural model, histories or spectra.
    models
        The peaks of the structural model's posterior. With none, smooth profiles of drift stand in for it.

    Returns
    -------
    Shaking
        The demands in SI units, the limits that they passed, and what could not be measured.
    """
    corrected = corrected_event(measurement, event)
    part, whole = corrected.part, corrected.whole
    if not part.sensors:
        return Shaking(event, unmeasured="No sensor recorded the shaking. Have the building inspected.")
    axes = [axis for axis in HORIZONTAL if any(sensor.axis == axis for sensor in building.sensors)]
    sways = {axis: measured_sway(corrected, building, axis) for axis in axes}
    modelled = not urgent and any(sway.interpolated.any() for sway in sways.values() if sway)
    shapes = expected_shapes(models if modelled else ())
    by_axis = {axis: drift_profile(sway, building, shapes[axis]) if sway else None for axis, sway in sways.items()}

    profiles = [profile for profile in by_axis.values() if profile]
    drifts = tuple(drift for profile in profiles for drift in profile.drifts)
    accelerations, ground, spectra = floor_intensities(part, urgent and building.acceleration_limit is None)
    unmeasured, notes = unmeasured_drift(part, whole, building, by_axis)
    shaking = Shaking(
        event=event,
        accelerations=accelerations,
        drifts=drifts if building.storey_heights else (),
        unmeasured=unmeasured,
        ground=ground,
        spectra=spectra,
        drift_band=_band(profiles),
        notes=(*_step_note(corrected), *notes, *plan_notes(profiles, building), *residual_note(drifts)),
        displacements=() if building.storey_heights else tuple(map(_in_metres, drifts)),
        diaphragms=tuple(each for profile in profiles for each in diaphragms(profile)),
        travel=isolator_travel(profiles, building),
    )
    return judged(shaking if urgent else _with_histories(shaking, whole, building, by_axis, shapes), building)


def _with_histories(
    shaking: Shaking,
    whole: Measurement,
    building: Building,
    profiles: dict[str, DriftProfile | None],
    shapes: dict[str, list[Shapes]],
) -> Shaking:
    histories: list[History] = []
    lines: list[LineDrift] = []
    for axis, profile in profiles.items():
        if whole.rows_along(axis):
            histories += acceleration_histories(whole, building, axis, profile.sway if profile else None, shapes[axis])
        if profile:
            histories += sway_histories(profile, building)
            lines += line_drifts(profile, building) if building.storey_heights else ()
    return replace(
        shaking,
        accelerations=every_floor(shaking.accelerations, histories),
        lines=tuple(lines),
        histories=tuple(map(thinned, histories)),
        whole_histories=tuple(histories),
    )


def _band(profiles: Sequence[DriftProfile]) -> tuple[float, float] | None:
    pairs = [profile.sway.pairs for profile in profiles]
    return (max(each.corner for each in pairs), min(each.sample_rate for each in pairs) / 2) if pairs else None


def _in_metres(drift: Drift) -> StoreyDisplacement:
    low, high = (ASSUMED_STOREY_HEIGHT * each for each in drift.demand_interval)
    peak = ASSUMED_STOREY_HEIGHT * drift.peak
    return StoreyDisplacement(drift.storey, drift.direction, peak, (low, high), drift.interpolated, drift.side)


def _step_note(corrected: CorrectedEvent) -> Iterator[str]:
    part = corrected.part
    if steps := [
        f"{part.channels[step.row]} by {step.size:+.2g} m/s2 at {part.start + step.seconds:.0f} s"
        for step in corrected.steps
        if abs(step.size) > NOTABLE_STEP
    ]:
        yield f"A step in offset, such as a tilt gives, was removed: {'; '.join(steps)}."
