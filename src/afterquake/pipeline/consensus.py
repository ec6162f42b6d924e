"""Which of the records given as healthy agree on the building. A damaged one would hide its damage for good."""

from collections.abc import Callable, Sequence

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.core.baseline import Baseline
from afterquake.core.evidence import Evidence, Observation
from afterquake.core.shaking import FELT_RMS
from afterquake.errors import CannotSay, InputError
from afterquake.methods import method_named
from afterquake.methods.modal.pairing import pair_scores
from afterquake.methods.modal.reading import readings_of
from afterquake.pipeline.healthy_range import FROST
from afterquake.pipeline.healthy_window import HealthyWindow

MOST_COMPARED = 300  # evenly spaced windows stand for the rest
MODES_COMPARED = 6
ALIKE_IN_A_ROW = 16
FALLEN = 0.015  # of a frequency: with a sign of damage, more than a day's weather
APART = 4.0  # a score that is worth a closer look
CLEAR_MAJORITY, WORTH_HEARING = 0.6, 0.15  # shares of the windows
LIKE_AMPLITUDE = 2.0
MOST_ROUNDS = 4
WITNESSES = 2, 3  # the fewest and most windows of the majority, since any one may have been misread
# A smaller change can be a season's or the sun's, and has to be learnt or it would raise alarms for ever.
STOREY_LOSS, MEMBER_LOSS = 0.05, 0.2

Learner = Callable[[Sequence[HealthyWindow]], Baseline]


def outliers(windows: Sequence[HealthyWindow], of_all: Baseline, learner: Learner) -> list[HealthyWindow]:
    """The windows that look damaged beside most of the others. `learner`, which gave `of_all`, uses the default method.

    The largest group that agrees is learnt, and it takes in every window that it does not find changed.
    """
    windows = [window for window in windows if window.modal]
    groups = _groups([window.modal for window in windows if window.modal], of_all)
    if not groups.any():
        return []
    largest = np.bincount(groups).argmax()
    core = [window for window, group in zip(windows, groups, strict=True) if group == largest]
    others = [window for window, group in zip(windows, groups, strict=True) if group != largest]
    left = still_outlying(learner(core), others, lambda more: learner(core + more))
    if len(windows) - len(left) <= CLEAR_MAJORITY * len(windows):
        raise _no_majority(core[0], left[0])
    # Beside a damaged majority, a healthy record looks only stiffer.
    for group in np.flatnonzero(np.bincount(groups) >= WORTH_HEARING * len(windows)):
        few = [window for window, own in zip(windows, groups, strict=True) if own == group]
        rises = (_median_logs(few) - _median_logs(core))[_compared(of_all)]
        frost = np.ptp(rises) < rises.mean() / 2 < FROST / 2 and groups[0] != group
        softer = few[0] in left and rises.mean() < 0
        # A sound building is softer in stronger shaking, so like is held against like.
        gaps = np.abs(np.log([_softening_level(window) / _softening_level(few[0]) for window in core]))
        alike = int(np.count_nonzero(gaps < np.log(LIKE_AMPLITUDE)))
        witnesses = [core[row] for row in np.argsort(gaps)[: np.clip(alike, *WITNESSES)]]
        if group != largest and alike and not (frost or softer):
            of_few = learner(few)
            if all(_looks_damaged(window, of_few) for window in witnesses):
                raise _no_majority(few[0], core[0])
    return left


def still_outlying(
    baseline: Baseline, windows: list[HealthyWindow], relearn: Callable[[list[HealthyWindow]], Baseline]
) -> list[HealthyWindow]:
    """Those that the baseline cannot take in, even once it has learnt the others. Seasons join up; damage does not.

    No season passes between neighbouring windows of a record, so the milder of two must not vouch for the other.
    """
    left = windows
    for _ in range(MOST_ROUNDS):
        damaged = [window for window in left if _looks_damaged(window, baseline)]
        before, left = left, [one for one in left if any(one.adjoins(other) for other in damaged)]
        if not left or len(left) == len(before):
            break
        baseline = relearn(without(left, windows))
    return left


def without(left: Sequence[HealthyWindow], windows: Sequence[HealthyWindow]) -> list[HealthyWindow]:
    unwanted = set(left)
    return [window for window in windows if window not in unwanted]


