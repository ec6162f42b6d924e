"""Drift, its intervals and residual drift on the bank of yielding buildings, with agencies' layouts and no baseline.

Each building's limit is set so that it passed it by just a fifth, which is the hardest case not to clear.
"""

from typing import NamedTuple

import numpy as np

import afterquake
from benchmarks.measure import Figure, gathered, percent
from tests import kit
from tests.demands import Compared, residuals_held, shaking_of, true_drifts
from tests.kit.yielding import FORMS, REPORTING, yielded

YIELDED = 0.006  # a peak drift under which few of the bank yield at all
LARGE_RESIDUAL = 0.002
# What the sensors are, and what is done to their record.
VARIANTS = {
    "force-balance": ({}, {}),
    "MEMS": ({"noise": kit.MEMS_NOISE}, {}),
    "high-passed at 0.15 Hz": ({}, {"high_pass": 0.15}),
    "tilting": ({}, {"tilt": True}),
}


class Outcome(NamedTuple):
    form: str
    variant: str
    drifts: Compared | None  # None if sensors were set aside, so that some storey was not measured
    passed_over: bool  # no limit was said to be passed, or in doubt
    cleared: bool
    residuals: list[bool]
    true_residual: float


def trial(seed):
    response, outcomes = yielded(seed), []
    for number, (variant, (sensors, recording)) in enumerate(VARIANTS.items() if response.peak_drift > YIELDED else ()):
        rng = np.random.default_rng([seed, number])
        instruments = kit.instrument(response.structure, rng, **sensors)
        record, truth = response.record(instruments, rng, **recording), true_drifts(response, instruments)
        building = instruments.telling(drift_limit=(truth.max() / 1.2,) * response.structure.storeys).building
        shaking = shaking_of(record, building)
        passed_over = not (shaking.exceeded or shaking.unmeasured)
        cleared = passed_over and afterquake.assess(building, record).verdict == "no-damage-found"
        drifts = Compared.of(truth, shaking.drifts) if len(shaking.drifts) == len(truth) else None
        residuals = residuals_held(response, instruments, shaking.drifts)
        outcomes.append(Outcome(response.form, variant, drifts, passed_over, cleared, *residuals))
    return outcomes


def run():
    outcomes = gathered(trial, REPORTING, "Buildings")
    groups = {form: [one for one in outcomes if one.form == form] for form in FORMS}
    groups |= {variant: [one for one in outcomes if one.variant == variant] for variant in VARIANTS}
    print("| Records | Number | Each storey | The peak | Intervals hold | Cleared |")
    for name, group in (groups | {"all": outcomes}).items():
        print(f"| {name} | {len(group)} |", *(f"{figure:.1f}% |" for figure in _figures(group)))

    yield Figure("a fifth past the limit and cleared, %", _figures(outcomes)[-1], at_most=1)
    yield Figure(
        "  with no doubt raised by the drift alone, %", percent(one.passed_over for one in outcomes), at_most=1
    )
    yield Figure("intervals that hold, in the worst group, %", min(_figures(each)[2] for each in groups.values()), 85)
    yield Figure("records with a storey that was not measured", sum(one.drifts is None for one in outcomes))
    for variant in ("force-balance", "tilting"):
        held, large = (
            [one.residuals for one in groups[variant] if one.true_residual > least] for least in (-1, LARGE_RESIDUAL)
        )
        yield Figure(f"{variant}: residuals' intervals that hold, %", percent(np.concatenate(held)), at_least=85)
        yield Figure("  records in which one is given, %", percent(map(bool, held)))
        yield Figure(f"  of the {len(large)} left leaning by over {LARGE_RESIDUAL:.1%}, %", percent(map(bool, large)))


def _figures(group):
    drifts = [one.drifts for one in group if one.drifts]
    return (
        percent(np.concatenate([one.errors for one in drifts])),
        percent(one.peak_error for one in drifts),
        percent(np.concatenate([one.held for one in drifts])),
        percent(one.cleared for one in group),
    )
