"""Times within a record at which an earthquake would not have been judged, in seconds after its first sample.

A channel may keep sending after its sensor has died. So wherever there is cause to doubt them, some horizontal sensor
above the ground must show that it feels the building. The ground's motion cannot be told from noise.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import FELT_RMS
from afterquake.live.schedule import CHECK_OVERLAP, SHORTEST_GAP
from afterquake.quality.noise import SAMPLES_TO_JUDGE, clearness, nearest_peers
from afterquake.quality.signal_checks import check_signals
from afterquake.response.event import find_event
from afterquake.signals.envelope import block_length, block_moments
from afterquake.signals.gaps import runs

Span = tuple[float, float]

HOP_SECONDS = 5  # between pieces, which are twice as long
HIGHEST_HZ = 40.0  # a dead channel may still pick up the mains
FAINT = 0.5  # a clearness that noise does not reach
CLEAR = 7.0  # from less, a building often fades into its sensors' noise as the wind drops
STEP = 4.0  # in energy
BESIDE, FEWEST_BESIDE = 11, 8  # pieces before or after a silence, that tell how clearly the building shows
ALONE_SECONDS = 30  # within which the survivors of an outage must show it
STRONG_RMS = 0.05  # m/s2: less does no harm, and may rightly not set off the trigger
STILL_SHARE = 0.1  # of the loudest sensor's level: an earthquake moves every floor more
MARGIN_SECONDS = 10  # around strong motion


class Blindness(NamedTuple):
    spans: list[Span]
    goes_on: bool  # the sensors have stopped showing the building, and still do not at the record's end


def blind_times(measured: Measurement, building: Building, shaking_is_judged: bool, must_show: bool) -> Blindness:
    """With `must_show`, these sensors are known to feel the building in quiet. Padding at the ends is no part of it."""
    values, rate = measured.acceleration, measured.sample_rate
    sending = np.isfinite(values) & (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))[:, None]
    count, swaying = sending.sum(axis=0), measured.above & measured.horizontal
    inside = np.maximum.accumulate(count > 0) & np.maximum.accumulate(count[::-1] > 0)[::-1]
    levels = np.sqrt(np.nan_to_num(block_moments(values[swaying], rate)[1])).max(axis=0, initial=0)
    levels = np.resize(np.repeat(levels, block_length(len(count), rate)), len(count))

    blind, silent = ~sending[swaying].any(axis=0), np.zeros(len(count), bool)
    for first, last in _stretches(few := 2 * count <= len(building.sensors), rate):
        blind[first:last] |= ~sending[_sound(measured, first, last) & swaying, first:last].any(axis=0)
    hop = max(round(HOP_SECONDS * rate), SAMPLES_TO_JUDGE // 2)
    excused = np.where(few, ALONE_SECONDS, CHECK_OVERLAP if must_show else np.inf) * rate
    for first, last in _stretches(_vanished(measured, sending, levels, hop, excused), rate):
        silent[first:last] = not (_sound_throughout(measured, first, last, 2 * hop) & swaying).any()
    margin = round(MARGIN_SECONDS * rate)
    for first, last in [] if shaking_is_judged else _stretches(levels > STRONG_RMS, rate):
        if _is_earthquake(measured, building, first, last, margin):
            blind[max(first - margin, 0) : last + margin] = True
    spans = [(first / rate, last / rate) for first, last in _stretches((blind | silent) & inside, rate)]
    return Blindness(spans, bool(silent[-1]))


def _vanished(measured: Measurement, sending: Booleans, levels: Floats, hop: int, excused: Floats) -> Booleans:
    """Samples in which nothing of the building shows: suddenly, or for longer than is `excused` there."""
    found = np.zeros(len(levels), bool)
    if len(levels) < 2 * hop:
        return found
    clear = _clearness(measured, sending, hop)
    ambient = np.where(_pieces(levels, hop).max(axis=1) < FELT_RMS, np.nan_to_num(clear), 0)  # any sensor feels more
    for first, last in zip(*runs(clear < FAINT), strict=True):
        # It began and ended somewhere in the hop beyond its outer pieces, and the next pieces lie half within it.
        begin, end = max(first * hop - hop // 2, 0), (last + 1) * hop + hop // 2 if last < len(clear) else len(found)
        sides = range(max(first - BESIDE - 1, 0), first - 1), range(last + 1, min(last + 1 + BESIDE, len(clear)))
        is_sudden = any(
            (usual := ambient[side].min()) >= CLEAR
            or (usual >= FAINT and _has_stepped(measured, slice(begin, end), slice(side.start * hop, side.stop * hop)))
            for side in sides
            if len(side) >= FEWEST_BESIDE
        )
        found[begin:end] |= is_sudden or end - begin >= excused[(begin + end) // 2]
    return found


def _has_stepped(measured: Measurement, silence: slice, beside: slice) -> bool:
    """Whether every sensor's level is another. A lull leaves the least lively of them at its own noise."""
    values, rate = measured.acceleration[measured.horizontal], measured.sample_rate
    within, without = (np.median(block_moments(values[:, part], rate)[1], axis=1) for part in (silence, beside))
    return bool(((within > STEP * without) | (without > STEP * within)).all())


