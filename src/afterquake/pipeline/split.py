"""Split a window at its earthquake, and choose the stretches that show the building as it is now."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.mode import Mode
from afterquake.core.shaking import Event
from afterquake.core.window import Sighting, Window
from afterquake.oma.tracking.falls import MOST_MODES
from afterquake.pipeline.stretches import Stretches

CALM_SECONDS, CALM_CYCLES = 30.0, 25  # the least calm after an earthquake that is worth reading
SHAKEN_SECONDS, SHAKEN_CYCLES = 12.0, 14
AFTER_PEAK_SECONDS = 6.0  # less shows only the building as it was before
FRAGMENT_SECONDS = 8.0
LATEST_SECONDS, LATEST_CYCLES = 900.0, 500
SURE_CYCLES, MISTAKEN_FALL = 100, 0.1
CLEAR_FALL = 6.0  # the sum of the modes' squared standard scores, less their mean
SLIGHT = 0.002  # of a frequency
MODES_COMPARED, SAME_FREQUENCY = 3, 2.5  # standard deviations


def split(checked: Measurement, building: Building, event: Event | None, known: Sequence[Mode]) -> Window:
    """`checked` holds the sensors that passed their checks."""
    stretches = Stretches(checked, building, known)
    measurement = stretches.measurement
    if not measurement.above.any():
        return Window(building, measurement, 0.0, event)
    # The end of a long record is the building as it is now, and more would add little.
    period = 1 / min((mode.frequency for mode in known), default=1.0)
    latest = max(measurement.duration - max(LATEST_SECONDS, LATEST_CYCLES * period), 0.0)
    if event is None or event.steady:
        sightings, changed_at = _latest_calm(stretches, latest)
    else:
        sightings, changed_at = _after(event, stretches, latest, period)
    return Window(building, measurement, sightings[0].amplitude, event, sightings, changed_at)


def _latest_calm(stretches: Stretches, first: float) -> tuple[tuple[Sighting, ...], float | None]:
    """The calm from this second to the end. If the frequencies fell in it, what follows that second comes first."""
    whole, fall = stretches.calm_from(first), stretches.fall_from(first)
    if fall is None or not (fall.sure or stretches.recorded_from(fall.seconds) > SHAKEN_SECONDS):
        return (whole,), None
    rest = stretches.calm_from(fall.seconds)
    # A coda that fades into the sensors' noise loses its modes too.
    faded = not rest.modes[0] and rest.amplitude < whole.amplitude / 2
    changed = _has_fallen(rest, whole, MOST_MODES) or (
        fall.sure and not faded and bool(rest.modes[0]) != bool(whole.modes[0])
    )
    return ((rest, whole), fall.seconds) if changed else ((whole,), None)


def _after(
    event: Event, stretches: Stretches, latest: float, period: float
) -> tuple[tuple[Sighting, ...], float | None]:
    """Damage is done by the time of the last shock's peak, so what follows that peak shows it."""
    duration, shortest = stretches.measurement.duration, max(SHAKEN_SECONDS, SHAKEN_CYCLES * period)
    peak = stretches.peak_from(event.last_shock)
    end = min(max(event.end, peak + shortest), duration)
    late, coda_start = max(min(peak, end - shortest), 0.0), min(event.strong_end, end - shortest)
    shaken = stretches.shaken(late, end)
    outdated = replace(shaken, modes=(None,) * len(shaken.modes))  # only its amplitude still counts
    if stretches.recorded_from(peak) < AFTER_PEAK_SECONDS:
        # It can still show earlier damage, unless it is a mere fragment.
        return (shaken if stretches.shaking_from(event.last_shock) >= FRAGMENT_SECONDS else outdated,), peak
    # A frequency that slides as the building yields makes no peak until it has settled.
    if slid := bool(shaken.modes and not shaken.modes[0] and late < coda_start):
        shaken = max(shaken, stretches.shaken(coda_start, end), key=lambda each: each.modes[0] is not None)

    if duration - event.end >= max(CALM_SECONDS, CALM_CYCLES * period):
        (calm, *whole_calm), changed_at = _latest_calm(stretches, max(event.end, latest))
        if changed_at is not None:
            return (calm, *whole_calm, outdated), changed_at
        # Many sensors record only their own noise once the earthquake is over.
        if 2 * sum(map(bool, calm.modes)) > sum(map(bool, shaken.modes)):
            brief = duration - event.end < SURE_CYCLES * period
            return (_without_mistaken(calm, shaken, stretches.known) if brief else calm, shaken), None

    if slid or not any(mode and mode.from_ground for mode in shaken.modes):
        return (shaken,), None
    # A weaker pulse can finish what the strongest began.
    coda = stretches.shaken(coda_start, end) if late < coda_start else shaken
    if coda.modes[0] and coda.modes[0].from_ground and _has_fallen(coda, shaken, MODES_COMPARED):
        return (coda,), None
    whole = stretches.shaken(event.last_shock, end) if event.last_shock < late else shaken
    return (whole if _unchanged(whole, shaken) else shaken,), None


def _has_fallen(later: Sighting, earlier: Sighting, modes: int) -> bool:
    """Whether so many of the lowest modes are clearly lower in the later stretch, taken together."""
    falls = [
        max(other.frequency - one.frequency, 0) / np.hypot(one.frequency_sd, SLIGHT * one.frequency)
        for one, other in zip(later.modes[:modes], earlier.modes, strict=False)
        if one and other
    ]
    return float(np.dot(falls, falls)) > CLEAR_FALL + len(falls) / 2


def _without_mistaken(calm: Sighting, shaken: Sighting, known: Sequence[Mode]) -> Sighting:
    """A building is softest while it shakes. In a short calm, a peak well below that is the ground's own ringing."""
    modes = tuple(
        None if now and then and now.frequency < (1 - MISTAKEN_FALL) * min(then.frequency, healthy.frequency) else now
        for now, then, healthy in zip(calm.modes, shaken.modes, known, strict=True)
    )
    return replace(calm, modes=modes)


def _unchanged(whole: Sighting, late: Sighting) -> bool:
    """Whether the whole earthquake shows the modes of its later part, only more sharply."""
    pairs = [(one, other) for one, other in zip(whole.modes, late.modes, strict=True) if other and other.from_ground]
    return all(
        one and abs(one.frequency - other.frequency) < SAME_FREQUENCY * other.frequency_sd
        for one, other in pairs[:MODES_COMPARED]
    )
