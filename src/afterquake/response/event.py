"""Finding the earthquake in a window."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import FELT_RMS, STILL_GROUND, Event
from afterquake.response.unmeasured import demand_ratio_bound
from afterquake.signals.bursts import Burst, find_burst
from afterquake.signals.envelope import block_energy, block_length, block_moments, quantile, sustained
from afterquake.signals.gaps import bridge_gaps
from afterquake.signals.integration import without_offset

STRONG_SHARE = 0.95  # of the energy has arrived when the coda starts
STEADY_SHARE = 0.1  # of its peak energy is reached half the time by steady vibration
GROUND_RISE = 3.0  # in energy: the least by which an earthquake lifts the ground above its background
NEW_SHOCK = 9.0  # in energy: a fall and a rise by this much part two shocks
LARGEST_CREST = 5.0  # a peak beyond this many times the sustained RMS is a spike
FEWEST_SAMPLES = 32


def find_event(measurement: Measurement, building: Building | None = None) -> Event | None:
    """A burst that the sensors share and the ground bears out; or else vibration that could have reached a limit.

    Parameters
    ----------
    measurement
        One window, in m/s2. It may hold gaps.
    building
        It gives the limits. With none, they are the default ones.

    Returns
    -------
    Event or None
        Its times, in seconds after the window's first sample.
    """
    values, rate = measurement.acceleration, measurement.sample_rate
    if not len(values) or values.shape[1] < FEWEST_SAMPLES:
        return None
    energy = block_energy(*block_moments(values, rate))
    ground = measurement.horizontal & ~measurement.above
    burst = find_burst(values, rate, energy)
    if burst is None or not _is_earthquake(burst, energy[ground], energy[~ground]):
        if not _could_reach_a_limit(measurement, building, energy):
            return None
        total = energy.sum(axis=0)
        if np.median(total) > STEADY_SHARE * sustained(total).max():
            return Event(0.0, measurement.duration, measurement.duration, steady=True)
        burst = Burst(0, len(total))

    during = energy[:, burst.first : burst.stop]
    drive = (during[ground] if during[ground].any() else during).sum(axis=0)
    last = _last_shock(drive)
    arrived = np.cumsum(drive[last:])
    strong_stop = burst.first + last + 1 + int(np.searchsorted(arrived, STRONG_SHARE * arrived[-1]))
    seconds = block_length(values.shape[1], rate) / rate
    onset, last_shock, strong_end, end = (
        float(min(block * seconds, measurement.duration))
        for block in (burst.first, burst.first + last, strong_stop, burst.stop)
    )
    return Event(onset, strong_end, end, last_shock=last_shock)


def _is_earthquake(burst: Burst, ground: Floats, others: Floats) -> bool:
    """People and machines move the floors and not the ground, and drive them briefly, faintly or at one pitch."""
    if not len(others):
        return True
    during = slice(burst.first, burst.stop)
    floors = others.mean(axis=0)[during].max()
    if not len(ground):
        return burst.driven or floors > FELT_RMS**2
    level = ground.mean(axis=0)
    moved = sustained(level[during]).max() > GROUND_RISE * quantile(level, 0.25)
    return bool((moved and level[during].max() > STILL_GROUND**2 * floors) or (burst.driven and floors > FELT_RMS**2))


def _last_shock(drive: Floats) -> int:
    """The block of the last lull between two shocks, or 0."""
    if len(drive) < 5:
        return 0
    envelope = -sustained(-drive)
    before, after = np.maximum.accumulate(envelope), np.maximum.accumulate(sustained(drive)[::-1])[::-1]
    lulls = np.flatnonzero(NEW_SHOCK * envelope < np.minimum(before, after))
    return int(lulls[-1]) + 2 if lulls.size else 0


def _could_reach_a_limit(measurement: Measurement, building: Building | None, energy: Floats) -> bool:
    sensors = measurement.sensors
    levels = np.sqrt(sustained(energy).max(axis=1))
    building = building or Building("", max(1, *(sensor.floor for sensor in sensors)), sensors)
    for axis in "xyz":
        rows = [row for row in measurement.rows_along(axis) if levels[row] > FELT_RMS]
        if not rows:
            continue
        loudest = max(rows, key=lambda row: levels[row])
        highest = max(rows, key=lambda row: (sensors[row].floor, levels[row]))
        limit = building.acceleration_limit
        if limit and np.abs(_despiked(measurement, loudest, levels[loudest])).max() > limit:
            return True
        if axis != "z":
            motion = _despiked(measurement, highest, levels[highest])
            if demand_ratio_bound(motion, measurement.sample_rate, sensors[highest].floor, building) >= 1:
                return True
    return False


def _despiked(measurement: Measurement, row: int, level: float) -> Floats:
    motion = without_offset(bridge_gaps(measurement.acceleration[row : row + 1]))[0]
    return np.clip(motion, -LARGEST_CREST * level, LARGEST_CREST * level)
