"""Peak storey drift along one direction."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import Drift
from afterquake.response.displacement import relative_displacement
from afterquake.response.drift_bound import HARMLESS_RATIO
from afterquake.response.floors import map_floors
from afterquake.response.limits import drift_limits, drifts_per_metre, storey_heights
from afterquake.signals.envelope import largest
from afterquake.signals.sway import first_frequency

BOUND_SDS = 2.0


@dataclass(frozen=True)
class DriftProfile:
    drifts: tuple[Drift, ...]  # of every storey above the lowest sensor
    corner: float  # Hz
    fundamental: float  # Hz, roughly


def drift_profile(measurement: Measurement, building: Building, axis: str) -> DriftProfile | None:
    """None unless two floors have sensors. The measurement holds no gaps."""
    floor_map = map_floors(measurement.sensors, building, axis)
    floors, rate = floor_map.floors, measurement.sample_rate
    if len(floors) < 2:
        return None
    motion = floor_map.weights.astype(np.float32) @ measurement.acceleration
    fundamental = first_frequency(motion[0, -1], None if floors[0] else motion[0, 0], rate, building.storeys)
    limits, heights = drift_limits(building, axis), storey_heights(building)
    displacement = relative_displacement(motion, rate, fundamental, HARMLESS_RATIO * float((limits * heights).min()))
    # Higher modes bend the storeys between two sensors more than they move the ends: a shear wave's strain goes with
    # velocity. In the first mode the two measures agree.
    peaks, spans = displacement.peaks.copy(), np.diff(floors)
    for pair in np.flatnonzero(spans > 1):
        speeds = largest(np.diff(displacement.filtered[:, pair])) * rate
        peaks[:, pair] = np.maximum(
            peaks[:, pair], speeds / (2 * np.pi * fundamental) * (spans[pair] - 1) / building.storeys
        )

    # Each storey lies between a pair of floors, or takes after the highest pair.
    pairs = np.searchsorted(floors[1:-1], np.arange(building.storeys), "right")
    lower, upper = np.array(floors)[[pairs, pairs + 1]]
    likely, bound = drifts_per_metre(building, lower, upper)
    between = np.arange(building.storeys) < upper
    peaks, plastic, sd = (each[:, pairs] for each in (peaks, displacement.plastic, displacement.plastic_sd))
    # Yielding gathers in one storey, and it may be any of those between the sensors.
    gathered = bound * np.maximum(peaks - plastic, 0) + (np.minimum(plastic, peaks) + BOUND_SDS * sd) / heights
    bound = np.maximum(bound * peaks, gathered * between).max(axis=0)
    likely, interpolated = (likely * peaks.max(axis=0)).tolist(), (upper - lower > 1) | ~between
    torsion, yielding = peaks.argmax(axis=0) > 0, (sd.max(axis=0) > 0) & between
    drifts = tuple(
        Drift(
            storey=index + 1,
            direction=axis,
            peak=likely[index],
            interpolated=bool(interpolated[index]),
            limit=float(limits[index]),
            upper=float(bound[index]) if interpolated[index] or yielding[index] else None,
            torsion=bool(torsion[index]),
            inelastic=bool(yielding[index]),
        )
        for index in range(floors[0], building.storeys)
    )
    return DriftProfile(drifts, displacement.corner, fundamental)
