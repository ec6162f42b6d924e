"""Baseline correction of the event, and the channels that can be integrated through it.

Steps in the baseline are those of Boore (2001), Bull. Seismol. Soc. Am. 91, 1199-1211.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.fft import prev_fast_len

from afterquake.core.arrays import Floats
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import Event
from afterquake.response.floors import HORIZONTAL
from afterquake.signals.envelope import largest
from afterquake.signals.gaps import BRIDGEABLE_GAP, bridge_gaps, runs
from afterquake.signals.integration import SineSeries, without_offset
from afterquake.signals.offsets import Step, without_steps

# All in seconds.
MARGIN = 30.0
LEAST_QUIET = 5.0
LONG_GAP = 2.0
LONGEST_PERIOD = 0.2  # a storey

LOUD_SHARE = 0.25  # of a channel's peak


@dataclass(frozen=True, eq=False)
class CorrectedEvent:
    part: Measurement  # with its gaps bridged, and its offsets and their steps removed
    broken: set[str]  # the channels with a gap in the strong motion
    steps: list[Step]

    @cached_property
    def whole(self) -> Measurement:
        """The channels that can be integrated."""
        return self.part.without(self.broken)

    @cached_property
    def series(self) -> SineSeries:
        """Of those channels."""
        return SineSeries.of(self.whole.acceleration, self.whole.sample_rate)


def corrected_event(measurement: Measurement, event: Event, margin: float = MARGIN) -> CorrectedEvent:
    rate, first = measurement.sample_rate, max(event.onset - margin, 0.0)
    samples = measurement.between(first, event.end + margin).acceleration.shape[1]
    # A little of the quiet buys a length that transforms several times faster.
    if (spare := (samples - prev_fast_len(samples, real=True)) / rate) < event.onset - first - LEAST_QUIET:
        first = round(first * rate) / rate + spare
    part = measurement.between(first, event.end + margin)
    # With no quiet to spare, the last instant of the coda does as much.
    shorter = prev_fast_len(part.acceleration.shape[1]) / rate
    if first + shorter > event.strong_end + LEAST_QUIET:
        part = part.between(0, shorter)
    broken: set[str] = set()
    if not np.isfinite(part.acceleration).all():
        part = _up_to_a_late_gap(part, event.strong_end - first)
        part, broken = _bridged(part, ((event.onset - first) * rate, (event.strong_end - first) * rate))
    values, steps = without_offset(part.acceleration), []
    for rows in filter(None, map(part.rows_along, HORIZONTAL)):
        levelled, found = without_steps(values[rows], rate)
        if found:
            values[rows] = levelled
            steps += [replace(step, row=rows[step.row]) for step in found if step.removed]
    return CorrectedEvent(replace(part, acceleration=values), broken, steps)


def _up_to_a_late_gap(part: Measurement, strong_end: float) -> Measurement:
    """A gap in the coda loses the velocity, which would pass for drift. What follows it can go, if it sways less."""
    rate, missing = part.sample_rate, ~np.isfinite(part.acceleration[part.horizontal])
    starts, stops = runs(missing[~missing.all(axis=1)].sum(axis=0) > 0)
    long = stops - starts > max(BRIDGEABLE_GAP * rate, 1)
    late = np.flatnonzero(long & (starts > max(strong_end - 1, LEAST_QUIET) * rate))
    if not late.size:
        return part
    start, stop = starts[late[0]], stops[late[0]]
    kept, rest = part.between(0, start / rate), part.between(stop / rate, part.duration)
    gapped = part.acceleration[part.horizontal][missing[:, start] & ~missing.all(axis=1)]
    if stop - start > LONG_GAP * rate and any(_loud_around(row - np.nanmean(row), start, stop, rate) for row in gapped):
        return part
    return kept if rest.duration < LEAST_QUIET or (_sways(rest) <= _sways(kept)).all() else part


def _sways(part: Measurement) -> Floats:
    """Roughly, the top's peak displacement past the lowest sensor along each direction."""
    values = bridge_gaps(part.acceleration)
    along = filter(None, map(part.rows_along, HORIZONTAL))
    relative = np.array([values[rows[-1]] - (len(rows) > 1) * values[rows[0]] for rows in along])
    corner = 1 / (1 + LONGEST_PERIOD * max(sensor.floor for sensor in part.sensors))
    return largest(SineSeries.of(relative, part.sample_rate).displacement(corner))


def _bridged(part: Measurement, strong: tuple[float, float]) -> tuple[Measurement, set[str]]:
    """`strong` holds the samples between which the motion is strong."""
    part = part.without(np.compress(~np.isfinite(part.acceleration).any(axis=1), part.channels).tolist())
    values, rate = np.array(part.acceleration, dtype=float), part.sample_rate
    broken = set()
    for row in np.flatnonzero(~np.isfinite(values.sum(axis=1))):
        missing = ~np.isfinite(values[row])
        values[row] -= values[row, ~missing].mean()
        for start, stop in zip(*runs(missing), strict=True):
            if stop - start > max(BRIDGEABLE_GAP * rate, 1):
                # A line across a long gap would add velocity that was never there.
                values[row, start:stop] = 0.0
                hidden = min(stop, strong[1]) - max(start, strong[0])
                if hidden > LONG_GAP * rate or _loud_around(values[row], start, stop, rate):
                    broken.add(part.channels[row])
    return replace(part, acceleration=bridge_gaps(values)), broken


def _loud_around(channel: Floats, start: int, stop: int, sample_rate: float) -> bool:
    size = np.abs(channel)
    reach = round(sample_rate)
    return bool(np.nanmax(size[max(start - reach, 0) : stop + reach]) > LOUD_SHARE * np.nanmax(size))
