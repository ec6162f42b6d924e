"""The sensor checks that need no baseline, in earthquakes, on buildings that bend, twist, rock and yield."""

from dataclasses import replace

import numpy as np

from afterquake.pipeline.match import match_channels
from afterquake.quality.polarity import check_against_ground
from afterquake.quality.signal_checks import check_signals
from benchmarks.measure import Figure, gathered, percent
from tests.kit import FEATURES, MEMS_NOISE, draw, earthquake, instrument, real_motion
from tests.kit.yielding import yielded
from tests.mishaps import overflowed, turned

SEEDS = range(1150, 1300)
SOUND = ("whole", "cut off 2 s after the peak", "starting at the peak")
FAULTS = ("reversed", "half or twice the gain", "0.2 s late", "swapped with the ground's", "overflowed", "turned")


def run():
    outcomes = gathered(trial, SEEDS, "Earthquakes")
    for case in SOUND:
        named = sum(bool(got) for name, _, got in outcomes if name == case)
        target = 1 if case == "whole" else None
        yield Figure(f"sound sensors, {case}: records of {len(SEEDS)} with any named", named, at_most=target)
    for case in FAULTS:
        some = [(wanted, got) for name, wanted, got in outcomes if name == case]
        yield Figure(f"{case}: named, and no other, %", percent(got == wanted for wanted, got in some))
        yield Figure("  a sound sensor named, %", percent(bool(got - wanted) for wanted, got in some))


def trial(seed):
    """Every third building yields. Some sensors are noisy, some tilt with their floor, and some are high-passed."""
    rng = np.random.default_rng(seed)
    if seed % 3:
        structure = draw(seed, feature=FEATURES[seed % len(FEATURES)] if seed % 2 else None)
        response = earthquake(structure, real_motion(seed), drift=10 ** rng.uniform(-3.7, -2.2), after=10)
    else:
        response = yielded(seed)
    noise = {"noise": MEMS_NOISE} if rng.random() < 0.3 else {}
    instruments = instrument(response.structure, rng, pattern=rng.choice(["xyy", "xxy", "xy"]), **noise)
    record = response.record(
        instruments, rng, quiet=rng.choice([0, 20]), tilt=rng.random() < 0.5, high_pass=rng.choice([0, 0, 0.1])
    )
    whole = match_channels(record, instruments.building)
    values, channels = whole.acceleration, whole.channels
    peak = abs(values[:2]).max(axis=0).argmax() / whole.sample_rate
    parts = whole, whole.between(0, peak + 2), whole.between(peak, whole.duration)
    outcomes = [(name, set(), _named(part)) for name, part in zip(SOUND, parts, strict=True)]

    row = int(rng.integers(len(values)))
    ground, *_, roof = whole.rows_along(whole.sensors[row].axis)
    across = min(whole.rows_along("xy".strip(whole.sensors[row].axis)), key=lambda other: abs(other - row))
    crossed = turned(record, [row, across], peak, rng.uniform(20, 90)).values
    changes = (
        {row: -values[row]},
        {row: values[row] * rng.choice([0.5, 2])},
        {row: np.pad(values[row], (20, 0), "edge")[:-20]},
        {ground: values[roof], roof: values[ground]},
        {row: overflowed(replace(record, values=values[row]), 0.6).values},
        {row: crossed[row], across: crossed[across]},
    )
    for name, change in zip(FAULTS, changes, strict=True):
        faulty = np.array([change.get(n, channel) for n, channel in enumerate(values)])
        outcomes.append((name, {channels[n] for n in change}, _named(replace(whole, acceleration=faulty))))
    return outcomes


def _named(measurement):
    return {problem.channel for problem in check_signals(measurement) + check_against_ground(measurement)}
