"""Times within a record at which an earthquake would not have been seen, in seconds after its first sample.

While most channels work, it would have been. When only a few are left, they may be the ones whose sensors are dead, so
one of them must show that it feels the building.
"""

from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Booleans
from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.live.schedule import SHORTEST_GAP, are_few
from afterquake.pipeline.examination import Examination
from afterquake.pipeline.screen import screen
from afterquake.quality.noise import SAMPLES_TO_JUDGE
from afterquake.signals.gaps import runs

Span = tuple[float, float]


def holes_of(examined: Examination, building: Building) -> list[Span]:
    """Of a file. What lies before its first sample or after its last is time between files, however it is padded."""
    if examined.screened is None:
        return []
    record, values = examined.record, examined.screened.matched.acceleration
    working = (np.isfinite(values) & (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))[:, None]).sum(0)
    inside = np.maximum.accumulate(working > 0) & np.maximum.accumulate(working[::-1] > 0)[::-1]
    holes, rate = [], record.sample_rate
    for first, last in _spans(inside & are_few(working, len(building.sensors)), rate):
        part = replace(record, values=record.values[:, round(first * rate) : round(last * rate)])
        blind = unseen_by_survivors(part, building, shaking_is_judged=examined.shaking is not None)
        holes += [(first + began, first + ended) for began, ended in blind]
    return holes


def unseen_by_survivors(part: Record, building: Building, shaking_is_judged: bool) -> list[Span]:
    """Of a time in which few channels worked. The ground's cannot be told from noise, so they vouch for nothing."""
    if part.values.shape[1] < SAMPLES_TO_JUDGE or not np.isfinite(part.values).any():
        return [(0.0, part.duration)]
    screened = screen(part, building)
    if screened.event and not shaking_is_judged:  # too few felt it for the trigger
        return [(0.0, part.duration)]
    sound = screened.measurement
    feeling = np.isfinite(sound.acceleration[sound.above & sound.horizontal]).sum(axis=0)
    return _spans(feeling == 0, part.sample_rate)


def _spans(mask: Booleans, rate: float) -> list[Span]:
    edges = (np.array(runs(mask)).T / rate).tolist()
    return [(first, last) for first, last in edges if last - first >= SHORTEST_GAP]
