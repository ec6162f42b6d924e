"""The default method on freshly drawn frames: naming the member, and how honest its intervals and chances are."""

from functools import partial

import numpy as np

import afterquake
from benchmarks.measure import Figure, gathered, percent
from benchmarks.suites.storeys import SEEDS
from tests.kit.plane import Truth, frame_building, synthetic_motion
from tests.trials import Outcome, learnt, member_trial

PAPER_CASES = ({"C3-1": 0.5}, {"C1-1": 0.5, "C3-3": 0.5, "C5-5": 0.5})
VARIANTS = {
    "beams": {"kind": "beam"},
    "10% losses": {"low": 0.1, "high": 0.1},
    "15% model error": {"error": 0.15},
    "10 sensors": {"sensors": 10},
    "5 sensors": {"sensors": 5},
}


def paper_trial(seed):
    """Each case in a 328 s window: ambient, then with an earthquake in its middle and no ground sensor."""
    rng = np.random.default_rng(seed)
    truth = Truth.drawn(frame_building(), rng)
    baseline = learnt(truth, rng)
    outcomes = []
    for losses in PAPER_CASES:
        broken = truth.damaged(losses)
        for record in (broken.ambient(328, rng), broken.earthquake(synthetic_motion(rng, 50, 3.0), rng, quiet=144)):
            outcomes.append(Outcome(afterquake.assess(baseline, record), losses))
    return outcomes


def run():
    outcomes = gathered(paper_trial, SEEDS[:6], "The paper's cases")
    for title, cases in (("ambient", outcomes[::2]), ("with an earthquake", outcomes[1::2])):
        columns = [pair for outcome in cases for pair in outcome.members("C")]
        yield Figure(
            f"The paper's cases, {title} ({len(cases)}): mean error, points",
            percent(o.member_error() for o in cases),
            at_most=0.7,
        )
        yield Figure(
            "  worst damaged column, points off",
            100 * max(abs(m.loss - loss) for m, loss in columns if loss),
            at_most=5,
        )
        yield Figure("  worst healthy column, %", 100 * max(m.loss for m, loss in columns if not loss), at_most=5)

    outcomes = gathered(partial(member_trial, healthy=10, damaged=10), SEEDS[:18], "Random columns")
    damaged = [outcome for outcome in outcomes if outcome.losses]
    members = [pair for outcome in damaged for pair in outcome.members()]
    yield Figure(
        f"Exactly the right columns on top, % of {len(damaged)}",
        percent(o.members_on_top for o in damaged),
        at_least=90,
    )
    yield Figure("  mean error, points", percent(o.member_error() for o in damaged), at_most=0.7)
    covered = percent(m.interval[0] <= loss <= m.interval[1] for m, loss in members if loss)
    yield Figure("  a damaged member's interval holds the truth, %", covered, at_least=85, at_most=95)
    yield Figure(
        f"Healthy called damaged, % of {len(outcomes) - len(damaged)}",
        percent(o.damaged for o in outcomes if not o.losses),
        at_most=1,
    )
    brief = gathered(partial(member_trial, healthy=17, damaged=0, minutes=10), SEEDS[:12], "From ten minutes")
    yield Figure(f"  after ten healthy minutes, % of {len(brief)}", percent(o.damaged for o in brief), at_most=1)

    for title, settings in VARIANTS.items():
        cases = gathered(partial(member_trial, damaged=10, **settings), SEEDS[20:26], title)
        members += [pair for outcome in cases for pair in outcome.members()]
        yield Figure(
            f"{title}: exactly the right members on top, % of {len(cases)}", percent(o.members_on_top for o in cases)
        )
        yield Figure("  each named, or in a named group, %", percent(o.members_grouped for o in cases))
        yield Figure("  called damaged, %", percent(o.damaged for o in cases))
        yield Figure("  mean error, points", percent(o.member_error("B" if title == "beams" else "C") for o in cases))

    for low, high in ((0, 0.05), (0.05, 0.3), (0.3, 0.7), (0.7, 0.95), (0.95, 1.01)):
        group = [(member.probability, loss > 0) for member, loss in members if low <= member.probability < high]
        stated, real = 100 * np.mean(group, axis=0)
        yield Figure(f"Of {len(group)} members given {stated:.1f}% on average, damaged, %", real)
