"""Whether all the shaking that a record points to is in it, from its start to its end.

A triggered record starts as the shaking builds, with the building still at rest, and ends in the coda. Any other edge
that lies in shaking, the edge of a gap included, may hide stronger motion than was recorded.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import FAINTEST_RMS, FELT_RMS, STILL_GROUND, Event
from afterquake.signals.envelope import block_energy, block_moments, quantile
from afterquake.signals.gaps import bridge_gaps, runs

# Seconds.
SHORT_GAP = 1.0  # the drift's own margin covers it
CODA_GAP = 10.0  # too short to hide an aftershock between two parts of one coda
BACKGROUND_REACH = 60
LONGEST_STRONG_SHAKING = 150
FIRST_INSTANT = 0.2
LONGEST_P_TO_S = 20  # until then, a lull may be only the wait for the S waves

# Ratios of amplitude; pairs are of the ground, then the floors, as shares of their peaks.
LOUD = 4.0  # to the background
BEYOND_LEARNT = 3.0
LULL = 3.0  # a fall by this much parts two shocks
BUILDING_UP = np.array([0.3, 0.1])
CODA, CODA_OF_FLOORS_ALONE = np.array([0.3, 0.5]), 0.3
DIED_AWAY = 0.04
STRONG_RMS = 0.2  # m/s2: more than a blow or a gust gives


@dataclass(frozen=True)
class Lapse:
    """Shaking that was not recorded, in seconds after the window's first sample."""

    kind: Literal["start", "gap", "end"]
    first: float
    last: float
    earthquake: bool  # the ground moved, and it was felt or cut the data; or else it may be a lorry, a gust or a blow

    @property
    def is_brief(self) -> bool:
        """It may hide a peak, and still leaves the building's states before and after the shaking to be seen."""
        return self.kind == "gap" and self.last - self.first <= 2 * SHORT_GAP

    def sentence(self, start: float) -> str:
        first, last = (f"{start + second:.1f}" for second in (self.first, self.last))
        span = f"at {first}" if first == last else f"from {first} to {last}"
        where = {
            "start": "The record starts after the shaking did",
            "gap": f"The record has a gap in the shaking, {span} s",
            "end": f"The record ends at {start + self.first:.0f} s, before the shaking did",
        }[self.kind]
        return (
            f"{where}, so the strongest motion may be missing. Fetch the whole record, or have the building inspected."
        )


def find_lapses(measurement: Measurement, event: Event | None, loudest_ambient: float) -> Iterator[Lapse]:
    """Find the edges of the data that lie in shaking.

    Parameters
    ----------
    measurement
        One window, in m/s2, with NaN for its gaps.
    event
        The earthquake that was found in it, if any.
    loudest_ambient
        The floors' highest RMS in the healthy records, in m/s2; zero if that is unknown.

    Yields
    ------
    Lapse
        Each stretch of shaking that was not recorded, in order of time.
    """
    horizontal, above, rate = measurement.horizontal, measurement.above, measurement.sample_rate
    groups = [rows for rows in (horizontal & ~above, horizontal & above) if rows.any()]
    if not groups or not (stretches := _recorded(measurement)):
        return
    parts = [measurement.acceleration[:, start:stop] for start, stop in stretches]
    levels = [_rms(block_energy(*block_moments(part, rate)), groups) for part in parts]
    pooled, firsts = np.hstack(levels), np.cumsum([0, *(level.shape[1] for level in levels)])
    burst = event if event and not event.steady else None

    def shaking(block: int, sample: int, ending: bool) -> bool:
        if _is_loud(pooled, block, ending):
            return True
        if burst is None:
            return _is_beyond(pooled, block, loudest_ambient)
        return burst.onset <= sample / rate <= min(burst.end, burst.strong_end + CODA_GAP)

    for after in range(len(stretches) + 1):
        start = stretches[after - 1][1] if after else 0
        stop = stretches[after][0] if after < len(stretches) else measurement.acceleration.shape[1]
        cut_off = after > 0 and shaking(firsts[after] - 1, start, True) and not _ends_in_coda(levels[after - 1])
        joined_late = after < len(stretches) and shaking(firsts[after], stop, False)
        if joined_late and after and stop - start < CODA_GAP * rate:
            joined_late = bool(levels[after][-1, 0] > levels[after - 1][-1, -3:].max())
        joined_late = joined_late and not _starts_at_rest(levels[after], _first_instant(parts[after], rate, groups))
        if cut_off or joined_late:
            kind: Literal["start", "end"] = "end" if cut_off else "start"
            inside = stop - start > SHORT_GAP * rate
            beside = pooled[:, max(firsts[after] - 3, 0) : firsts[after] + 3].max(axis=1)
            earthquake = (inside or beside.max() > FELT_RMS) and beside[0] > STILL_GROUND * beside[-1]
            yield Lapse("gap" if inside else kind, start / rate, stop / rate, bool(earthquake))


