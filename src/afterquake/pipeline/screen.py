"""Check the sensors, and make the window that a method sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.mode import Mode
from afterquake.core.problem import SensorProblem
from afterquake.core.record import Record
from afterquake.core.shaking import Event
from afterquake.core.window import Window
from afterquake.pipeline.match import match_channels
from afterquake.pipeline.split import split
from afterquake.quality.polarity import check_against_ground
from afterquake.quality.shapes import check_shapes
from afterquake.quality.signal_checks import check_signals
from afterquake.response.coverage import SHORT_GAP
from afterquake.response.event import find_event
from afterquake.signals.envelope import block_length, block_moments, quantile
from afterquake.signals.gaps import bridge_gaps
from afterquake.signals.splices import find_splices

MOST_CHANGED_SENSORS = 3
SPLICE_MARGIN = 10.0  # seconds around the strong motion
BRIEF_RISE = 25.0  # in energy, over the median second
COSTLY_GAP = 0.2  # of the time that the other sensors recorded


@dataclass(frozen=True, eq=False)
class Screened:
    matched: Measurement  # every sensor in the record
    measurement: Measurement  # those that passed
    problems: tuple[SensorProblem, ...]
    event: Event | None
    splices: tuple[float, ...] = ()  # the seconds at which rows were deleted from the shaking

    def besides(self, problems: Sequence[SensorProblem]) -> "Screened":
        named = {problem.channel for problem in problems}
        measurement = self.measurement.without([problem.channel for problem in problems if problem.excluded])
        earlier = tuple(problem for problem in self.problems if problem.channel not in named)
        return replace(self, measurement=measurement, problems=(*earlier, *problems))


def screen(record: Record, building: Building) -> Screened:
    """The checks that need no baseline."""
    measurement = match_channels(record, building)
    present = set(measurement.channels)
    missing = tuple(
        SensorProblem(sensor.channel, "missing", f"{sensor.channel} is not in the record.")
        for sensor in building.sensors
        if sensor.channel not in present
    )
    screened = Screened(measurement, measurement, missing, None).besides(check_signals(measurement))
    if any(problem.problem == "gapped" and not problem.excluded for problem in screened.problems):
        screened = screened.besides(_costly_gaps(screened.measurement))
    event = find_event(screened.measurement, building)
    gapped = _with_splices_as_gaps(replace(screened, event=event))
    if event is None:
        return gapped
    problems = check_against_ground(gapped.measurement)
    if problems and gapped.measurement is not screened.measurement:
        # A sudden failure can pass for a splice, and either the jump or its gap can make a sound sensor look faulty.
        named = {problem.channel for problem in check_against_ground(screened.measurement)}
        return gapped.besides([problem for problem in problems if problem.channel in named])
    return gapped.besides(problems)


def _with_splices_as_gaps(screened: Screened) -> Screened:
    """Rows that were deleted from an earthquake may have held its peak, and the jump would pass for drift."""
    measurement, rate, sensors = screened.measurement, screened.measurement.sample_rate, screened.measurement.sensors
    ground = [row for axis in "xy" for row in measurement.rows_along(axis)[:1] if not sensors[row].floor]
    floors = sorted(np.flatnonzero(measurement.horizontal & measurement.above), key=lambda row: sensors[row].floor)
    if not floors or not (strong := _strongest(measurement.acceleration[floors[-1]], rate, screened.event)):
        return screened
    first, last = round(max(strong[0] - SPLICE_MARGIN, 0) * rate), round((strong[1] + SPLICE_MARGIN) * rate)
    part = measurement.acceleration[:, first:last]
    splices = first + find_splices(part[ground], part[floors])
    if not splices.size:
        return screened
    values, reach = measurement.acceleration.copy(), int(SHORT_GAP * rate / 2) + 1
    for sample in splices:
        values[:, max(sample - reach, 0) : sample + reach] = np.nan
    when = f"at {measurement.start + splices[0] / rate:.1f} s, as if rows had been deleted, which was taken as a gap"
    problems = [SensorProblem(name, "gapped", f"{name} jumps {when}.", False) for name in measurement.channels]
    gapped = replace(measurement, acceleration=values)
    return replace(screened, measurement=gapped, splices=tuple((splices / rate).tolist())).besides(problems)


def _strongest(top: Floats, rate: float, event: Event | None) -> tuple[float, float] | None:
    """The seconds of the strong motion. What is left of an earthquake can be too brief for an event, like a blow."""
    if event:
        return None if event.steady else (event.onset, event.strong_end)
    energy = bridge_gaps(block_moments(top[None], rate)[1])[0]
    second = float(energy.argmax() * block_length(len(top), rate) / rate)
    return (second, second) if energy.max() > BRIEF_RISE * quantile(energy, 0.5) else None


def window_of(screened: Screened, building: Building, healthy: Sequence[Mode]) -> tuple[Screened, Window]:
    """Split the record and find the healthy modes in it.

    A sensor that no longer shows them as it did spoils them all. Only then is the record split again, without it.
    """
    window = split(screened.measurement, building, screened.event, healthy)
    for attempt in range(MOST_CHANGED_SENSORS):
        # In ambient vibration, the ground can vouch for the other sensors only where it is what moves the building.
        driven = not (attempt or screened.event) and any(mode and mode.from_ground for mode in window.modes)
        against_ground = check_against_ground(screened.measurement) if driven else ()
        if not window.segments or not (
            problems := against_ground
            or check_shapes(building.sensors, _above_the_base(healthy, building), window.modes)
        ):
            break
        screened = screened.besides(problems)
        if not (against_ground or problems[0].excluded):
            screened = replace(screened, measurement=replace(screened.measurement, synchronised=False))
        window = split(screened.measurement, building, screened.event, healthy)
    return screened, window


def _above_the_base(modes: Sequence[Mode], building: Building) -> list[Mode]:
    """The base's part in a mode changes with the soil and with what drives it, so it cannot show a sensor's fault."""
    base = np.array([not sensor.floor for sensor in building.sensors])
    return [replace(mode, shape=np.where(base, np.nan, mode.shape)) for mode in modes]


def _costly_gaps(measurement: Measurement) -> list[SensorProblem]:
    """Modes come from the time that all sensors share, so one with long gaps costs more than it gives."""
    present = np.isfinite(measurement.acceleration)
    usual = present.mean(axis=0) > 0.5
    shares = 1 - present[:, usual].mean(axis=1) if usual.any() else np.zeros(len(present))
    return [
        SensorProblem(channel, "gapped", f"{channel} lacks {share:.0%} of the record, and was left out.")
        for channel, share in zip(measurement.channels, shares, strict=True)
        if share > COSTLY_GAP
    ]