def _clearness(measured: Measurement, sending: Booleans, hop: int) -> Floats:
    """Of the building in each piece, by the sensor that shows it best. NaN where none sent most of the piece."""
    values, rows = measured.acceleration, np.flatnonzero(measured.horizontal & sending.any(axis=1)).tolist()
    best = np.full(len(_pieces(values[0], hop)), np.nan)
    for row in sorted(filter(measured.above.__getitem__, rows), key=lambda row: -measured.sensors[row].floor):
        peer = next((values[peer] for peer in nearest_peers(measured, row, rows)), np.zeros(values.shape[1]))
        clear = clearness(_pieces(values[row], hop), _pieces(peer, hop), HIGHEST_HZ / measured.sample_rate)
        best = np.fmax(best, np.where(_pieces(sending[row], hop).mean(axis=1) > 0.75, clear, np.nan))
        if (best >= FAINT).all():  # usually after the first
            break
    return best


def _is_earthquake(measured: Measurement, building: Building, first: int, last: int, margin: int) -> bool:
    """Of strong motion that too few sensors felt for the trigger. Work on one floor leaves sound sensors still."""
    levels = np.nan_to_num(np.sqrt(block_moments(measured.acceleration[:, first:last], measured.sample_rate)[1]))
    levels = levels.mean(axis=1) * (measured.above & measured.horizontal)
    shaken = levels > STILL_SHARE * levels.max()
    still = _sound(measured, first, max(last, first + SAMPLES_TO_JUDGE))[~shaken & (levels > 0)]
    if 2 * still.sum() > len(still):
        return False
    around = measured.without(np.array(measured.channels)[~shaken].tolist())
    around = replace(around, acceleration=around.acceleration[:, max(first - 3 * margin, 0) : last + 3 * margin])
    event = find_event(around, building)
    return event is not None and not event.steady


def _sound(measured: Measurement, first: int, last: int) -> Booleans:
    """The sensors that pass their checks in these samples."""
    part = replace(measured, acceleration=measured.acceleration[:, first:last])
    present = np.isfinite(part.acceleration).any(axis=1)
    if part.acceleration.shape[1] < SAMPLES_TO_JUDGE or not present.any():
        return np.zeros(len(measured.sensors), bool)
    failed = [one.channel for one in check_signals(part) if one.excluded and one.problem != "clipped"]
    return present & ~np.isin(measured.channels, failed)


def _sound_throughout(measured: Measurement, first: int, last: int, unsure: int) -> Booleans:
    """In both halves, since noise may pass once by chance. The `unsure` samples at each end are left out."""
    half, middle = max((last - first) // 2 - unsure, SAMPLES_TO_JUDGE), (first + last) // 2
    return _sound(measured, max(middle - half, first), middle) & _sound(measured, middle, min(middle + half, last))


def _pieces(row: np.ndarray, hop: int) -> np.ndarray:
    return sliding_window_view(row, 2 * hop)[::hop]


def _stretches(mask: Booleans, rate: float) -> list[tuple[int, int]]:
    return [(first, last) for first, last in np.array(runs(mask)).T.tolist() if last - first >= SHORTEST_GAP * rate]
