"""The first sway frequency through an earthquake, and whether it fell for good."""

import numpy as np

from afterquake.nouns.arrays import Booleans, Floats
from afterquake.nouns.building import Building
from afterquake.nouns.measurement import Measurement
from afterquake.nouns.shaking import Event, FrequencyTrack
from afterquake.shaking.floors import HORIZONTAL, map_floors
from afterquake.shaking.oscillator_fit import SlidingFit, fit_oscillator
from afterquake.shaking.sway import first_frequency
from afterquake.shaking.usable import MARGIN, around_event

LASTING_DROP = 0.11
LARGEST_SPREAD = 0.04
EARLY_SHARE = 0.3  # of the peak sway; the building is taken to be unharmed until it first sways this far


def track_frequencies(measurement: Measurement, building: Building, event: Event) -> tuple[FrequencyTrack, ...]:
    """One track for each direction in which the first mode can be followed."""
    margin = 3 * MARGIN
    part, broken = around_event(measurement, event, margin)
    part = part.without(broken)
    offset = part.start - measurement.start
    tracks = []
    for axis in HORIZONTAL:
        floor_map = map_floors(part.sensors, building, axis)
        if not any(floor_map.floors):
            continue
        lowest, top = floor_map.weights[0, [0, -1]] @ part.acceleration
        ground = lowest if floor_map.floors[0] == 0 and part.synchronised else None
        near = first_frequency(top, ground, part.sample_rate, building.storeys)
        fit = fit_oscillator(top if ground is None else top - ground, ground, part.sample_rate, near)
        if track := _summary(axis, fit, offset, event):
            tracks.append(track)
    return tuple(tracks)


def _summary(axis: str, fit: SlidingFit, offset: float, event: Event) -> FrequencyTrack | None:
    clear = fit.spreads < LARGEST_SPREAD
    if clear.sum() < 4:
        return None
    times = fit.times + offset
    order = np.arange(len(times))
    early = clear & (order <= max(np.argmax(fit.amplitudes > EARLY_SHARE * fit.amplitudes.max()), clear.argmax()))
    late = clear & (times >= min(event.strong_end, times[clear][-1]))
    before, coda = _middle(fit, early), _middle(fit, late)
    shown = fit.frequencies[clear]
    return FrequencyTrack(
        axis, times[clear], shown, before, float(shown.min()), coda, coda < (1 - LASTING_DROP) * before
    )


def _middle(fit: SlidingFit, chosen: Booleans) -> float:
    values: Floats = fit.frequencies[chosen]
    return float(np.median(values))
