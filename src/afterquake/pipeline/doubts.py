"""What the frequencies of a window say against an all-clear, whichever method weighs it."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterquake.core.baseline import Baseline
from afterquake.core.shaking import Shaking
from afterquake.core.window import Window
from afterquake.pipeline.healthy_range import BEYOND, fallen_beyond, risen_beyond, within_range
from afterquake.pipeline.own_baseline import EVEN, even_score, unfollowed
from afterquake.pipeline.plausibility import rate_in_question
from afterquake.response.stiffness import Softening


@dataclass(frozen=True)
class Doubts:
    """Each is a sentence, or None."""

    outdated: str | None = None
    foreign: str | None = None  # not this building's record, or not at its true rate
    unexplained: str | None = None
    notes: tuple[str, ...] = ()  # these change no verdict
    starts_healthy: bool = False  # whether the record's own start can stand for the baseline


def doubts_of(
    window: Window,
    baseline: Baseline | None,
    softening: Sequence[Softening],
    shaking: Shaking | None,
    rate_assumed: bool,
) -> Doubts:
    if baseline is None:
        return Doubts(outdated=unfollowed(softening, shaking, window.measurement.start))
    outdated, rate = None, rate_in_question(window, baseline)
    if window.changed_at is not None and (window.segments[0].shaken or not any(window.modes[:1])):
        seconds = window.measurement.start + window.changed_at
        outdated = f"The building may have changed at {seconds:.0f} s, and too little is seen of it after that."
    lasting = any(even_score(each, EVEN) > BEYOND for each in softening)
    followed = bool(softening) and not unfollowed(softening, shaking, window.measurement.start)
    healthy = followed and all(within_range(each, baseline) for each in softening)
    # The first mode, followed cycle by cycle, is surer than peaks that are picked from an earthquake's spectrum.
    vouched = healthy and bool(window.segments) and window.segments[0].shaken
    foreign = (None if vouched else risen_beyond(window, baseline)) or (rate if rate_assumed else None)
    fallen = fallen_beyond(window, baseline, lasting, firsts_only=vouched)
    return Doubts(outdated, foreign, fallen, (rate,) if rate else (), healthy)
