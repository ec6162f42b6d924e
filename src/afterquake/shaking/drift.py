"""Peak storey drift along one direction."""

from dataclasses import dataclass

import numpy as np

from afterquake.nouns.building import Building
from afterquake.nouns.hazus import damage_state, drift_thresholds
from afterquake.nouns.measurement import Measurement
from afterquake.nouns.shaking import Drift
from afterquake.shaking.displacement import relative_displacement
from afterquake.shaking.floors import map_floors
from afterquake.shaking.limits import drift_limits, drifts_per_metre
from afterquake.signals.envelope import largest
from afterquake.signals.sway import first_frequency


@dataclass(frozen=True)
class DriftProfile:
    drifts: tuple[Drift, ...]  # of every storey above the lowest sensor
    corner: float  # Hz
    sway: float  # the first frequency, roughly


def drift_profile(measurement: Measurement, building: Building, axis: str) -> DriftProfile | None:
    """None unless two floors have sensors. The measurement holds no gaps."""
    floor_map = map_floors(measurement.sensors, building, axis)
    floors, rate = floor_map.floors, measurement.sample_rate
    if len(floors) < 2:
        return None
    motion = floor_map.weights.astype(np.float32) @ measurement.acceleration
    sway = first_frequency(motion[0, -1], None if floors[0] else motion[0, 0], rate, building.storeys)
    displacement, corner = relative_displacement(motion, rate, sway)
    peaks = largest(displacement).astype(float)
    # Higher modes bend the storeys between two sensors more than they move the ends: a shear wave's strain goes with
    # velocity. In the first mode the two measures agree.
    spans = np.diff(floors)
    speeds = largest(np.diff(displacement[:, spans > 1])) * rate
    waves = speeds / (2 * np.pi * sway) * (spans[spans > 1] - 1) / building.storeys
    peaks[:, spans > 1] = np.maximum(peaks[:, spans > 1], waves)

    # Each storey lies between a pair of floors, or takes after the highest pair.
    pairs = np.searchsorted(floors[1:-1], np.arange(building.storeys), "right")
    lower, upper = np.array(floors)[[pairs, pairs + 1]]
    likely, bound = np.multiply(drifts_per_metre(building, lower, upper), peaks.max(axis=0)[pairs]).tolist()
    interpolated = ((upper - lower > 1) | (np.arange(building.storeys) >= upper)).tolist()
    limits, torsion = drift_limits(building).tolist(), (peaks.argmax(axis=0)[pairs] > 0).tolist()
    states = drift_thresholds(building.system, building.storeys) if building.system else None
    drifts = tuple(
        Drift(
            storey=index + 1,
            direction=axis,
            peak=likely[index],
            interpolated=interpolated[index],
            limit=limits[index],
            damage_state=damage_state(likely[index], states) if states else None,
            upper=bound[index] if interpolated[index] else None,
            torsion=torsion[index],
        )
        for index in range(floors[0], building.storeys)
    )
    return DriftProfile(drifts, corner, sway)
