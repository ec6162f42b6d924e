"""The record as its own baseline: its start stands for the healthy building, and its end is tested."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import ndtri

from afterquake.core.building import Building
from afterquake.core.evidence import LIKELY, Evidence, Place, Scores, StoreyLoss
from afterquake.core.plan import StoreyDetectability
from afterquake.core.shaking import Event, Shaking
from afterquake.core.words import along
from afterquake.pipeline.own_places import greatest_losses, placed
from afterquake.response.stiffness import HARMLESS_SHARE, Z_95, Softening

# What a sound building may keep after an earthquake, as falls of log stiffness.
EVEN = 0.10  # in all storeys alike: 5% of the frequency
EVEN_AT_MOST = 0.21  # 10% of the frequency, as tall buildings have kept
# In one run beyond another, by the drift over its limit: before that is a change, and before it is a doubt.
UNEVEN = (HARMLESS_SHARE, 1.25), (0.12, 0.01)
UNEVEN_UNDOUBTED = (HARMLESS_SHARE, 0.75), (0.12, 0.0)
LATE = 0.06  # between two states that no shaking parts
LONG_UNSEEN = 15.0  # seconds


def own_scores(found: Sequence[Softening], event: Event | None, whole: bool, drift_share: float) -> Scores:
    """Score each direction's lasting change.

    Parameters
    ----------
    found
        As `follow_stiffness` gives it.
    event
        The earthquake, if there is one.
    whole
        Whether the shaking was recorded with no more than a brief gap. A fragment can mimic a loss.
    drift_share
        The greatest drift over its limit. The more it is, the more believable is a small loss in one storey.
    """
    if event is None or event.steady:
        reason = (
            "The record holds no earthquake, and there is no baseline to compare it with. "
            "Learn one from healthy records with `afterquake learn`."
        )
    elif not found:
        reason = (
            "The building's frequency could not be followed from the record's start to its end. "
            "A record with more time before and after the shaking, or a baseline, would settle it."
        )
    else:
        return Scores(partial(_evidence, found, whole, drift_share))
    return Scores(lambda _: Evidence(cannot_say=reason))


def _evidence(found: Sequence[Softening], whole: bool, drift_share: float, false_alarm_rate: float) -> Evidence:
    threshold = -float(ndtri(false_alarm_rate / len(found)))
    uneven = float(np.interp(drift_share, *UNEVEN))
    scores = {each: max(even_score(each, EVEN), _uneven_score(each, uneven)) for each in found}
    changed = [each for each in found if scores[each] > threshold]
    # Neither softening nor error explains the large ones, and drift past the limit bears the lesser ones out.
    harmful = drift_share > HARMLESS_SHARE or not all(each.stayed_harmless for each in found)
    large = harmful and any(_is_large(each, threshold) for each in changed)
    lesser = any(
        each.fall[0] > (EVEN + EVEN_AT_MOST) / 2 + each.passing or _uneven_score(each, uneven) > threshold
        for each in changed
    )
    storeys, places = placed(found, changed)
    doubts = (_why_unsure(each, each in changed, threshold, drift_share) for each in found)
    return Evidence(
        max(scores.values()),
        threshold,
        max(detectable_loss(each, threshold) for each in found),
        storeys,
        cannot_say=next(filter(None, doubts), None),
        provisional=None if large and whole else "Recovery can take days, so this alone does not show damage.",
        confirmable=whole and lesser,
        finding=" ".join([*_worst_run(storeys, places, found[0].building), *_falls_sentence(changed)]) or None,
        notes=() if changed else tuple(_unseen_end(found)),
        places=places,
        detectable_storeys=tuple(row for each in found for row in _detectable_storeys(each, uneven, threshold)),
    )


def _detectable_storeys(softening: Softening, allowance: float, threshold: float) -> Iterator[StoreyDetectability]:
    """The loss in one storey that would have shown 95 times in 100. With one run, storeys are not told apart."""
    sds = softening.run_falls[1]
    if len(sds) > 1:
        falls = allowance + softening.passing / 2 + (threshold + Z_95) * np.hypot(sds, sds.min())
        for (first, last), loss in zip(softening.runs, greatest_losses(softening, falls), strict=True):
            yield from (StoreyDetectability(storey, softening.direction, loss) for storey in range(first, last + 1))


def _unseen_end(found: Sequence[Softening]) -> Iterator[str]:
    unseen = max(each.history.times[-1] - each.history.times[each.after.windows[-1]] for each in found)
    if unseen > LONG_UNSEEN:
        yield f"In the last {unseen:.0f} s the motion was too faint to follow, so a change then would not show."


def _worst_run(storeys: Sequence[StoreyLoss], places: Sequence[Place], building: Building) -> Iterator[str]:
    """A run that surely lost most may hold no storey that is likely enough to be named."""
    worst = max(places, key=lambda place: place.loss, default=None)
    if not (worst and worst.probability < LIKELY <= places[0].probability):
        return
    for run in storeys:
        if run.damaged and run.direction == worst.direction and run.storey <= worst.storey <= run.through > run.storey:
            yield (
                f"{run.name} have surely lost stiffness {along(building, run.direction)} too: one or more of them, "
                f"about {worst.loss:.0%}."
            )


def _falls_sentence(changed: Sequence[Softening]) -> Iterator[str]:
    falls = [
        f"{1 - each.after.frequency / each.before.frequency:.0%} {along(each.building, each.direction)} "
        f"({each.before.frequency:.3g} to {each.after.frequency:.3g} Hz)"
        for each in changed
        if each.fall[0] > 0.02
    ]
    if falls:
        yield f"The first frequency fell by {' and by '.join(falls)}, and stayed down."


def _why_unsure(softening: Softening, changed: bool, threshold: float, drift_share: float) -> str | None:
    fall, sd = softening.fall
    if softening.starts_too_late:
        return (
            f"The building was already swaying hard along {softening.direction} when its frequency could first be "
            "measured, so an earlier loss would not show. A record that starts sooner, or a baseline, would settle it."
        )
    if fall > max(EVEN_AT_MOST, threshold * sd) and even_score(softening, EVEN) <= threshold:
        return (
            f"The first frequency along {softening.direction} was still down by {-np.expm1(-fall / 2):.0%} when the "
            "record ended, which is more than a sound building keeps. A longer record would show whether it recovers."
        )
    if not changed and _uneven_score(softening, float(np.interp(drift_share, *UNEVEN_UNDOUBTED))) > Z_95:
        falls, sds = softening.run_falls
        first, last = softening.runs[((falls - np.average(falls, weights=sds**-2)) / sds).argmax()]
        return (
            f"Along {softening.direction}, the building seems softer between floors {first - 1} and {last} than the "
            "rest since the shaking. That is too slight to be sure of, but a hinge in a wall, or one weak storey, may "
            "show no more. A baseline, or a visit, would settle it."
        )
    return None


def even_score(softening: Softening, allowance: float) -> float:
    """The standard deviations by which the whole building's fall exceeds the allowance and passing softening."""
    fall, sd = softening.fall
    return (fall - allowance - softening.passing) / sd


