"""Trials of the all-clear on freshly drawn buildings. The benchmark runs many, and the tests a few."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

import afterquake
from tests import kit
from tests.kit.cantilevers import KINDS, RATE, Structure
from tests.mishaps import DISTURBANCES, FILLS, between, disturbed, gapped, starting_at, without_rows

LIMIT = 0.005
QUIET = 60.0


@dataclass(frozen=True, eq=False)
class Site:
    structure: Structure
    baseline: afterquake.Baseline

    @classmethod
    def drawn(cls, rng, ground=True):
        """Any kind of building, of 2 to 12 storeys, with sensors on every floor or on a few; half an hour learnt."""
        storeys = int(rng.integers(2, 13))
        floors = range(storeys + 1) if rng.random() < 0.6 else sorted({0, 1, (storeys + 1) // 2, storeys})
        frequency = min(10 / storeys, 4.0) * rng.uniform(0.7, 1.3)
        structure = Structure.drawn(rng, rng.choice(KINDS), storeys, frequency, list(floors)[not ground :])
        healthy = [structure.record(600, rng, **conditions(rng)) for _ in range(3)]
        return cls(structure, afterquake.learn(structure.building, healthy))

    def earthquake(self, rng, motion, drift, before=QUIET, after=QUIET, **settings):
        ground = starting_at(self.structure.drifting(motion, drift), before)
        return self.structure.record(ground.shape[1] / RATE + after, rng, ground=ground, **conditions(rng), **settings)

    def references(self):
        return self.baseline, self.structure.building


def conditions(rng):
    return {"weather": rng.uniform(0.98, 1.02), "level": 2 ** rng.uniform(-1, 1)}


def strong_part(motion):
    """The seconds by which 1%, 5% and 95% of the Arias intensity have come, and that of the peak."""
    arrived = np.cumsum((np.atleast_2d(motion) ** 2).sum(axis=0))
    peak = np.abs(np.atleast_2d(motion)).max(axis=0).argmax()
    return *(np.searchsorted(arrived, np.array([0.01, 0.05, 0.95]) * arrived[-1]) / RATE), peak / RATE


def lowering(structure, rng, fall):
    """Losses in one of the lower storeys, or in as many as it takes, that lower one of the first modes so far."""
    healthy, count = structure.modes()[0][: len(structure.lines[0].arm)], structure.building.storeys
    order = [*rng.permutation(count // 2) + 1, *range(count // 2 + 1, count + 1)]
    for storeys, loss in product(range(1, count + 1), np.arange(0.1, 0.9, 0.02)):
        losses = dict.fromkeys(order[:storeys], loss)
        if (structure.modes(losses)[0][: len(healthy)] < (1 - fall) * healthy).any():
            break
    return losses


def spoilt_records(site, rng, motion):
    """By name, records that must not be cleared. All but the losses are of an earthquake that passed the limit."""
    structure, (sign, first, last, peak) = site.structure, QUIET + np.array(strong_part(motion))
    whole = site.earthquake(rng, motion, LIMIT * rng.uniform(1.3, 3))
    yield "ends in the shaking", between(whole, 0, rng.uniform(sign, max(peak, sign + 1)))
    yield "starts in the shaking", between(whole, rng.uniform(min(peak, last), last + 3))
    start, fill = rng.uniform(min(sign, peak), peak), FILLS[rng.integers(len(FILLS))]
    yield "a gap in the shaking", gapped(whole, start, peak + rng.uniform(0.5, 15), fill)
    yield "no data from the shaking on", gapped(whole, rng.uniform(sign, first + 1), np.inf, fill)
    rows = rng.permutation(len(whole.values))[: rng.integers(1, 3)]
    yield "a gap in some sensors", gapped(whole, start, peak + rng.uniform(0.5, 15), fill, rows)
    yield "rows deleted", without_rows(whole, start, peak + 5)
    yield "scaled twice", replace(whole, values=whole.values * 10 ** rng.uniform(-7, -5))

    losses = lowering(structure, rng, rng.uniform(0.08, 0.2))
    yield "a loss in the last minute", structure.record(600, rng, losses=[(rng.uniform(540, 570), losses)])
    main = structure.drifting(motion, LIMIT * rng.uniform(0.2, 0.6))
    later = QUIET + motion.shape[-1] / RATE + rng.uniform(10, 100)
    ground = starting_at(main * rng.uniform(0.1, 0.6), later)
    ground[:, round(QUIET * RATE) :][:, : main.shape[-1]] += main
    struck = [(later + peak - QUIET, losses)]
    yield (
        "a loss in an aftershock",
        structure.record(ground.shape[1] / RATE + rng.uniform(0, 20), rng, ground=ground, losses=struck),
    )
    yield "all the strong motion deleted", without_rows(whole, rng.uniform(QUIET - 10, first), last + rng.uniform(0, 5))


def whole_records(site, rng, motion):
    """By name, records of the healthy building that should be cleared."""
    drift = LIMIT * rng.uniform(0.05, 0.5)
    yield "ambient", site.structure.record(300, rng, **conditions(rng))
    yield "an earthquake between quiet minutes", site.earthquake(rng, motion, drift)
    yield "an earthquake as published", site.earthquake(rng, motion, drift, 0, 0)
    size = np.abs(np.atleast_2d(motion)).max(axis=0)
    trigger, last = np.flatnonzero(size > 0.05 * size.max())[[0, -1]] / RATE
    yield (
        "a triggered record",
        between(site.earthquake(rng, motion, drift), QUIET + trigger, QUIET + max(last + 5, trigger + 20)),
    )


def disturbed_records(site, rng):
    for kind in DISTURBANCES:
        yield kind, disturbed(site.structure, kind, rng, **conditions(rng))


def three_dimensional_records(seed):
    """A baseline of a finite-element building with an agency's sensors; and its records, by group and by name."""
    rng = np.random.default_rng([seed, 13])
    structure = kit.draw(seed, storeys=int(rng.integers(4, 15)))
    instruments, motion = kit.instrument(structure, rng), kit.real_motion(seed)

    def ambient(seconds, *damage):
        return kit.ambient(structure.damaged(*damage, weather=rng.uniform(0.98, 1.02)), instruments, seconds, rng)

    def earthquake(drift, quiet):
        return kit.earthquake(structure, motion, drift=drift).record(instruments, rng, quiet=quiet)

    baseline = afterquake.learn(instruments.building, [ambient(600) for _ in range(3)])
    strong, (sign, _, _, peak) = earthquake(LIMIT * rng.uniform(2, 3), QUIET), QUIET + np.array(strong_part(motion))
    return baseline, [
        ("whole", "3D, ambient", ambient(300)),
        ("whole", "3D, an earthquake between quiet minutes", earthquake(LIMIT * rng.uniform(0.05, 0.5), QUIET)),
        ("whole", "3D, an earthquake as published", earthquake(LIMIT * rng.uniform(0.05, 0.5), 0)),
        ("spoilt", "3D, ends in the shaking", between(strong, 0, rng.uniform(sign, max(peak, sign + 1)))),
        ("spoilt", "3D, starts in the shaking", between(strong, peak + rng.uniform(0, 5))),
        ("spoilt", "3D, a gap in the shaking", gapped(strong, min(sign, peak), peak + rng.uniform(0.5, 15), "zeros")),
    ]