def _recorded(measurement: Measurement) -> list[tuple[int, int]]:
    """The samples between which most sensors have data."""
    present = np.isfinite(measurement.acceleration)
    if present.all():
        return [(0, present.shape[1])]
    starts, stops = runs(present[measurement.horizontal].mean(axis=0) > 0.5)
    parted = starts[1:] - stops[:-1] > SHORT_GAP * measurement.sample_rate
    edges = [*starts[:1], *starts[1:][parted]], [*stops[:-1][parted], *stops[-1:]]
    return [(int(start), int(stop)) for start, stop in zip(*edges, strict=True)]


def _rms(energy: Floats, groups: list[np.ndarray]) -> Floats:
    return np.sqrt([energy[rows].mean(axis=0) for rows in groups])


def _first_instant(values: Floats, sample_rate: float, groups: list[np.ndarray]) -> Floats:
    early = bridge_gaps(values[:, : round(CODA_GAP * sample_rate)])
    motion = early[:, : max(round(FIRST_INSTANT * sample_rate), 2)] - early.mean(axis=1, keepdims=True)
    return _rms((motion**2).mean(axis=1), groups)


def _is_loud(levels: Floats, block: int, ending: bool) -> bool:
    """Against the minute around it. Faint motion counts only where the ground and the floors share it."""
    near, now = (levels[:, max(block - reach, 0) : block + reach + 1] for reach in (BACKGROUND_REACH, 1))
    now, background = now.max(axis=1), np.minimum(quantile(near, 0.5), 3 * quantile(near, 0.1))
    loud = now > LOUD * background
    shared = loud[0] and now[-1] > LOUD / 2 * background[-1] and now[0] > FAINTEST_RMS / 2 and now.max() > FAINTEST_RMS
    # The floors can ring on after the ground, but they do not start without it, unless its sensor has failed.
    least = STRONG_RMS if ending and not loud[0] else FELT_RMS
    return bool(shared or (loud & (now > least)).any())


def _is_beyond(levels: Floats, block: int, loudest_ambient: float) -> bool:
    """A piece from the middle of an earthquake is steady, and only its level gives it away.

    Wind leaves the ground still, and goes on for longer.
    """
    ground, floors = levels[[0, -1], block]
    enduring = np.count_nonzero(levels[-1] > floors / LULL) > LONGEST_STRONG_SHAKING
    return bool(
        floors > max(FELT_RMS, BEYOND_LEARNT * loudest_ambient) and ground > STILL_GROUND * floors and not enduring
    )


def _own_shock(levels: Floats) -> Floats:
    """The levels from the first block to a lull, without a ground that stayed still."""
    levels = levels if levels[0].max() > STILL_GROUND * levels[-1].max() else levels[-1:]
    drive = levels[0]
    envelope = np.maximum(drive, np.maximum(np.roll(drive, -1), np.roll(drive, 1)))[1:-1]
    lulls = np.flatnonzero((envelope < drive[0] / LULL) & (drive[0] > FAINTEST_RMS / 2))
    return levels[:, : lulls[0] + 2] if lulls.size else levels


def _starts_at_rest(levels: Floats, first: Floats) -> bool:
    peaks = _own_shock(levels).max(axis=1)
    return bool((first[-len(peaks) :] < BUILDING_UP[-len(peaks) :] * peaks).all())


def _ends_in_coda(levels: Floats) -> bool:
    shock = _own_shock(levels[:, ::-1])
    last, peaks = shock[:, :2].max(axis=1), shock.max(axis=1)
    faded = (last < (CODA if len(shock) == 2 else CODA_OF_FLOORS_ALONE) * peaks).all()
    return bool(faded and (shock.shape[1] >= LONGEST_P_TO_S or last[0] < DIED_AWAY * peaks[0]))