def _looks_damaged(window: HealthyWindow, baseline: Baseline) -> bool:
    """Or like another building."""
    observation: Observation | None = window.modal if baseline.method == "modal" else window.observation
    if observation is None:
        return False
    rises = np.ma.masked_invalid(np.array(window.frequencies) / baseline.healthy.highest)[baseline.isolator_modes :]
    if rises.count() and np.ma.median(rises) > 1 + FROST:
        return True
    try:
        evidence = method_named(baseline.method).score(observation, baseline).evidence(DEFAULT_FALSE_ALARM_RATE)
    except CannotSay:
        return False
    falls = np.ma.masked_invalid(1 - np.array(window.frequencies) / baseline.healthy.lowest)[_compared(baseline)]
    # Weather moves all the modes alike.
    uneven = falls.count() > 1 and falls.min() < falls.max() / 2
    suspect = evidence.cannot_say or (uneven and (evidence.score or 0) > 0)
    return _is_grave(evidence) or bool(suspect and falls.filled(0)[0] > FALLEN)


def _is_grave(evidence: Evidence) -> bool:
    storeys = [storey.loss for storey in evidence.storeys if storey.damaged]
    members = [member.loss for member in evidence.members if member.likely]
    slight = (
        bool(storeys or members) and max(storeys, default=0) < STOREY_LOSS and max(members, default=0) < MEMBER_LOSS
    )
    return evidence.changed and not slight


def _no_majority(one: HealthyWindow, other: HealthyWindow) -> InputError:
    return InputError(
        "The healthy records disagree, and no clear majority shows which is the healthy building: "
        f"{other.name} differs from {one.name} as damage, repair or another building would. "
        "Learn from the records of one state only."
    )


def _groups(observations: list[Observation], baseline: Baseline) -> Integers:
    """Against one typical window: 0 for those like it, 1 for those that are worse, and 2 for those that are better.

    The windows that differ most are tested first, and once several in a row prove alike, the rest are taken to be.
    """
    distances = _distances(observations, _compared(baseline))
    fullness = np.array([np.isfinite(each.features[0]).sum() for each in observations])
    later = np.arange(len(observations) // 2, len(observations))
    typical = observations[later[np.lexsort((distances[later], -fullness[later]))[0]]]
    groups, alike = np.zeros(len(observations), int), 0
    for rows in np.array_split(np.argsort(-distances), min(len(observations), MOST_COMPARED)):
        one = observations[rows[0]]
        if group := _group(one, typical, baseline):
            groups[rows], alike = group, 0
        elif (alike := alike + 1) == ALIKE_IN_A_ROW:
            break
    return groups


def _group(one: Observation, typical: Observation, baseline: Baseline) -> int:
    # A few minutes hold so few cycles of a tall building that its first frequency differs as much by chance.
    first = _compared(baseline).start
    sd = np.sqrt(sum(readings_of(each)[0].frequency_variances[first] for each in (one, typical)))
    if abs(fall := typical.features[0, first, 0] - one.features[0, first, 0]) > max(FALLEN, 3 * sd):
        return 1 if fall > 0 else 2
    if one is typical:
        return 0
    worse, better = pair_scores(one, typical, baseline)
    return 0 if max(worse, better) <= APART else 1 if worse > better else 2


def _distances(observations: list[Observation], modes: slice) -> Floats:
    """How far each window's modes lie from the median ones, against their usual scatter."""
    tables = np.ma.masked_invalid([each.features[0, modes] for each in observations])
    logs, sizes = tables[..., 0], abs(tables[..., 1:])
    shapes = sizes / np.ma.sqrt((sizes**2).sum(axis=2, keepdims=True))
    shifts = logs - np.ma.median(logs, axis=0)
    common = np.ma.median(shifts, axis=1)[:, None]
    turns = np.ma.sqrt(((shapes - np.ma.median(shapes, axis=0)) ** 2).sum(axis=2))
    offsets = abs(np.ma.hstack([common, shifts - common, turns]))
    # A mode that is missing may have moved far.
    scores = (offsets / (np.ma.median(offsets, axis=0) + 1e-4)).filled(3)
    return np.asarray((scores**2).sum(axis=1))


def _compared(baseline: Baseline) -> slice:
    """The lowest modes of the structure itself, or the last of the isolators' if it shows none."""
    first = min(baseline.isolator_modes, len(baseline.modes) - 1)
    return slice(first, first + MODES_COMPARED)


def _median_logs(windows: Sequence[HealthyWindow]) -> Floats:
    logs = [window.modal.features[0, :, 0] for window in windows if window.modal]
    return np.ma.median(np.ma.masked_invalid(logs), axis=0)


def _softening_level(window: HealthyWindow) -> float:
    """Ambient vibration softens nothing, whatever its level."""
    return max(window.modal.amplitude if window.modal else 0.0, FELT_RMS)
