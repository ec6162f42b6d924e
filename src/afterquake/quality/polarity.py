"""Well below the first mode every floor moves with the ground, so a sensor that does not is at fault."""

import numpy as np

from afterquake.nouns.assessment import SensorProblem
from afterquake.nouns.measurement import Measurement
from afterquake.quality.rigid_motion import Mismatch, compare_with_ground
from afterquake.signals.envelope import bridge_gaps
from afterquake.signals.integration import without_offset

REACH = 60.0  # seconds on each side of the ground's strongest motion
FEWEST_SECONDS = 5.0


def check_against_ground(measurement: Measurement) -> tuple[SensorProblem, ...]:
    """Reversed, late or changed in gain. It names nothing where the ground has too little slow motion to tell."""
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
        mismatches = compare_with_ground(values, rate, sensors[rows[-1]].floor)
        judged = {sensors[row].channel: each for row, each in zip(rows[1:], mismatches, strict=True) if each}
        found += _blame(sensors[rows[0]].channel, judged, len(rows) - 1)
    return tuple(found)


def _blame(ground: str, judged: dict[str, Mismatch], others: int) -> list[SensorProblem]:
    """Where most of the others agree against the ground's sensor, the fault is its own."""
    wrong = {channel: mismatch for channel, mismatch in judged.items() if mismatch.problem}
    if len(wrong) > max(1, len(judged) / 2) and len({mismatch.problem for mismatch in wrong.values()}) == 1:
        gains, delays = np.array([(mismatch.gain, mismatch.delay) for mismatch in wrong.values()]).T
        if np.ptp(gains) < 0.2 * abs(gains.mean()) and np.ptp(delays) <= 0.5 * abs(delays.mean()):
            return [_problem(ground, Mismatch(1 / float(gains.mean()), -float(delays.mean())), "the other sensors")]
    problems = [_problem(channel, mismatch, ground) for channel, mismatch in wrong.items()]
    if wrong and len(wrong) == len(judged) and others > 1:
        # Nothing vouches for the ground's sensor either, and to keep the wrong one would fake a drift.
        channel, mismatch = next(iter(wrong.items()))
        problems.append(_problem(ground, Mismatch(1 / mismatch.gain, -mismatch.delay), channel))
    return problems


def _problem(channel: str, mismatch: Mismatch, against: str) -> SensorProblem:
    problem, side = mismatch.problem or "gain", "behind" if mismatch.delay > 0 else "ahead of"
    seen, remedy = {
        "reversed": (f"moves opposite to {against}", "directions in the building file"),
        "late": (f"runs {abs(mismatch.delay):.2g} s {side} {against}", "clocks"),
        "gain": (f"reads {mismatch.gain:.2g} times as much as {against}", "scales"),
    }[problem]
    detail = f"{channel} {seen} where the building moves as one, and was left out. Check their {remedy}."
    return SensorProblem(channel, problem, detail)