def detectable_loss(softening: Softening, threshold: float) -> float:
    """The loss in all storeys that would show 95 times in 100."""
    fall = min(EVEN + softening.passing, EVEN_AT_MOST) + (threshold + Z_95) * softening.fall[1]
    return 1.0 if softening.starts_too_late else float(-np.expm1(-fall))


def _uneven_score(softening: Softening, allowance: float) -> float:
    """The same, for the run that fell furthest beyond another. It must itself have fallen."""
    (falls, sds), margin = softening.run_falls, allowance + softening.passing / 2
    beyond = (falls[:, None] - falls - margin) / np.hypot(sds[:, None], sds)
    return float(np.minimum(beyond.max(axis=1), 2 * (falls - margin) / np.hypot(sds, softening.fall[1])).max())


def _is_large(softening: Softening, threshold: float) -> bool:
    """Whether the building, or one run of it, surely lost more than a sound building keeps."""
    (falls, sds), (fall, sd) = softening.run_falls, softening.fall
    surely = (falls - threshold * np.hypot(sds, sd)).max() > EVEN_AT_MOST + 2 * softening.passing
    return bool(even_score(softening, EVEN_AT_MOST) > threshold or (surely and fall > sd))


def unfollowed(found: Sequence[Softening], shaking: Shaking | None, start: float) -> str | None:
    """Why the record's own evidence does not show the building as it is at the end, if it does not."""
    drifts = shaking.drifts if shaking else ()
    harmless = {each.direction for each in drifts} - {
        each.direction for each in drifts if each.peak > HARMLESS_SHARE * each.limit
    }
    sensed = {str(sensor.axis) for each in found for sensor in each.building.sensors if sensor.floor} - {"z"}
    if lost := sorted(sensed - harmless - {each.direction for each in found if each.followed_to_the_end}):
        return f"The frequency along {lost[0]} could not be followed to the end. A baseline would settle it."
    for each in found:
        best, last = max(each.later, key=lambda state: state.values[0] - state.sds[0]), each.after
        if 2 * (best.values[0] - last.values[0] - 2 * np.hypot(best.sds[0], last.sds[0])) > LATE:
            return (
                f"The first frequency along {each.direction} fell by {1 - last.frequency / best.frequency:.0%} at "
                f"{start + each.history.times[last.windows[0]]:.0f} s, after the shaking. A longer record, or a "
                "baseline, would settle it."
            )
    return None
