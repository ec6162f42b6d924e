"""`severity` against that of the true drifts, in buildings that yield, with agencies' layouts and no baseline."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import lognorm, spearmanr

import afterquake
from afterquake.core.assessment import seriousness
from afterquake.core.hazus import DAMAGE_STATES, structural_medians
from benchmarks.measure import Figure, gathered, percent
from tests.kit import MEMS_NOISE, instrument
from tests.kit.yielding import FORMS, REPORTING, yielded


class Outcome(NamedTuple):
    form: str
    state: int  # -1 where no severity was given
    true_state: int  # the most likely at the true drift
    true_band: int  # the number of medians that the true drift passed
    ratio: float  # of the peak drift to its limit
    true_ratio: float
    verdict: str
    order: tuple[float, ...]


def trial(seed: int) -> list[Outcome]:
    """A third of the records have MEMS noise, and a third are high-passed as agencies do."""
    rng, truth = np.random.default_rng([seed, 17]), yielded(seed)
    instruments = instrument(truth.structure, rng, "agency", **({"noise": MEMS_NOISE} if seed % 3 == 1 else {}))
    instruments = instruments.telling(system=truth.system)
    record = truth.record(instruments, rng, **({"high_pass": 0.1} if seed % 3 == 2 else {}))
    found = afterquake.assess(instruments.building, record)
    medians = np.array(structural_medians(truth.system, "moderate"))
    drift = max(truth.seen_drifts(direction, instruments).max() for direction in "xy")
    true_state = int(np.argmax(-np.diff([1, *lognorm(0.4, scale=medians).cdf(drift), 0])))
    state = DAMAGE_STATES.index(found.severity) if found.severity else -1
    ratio = max((one.demand / one.limit for one in found.drifts), default=0.0)
    true_band, true_ratio = int((drift > medians).sum()), drift / medians[0]
    return [Outcome(truth.form, state, true_state, true_band, ratio, true_ratio, found.verdict, seriousness(found))]


def ranks(keys: list) -> list[int]:
    ordered = sorted(keys)
    return [ordered.index(key) for key in keys]


def figures(outcomes: list[Outcome]) -> Iterator[Figure]:
    yield Figure("buildings", len(outcomes))
    for state, name in enumerate(DAMAGE_STATES):
        yield Figure(f"  truly {name}", sum(one.true_state == state for one in outcomes))
    yield Figure("severity right, %", percent(one.state == one.true_state for one in outcomes), at_least=85)
    for form in FORMS:
        yield Figure(f"  {form}", percent(one.state == one.true_state for one in outcomes if one.form == form))
    yield Figure("  against the medians that the drift passed", percent(one.state == one.true_band for one in outcomes))
    yield Figure("no severity given", sum(one.state < 0 for one in outcomes))
    yield Figure("one state too low", sum(one.true_state - one.state == 1 and one.state >= 0 for one in outcomes))
    yield Figure(
        "two or more too low", sum(one.true_state - one.state > 1 and one.state >= 0 for one in outcomes), at_most=0
    )
    yield Figure("too high", sum(one.state > one.true_state for one in outcomes))
    cleared = sum(one.verdict == "no-damage-found" and one.true_state > 1 for one in outcomes)
    yield Figure("moderate or worse, and cleared", cleared, at_most=0)

    def correlation(keys: Iterable) -> float:
        return spearmanr(ranks(list(keys)), [one.true_ratio for one in outcomes]).statistic

    name = "rank correlation with the true drift over its limit: severity, then drift"
    yield Figure(name, correlation((one.state, one.ratio) for one in outcomes), at_least=0.95)
    yield Figure("  severity alone, with its ties", correlation(one.state for one in outcomes))
    yield Figure(
        "  the true severity alone, which is the most that allows", correlation(one.true_state for one in outcomes)
    )
    yield Figure("  a report's order: verdict, severity, loss, drift", correlation(one.order for one in outcomes))


def run() -> Iterator[Figure]:
    yield from figures(gathered(trial, REPORTING, "Buildings"))
