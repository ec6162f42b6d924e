"""What happens to real records: cuts, gaps and their fills, footfall, blows and machinery."""

from dataclasses import replace

import numpy as np

from tests.kit.cantilevers import RATE

FILLS = ("nan", "zeros", "held", "line", -9999.0, 999999.0, -(2.0**31))
DISTURBANCES = ("footfall", "blows", "tone", "filled gaps")


def between(record, first=0.0, last=None):
    rate = record.sample_rate
    return replace(record, values=record.values[:, round(first * rate) : last and round(last * rate)])


def without_rows(record, first, last):
    rate = record.sample_rate
    return replace(record, values=np.delete(record.values, np.s_[round(first * rate) : round(last * rate)], axis=1))


def overflowed(record, share):
    """Wrapped round, as integers are, at this share of the largest sample."""
    rail = share * np.abs(record.values).max()
    return replace(record, values=(record.values + rail) % (2 * rail) - rail)


def turned(record, rows, second, degrees):
    """With the sensors in two `rows`, along x and along y, turning together for a third of a second."""
    angle = np.radians(degrees) * np.clip(3 * (np.arange(record.values.shape[1]) / record.sample_rate - second), 0, 1)
    values = record.values.copy()
    motion = (values[rows[0]] + 1j * values[rows[1]]) * np.exp(-1j * angle)
    values[rows] = motion.real, motion.imag
    return replace(record, values=values)


def gapped(record, first, last, fill="nan", rows=slice(None)):
    values = record.values.copy()
    start, stop = round(first * record.sample_rate), round(min(last * record.sample_rate, values.shape[1]))
    before, after = values[rows, max(start - 1, 0), None], values[rows, min(stop, values.shape[1] - 1), None]
    line = before + (after - before) * np.linspace(0, 1, stop - start + 2)[1:-1]
    values[rows, start:stop] = {"nan": np.nan, "zeros": 0.0, "held": before, "line": line}.get(fill, fill)
    return replace(record, values=values)


def starting_at(ground, second):
    return np.pad(np.atleast_2d(ground), ((0, 0), (round(second * RATE), 0)))


def footfall(rng, seconds, pace, bouts=False):
    """Steps of uneven length and weight: all the time, or in bouts of 10 to 40 s."""
    steps = np.cumsum(rng.normal(1, rng.uniform(0.01, 0.06), round(2 * seconds * pace))) / pace
    if bouts:
        edges = np.cumsum(rng.uniform([20, 10], [120, 40], (round(seconds / 30) + 1, 2)).ravel())
        steps = steps[np.searchsorted(edges, steps) % 2 == 1]
    heels = np.zeros(round(seconds * RATE))
    heels[(steps[steps < seconds] * RATE).astype(int)] = rng.normal(1, 0.15, np.count_nonzero(steps < seconds))
    width = max(round(rng.uniform(0.3, 0.9) * RATE / pace), 3)
    return np.convolve(heels, np.hanning(width) - np.hanning(width).mean(), "same")


def tone(rng, seconds, frequency, wander=0.005):
    pitch = frequency * (1 + wander * np.sin(np.arange(round(seconds * RATE)) / RATE / rng.uniform(5, 40)))
    return np.sin(2 * np.pi * np.cumsum(pitch) / RATE)


def blow(seconds, at):
    return np.pad(np.hanning(7), (round(at * RATE), round(seconds * RATE)))[: round(seconds * RATE)]


def pushed(structure, seconds, rng, floor, force, times, **conditions):
    """With a force on one floor that makes the roof's RMS this many `times` what it would be."""
    seed = rng.integers(2**32)
    ambient, loud = (
        structure.record(seconds, np.random.default_rng(seed), push=push, **conditions)
        for push in (None, (floor, force))
    )
    added, roof = (
        loud.values - ambient.values,
        [sensor.floor for sensor in structure.building.sensors].index(
            max(sensor.floor for sensor in structure.building.sensors)
        ),
    )
    size = np.sqrt(times**2 - 1) * ambient.values[roof].std() / added[roof].std()
    return replace(ambient, values=ambient.values + size * added)


def disturbed(structure, kind, rng, seconds=300, **conditions):
    floor, first = int(rng.integers(1, structure.building.storeys + 1)), structure.frequency
    if kind == "footfall":
        force = footfall(rng, seconds, rng.choice([0.8 * first, rng.uniform(1.5, 2.4)]), rng.random() < 0.5)
        return pushed(structure, seconds, rng, floor, force, rng.uniform(1.5, 4), **conditions)
    if kind == "blows":
        force = sum(blow(seconds, at) for at in rng.uniform(0, seconds - 1, rng.integers(1, 4)))
        return pushed(structure, seconds, rng, floor, force, rng.uniform(2, 60), **conditions)
    if kind == "tone":
        mode = structure.modes()[0][rng.integers(2)] / (2 * np.pi)
        force = tone(
            rng, seconds, min(mode * rng.choice([0.96, 1.04, rng.uniform(0.7, 1.3)]), 45), rng.uniform(0, 0.01)
        )
        return pushed(structure, seconds, rng, floor, force, rng.uniform(1.2, 4), **conditions)
    record = structure.record(seconds, rng, **conditions)
    record = replace(record, values=record.values + rng.normal(0, 0.2, (len(record.values), 1)))
    fill, rows = FILLS[rng.integers(1, len(FILLS))], [slice(None), [rng.integers(len(record.values))]][rng.integers(2)]
    for at in rng.uniform(1, seconds - 1, rng.integers(1, 4)):
        record = gapped(record, at, at + 10 ** rng.uniform(-1.5, 1), fill, rows)
    return record
