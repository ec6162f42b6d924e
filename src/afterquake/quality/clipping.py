"""A sensor that ran out of range piles its samples up at one value."""

import numpy as np

from afterquake.nouns.arrays import Floats
from afterquake.nouns.assessment import SensorProblem
from afterquake.nouns.measurement import Measurement

# Shares of the half range. A smooth peak spends under half as long in the first as in the rest of the second.
AT_THE_RAIL = 0.004
NEAR_THE_RAIL = 0.05
FEWEST_SAMPLES = 5
NEAR_QUANTA = 4.5


def clipped_channels(measurement: Measurement, rows: list[int], energy: Floats) -> dict[int, SensorProblem]:
    values = measurement.acceleration
    highest, lowest = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
    tolerance = AT_THE_RAIL * (highest - lowest) / 2
    at_top, at_bottom = values >= (highest - tolerance)[:, None], values <= (lowest + tolerance)[:, None]
    found = {}
    for row in rows:
        counts = {1: np.count_nonzero(at_top[row]), -1: np.count_nonzero(at_bottom[row])}
        if sum(counts.values()) < FEWEST_SAMPLES or not tolerance[row]:
            continue
        piled = sum(count for sign, count in counts.items() if count > 2 and _piled_up(sign * values[row], count))
        if piled >= FEWEST_SAMPLES:
            channel = measurement.channels[row]
            detail = f"{channel} is clipped: {piled} samples lie at the end of its range, so it was left out."
            found[row] = SensorProblem(channel, "clipped", detail)
    return found


def _piled_up(channel: Floats, at_rail: int) -> bool:
    top = np.nanmax(channel)
    half_range = (top - np.nanmin(channel)) / 2
    if np.count_nonzero(channel >= top - NEAR_THE_RAIL * half_range) >= 2 * at_rail:
        return False
    # Coarse steps flatten every peak: look at least a few steps down.
    steps = np.diff(np.unique(channel[np.isfinite(channel)]))
    near = max(NEAR_THE_RAIL * half_range, NEAR_QUANTA * steps.min())
    return np.count_nonzero(channel >= top - near) < 2 * at_rail
