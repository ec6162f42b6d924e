"""What the sensors show of the sway along one direction, on each line in plan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.building import Building
from afterquake.response.baseline_correction import CorrectedEvent
from afterquake.response.displacement import Pairs, RelativeDisplacement, relative_displacement
from afterquake.response.floors import FloorMap, base_weights, map_floors, rocking_weights, with_unplaced
from afterquake.response.limits import HARMLESS_RATIO, drift_limits, storey_heights
from afterquake.response.plastic_drift import PlasticDrift
from afterquake.signals.sway import sway_frequencies


@dataclass(frozen=True, eq=False)
class MeasuredSway:
    """What the sensors show along one direction. A run is the storeys between two floors that have sensors."""

    axis: str
    floor_map: FloorMap
    runs: Floats  # runs by storeys: 1 where the storey is in the run
    fundamental: float  # Hz, roughly
    frequency_ratio: float | None  # of the second mode to the first, where the roof shows it
    start: float  # seconds from the source's first sample to that of the histories
    pairs: RelativeDisplacement  # each line's runs in turn, and then any rocking
    lever: float | None  # the height at which the base's rocking was measured as a displacement, if it was

    def by_run(self, values: Floats) -> Floats:
        """From one for each pair, to lines by runs."""
        shape = len(self.floor_map.offsets), len(self.runs)
        return values[: shape[0] * shape[1]].reshape(*shape, *values.shape[1:])

    @property
    def plastic(self) -> dict[tuple[int, int], PlasticDrift]:
        """By line and run, where it was found."""
        count = len(self.floor_map.offsets) * len(self.runs)
        return {divmod(pair, len(self.runs)): each for pair, each in self.pairs.plastic.items() if pair < count}

    @property
    def times(self) -> Floats:
        return self.start + np.arange(self.pairs.histories.shape[1]) / self.pairs.sample_rate

    @cached_property
    def interpolated(self) -> Booleans:
        """For each storey, whether it lacks a sensor above or below."""
        return self.runs.sum(axis=1) @ self.runs != 1


def measured_sway(event: CorrectedEvent, building: Building, axis: str) -> MeasuredSway | None:
    """None unless two floors have sensors on one clock."""
    measurement = event.whole
    sensors, values, rate = measurement.sensors, measurement.acceleration, measurement.sample_rate
    if not measurement.synchronised or len({sensor.floor for sensor in sensors if sensor.axis == axis}) < 2:
        return None
    floor_map = with_unplaced(map_floors(sensors, building, axis), sensors, building, values)
    floors, heights = floor_map.floors, storey_heights(building)
    base, top = floor_map.centre[[0, -1]].astype(np.float32) @ values
    fundamental, second = sway_frequencies(top, None if floors[0] else base, rate, building.storeys)
    ratio = second / fundamental if second and floors[-1] == building.storeys else None

    pairs = Pairs.of_floors(floor_map.weights, base_weights(sensors, "y" if axis == "x" else "x"))
    rocking, lever = rocking_weights(sensors, axis) if building.storey_heights else None, None
    if rocking is not None:
        # Over a lever as long as its sensors are apart, they leak as much as two floors' do.
        lever = 2 / float(np.abs(rocking).sum())
        own = lever * rocking, base_weights(sensors, "z"), pairs.mean[0], pairs.above[0], pairs.top[0]
        pairs = Pairs(*(np.vstack(both) for both in zip(pairs, own, strict=True)))
    negligible = HARMLESS_RATIO * float((drift_limits(building, axis) * heights).min())
    moved = relative_displacement(event.series, pairs, len(floors) - 1, fundamental, negligible)
    runs = np.diff(np.greater.outer(floors, np.arange(building.storeys)).astype(float), axis=0)
    start = measurement.start + (1 / moved.sample_rate - 1 / rate) / 2
    return MeasuredSway(axis, floor_map, runs, fundamental, ratio, start, moved, lever)
