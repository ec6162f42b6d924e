"""Sensors that stayed still, or fell still, while the building moved."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.measurement import Measurement
from afterquake.core.problem import SensorProblem
from afterquake.quality.clipping import quantum
from afterquake.signals.bursts import broadband_level
from afterquake.signals.envelope import block_length, quantile, sustained
from afterquake.signals.gaps import runs

FEWEST_BLOCKS = 2
CLEAR_QUANTA = 3.0  # motion of this many steps, RMS, cannot hide between two of them
# Ratios of energy.
STILL = 3e-3  # to what the other sensors, or the sensor's own past, lead one to expect
SUDDEN = 1e-2
STILL_DRIVEN = 0.15


def flat_channels(measurement: Measurement, rows: list[int], variances: Floats) -> dict[int, SensorProblem]:
    """Vertical sensors may rightly read nothing, and so may the ground's while forces on the floors drive the sway."""
    sensors, rate = measurement.sensors, measurement.sample_rate
    moving = variances.max(axis=1) > 0
    swaying = measurement.above & measurement.horizontal & moving
    raised = [row for row in rows if swaying[row]]
    # Most sensors never fall suddenly, nor come near stillness, and need no closer look.
    lately = variances.copy()
    for lag in (1, 2):
        lately[:, lag:] = np.maximum(lately[:, lag:], variances[:, :-lag])
    sudden = (variances <= SUDDEN * lately) & moving[:, None]
    suspect = (sudden.any(axis=1) | ~moving) & (variances.min(axis=1) <= STILL * variances.max(axis=1))
    found = {}
    for row in rows:
        sensor, own = sensors[row], variances[row]
        if sensor.axis == "z" or not suspect[row]:
            continue
        if not moving[row]:
            if sensor.floor or not raised:
                found[row] = SensorProblem(sensor.channel, "flat", f"{sensor.channel} is flat, and was left out.")
            continue
        peers = [peer for peer in raised if peer != row and sensors[peer].axis == sensor.axis]
        channel = measurement.acceleration[row]
        if sensor.floor:
            block = _fell_still(channel, own, quantile(variances[peers].T, 0.5)) if peers else _stopped(channel, own)
            # The lowest floors of a stiff wall move with the ground, and come to rest with it.
            grounds = [peer for peer in rows if not sensors[peer].floor and sensors[peer].axis == sensor.axis]
            if block is not None and sudden[grounds, max(block - 1, 0) : block + 2].any() and own[block + 1]:
                block = None
        else:
            block = _ground_fell_still(channel, own, measurement.acceleration, peers[-3:], rate) if peers else None
        if block is not None:
            seconds = measurement.start + block * block_length(len(channel), rate) / rate
            detail = f"{sensor.channel} is flat from {seconds:.0f} s while the building moves, and was left out."
            found[row] = SensorProblem(sensor.channel, "flat", detail)
    return found


def _fell_still(channel: Floats, own: Floats, others: Floats) -> int | None:
    """The block from which a floor's sensor shows far less than the other floors lead one to expect."""
    loud = (own > 0) & (others > 0.05 * others[own > 0].max())
    if not loud.any():
        return None
    expected = sustained(own[loud] / others[loud]).max() * others
    for start, stop in zip(*runs((own <= STILL * expected) & (expected > 1e-4 * expected.max())), strict=True):
        # The foot of a tall building also fades against its top, but slowly.
        sudden = own[start] <= SUDDEN * own[max(start - 2, 0) : start + 1].max()
        if stop - start >= FEWEST_BLOCKS and sudden and _shows(np.sort(expected[start:stop])[-2], channel):
            return int(start)
    return None


def _stopped(channel: Floats, own: Floats) -> int | None:
    """The block at which a sensor stopped dead in mid-motion."""
    for start, stop in zip(*runs(own == 0), strict=True):
        moving = start >= 3 and own[start - 3 : start - 1].min() > STILL * own.max()
        if moving and stop - start >= FEWEST_BLOCKS and _shows(own[start - 2], channel):
            return int(start)
    return None


def _ground_fell_still(
    channel: Floats, own: Floats, values: Floats, peers: list[int], sample_rate: float
) -> int | None:
    """The ground may come to rest at once, as a shake table does, but then the floors are left to ring down."""
    if len(own) < 10:
        return None
    earlier, later = own[2:-7], np.maximum(own[4:-5], own[5:-4])
    stops = np.flatnonzero((later <= STILL * earlier) & (earlier > 0.01 * own.max())) + 4
    # A single loud block is a knock, and not motion that stopped.
    stops = stops[own[stops - 4] > 0.1 * own[stops - 2]]
    if not stops.size or not _shows(own[stops[0] - 2], channel):
        return None
    start = int(stops[0])
    driving = broadband_level(values[peers], sample_rate, len(own))
    return (
        start if driving[start + 2 : start + 5].mean() > STILL_DRIVEN * driving[start - 4 : start - 1].mean() else None
    )


def _shows(variance: float, channel: Floats) -> bool:
    return variance > (CLEAR_QUANTA * quantum(channel)) ** 2
