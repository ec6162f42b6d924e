"""Split a window at its earthquake, and find the known modes in each stretch that shows the building as it is now."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afterquake.identify.tracking.falls import MOST_MODES, last_fall
from afterquake.identify.tracking.track import track_modes
from afterquake.nouns.arrays import Floats, Integers
from afterquake.nouns.building import Building
from afterquake.nouns.measurement import Measurement
from afterquake.nouns.mode import Mode, TrackedMode
from afterquake.nouns.shaking import Event
from afterquake.nouns.window import Sighting, Window
from afterquake.pipeline.recall import Recall
from afterquake.signals.envelope import block_moments, runs

CALM_SECONDS, CALM_CYCLES = 30.0, 25  # the least calm after an earthquake that is worth reading
SHAKEN_SECONDS, SHAKEN_CYCLES = 12.0, 14
AFTER_PEAK_SECONDS = 6.0  # less shows only the building as it was before
LATEST_SECONDS, LATEST_CYCLES = 900.0, 500
STILL_FADING = 4.0  # in energy, from a stretch's first third to its last
SURE_CYCLES, MISTAKEN_FALL = 100, 0.1
CLEAR_FALL = 6.0  # the sum of the modes' squared standard scores, less their mean
SLIGHT = 0.002  # of a frequency
LONG_GAP_SECONDS = 1.0
MODES_COMPARED, SAME_FREQUENCY = 3, 2.5  # standard deviations


def split(
    checked: Measurement, building: Building, event: Event | None, known: Sequence[Mode], recall: Recall | None = None
) -> Window:
    """`checked` holds the sensors that passed their checks."""
    measurement, recall = _prepared(checked), recall or Recall()
    above = measurement.above
    if not above.any():
        return Window(building, measurement, 0.0, event)
    energy = np.nan_to_num(block_moments(measurement.acceleration, measurement.sample_rate)[1])[above].mean(0)
    blocks_a_second = len(energy) / measurement.duration

    def sighting(first: float, last: float, shaken: bool) -> Sighting:
        blocks = energy[int(first * blocks_a_second) : int(np.ceil(last * blocks_a_second))]
        # Weighted by itself, so that a long quiet tail does not dilute it.
        amplitude = float(np.sqrt((blocks @ blocks + 1e-60) / (blocks.sum() + 1e-30)))
        if not shaken:
            # The ground may still be ringing after the event, at frequencies of its own.
            thirds = np.array_split(blocks, 3)
            driven = first > 0 and not above.all() and thirds[0].sum() > STILL_FADING * thirds[-1].sum()
            return Sighting(_tracked(measurement.between(first, last), building, known, driven), amplitude, False)
        # Prepared on its own, the shaking reads the same however much calm follows it.
        part = checked.between(first, last)
        return Sighting(
            recall.result("modes", part, lambda: _tracked(_prepared(part), building, known, True)), amplitude, True
        )

    def settled(first: float) -> tuple[Sighting, float | None]:
        """The calm from this second to the end; or only from a fall of the frequencies in it, and that second."""
        whole, part = sighting(first, measurement.duration, False), measurement.between(first, measurement.duration)
        if (fall := last_fall(part.acceleration[above], part.sample_rate, _as_seen(known, part, building))) is None:
            return whole, None
        rest = sighting(first + fall.seconds, measurement.duration, False)
        if not fall.sure and part.duration - fall.seconds < SHAKEN_SECONDS:
            return whole, None
        changed = _has_fallen(rest, whole, MOST_MODES) or (fall.sure and bool(rest.modes[0]) != bool(whole.modes[0]))
        return (rest, first + fall.seconds) if changed else (whole, None)

    # The end of a long record is the building as it is now, and more would add little.
    period = 1 / min((mode.frequency for mode in known), default=1.0)
    latest = max(measurement.duration - max(LATEST_SECONDS, LATEST_CYCLES * period), 0.0)
    if event is None or event.steady:
        calm, changed_at = settled(latest)
        return Window(building, measurement, calm.amplitude, event, (calm,), changed_at)

    # Damage is done by the time of the last shock's peak, so what follows that peak shows it.
    shock = min(int(event.last_shock * blocks_a_second), len(energy) - 1)
    shortest, peak = (
        max(SHAKEN_SECONDS, SHAKEN_CYCLES * period),
        (shock + int(energy[shock:].argmax())) / blocks_a_second,
    )
    end = min(max(event.end, peak + shortest), measurement.duration)
    late = max(min(peak, end - shortest), 0.0)
    shaken = sighting(late, end, True)
    if (
        np.count_nonzero(measurement.between(peak, measurement.duration).acceleration[-1])
        < AFTER_PEAK_SECONDS * measurement.sample_rate
    ):
        return Window(
            building, measurement, shaken.amplitude, event, (replace(shaken, modes=(None,) * len(known)),), peak
        )
    sightings = [shaken]
    if measurement.duration - event.end >= max(CALM_SECONDS, CALM_CYCLES * period):
        calm, changed_at = settled(max(event.end, latest))
        if changed_at is not None:
            return Window(
                building,
                measurement,
                calm.amplitude,
                event,
                (calm, replace(shaken, modes=(None,) * len(known))),
                changed_at,
            )
        # Many sensors record only their own noise once the earthquake is over.
        if 2 * sum(map(bool, calm.modes)) > sum(map(bool, shaken.modes)):
            brief = measurement.duration - event.end < SURE_CYCLES * period
            sightings.insert(0, _without_mistaken(calm, shaken, known) if brief else calm)
    # A frequency that slides as the building yields makes no peak until it has settled, and a weaker pulse can
    # finish what the strongest began.
    if (
        known
        and late < (coda_start := min(event.strong_end, end - shortest))
        and (sightings[0].shaken or not shaken.modes[0])
    ):
        coda = sighting(coda_start, end, True)
        if coda.modes[0] and (
            not shaken.modes[0] or (coda.modes[0].from_ground and _has_fallen(coda, shaken, MODES_COMPARED))
        ):
            sightings[-1] = coda
    if sightings[0] is shaken and event.last_shock < late and any(mode and mode.from_ground for mode in shaken.modes):
        whole = sighting(event.last_shock, end, True)
        sightings = [whole] if _unchanged(whole, shaken) else sightings
    return Window(building, measurement, sightings[0].amplitude, event, tuple(sightings))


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


def _prepared(measurement: Measurement) -> Measurement:
    """A gap in one channel is made a gap in all, for otherwise it would look like a loss of gain."""
    measurement = measurement.without([sensor.channel for sensor in measurement.sensors if sensor.axis == "z"])
    values = measurement.acceleration
    means = values.mean(axis=1, keepdims=True)
    if np.isfinite(means).all():
        return replace(measurement, acceleration=values - means)
    whole = np.isfinite(values).all(axis=0)
    means = values[:, whole].sum(axis=1, keepdims=True) / max(whole.sum(), 1)
    return replace(measurement, acceleration=np.where(whole, values - means, 0))


def _rows(part: Measurement, building: Building) -> Integers:
    """The place among the building's sensors of each one above the ground."""
    place = {sensor.channel: row for row, sensor in enumerate(building.sensors)}
    return np.array([place[channel] for channel in part.channels])[part.above]


