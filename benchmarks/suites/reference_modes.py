"""The baseline's modes on buildings that sway, twist and rock, from ambient vibration and from earthquakes."""

from dataclasses import replace
from functools import partial

import numpy as np

from afterquake.core.mac import mac
from afterquake.pipeline.reference_modes import reference_modes
from afterquake.pipeline.screen import screen
from benchmarks.measure import Figure, gathered, percent
from tests.kit import FEATURES, ambient, draw, earthquake, instrument, real_motion

SEEDS = range(1020, 1044)
WINDOWS, WINDOW_SECONDS, EARTHQUAKES = 8, 300, 3  # `learn` takes eight windows, however much it is given
COUNTED = 12


def run(seeds=SEEDS):
    for title, earthquakes in (("ambient", False), ("earthquakes", True)):
        outcomes = gathered(partial(trial, earthquakes), seeds, title)
        for soil in (False, True):
            some = [(found, extra) for on_soil, found, extra in outcomes if on_soil == soil]
            name = f"{title}, {len(some)} buildings on {'soil' if soil else 'rock'}"
            for count in (3, 9, COUNTED):
                flags = [flag for found, _ in some for flag in found[:count]]
                yield Figure(f"{name}: of the first {count} modes, % found", percent(flags))
            yield Figure(f"{name}: modes among those that match no true one", sum(extra for _, extra in some))


def trial(earthquakes, seed):
    rng = np.random.default_rng(seed)
    structure = draw(seed, feature=FEATURES[seed % len(FEATURES)] if seed % 3 == 0 else None)
    instruments = instrument(structure, rng, "every" if seed % 4 == 0 else "agency")

    def record(number):
        today = structure.damaged(weather=rng.normal(1, 0.01))
        if not earthquakes:
            return ambient(today, instruments, WINDOW_SECONDS, rng)
        return earthquake(today, real_motion(seed + 7 * number), drift=10 ** rng.uniform(-4, -3)).record(
            instruments, rng
        )

    samples = [screen(record(n), instruments.building) for n in range(EARTHQUAKES if earthquakes else WINDOWS)]
    modes = reference_modes(samples, instruments.building)
    on_soil = structure.soil is not None
    if earthquakes and on_soil:  # the base's sway is then the input
        structure = replace(structure, soil=structure.soil * [1e4, 1e4, 1, 1, 1])
    return [(on_soil, *_paired(modes, structure.modes, instruments))]


def _paired(modes, true, instruments):
    """A mode is found if one lies within its half-width and 1%, with a MAC above 0.9."""
    shapes, found, extra = (instruments.rows @ true.shapes).T, np.zeros(len(true.frequencies), bool), 0
    counted = min(COUNTED, np.count_nonzero(true.frequencies < 40))
    for mode in modes:
        near = abs(mode.frequency / true.frequencies - 1) < 0.01 + true.damping
        fits = mac(mode.shape, shapes) * near * ~found
        found[fits.argmax()] |= fits.max() > 0.9
        extra += fits.max() <= 0.9 and mode.frequency < true.frequencies[counted - 1]
    return found[:counted], extra
