"""Every floor's histories, whole for export and thinned for drawing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.building import Building
from afterquake.core.demands import Z_90, History
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import FloorAcceleration
from afterquake.response.drift import DriftProfile
from afterquake.response.floors import map_floors
from afterquake.response.limits import storey_heights
from afterquake.response.shape_covariance import Shapes
from afterquake.response.storey_motion import GAIN_SD
from afterquake.response.sway import MeasuredSway
from afterquake.response.virtual_sensors import in_bands, krige_accelerations
from afterquake.signals.envelope import largest

POINTS_DRAWN = 600
PEAK_SHARE = 0.6  # of a history's margin is that of its peak, which the error seldom meets in step


def sway_histories(profile: DriftProfile, building: Building) -> Iterator[History]:
    """The displacement of each floor's centre and, where the heights are known, each storey's drift."""
    sway, motion, heights = profile.sway, profile.motion, storey_heights(building)
    lowest, step = sway.floor_map.floors[0], 1 / sway.pairs.sample_rate
    centre, worst = sway.floor_map.at([0.0])[0], motion.peaks.argmax(axis=0)
    widths = np.maximum(motion.intervals[1] - motion.peaks, motion.peaks - motion.intervals[0])
    floors = np.cumsum(np.tensordot(centre, motion.histories[:, lowest:], 1), axis=0)
    # A floor's error is that of the storeys between it and the nearest floor with a sensor.
    errors = np.cumsum([0, *(centre @ motion.sd)])
    nearest = np.abs(errors[:, None] - errors[list(sway.floor_map.floors)]).min(axis=1)
    measured, yielding = centre @ sway.by_run(sway.pairs.sd), centre @ motion.below
    for floor, values in enumerate(floors, lowest + 1):
        sd = np.hypot(nearest[floor], np.linalg.norm(measured[sway.runs[:, :floor].any(axis=1)]))
        width = np.hypot(Z_90 * sd, np.linalg.norm(yielding[lowest:floor]))
        margin = np.hypot(width / (largest(values) + 1e-30), Z_90 * GAIN_SD)
        yield History("displacement", sway.axis, floor, sway.start, step, values, float(margin))
    for storey in range(lowest, building.storeys) if building.storey_heights else ():
        place = worst[storey], storey
        values, margin = motion.histories[place] / float(heights[storey]), widths[place] / (motion.peaks[place] + 1e-30)
        yield History("drift", sway.axis, storey + 1, sway.start, step, values, float(margin))


def acceleration_histories(
    part: Measurement, building: Building, axis: str, sway: MeasuredSway | None, shapes: Sequence[Shapes]
) -> Iterator[History]:
    """At each floor's centre: of the floors with sensors and, where `sway` was measured, of all above the lowest."""
    floor_map = sway.floor_map if sway else map_floors(part.sensors, building, axis)
    centres = floor_map.centre.astype(np.float32) @ part.acceleration
    floors, variances = list(floor_map.floors), np.zeros(building.storeys + 1)
    if sway and len(wanted := range(floors[0], building.storeys + 1)) > len(floors):
        bands = in_bands(centres[None], part.sample_rate, sway.fundamental)
        kriged = krige_accelerations(bands, floors, building.storeys, shapes)
        variances = kriged.error[0].sum(axis=0) / (kriged.signal[0].sum(axis=0) + 1e-60)
        # The estimate lacks what the sensors cannot tell, and so would fall short of the peak.
        sizes = np.sqrt(1 + variances / 2)
        floors, centres = list(wanted), (kriged.histories[0] * sizes[:, None].astype(np.float32))[floors[0] :]
    for floor, values in zip(floors, centres, strict=True):
        margin = Z_90 * np.sqrt(variances[floor] / (1 + variances[floor]) + GAIN_SD**2)
        yield History("acceleration", axis, floor, part.start, 1 / part.sample_rate, values, float(margin))


def every_floor(measured: Sequence[FloorAcceleration], histories: Sequence[History]) -> tuple[FloorAcceleration, ...]:
    """The measured peaks, and between them those of the virtual sensors.

    A measured peak is that of the floor's strongest sensor, so a virtual one outruns its centre as its neighbours do.
    """
    peaks = {(each.direction, each.floor): _with_interval(each, Z_90 * GAIN_SD) for each in measured}
    for axis in {history.direction for history in histories}:
        own = {each.floor: each for each in histories if (each.quantity, each.direction) == ("acceleration", axis)}
        centres = {floor: float(largest(each.values)) + 1e-30 for floor, each in own.items()}
        known = sorted(floor for floor in own if (axis, floor) in peaks)
        ratios = [peaks[axis, floor].peak / centres[floor] for floor in known]
        for floor in own.keys() - known:
            virtual = FloorAcceleration(floor, axis, centres[floor] * float(np.interp(floor, known, ratios)), True)
            peaks[axis, floor] = _with_interval(virtual, PEAK_SHARE * own[floor].margin)
    return tuple(peaks[place] for place in sorted(peaks))


def _with_interval(floor: FloorAcceleration, margin: float) -> FloorAcceleration:
    return replace(floor, interval=(floor.peak / (1 + margin), floor.peak * (1 + margin)))


def thinned(history: History) -> History:
    """Each block of samples gives its highest and its lowest, in their order."""
    length = -(-2 * len(history.values) // POINTS_DRAWN)
    if length <= 2:
        return history
    blocks = np.pad(history.values, (0, -len(history.values) % length), "edge").reshape(-1, length)
    kept = np.take_along_axis(blocks, np.sort([blocks.argmin(axis=1), blocks.argmax(axis=1)], axis=0).T, axis=1)
    step = history.step * length / 2
    return replace(history, start=history.start + (step - history.step) / 2, step=step, values=kept.ravel())
