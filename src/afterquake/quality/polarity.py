"""Well below the first mode every floor moves with the ground, so a sensor that does not is reversed or late."""

import numpy as np

from afterquake.nouns.assessment import SensorProblem
from afterquake.nouns.measurement import Measurement
from afterquake.quality.rigid_motion import Mismatch, compare_with_ground
from afterquake.signals.envelope import bridge_gaps
from afterquake.signals.integration import without_offset

REACH = 60.0  # seconds on each side of the ground's strongest motion
FEWEST_SECONDS = 5.0


def check_against_ground(measurement: Measurement) -> tuple[SensorProblem, ...]:
    """For a record of an earthquake. It names nothing where the ground has too little slow motion to tell."""
    if not measurement.synchronised or measurement.duration < FEWEST_SECONDS:
        return ()
    sensors, rate, found = measurement.sensors, measurement.sample_rate, []
    for axis in "xy":
        rows = [row for row, sensor in enumerate(sensors) if sensor.axis == axis]
        rows.sort(key=lambda row: sensors[row].floor)
        if len(rows) < 2 or sensors[rows[0]].floor:
            continue
        values = without_offset(bridge_gaps(measurement.acceleration[rows]))
        strongest, reach = int(np.abs(values[0]).argmax()), round(REACH * rate)
        values = values[:, max(strongest - reach, 0) : strongest + reach]
        judged = {
            sensors[row].channel: mismatch
            for index, row in enumerate(rows[1:], 1)
            if (mismatch := compare_with_ground(values[[index, 0]], rate, sensors[rows[-1]].floor))
        }
        found += _blame(sensors[rows[0]].channel, judged)
    return tuple(found)


def _blame(ground: str, judged: dict[str, Mismatch]) -> list[SensorProblem]:
    """Where all the others agree against the ground's sensor, the fault is its own."""
    wrong = {channel: mismatch for channel, mismatch in judged.items() if mismatch.reversed or mismatch.delay}
    if len(wrong) > max(1, len(judged) / 2):
        delays = [mismatch.delay for mismatch in wrong.values()]
        if all(mismatch.reversed for mismatch in wrong.values()):
            return [_problem(ground, Mismatch(True, 0.0), "the other sensors")]
        if np.ptp(delays) < 0.5 * abs(np.mean(delays)):
            return [_problem(ground, Mismatch(False, -float(np.mean(delays))), "the other sensors")]
    return [_problem(channel, mismatch, ground) for channel, mismatch in wrong.items()]


def _problem(channel: str, mismatch: Mismatch, against: str) -> SensorProblem:
    if mismatch.reversed:
        detail = f"{channel} moves opposite to {against} where the building moves as one, and was left out."
        return SensorProblem(channel, "reversed", f"{detail} Check their directions in the building file.")
    side = "behind" if mismatch.delay > 0 else "ahead of"
    detail = f"{channel} runs {abs(mismatch.delay):.2g} s {side} {against}, and was left out. Check their clocks."
    return SensorProblem(channel, "late", detail)
