"""Peak storey drift along one direction."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from afterquake.nouns.building import Building
from afterquake.nouns.hazus import damage_state, drift_thresholds
from afterquake.nouns.measurement import Measurement
from afterquake.nouns.shaking import Drift
from afterquake.shaking.displacement import relative_displacement
from afterquake.shaking.floors import map_floors
from afterquake.shaking.limits import drift_limits, drifts_per_metre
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
    motion = floor_map.weights @ measurement.acceleration
    sway = first_frequency(motion[0, -1], None if floors[0] else motion[0, 0], rate, building.storeys)
    displacement, corner = relative_displacement(motion, rate, sway)
    peaks = np.abs(displacement).max(axis=-1).astype(float)
    # Higher modes bend the storeys between two sensors more than they move the ends: a shear wave's strain goes with
    # velocity. In the first mode the two measures agree.
    spans = np.diff(floors)
    speeds = np.abs(np.diff(displacement)).max(axis=-1) * rate
    peaks = np.maximum(peaks, speeds / (2 * np.pi * sway) * (spans - 1) / building.storeys)

    limits = drift_limits(building)
    states = drift_thresholds(building.system, building.storeys) if building.system else None
    drifts = []
    for (lower, upper), at_lines in zip(pairwise(floors), peaks.T, strict=True):
        likely, bound = np.multiply(drifts_per_metre(building, lower, upper), at_lines.max()).tolist()
        for index in range(lower, building.storeys if upper == floors[-1] else upper):
            interpolated = upper - lower > 1 or index >= upper
            drifts.append(
                Drift(
                    storey=index + 1,
                    direction=axis,
                    peak=likely[index],
                    interpolated=interpolated,
                    limit=float(limits[index]),
                    damage_state=damage_state(likely[index], states) if states else None,
                    upper=bound[index] if interpolated else None,
                    torsion=bool(at_lines.argmax()),
                )
            )
    return DriftProfile(tuple(drifts), corner, sway)
