"""The record as its own baseline: its start stands for the healthy building, and its end is tested."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import ndtri

from afterquake.core.evidence import Evidence, Scores
from afterquake.core.shaking import Event, Shaking
from afterquake.core.words import along
from afterquake.pipeline.own_places import placed
from afterquake.response.stiffness import HARMLESS_SHARE, Z_95, Softening

# What a sound building may keep after an earthquake, as falls of log stiffness.
EVEN = 0.10  # in all storeys alike: 5% of the frequency
EVEN_AT_MOST = 0.21  # 10% of the frequency, as tall buildings have kept
UNEVEN, UNEVEN_PAST_THE_LIMIT = 0.12, 0.04  # in one storey, beyond the others
MOST_PASSING = 0.08  # more softening than this, at the record's end, has yet to show that it passes
LATE = 0.06  # between two states that no shaking parts
LONG_UNSEEN = 15.0  # seconds


def own_scores(found: Sequence[Softening], event: Event | None, whole: bool, past_limit: bool) -> Scores:
    """Score each direction's lasting change.

    Parameters
    ----------
    found
        As `follow_stiffness` gives it.
    event
        The earthquake, if there is one.
    whole
        Whether the shaking was recorded with no more than a brief gap. A fragment can mimic a loss.
    past_limit
        Whether a drift passed its limit, which makes a small loss in one storey believable.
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
        return Scores(partial(_evidence, found, whole, past_limit))
    return Scores(lambda _: Evidence(cannot_say=reason))


def _evidence(found: Sequence[Softening], whole: bool, past_limit: bool, false_alarm_rate: float) -> Evidence:
    threshold = -float(ndtri(false_alarm_rate / len(found)))
    uneven = UNEVEN_PAST_THE_LIMIT if past_limit else UNEVEN
    scores = {each: max(even_score(each, EVEN), _uneven_score(each, uneven)) for each in found}
    changed = [each for each in found if scores[each] > threshold]
    # Neither softening nor error explains the large ones, and drift past the limit bears the lesser ones out.
    large = any(_is_large(each, threshold) for each in changed)
    lesser = any(
        each.fall[0] > (EVEN + EVEN_AT_MOST) / 2 + each.passing or _uneven_score(each, uneven) > threshold
        for each in changed
    )
    storeys, places = placed(found, changed)
    return Evidence(
        max(scores.values()),
        threshold,
        max(detectable_loss(each, threshold) for each in found),
        storeys,
        cannot_say=next(filter(None, (_why_unsure(each, threshold) for each in found)), None),
        provisional=None if large and whole else "Recovery can take days, so this alone does not show damage.",
        confirmable=whole and lesser,
        finding=_falls_sentence([each for each in changed if each.fall[0] > 0.02]),
        notes=() if changed else (*_weakest_storey(found, uneven, threshold), *_unseen_end(found)),
        places=places,
    )


def _weakest_storey(found: Sequence[Softening], allowance: float, threshold: float) -> Iterator[str]:
    """Even with a sensor on every floor, a stiff storey's drift may be lost in the noise."""
    if all(len(each.runs) == each.building.storeys > 1 for each in found):
        sds = [np.hypot(each.run_falls[1].max(), each.run_falls[1].min()) for each in found]
        fall = allowance + max(each.passing for each in found) / 2 + (threshold + Z_95) * max(sds)
        yield f"In a frame, though not in a wall, these sensors would have shown {-np.expm1(-fall):.0%} in one storey."


def _unseen_end(found: Sequence[Softening]) -> Iterator[str]:
    unseen = max(each.history.times[-1] - each.history.times[each.after.windows[-1]] for each in found)
    if unseen > LONG_UNSEEN:
        yield f"In the last {unseen:.0f} s the motion was too faint to follow, so a change then would not show."


def _falls_sentence(fallen: Sequence[Softening]) -> str | None:
    falls = [
        f"{1 - each.after.frequency / each.before.frequency:.0%} {along(each.building, each.direction)} "
        f"({each.before.frequency:.3g} to {each.after.frequency:.3g} Hz)"
        for each in fallen
    ]
    return f"The first frequency fell by {' and by '.join(falls)}, and stayed down." if falls else None


def _why_unsure(softening: Softening, threshold: float) -> str | None:
    fall, sd = softening.fall
    if softening.starts_too_late:
        return (
            f"The building was already swaying hard along {softening.direction} when its frequency could first be "
            "measured, so an earlier loss would not show. A record that starts sooner, or a baseline, would settle it."
        )
    if threshold * sd < fall - EVEN - MOST_PASSING < threshold * sd + softening.passing - MOST_PASSING:
        return (
            f"The first frequency along {softening.direction} was still down by {-np.expm1(-fall / 2):.0%} when the "
            "record ended, with the building still swaying. A longer record would show whether it recovers."
        )
    return None


def even_score(softening: Softening, allowance: float) -> float:
    """The standard deviations by which the whole building's fall exceeds the allowance and passing softening."""
    fall, sd = softening.fall
    return (fall - allowance - softening.passing) / sd


def detectable_loss(softening: Softening, threshold: float) -> float:
    """The loss in all storeys that would show 95 times in 100."""
    fall = EVEN + min(softening.passing, MOST_PASSING) + (threshold + Z_95) * softening.fall[1]
    return 1.0 if softening.starts_too_late else float(-np.expm1(-fall))


def _uneven_score(softening: Softening, allowance: float) -> float:
    """The same, for the run that fell furthest beyond another. It must itself have fallen."""
    (falls, sds), margin = softening.run_falls, allowance + softening.passing / 2
    beyond = (falls[:, None] - falls - margin) / np.hypot(sds[:, None], sds)
    return float(np.minimum(beyond.max(axis=1), 2 * (falls - margin) / np.hypot(sds, softening.fall[1])).max())


def _is_large(softening: Softening, threshold: float) -> bool:
    """Whether the building, or one run of it, surely lost more than a sound building keeps, in shaking that could."""
    if softening.motions.base.any() and softening.history.sways.max() < softening.harmless_sway:
        return False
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
