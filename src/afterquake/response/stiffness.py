"""Each storey's stiffness through an earthquake, and what it lost between the record's start and its end."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import Event
from afterquake.response.first_mode import ModeHistory, follow_first_mode
from afterquake.response.floors import floor_levels
from afterquake.response.limits import drift_limits
from afterquake.response.states import State, first_state, last_states
from afterquake.response.sway_motions import Motions, inertia_weights, motions_along
from afterquake.signals.sway import first_frequency

MARGIN = 120.0  # seconds that are read on each side of a shock, and at the record's end
SHORTEST_QUIET = 10.0  # seconds
UNCRACKED_DRIFT = 0.0005  # concrete starts to soften for good at about this drift ratio
PASSING_SOFTENING = 0.2  # of the frequency, at the peak sway; it falls as the root of the sway
Z_95 = 1.645  # standard deviations that 95% of errors lie below
HARMLESS_SHARE = 0.25  # of the drift limit
LOST_IN_NOISE = 0.4  # the standard deviation of a run's drift, as a share of it
SECOND_MODE_SD = 1.5  # of every run's fall, over the most that one of them seems to gain
EXACT_FIT = 0.003
TOO_LATE_SHARE = 0.6  # of the peak sway


@dataclass(frozen=True, eq=False)
class Softening:
    """Of one direction. A run is the storeys between two floors that have sensors; a fall is a log ratio."""

    direction: str
    building: Building
    floors: tuple[int, ...]  # the top of each run
    motions: Motions  # of the strong motion
    history: ModeHistory
    before: State
    later: tuple[State, ...]  # after the strong motion, in order

    @property
    def after(self) -> State:
        return self.later[-1]

    @property
    def runs(self) -> list[tuple[int, int]]:
        """The first and the last storey of each."""
        return [(below + 1, top) for below, top in zip((0, *self.floors), self.floors, strict=False)]

    @cached_property
    def levels(self) -> Floats:
        """The height of every floor, from the base."""
        return floor_levels(self.building)

    @property
    def fall(self) -> tuple[float, float]:
        """Of the whole building's stiffness, which is twice that of its frequency; and its standard deviation."""
        before, after = self.before, self.after
        return 2 * float(before.values[0] - after.values[0]), 2 * float(np.hypot(before.sds[0], after.sds[0]))

    @cached_property
    def run_falls(self) -> tuple[Floats, Floats]:
        """Of each run's stiffness; and the standard deviation that the shape adds to that of `fall`."""
        before, after = (self.stiffness(each.frequency, each.shape) for each in (self.before, self.after))
        sds = 2 * np.hypot(self.before.sds, self.after.sds)[1:] / (self.before.shape + self.after.shape).clip(1e-9)
        # Where a run's drift is lost in the noise, it is taken to be as the whole building is.
        falls = np.where(sds < LOST_IN_NOISE, np.log(before / after).clip(-5, 5), self.fall[0])
        # No run stiffens. One that seems to shows the second mode in the first cycles, and that moves the others more.
        gain = max((min(self.fall[0], 0) - falls - sds).max(), 0)
        return falls, np.minimum(np.hypot(sds, SECOND_MODE_SD * gain), 1)

    @property
    def passing(self) -> float:
        """The fall that may yet pass, since the building sways further at the end than it did at the start."""
        peak = self.history.sways.max()
        return 2 * PASSING_SOFTENING * max(np.sqrt(self.after.sway / peak) - np.sqrt(self.before.sway / peak), 0.0)

    @property
    def harmless_sway(self) -> float:
        """In metres."""
        return _sway_at(_harmless_drift(self.building, self.direction), self.building, self.floors)

    @property
    def stayed_harmless(self) -> bool:
        """Whether the sway is known to have stayed within that."""
        return bool(self.motions.base.any() and self.history.sways.max() < self.harmless_sway)

    @property
    def starts_too_late(self) -> bool:
        """Whether the building may have been harmed before its first mode could be measured."""
        sways = self.history.sways
        # A change within the first window would have spoilt its fit.
        if self.before.windows[0] == 0 and self.history.misfits[0] < EXACT_FIT:
            return False
        return bool(sways[: self.before.windows[0] + 1].max() > max(TOO_LATE_SHARE * sways.max(), self.harmless_sway))

    @property
    def followed_to_the_end(self) -> bool:
        """Or until the motion faded. A mode that is lost in motion as strong as before may have moved far."""
        rest = self.history.sways[self.after.windows[-1] + 1 :]
        return bool(len(rest) < len(self.after.windows) or np.median(rest) < 2 * self.after.sway)

    @cached_property
    def shear_weights(self) -> Floats:
        """Runs by floors with sensors, from the base: each run's mean shear over the building's mass."""
        shears = np.cumsum(inertia_weights(self.building, self.floors)[::-1], axis=0)[::-1]
        return np.array([shears[first - 1 : last].mean(axis=0) for first, last in self.runs])

    def stiffness(self, frequencies: Floats | float, shapes: Floats) -> Floats:
        """Each run's shear over its drift in first modes of these frequencies and shapes (..., runs), to scale."""
        shapes = shapes.clip(1e-9)
        return np.square(frequencies)[..., None] * (shapes.cumsum(axis=-1) @ self.shear_weights[:, 1:].T) / shapes


