"""Finding the earthquake in a window."""

import numpy as np

from afterquake.nouns.arrays import Floats
from afterquake.nouns.building import Building
from afterquake.nouns.measurement import Measurement
from afterquake.nouns.shaking import Event
from afterquake.shaking.strength import plausible_share
from afterquake.signals.bursts import Burst, find_burst
from afterquake.signals.envelope import block_energy, block_length, block_moments, bridge_gaps, sustained
from afterquake.signals.integration import without_offset

STRONG_SHARE = 0.95  # of the energy has arrived when the coda starts
STEADY_SHARE = 0.1  # of its peak energy is reached half the time by steady vibration
HARMLESS_RMS = 0.02  # m/s2; even at a period of 10 s it sways a tower by a small part of its limit
LARGEST_CREST = 5.0  # a peak beyond this many times the sustained RMS is a spike
FEWEST_SAMPLES = 32


def find_event(measurement: Measurement, building: Building | None = None) -> Event | None:
    """A burst that the sensors share; or else steady vibration, if it could have reached one of the limits.

    With no building, the limits are the default ones.
    """
    values, rate = measurement.acceleration, measurement.sample_rate
    if not len(values) or values.shape[1] < FEWEST_SAMPLES:
        return None
    energy = block_energy(*block_moments(values, rate))
    burst = find_burst(values, rate, energy)
    if burst is None:
        if not _could_reach_a_limit(measurement, building, energy):
            return None
        total = energy.sum(axis=0)
        if np.median(total) > STEADY_SHARE * sustained(total).max():
            return Event(0.0, measurement.duration, measurement.duration, steady=True)
        burst = Burst(0, len(total))

    ground = measurement.horizontal & ~measurement.above
    during = energy[:, burst.first : burst.stop]
    arrived = np.cumsum((during[ground] if during[ground].any() else during).sum(axis=0))
    strong_stop = burst.first + 1 + int(np.searchsorted(arrived, STRONG_SHARE * arrived[-1]))
    seconds = block_length(values.shape[1], rate) / rate
    onset, strong_end, end = (min(i * seconds, measurement.duration) for i in (burst.first, strong_stop, burst.stop))
    return Event(float(onset), float(strong_end), float(end))


def _could_reach_a_limit(measurement: Measurement, building: Building | None, energy: Floats) -> bool:
    sensors = measurement.sensors
    levels = np.sqrt(sustained(energy).max(axis=1))
    building = building or Building("", max(1, *(sensor.floor for sensor in sensors)), sensors)
    for axis in "xyz":
        rows = [row for row in measurement.rows_along(axis) if levels[row] > HARMLESS_RMS]
        if not rows:
            continue
        loudest = max(rows, key=lambda row: levels[row])
        highest = max(rows, key=lambda row: (sensors[row].floor, levels[row]))
        limit = building.acceleration_limit
        if limit and np.abs(_despiked(measurement, loudest, levels[loudest])).max() > limit:
            return True
        if axis != "z":
            motion = _despiked(measurement, highest, levels[highest])
            if plausible_share(motion, measurement.sample_rate, sensors[highest].floor, building) >= 1:
                return True
    return False


def _despiked(measurement: Measurement, row: int, level: float) -> Floats:
    motion = without_offset(bridge_gaps(measurement.acceleration[row : row + 1]))[0]
    return np.clip(motion, -LARGEST_CREST * level, LARGEST_CREST * level)
