"""What the frequencies of a window say against an all-clear, whichever method weighs it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afterquake.core.baseline import Baseline
from afterquake.core.mode import Mode
from afterquake.core.shaking import Shaking
from afterquake.core.window import Window
from afterquake.pipeline.healthy_range import BEYOND, fallen_beyond, risen_beyond, within_range
from afterquake.pipeline.own_baseline import EVEN, even_score, unfollowed
from afterquake.pipeline.plausibility import rate_in_question
from afterquake.pipeline.split import late_fall
from afterquake.response.stiffness import Softening

USUAL_DAMPING = 0.03


@dataclass(frozen=True)
class Doubts:
    """Each is a sentence, or None."""

    outdated: str | None = None
    foreign: str | None = None  # not this building's record, or not at its true rate
    unexplained: str | None = None
    notes: tuple[str, ...] = ()  # these change no verdict
    starts_healthy: bool = False  # whether the record's own start can stand for the baseline
    ground_lost: str | None = None


def doubts_of(
    window: Window,
    baseline: Baseline | None,
    softening: Sequence[Softening],
    shaking: Shaking | None,
    rate_assumed: bool,
) -> Doubts:
    if baseline is None:
        return Doubts(outdated=unfollowed(softening, shaking, window.measurement.start) or _late(window, softening))
    outdated, rate = None, rate_in_question(window, baseline)
    if window.changed_at is not None and (window.segments[0].shaken or not any(window.modes[:1])):
        seconds = window.measurement.start + window.changed_at
        outdated = f"The building may have changed at {seconds:.0f} s, and too little is seen of it after that."
    lasting = any(even_score(each, EVEN) > BEYOND for each in softening)
    followed = bool(softening) and not unfollowed(softening, shaking, window.measurement.start)
    ends_healthy = followed and all(within_range(each.after, each.direction, baseline) for each in softening)
    healthy = ends_healthy or (followed and all(within_range(one.before, one.direction, baseline) for one in softening))
    # The first mode, followed cycle by cycle, is surer than peaks that are picked from an earthquake's spectrum.
    vouched = ends_healthy and bool(window.segments) and window.segments[0].shaken
    foreign = (None if vouched else risen_beyond(window, baseline)) or (rate if rate_assumed else None)
    fallen = fallen_beyond(window, baseline, lasting, firsts_only=vouched)
    return Doubts(outdated, foreign, fallen, (rate,) if rate else (), healthy, _ground_lost(window))


def _ground_lost(window: Window) -> str | None:
    """Whether the modes were read in an earthquake along an axis whose ground sensors were all left out."""
    listed, working = (
        {sensor.axis for sensor in sensors if not sensor.floor} - {"z"}
        for sensors in (window.building.sensors, window.measurement.sensors)
    )
    if listed == working or not (window.segments and window.segments[0].shaken):
        return None
    return (
        "A ground sensor is not working, and without it an earthquake shows the modes too roughly to clear the "
        "building. A few minutes of ambient vibration would settle it."
    )


def _late(window: Window, softening: Sequence[Softening]) -> str | None:
    """With no baseline, the first modes that the earthquake left stand for the healthy ones."""
    modes = sorted((_first_mode(each) for each in softening), key=lambda mode: mode.frequency)
    changed_at = window.event and late_fall(window.measurement, window.building, window.event, modes)
    if not changed_at:
        return None
    return (
        f"The first frequency fell at {window.measurement.start + changed_at:.0f} s, after the shaking. "
        "A longer record, or a baseline, would settle it."
    )


def _first_mode(softening: Softening) -> Mode:
    sensors, sways = softening.building.sensors, [0, *softening.after.shape.cumsum()]
    shape = np.interp([sensor.floor for sensor in sensors], (0, *softening.floors), sways)
    along = np.array([sensor.axis == softening.direction for sensor in sensors])
    return Mode(max(state.frequency for state in softening.later), 0.0, USUAL_DAMPING, shape * along)
