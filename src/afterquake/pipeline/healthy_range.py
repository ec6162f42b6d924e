"""The range of the healthy records, and the measured changes that lie beyond it, whatever a method makes of them."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.baseline import Baseline, HealthyRange
from afterquake.core.evidence import Observation
from afterquake.core.mode import FUNDAMENTALS, first_modes
from afterquake.core.shaking import FELT_RMS
from afterquake.core.window import Window
from afterquake.methods import method_named
from afterquake.methods.modal.allowances import OTHER_FOUNDATION, UNRECOVERED_SHARE, WEATHER, expected_softening
from afterquake.response.states import State
from afterquake.signals.sway import first_frequency

STRAY_SHARE = 0.01  # of the healthy windows, at each end of the range
BEYOND = 3.0  # standard deviations
BEYOND_IN_DOUBT = 1.5  # the same, where the record shows the frequencies falling, or a forced peak may hide a fall
FORCED_MISFIT = 3.0
LONGEST_EARTHQUAKE_SECONDS = 100.0
ISOLATOR_SHARE = 4.0  # a free beam's squared frequencies gain this many times its rigid one's, from a spring at its end
FROST = 0.12  # the most that weather is allowed to raise the frequencies


def range_of(method: str, observations: Sequence[Observation], modes: int) -> HealthyRange:
    rows = [method_named(method).frequencies(observation) for observation in observations]
    ends = np.full((2, modes), np.nan)
    for mode, column in enumerate(np.transpose(rows)):
        if (found := column[np.isfinite(column)]).size:
            ends[:, mode] = np.quantile(found, [STRAY_SHARE, 1 - STRAY_SHARE])
    ambient = [each for each in observations if not np.any(each.details.get("shaken", False))]
    # A short, strong record may be shaking throughout, and so says nothing of how quiet the building is.
    quiet = [
        each.amplitude for each in ambient if each.amplitude < FELT_RMS or each.duration > LONGEST_EARTHQUAKE_SECONDS
    ]
    loudest = max((each.amplitude for each in ambient), default=np.nan)
    return HealthyRange(ends[0], ends[1], min(quiet, default=np.nan), loudest)


def fallen_beyond(window: Window, baseline: Baseline, lasting: bool, firsts_only: bool) -> str | None:
    """Says which frequencies lie below all that weather and passing softening explain.

    `lasting` says that the record's own end is softer than its start. With `firsts_only`, only each direction's
    first mode counts.
    """
    now, sd = np.reshape([(m.frequency, m.frequency_sd) if m else (np.nan,) * 2 for m in window.modes], (-1, 2)).T
    if not len(now) or not baseline.seconds:
        return None
    latest, usual = window.segments[0], np.array([mode.frequency for mode in baseline.modes])
    strongest = max(segment.amplitude for segment in window.segments)
    # Softening that is still there in the coda has not passed.
    passing = not latest.shaken or not lasting
    softening = max(expected_softening(latest.amplitude) * passing, UNRECOVERED_SHARE * expected_softening(strongest))
    ground_lost = window.measurement.above.all() and any(not sensor.floor for sensor in baseline.building.sensors)
    allowance = np.sqrt((sd / now) ** 2 + WEATHER**2 + softening**2 + (OTHER_FOUNDATION * ground_lost) ** 2)
    forced = any(mode and mode.misfit > FORCED_MISFIT for mode in window.modes[:FUNDAMENTALS])
    margin = BEYOND_IN_DOUBT if forced or window.changed_at is not None else BEYOND
    lowest, fixed = np.fmin(baseline.healthy.lowest, usual), baseline.isolator_modes
    if fixed:
        # Isolators soften without harm, and take a little from each mode of the building that stands on them.
        lost = np.nan_to_num(usual**2 - now**2, nan=np.inf).clip(0, usual**2)[:fixed].max()
        lowest = np.sqrt((lowest**2 - ISOLATOR_SHARE * lost).clip(1e-12))
    fell = (np.log(lowest / now) > margin * allowance) & (np.arange(len(now)) >= fixed)
    firsts = first_modes(baseline.modes[fixed:], baseline.building.sensors)
    # One higher mode may have been mistaken for another peak.
    if not (fell[fixed:] & firsts).any() and (firsts_only or fell.sum() < 2):
        return None
    rows = np.flatnonzero(fell)[:FUNDAMENTALS]
    falls = ", ".join(f"{1 - now[row] / usual[row]:.0%} at {usual[row]:.3g} Hz" for row in rows)
    return (
        f"The measured frequencies fell by more than the healthy scatter ({falls}), though no damage could be shown "
        "to explain it. Assess a longer record from a quiet time, or have the building inspected."
    )


def risen_beyond(window: Window, baseline: Baseline) -> str | None:
    highest = np.fmax(baseline.healthy.highest, [mode.frequency for mode in baseline.modes])
    found = [(mode.frequency, top) for mode, top in zip(window.modes, highest, strict=False) if mode]
    rises = [frequency / top - 1 for frequency, top in found[: 2 * FUNDAMENTALS]]
    rise = max(np.median(rises) if rises else 0.0, _rise_of_lowest_peak(window, baseline, highest))
    if not baseline.seconds or rise <= FROST:
        return None
    return (
        f"The frequencies are {rise:.0%} higher than any that were learnt, which is more than frost explains. This may "
        "be another building's record, or its sample rate may be wrong. If the building was strengthened, learn a new "
        "baseline."
    )


def _rise_of_lowest_peak(window: Window, baseline: Baseline, highest: Floats) -> float:
    """A much stiffer building's first mode passes for a higher mode that fell. But damage would leave a lower peak.

    This is asked only of ambient vibration that shows other modes and no direction's first.
    """
    measurement, firsts = window.measurement, np.flatnonzero(first_modes(baseline.modes, baseline.building.sensors))
    if window.event or not any(window.modes) or any(window.modes[row] for row in firsts):
        return 0.0
    rises = []
    for row in firsts:
        if along := measurement.rows_along(baseline.modes[row].axis(baseline.building.sensors)):
            top = measurement.acceleration[along[-1]]
            rises.append(
                first_frequency(top, None, measurement.sample_rate, window.building.storeys) / highest[row] - 1
            )
    return float(min(rises, default=0.0))


def within_range(state: State, direction: str, baseline: Baseline) -> bool:
    """Whether this first frequency is one that the healthy building had along that direction."""
    rows = [row for row, mode in enumerate(baseline.modes) if mode.axis(baseline.building.sensors) == direction]
    if not rows or not baseline.seconds:
        return False
    usual = baseline.modes[rows[0]].frequency
    lowest, highest = (
        np.fmin(baseline.healthy.lowest[rows[0]], usual),
        np.fmax(baseline.healthy.highest[rows[0]], usual),
    )
    margin = BEYOND_IN_DOUBT * np.hypot(state.sds[0], WEATHER)
    return bool(np.log(lowest) - margin < state.values[0] < np.log(highest * (1 + FROST)) + margin)
