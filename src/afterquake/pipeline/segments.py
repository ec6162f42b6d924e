"""Finding the known modes in any segment of one window."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.mode import Mode, TrackedMode
from afterquake.core.window import Segment
from afterquake.oma.tracking.falls import Fall, last_fall
from afterquake.oma.tracking.soil import like_for_like
from afterquake.oma.tracking.track import track_modes
from afterquake.signals.envelope import block_moments
from afterquake.signals.gaps import runs

LONG_GAP_SECONDS = 1.0


class SegmentTracker:
    """`checked` holds the sensors that passed their checks. Times are in seconds after its first sample."""

    def __init__(self, checked: Measurement, building: Building, known: Sequence[Mode]) -> None:
        self._prepared, self.known = _prepared(checked), known
        self.measurement = self._prepared.without([each.channel for each in checked.sensors if each.axis == "z"])
        self._checked, self._building = checked, building

    @cached_property
    def _energy(self) -> Floats:
        variances = block_moments(self.measurement.acceleration, self.measurement.sample_rate)[1]
        return np.nan_to_num(variances)[self.measurement.above].mean(0)

    def peak_from(self, first: float) -> float:
        """When the floors move most."""
        seconds = self.measurement.duration / len(self._energy)
        block = min(int(first / seconds), len(self._energy) - 1)
        return (block + int(self._energy[block:].argmax())) * seconds

    def recorded_from(self, first: float) -> float:
        """The seconds of data, without the gaps."""
        return np.count_nonzero(self._from(first).acceleration[-1]) / self.measurement.sample_rate

    def shaking_from(self, first: float) -> int:
        """The seconds in which the floors reach a tenth of their peak."""
        energy = self._blocks(first, self.measurement.duration)
        return int(np.count_nonzero(energy > 0.01 * energy.max(initial=0)))

    def fall_from(self, first: float) -> Fall | None:
        part = self._from(first)
        seen = _as_seen(self.known, _rows(part, self._building)[part.above], part.synchronised)
        fall = last_fall(part.acceleration[part.above], part.sample_rate, seen)
        return fall and fall._replace(seconds=first + fall.seconds)

    def ambient_from(self, first: float) -> Segment:
        blocks = self._blocks(first, self.measurement.duration)
        return Segment(_tracked(self._from(first), self._building, self.known, False), _amplitude(blocks), False)

    def shaken(self, first: float, last: float) -> Segment:
        # Prepared on its own, the shaking reads the same however much ambient vibration follows it.
        modes = _tracked(_prepared(self._checked.between(first, last)), self._building, self.known, True)
        return Segment(modes, _amplitude(self._blocks(first, last)), True)

    def _from(self, first: float) -> Measurement:
        return self._prepared.between(first, self.measurement.duration)

    def _blocks(self, first: float, last: float) -> Floats:
        blocks_a_second = len(self._energy) / self.measurement.duration
        return self._energy[int(first * blocks_a_second) : int(np.ceil(last * blocks_a_second))]


def _amplitude(energy: Floats) -> float:
    """Weighted by itself, so that a long quiet tail does not dilute it."""
    return float(np.sqrt((energy @ energy + 1e-60) / (energy.sum() + 1e-30)))


def _prepared(measurement: Measurement) -> Measurement:
    """A gap in one channel is made a gap in all, for otherwise it would look like a loss of gain."""
    measurement = measurement.without([each.channel for each in measurement.sensors if each.axis == "z" and each.floor])
    values = measurement.acceleration
    means = values.mean(axis=1, keepdims=True)
    if np.isfinite(means).all():
        return replace(measurement, acceleration=values - means)
    whole = np.isfinite(values).all(axis=0)
    means = values[:, whole].sum(axis=1, keepdims=True) / max(whole.sum(), 1)
    return replace(measurement, acceleration=np.where(whole, values - means, 0))


def _rows(part: Measurement, building: Building) -> Integers:
    """The place of each of its sensors among the building's."""
    place = {sensor.channel: row for row, sensor in enumerate(building.sensors)}
    return np.array([place[channel] for channel in part.channels])


def _as_seen(known: Sequence[Mode], rows: Integers, synchronised: bool) -> list[Mode]:
    """With shapes over these of the building's sensors."""
    return [
        replace(
            mode,
            shape=mode.shape[rows] * (1 if synchronised else np.nan),
            quadrature=None if mode.quadrature is None else mode.quadrature[rows],
        )
        for mode in known
    ]


def _tracked(
    part: Measurement, building: Building, known: Sequence[Mode], shaken: bool
) -> tuple[TrackedMode | None, ...]:
    values = part.acceleration
    if (silent := values[0] == 0).any():
        starts, stops = runs(silent & ~values.any(axis=0))
        long = stops - starts > LONG_GAP_SECONDS * part.sample_rate
        firsts, lasts = np.append(0, stops[long]), np.append(starts[long], len(silent))
        pieces = [values[:, first:last] for first, last in zip(firsts, lasts, strict=True)]
        # Ambient pieces can be joined. Across a join, an earthquake's response no longer follows from the ground.
        values = max(pieces, key=lambda piece: piece.size) if shaken else np.hstack(pieces)
    above = part.above
    rows = _rows(part, building)[np.argsort(~above, kind="stable")]
    seen = _as_seen(known, rows, part.synchronised)
    ground = replace(part, acceleration=values).ground()
    found = track_modes(
        values if above.all() else values[above], part.sample_rate, seen, ground, shaken, values[~above]
    )

    def placed(entries: Floats, blank: float) -> Floats:
        everywhere = np.full((len(building.sensors), *entries.shape[1:]), blank)
        everywhere[rows] = entries
        return everywhere

    modes = [
        mode
        and replace(
            mode,
            shape=placed(mode.shape, np.nan),
            quadrature=None if mode.quadrature is None else placed(mode.quadrature, np.nan),
            spread=np.vstack([mode.spread[:1], placed(mode.spread[1:], 0.0)]),
        )
        for mode in found
    ]
    return like_for_like(modes, known, building.sensors)
