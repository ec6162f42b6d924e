"""Sensors that stayed still, or fell still, while the building moved."""

import numpy as np

from afterquake.nouns.arrays import Floats
from afterquake.nouns.assessment import SensorProblem
from afterquake.nouns.measurement import Measurement
from afterquake.signals.bursts import find_burst
from afterquake.signals.envelope import block_length, bridge_gaps, longest_run, quantile, runs, sustained

FEWEST_BLOCKS = 2
CLEAR_QUANTA = 3.0  # motion of this many steps, RMS, cannot hide between two of them
# Ratios of energy.
FADED = 1e-3
DEAF_RISE = 4.0


def flat_channels(measurement: Measurement, rows: list[int], variances: Floats) -> dict[int, SensorProblem]:
    """Vertical sensors may rightly read nothing, and so may the ground's while forces on the floors drive the sway."""
    sensors, variances = measurement.sensors, bridge_gaps(variances)
    raised = [row for row in rows if sensors[row].floor and sensors[row].axis != "z"]
    # Most sensors never come near stillness, and need no closer look.
    suspect = variances.min(axis=1) <= FADED * variances.max(axis=1)
    found = {}
    for row in rows:
        sensor, own = sensors[row], variances[row]
        if sensor.axis == "z" or not suspect[row]:
            continue
        if not own.any():
            if sensor.floor or not variances[raised].any():
                found[row] = SensorProblem(sensor.channel, "flat", f"{sensor.channel} is flat, and was left out.")
            continue
        peers = [peer for peer in raised if peer != row and sensors[peer].axis == sensor.axis and variances[peer].any()]
        others = quantile(variances[peers].T, 0.5) if peers else None
        channel = measurement.acceleration[row]
        block = _fell_still(channel, own, others) if sensor.floor else _ground_fell_still(own, others)
        if block is not None:
            seconds = measurement.start + block * block_length(len(channel), measurement.sample_rate) / (
                measurement.sample_rate
            )
            detail = f"{sensor.channel} is flat from {seconds:.0f} s while the building moves, and was left out."
            found[row] = SensorProblem(sensor.channel, "flat", detail)
    return found


def deaf_grounds(measurement: Measurement, rows: list[int], energy: Floats) -> dict[int, SensorProblem]:
    """Ground sensors that show nothing of an earthquake that shook the floors along their direction."""
    sensors, found = measurement.sensors, {}
    for row in rows:
        sensor = sensors[row]
        if sensor.floor or sensor.axis == "z" or sustained(energy[row]).max() > DEAF_RISE * quantile(energy[row], 0.1):
            continue
        above = [peer for peer in rows if sensors[peer].floor and sensors[peer].axis == sensor.axis][-4:]
        if above and find_burst(measurement.acceleration[above], measurement.sample_rate, energy[above]):
            detail = f"{sensor.channel} shows nothing of the earthquake that shook the floors, and was left out."
            found[row] = SensorProblem(sensor.channel, "noise" if energy[row].max() > 1e-20 else "flat", detail)
    return found


def _fell_still(channel: Floats, own: Floats, others: Floats | None) -> int | None:
    """The block from which a floor's sensor shows far less than the other floors lead one to expect."""
    if others is None:
        # Alone, it shows a fault only by stopping dead in mid-motion.
        starts, stops = runs(own == 0)
        expected = np.zeros_like(own)
        for start, stop in zip(starts, stops, strict=True):
            expected[start:stop] = own[max(start - 2, 0) : start].min() if start else 0.0
    else:
        loud = (own > 0) & (others >= 0.05 * others[own > 0].max()) & (others > 0)
        if not loud.any():
            return None
        expected = quantile(own[loud] / others[loud], 0.75) * others
    still = (own <= FADED * expected) & (expected > 1e-4 * expected.max())
    if longest_run(still) < FEWEST_BLOCKS:
        return None
    quantum = np.diff(np.unique(channel[np.isfinite(channel)])).min()
    still &= expected > (CLEAR_QUANTA * quantum) ** 2
    return int(still.argmax()) if longest_run(still) >= FEWEST_BLOCKS else None


def _ground_fell_still(own: Floats, others: Floats | None) -> int | None:
    """The ground may come to rest, but not in mid-motion with the floors swaying on undiminished."""
    if others is None:
        return None
    for start, stop in zip(*runs(own == 0), strict=True):
        if start < 2 or stop - start < FEWEST_BLOCKS or own[start - 2] < 0.01 * own.max():
            continue
        if others[start + 1 : stop].max() > others[max(start - 3, 0) : start + 1].max():
            return int(start)
    return None
