"""Sensors that all die for a time while their channels send noise: is that a gap, and is a fade taken for one?

Each trial is three minutes of a kit building's ambient vibration, as one check of a stream sees them, with no baseline.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from afterquake.live.blind_times import blind_times
from afterquake.live.gaps import HARMLESS_SECONDS
from afterquake.pipeline.match import match_channels
from benchmarks.measure import Figure
from tests import kit
from tests.kit.instruments import NOISE

SEEDS, TRIALS, SECONDS, RATE = range(1060, 1080), 3, 180, 100
NOISES = {
    "force-balance": NOISE,
    "3 times as noisy": 3 * NOISE,
    "10 times": 10 * NOISE,
    "30 times": 30 * NOISE,
    "MEMS": kit.MEMS_NOISE,
}
DEAD_SECONDS, GUSTY = (20, 60), 5


def gusts(rng):
    """A level that doubles or halves (sd) in spells of 20 s."""
    kept = np.exp(-1 / 20)
    spells = lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.standard_normal(SECONDS + 100))[100:]
    return 2 ** np.interp(np.arange(SECONDS * RATE) / RATE, np.arange(SECONDS), spells)


def has_gap(measured, building, values):
    found = blind_times(replace(measured, acceleration=values), building, shaking_is_judged=False, must_show=False)
    return any(ended - began > HARMLESS_SECONDS for began, ended in found.spans)


def run():
    gaps = Counter()
    for seed in SEEDS:
        structure, rng = kit.draw(seed), np.random.default_rng(seed)
        instruments = kit.instrument(structure, rng, noise=0)
        building = instruments.building
        measured = match_channels(kit.ambient(structure, instruments, TRIALS * SECONDS, rng), building)
        for motion, louder in zip(np.hsplit(measured.acceleration, TRIALS), (0.3, 1, 3), strict=True):
            for name, density in NOISES.items():
                noise = density * np.sqrt(RATE / 2) * rng.standard_normal(motion.shape)
                gaps[name, 0] += sum(has_gap(measured, building, motion * gusts(rng) + noise) for _ in range(GUSTY))
                for seconds in DEAD_SECONDS:
                    values, first = motion + noise, rng.integers(60 * RATE, 110 * RATE)
                    values[:, first : first + seconds * RATE] = louder * noise[:, : seconds * RATE]
                    gaps[name, seconds] += has_gap(measured, building, values)
    count = len(SEEDS) * TRIALS
    for name in NOISES:
        is_fine = name == "force-balance"  # with noisier sensors, the data cannot always tell a death from a lull
        yield Figure(
            f"{name}: false gaps in {GUSTY * count} gusty trials", gaps[name, 0], at_most=0 if is_fine else None
        )
        for seconds in DEAD_SECONDS:
            least = count if is_fine else None
            yield Figure(f"{name}: deaths of {seconds} s found, of {count}", gaps[name, seconds], at_least=least)
