"""Split a window at its earthquake, and choose the segments that show the building as it is now."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.mode import FUNDAMENTALS, Mode
from afterquake.core.shaking import Event
from afterquake.core.window import Segment, Window
from afterquake.oma.tracking.falls import MOST_MODES
from afterquake.pipeline.segments import SegmentTracker

AMBIENT_SECONDS, AMBIENT_CYCLES = 30.0, 25  # the least ambient vibration after an earthquake that is worth reading
SHAKEN_SECONDS, SHAKEN_CYCLES = 12.0, 14
AFTER_PEAK_SECONDS = 6.0  # less shows only the building as it was before
FRAGMENT_SECONDS = 8.0
LATEST_SECONDS, LATEST_CYCLES = 900.0, 500
SURE_CYCLES, MISTAKEN_FALL = 100, 0.1
CLEAR_FALL = 6.0  # the sum of the modes' squared standard scores, less their mean
SLIGHT, LATE_FALL = 0.002, 0.03  # of a frequency


def split(checked: Measurement, building: Building, event: Event | None, known: Sequence[Mode]) -> Window:
    """`checked` holds the sensors that passed their checks."""
    tracker = SegmentTracker(checked, building, known)
    measurement = tracker.measurement
    if not measurement.above.any():
        return Window(building, measurement, 0.0, event)
    # The end of a long record is the building as it is now, and more would add little.
    period = 1 / min((mode.frequency for mode in known), default=1.0)
    latest = max(measurement.duration - max(LATEST_SECONDS, LATEST_CYCLES * period), 0.0)
    if event is None or event.steady:
        segments, changed_at = _latest_ambient(tracker, latest)
    else:
        segments, changed_at = _after(event, tracker, latest, period)
    return Window(building, measurement, segments[0].amplitude, event, segments, changed_at)


def late_fall(checked: Measurement, building: Building, event: Event, known: Sequence[Mode]) -> float | None:
    """The second after the earthquake from which one of these modes lies clearly lower, or is gone."""
    if not known or checked.duration - event.end < AMBIENT_SECONDS:
        return None
    tracker = SegmentTracker(checked, building, known)
    first = max(event.end, checked.duration - LATEST_SECONDS)
    if tracker.fall_from(first) is None:
        return None
    (rest, *_), changed_at = _latest_ambient(tracker, first)
    fell = (
        not now or now.frequency < (1 - LATE_FALL) * then.frequency for now, then in zip(rest.modes, known, strict=True)
    )
    return changed_at if any(fell) else None


def _latest_ambient(tracker: SegmentTracker, first: float) -> tuple[tuple[Segment, ...], float | None]:
    """The ambient vibration from this second on. If the frequencies fell in it, what follows the fall comes first."""
    whole, fall = tracker.ambient_from(first), tracker.fall_from(first)
    if fall is None or not (fall.sure or tracker.recorded_from(fall.seconds) > SHAKEN_SECONDS):
        return (whole,), None
    rest = tracker.ambient_from(fall.seconds)
    # A coda that fades into the sensors' noise loses its modes too.
    faded = not rest.modes[0] and rest.amplitude < whole.amplitude / 2
    changed = _has_fallen(rest, whole, MOST_MODES) or (
        fall.sure and not faded and bool(rest.modes[0]) != bool(whole.modes[0])
    )
    return ((rest, whole), fall.seconds) if changed else ((whole,), None)


def _after(
    event: Event, tracker: SegmentTracker, latest: float, period: float
) -> tuple[tuple[Segment, ...], float | None]:
    """Damage is done by the time of the last shock's peak, so what follows that peak shows it."""
    duration, shortest = tracker.measurement.duration, max(SHAKEN_SECONDS, SHAKEN_CYCLES * period)
    peak = tracker.peak_from(event.last_shock)
    end = min(max(event.end, peak + shortest), duration)
    late, coda_start = max(min(peak, end - shortest), 0.0), min(event.strong_end, end - shortest)
    shaken = tracker.shaken(late, end)
    outdated = replace(shaken, modes=(None,) * len(shaken.modes))  # only its amplitude still counts
    if tracker.recorded_from(peak) < AFTER_PEAK_SECONDS:
        # It can still show earlier damage, unless it is a mere fragment.
        return (shaken if tracker.shaking_from(event.last_shock) >= FRAGMENT_SECONDS else outdated,), peak
    # A frequency that slides as the building yields makes no peak until it has settled.
    if slid := bool(shaken.modes and not shaken.modes[0] and late < coda_start):
        shaken = max(shaken, tracker.shaken(coda_start, end), key=lambda each: each.modes[0] is not None)

    if duration - event.end >= max(AMBIENT_SECONDS, AMBIENT_CYCLES * period):
        (ambient, *whole_ambient), changed_at = _latest_ambient(tracker, max(event.end, latest))
        if changed_at is not None:
            return (ambient, *whole_ambient, outdated), changed_at
        # Many sensors record only their own noise once the earthquake is over.
        if 2 * sum(map(bool, ambient.modes)) > sum(map(bool, shaken.modes)):
            brief = duration - event.end < SURE_CYCLES * period
            return (_without_mistaken(ambient, shaken, tracker.known) if brief else ambient, shaken), None

    # A weaker pulse can finish what the strongest began.
    if not slid and late < coda_start and shaken.modes and not tracker.measurement.above.all():
        coda = tracker.shaken(coda_start, end)
        if coda.modes[0] and coda.modes[0].from_ground and _has_fallen(coda, shaken, FUNDAMENTALS):
            return (coda,), None
    return (shaken,), None


def _has_fallen(later: Segment, earlier: Segment, modes: int) -> bool:
    """Whether so many of the lowest modes are clearly lower in the later segment, taken together."""
    falls = [
        max(other.frequency - one.frequency, 0) / np.hypot(one.frequency_sd, SLIGHT * one.frequency)
        for one, other in zip(later.modes[:modes], earlier.modes, strict=False)
        if one and other
    ]
    return float(np.dot(falls, falls)) > CLEAR_FALL + len(falls) / 2


def _without_mistaken(ambient: Segment, shaken: Segment, known: Sequence[Mode]) -> Segment:
    """A building is softest while it shakes. A much lower peak in the seconds after it is the ground ringing."""
    modes = tuple(
        None if now and then and now.frequency < (1 - MISTAKEN_FALL) * min(then.frequency, healthy.frequency) else now
        for now, then, healthy in zip(ambient.modes, shaken.modes, known, strict=True)
    )
    return replace(ambient, modes=modes)
