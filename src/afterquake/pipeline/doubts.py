"""What the frequencies of a window say against an all-clear, whichever method weighs it."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterquake.core.baseline import Baseline
from afterquake.core.shaking import FrequencyTrack, Shaking
from afterquake.core.window import Window
from afterquake.pipeline.healthy_range import fallen_beyond, risen_beyond
from afterquake.pipeline.no_baseline import unfollowed
from afterquake.pipeline.plausibility import rate_in_question


@dataclass(frozen=True)
class Doubts:
    """Each is a sentence, or None."""

    outdated: str | None = None
    foreign: str | None = None  # not this building's record, or not at its true rate
    unexplained: str | None = None
    notes: tuple[str, ...] = ()  # these change no verdict


def doubts_of(
    window: Window,
    baseline: Baseline | None,
    tracks: Sequence[FrequencyTrack],
    shaking: Shaking | None,
    rate_assumed: bool,
) -> Doubts:
    if baseline is None:
        return Doubts(outdated=unfollowed(window, tracks, shaking))
    outdated, rate = None, rate_in_question(window, baseline)
    if window.changed_at is not None and (window.segments[0].shaken or not any(window.modes[:1])):
        seconds = window.measurement.start + window.changed_at
        outdated = f"The building may have changed at {seconds:.0f} s, and too little is seen of it after that."
    foreign = risen_beyond(window, baseline) or (rate if rate_assumed else None)
    return Doubts(outdated, foreign, fallen_beyond(window, baseline, tracks), (rate,) if rate else ())