def follow_stiffness(measurement: Measurement, building: Building, event: Event) -> tuple[Softening, ...]:
    """Follow the first mode through an earthquake, and set its end against its start.

    Parameters
    ----------
    measurement
        The sensors that passed their checks, in m/s2.
    building
        Its storeys' heights, and its masses if it gives them.
    event
        Where the earthquake lies in the measurement.

    Returns
    -------
    tuple of Softening
        One for each direction in which the first mode shows both before and after the strong motion.
    """
    return tuple(filter(None, (_softening(measurement, building, event, axis) for axis in "xy")))


def _softening(measurement: Measurement, building: Building, event: Event, axis: str) -> Softening | None:
    if not (found := motions_along(measurement, building, event, axis)):
        return None
    floors, motions = found
    rate, grounded = motions.sample_rate, motions.base.any()
    times = np.arange(len(motions.base)) / rate
    peak = abs(motions.floors[-1]).argmax() / rate
    wanted = times > times[-1] - MARGIN
    for first, last in ((event.onset,) * 2, (peak,) * 2, (event.last_shock, event.end)):
        wanted |= (times > first - MARGIN) & (times < last + MARGIN)
    plain = motions.at(wanted & ((times >= event.onset) & (times <= event.end) if grounded else motions.usable))
    if len(plain.base) < rate:
        return None
    near = first_frequency(plain.floors[-1], plain.base if grounded else None, rate, building.storeys)
    quiet = motions.floors[-1, wanted & (times < event.onset - 2)]
    at_first = first_frequency(quiet, None, rate, building.storeys) if len(quiet) > SHORTEST_QUIET * rate else 0.0
    history = follow_first_mode(motions.at(wanted), near, at_first)
    history = replace(history, times=times[wanted][(history.times * rate).astype(int).clip(0, wanted.sum() - 1)])
    if not (later := last_states(history, event)):
        return None
    sways = (_sway_at(drift, building, floors) for drift in (UNCRACKED_DRIFT, _harmless_drift(building, axis)))
    before = first_state(history, event.strong_end if grounded else event.onset, later[-1].sway, *sways)
    if before is None or _is_another_mode(history, before, later[-1]):
        return None
    strong = motions.at((times >= event.onset) & (times <= event.end) & wanted)
    return Softening(axis, building, floors, strong, history, before, tuple(later))


def _is_another_mode(history: ModeHistory, before: State, after: State) -> bool:
    """A building that twists can sway in two modes. If the higher one still shows beside the lower, nothing fell."""
    high, low = (abs(np.log(history.centres / each.frequency)).argmin() for each in (before, after))
    both = history.merits[:, [high, low]].min(axis=1) > 0.1
    return bool(high - low > 1 and history.shares[both].sum() > 1)


def _harmless_drift(building: Building, axis: str) -> float:
    return HARMLESS_SHARE * float(drift_limits(building, axis).min())


def _sway_at(drift: float, building: Building, floors: tuple[int, ...]) -> float:
    """The floors' mean displacement, weighted by height, when every storey drifts by this ratio."""
    levels = floor_levels(building)[list(floors)]
    return float(drift * levels @ levels / levels.sum())