def _as_seen(known: Sequence[Mode], part: Measurement, building: Building) -> list[Mode]:
    rows = _rows(part, building)
    return [replace(mode, shape=mode.shape[rows] * (1 if part.synchronised else np.nan)) for mode in known]


def _tracked(
    part: Measurement, building: Building, known: Sequence[Mode], shaken: bool
) -> tuple[TrackedMode | None, ...]:
    values = part.acceleration
    if (silent := values[0] == 0).any():
        starts, stops = runs(silent & ~values.any(axis=0))
        long = stops - starts > LONG_GAP_SECONDS * part.sample_rate
        edges = np.bincount(starts[long], minlength=len(silent) + 1) - np.bincount(
            stops[long], minlength=len(silent) + 1
        )
        values = values[:, np.cumsum(edges)[:-1] == 0]
    above, rows, seen = part.above, _rows(part, building), _as_seen(known, part, building)
    ground = replace(part, acceleration=values).ground()
    found = track_modes(values if above.all() else values[above], part.sample_rate, seen, ground, shaken)

    def placed(entries: Floats, blank: float) -> Floats:
        everywhere = np.full((len(building.sensors), *entries.shape[1:]), blank)
        everywhere[rows] = entries
        return everywhere

    return tuple(
        mode
        and replace(
            mode,
            shape=placed(mode.shape, np.nan),
            quadrature=None if mode.quadrature is None else placed(mode.quadrature, np.nan),
            spread=np.vstack([mode.spread[:1], placed(mode.spread[1:], 0.0)]),
        )
        for mode in found
    )
