"""The floors' motion along one direction, as the fit of shear against drift takes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import Event
from afterquake.response.floors import floor_levels, interpolation
from afterquake.signals.gaps import BRIDGEABLE_GAP, bridge_gaps


@dataclass(frozen=True, eq=False)
class Motions:
    """Absolute accelerations along one direction, in m/s2, as rows by samples with their gaps bridged."""

    base: Floats  # zeros, where the ground is not measured
    floors: Floats  # those above it that have sensors, from the lowest up
    weights: Floats  # of those floors: a rough first mode that sums to 1
    coupled: Floats  # the top's twist and its motion across the direction
    usable: Booleans  # of each sample
    sample_rate: float

    def at(self, kept: Booleans) -> "Motions":
        """These samples alone. No window may span a seam between them."""
        usable = (self.usable & (np.append(True, kept[:-1]) | (kept.cumsum() == 1)))[kept]
        base, floors, coupled = (each[..., kept] for each in (self.base, self.floors, self.coupled))
        return Motions(base, floors, self.weights, coupled, usable, self.sample_rate)


def motions_along(
    measurement: Measurement, building: Building, event: Event, axis: str
) -> tuple[tuple[int, ...], Motions] | None:
    """The floors above the base that have sensors along "x" or "y", and their motion; None if there are none.

    With no ground sensor, the ground's frequencies would pass for the building's, so only the ambient vibration on
    each side of the event is usable. Where the channels share no clock, one at the top is used alone, in that way.
    """
    sensors, rate = measurement.sensors, measurement.sample_rate
    rows = measurement.rows_along(axis)[0 if measurement.synchronised else -1 :]
    floors = sorted({sensors[row].floor for row in rows} - {0})
    if not floors:
        return None
    across = measurement.rows_along("xy".strip(axis)) if measurement.synchronised else []
    across = [row for row in across if 0 < sensors[row].floor == sensors[across[-1]].floor]
    values = measurement.acceleration[rows + across]
    usable = np.isfinite(bridge_gaps(values, max(round(BRIDGEABLE_GAP * rate), 1)).sum(axis=0))
    if not usable.any():
        return None
    values = bridge_gaps(values)
    values = values - values[:, usable].mean(axis=1, keepdims=True)
    here = np.equal.outer([0, *floors], [sensors[row].floor for row in rows])
    base, *above = here / here.sum(axis=1, keepdims=True).clip(1) @ values[: len(rows)]
    if not here[0].any():
        usable[round(event.onset * rate) : round(event.end * rate)] = False
    coupled = np.vstack([(values[: len(rows)][here[-1]] - above[-1])[1:], values[len(rows) :]])
    # Weighed as the first mode weighs their inertia, the floors' motions add up to little of the second.
    weights = (floor_levels(building)[1:] @ inertia_weights(building, floors))[1:]
    return tuple(floors), Motions(base, np.array(above), weights / weights.sum(), coupled, usable, rate)


def inertia_weights(building: Building, floors: Sequence[int]) -> Floats:
    """Each floor's inertia force over the building's mass, from the accelerations of the base and of these `floors`.

    The floors between them are interpolated. Masses are equal unless the building file gives them.
    """
    levels, masses = floor_levels(building), np.array(building.floor_masses or np.ones(building.storeys))
    return interpolation(levels[1:], levels[[0, *floors]]) * masses[:, None] / masses.sum()
