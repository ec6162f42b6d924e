"""Well below the first mode every floor moves with the ground, so a sensor that does not is at fault."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.mac import mac
from afterquake.core.measurement import Measurement
from afterquake.core.problem import SensorProblem
from afterquake.quality.rigid_motion import Mismatch, compare_with_ground, rigid_mismatches
from afterquake.quality.shapes import swap_problems
from afterquake.quality.slow_spectra import SlowSpectra
from afterquake.quality.swaps import best_correlated, true_ground
from afterquake.quality.turning import turned_rows
from afterquake.signals.envelope import quantile
from afterquake.signals.gaps import BRIDGEABLE_GAP, bridge_gaps, runs
from afterquake.signals.integration import without_offset
from afterquake.signals.offsets import Step, slowest_terms, typical_row, without_steps

SECONDS_AROUND = 60.0  # seconds on each side of the ground's strongest motion
FEWEST_SECONDS = 5.0
LARGEST_JUMP = 0.03  # m/s of velocity that the other sensors do not share
JUMP_RATIO = 4.0  # to what they do share
JUMP_TERMS = 9
LARGEST_RESIDUAL = 0.3  # metres; a storey that yields also parts the sensors
HARMLESS_STEP = 0.01  # m/s2
ECHO_MAC, ECHO_SIZE = 0.95, 0.25
ABRUPT = 1.5  # the RMS of the first second, over that of the record


def check_against_ground(measurement: Measurement) -> tuple[SensorProblem, ...]:
    """Name the sensors that are reversed, turned, late, swapped, or wrong in gain or offset, with no baseline.

    Parameters
    ----------
    measurement : Measurement
        Accelerations in m/s2; NaN is a gap.

    Returns
    -------
    tuple of SensorProblem
        Empty too where the record holds too little slow motion to tell.
    """
    if not measurement.synchronised or measurement.duration < FEWEST_SECONDS:
        return ()
    found = {axis: _check_along(measurement, axis) for axis in "xy"}
    axes = {sensor.channel: sensor.axis for sensor in measurement.sensors}
    for axis, problems in found.items():
        # A swap across directions misleads the check of the other direction.
        if any(axes[problem.channel] != axis for problem in problems):
            return (*problems, *check_against_ground(measurement.without([problem.channel for problem in problems])))
    return (*found["x"], *found["y"])


def _check_along(measurement: Measurement, axis: str) -> list[SensorProblem]:
    rows, rate = measurement.rows_along(axis), measurement.sample_rate
    if len(rows) < 2 or measurement.above[rows[0]]:
        return []
    if (around := _around_the_peak(measurement, rows[0])) is None:
        return []
    values, steps = without_steps(without_offset(bridge_gaps(around[rows])), rate)
    channels, floors = zip(
        *((measurement.sensors[row].channel, measurement.sensors[row].floor) for row in rows), strict=True
    )
    if jumped := [row for row in _jumped(values, steps, rate) if np.isfinite(around[rows[row]]).all()]:
        problems = [_jump_problem(channels[row]) for row in jumped]
        return problems + _check_along(measurement.without([channels[row] for row in jumped]), axis)

    spectra = SlowSpectra.of(values, rate)
    if row := true_ground(spectra, floors):
        return list(swap_problems(channels[0], channels[row]))
    mismatches = compare_with_ground(values, spectra, rate, floors[-1])
    judged = {channel: each for channel, each in zip(channels[1:], mismatches, strict=True) if each}
    if values[:, : round(rate)].std() > ABRUPT * values.std():
        # The free vibration that a record starts with spreads over its slow spectrum, and passes for a gain.
        judged = {channel: each for channel, each in judged.items() if each.problem != "gain"}
    across = [row for row in range(len(around)) if row not in rows]
    if across and all(mismatch.problem for mismatch in judged.values()):
        others = without_offset(bridge_gaps(around[across]))
        if (row := _stand_in(values, others, rate)) is not None:
            return list(swap_problems(channels[0], measurement.channels[across[row]]))
    if problems := _blame(channels[0], judged, len(rows) - 1):
        return problems
    crosswise = [row for row in measurement.rows_along("xy".strip(axis))[:1] if not measurement.above[row]]
    turned = turned_rows(values, without_offset(bridge_gaps(around[crosswise])), rate, floors[-1])
    return [_turn_problem(channels[row]) for row in turned if np.isfinite(around[[*crosswise, rows[row]]]).all()]


def _around_the_peak(measurement: Measurement, ground: int) -> Floats | None:
    """Every sensor, as far as the ground's record is unbroken. A fragment of shaking vouches for none of them."""
    motion, rate = measurement.acceleration[ground], measurement.sample_rate
    if (missing := np.isnan(motion)).all():
        return None
    starts, stops = runs(missing)
    motion = np.where(missing, 0, motion - motion[~missing].mean())
    peak, reach = int(np.abs(motion).argmax()), round(SECONDS_AROUND * rate)
    long = stops - starts > BRIDGEABLE_GAP * rate
    first, last = stops[long & (stops <= peak)].max(initial=0), starts[long & (starts > peak)].min(initial=len(motion))
    cut_off = motion[max(last - round(FEWEST_SECONDS * rate), first) : last].std() > 2 * motion[first:last].std()
    if last - first < FEWEST_SECONDS * rate or (cut_off and last - peak < FEWEST_SECONDS * rate):
        return None
    return measurement.acceleration[:, max(peak - reach, first) : min(peak + reach, last)]


def _jumped(values: Floats, steps: list[Step], sample_rate: float) -> list[int]:
    """The rows whose offset moved in some way that could not be removed."""
    terms = slowest_terms(values, sample_rate)[:, :JUMP_TERMS]
    typical = terms[typical_row(terms)]
    residual = LARGEST_RESIDUAL * np.pi * np.arange(1, JUMP_TERMS + 1) * sample_rate / values.shape[1]
    # Medians, for a smooth drift shows in the first few terms only, and does no harm.
    jumps, shared = quantile(np.abs(terms - typical) - residual, 0.5), quantile(np.abs(typical), 0.5)
    jumped = jumps > np.max([LARGEST_JUMP, JUMP_RATIO * shared, JUMP_RATIO * quantile(jumps, 0.5)])
    jumped[[step.row for step in steps if not step.removed and abs(step.size) > HARMLESS_STEP]] = True
    # The building's own slow sway shows in the same way, more or less strongly, at other sensors too.
    departures = terms - typical
    sizes = np.linalg.norm(departures, axis=1)
    echoes = (mac(departures, departures) > ECHO_MAC) & (sizes > ECHO_SIZE * sizes[:, None])
    return np.flatnonzero(jumped & (echoes.sum(axis=1) < 2)).tolist()


def _jump_problem(channel: str) -> SensorProblem:
    detail = f"The offset of {channel} jumped, which would pass for drift, so it was left out. Check its mounting."
    return SensorProblem(channel, "offset", detail)


def _turn_problem(channel: str) -> SensorProblem:
    detail = f"{channel} does not point where the other sensors do, and was left out. Check its mounting and direction."
    return SensorProblem(channel, "turned", detail)


def _stand_in(values: Floats, others: Floats, sample_rate: float) -> int | None:
    """The row of `others` with which the lowest floor moves as one body, as it does not with the ground's sensor."""
    row = best_correlated(SlowSpectra.of(np.vstack([values[:2], others]), sample_rate), 1)
    if row is None:
        return None
    mismatch = rigid_mismatches(SlowSpectra.of(np.array([others[row - 2], values[1]]), sample_rate)).get(1)
    return row - 2 if mismatch and not mismatch.problem else None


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
