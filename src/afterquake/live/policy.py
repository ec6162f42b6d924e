"""When one assessment may change a building's standing verdict. Only this looks across windows.

Each window is tested at the rate that `assess` uses, and a year has over a million of them. So away from earthquakes
a verdict stands only if `needed` windows in a row also fail a far stricter test, at a rate `strict`. An alarm uses up
`needed` failures, and `strict` times the year's windows are expected: their ratio bounds the alarms of a year,
however strongly the scores are correlated. Leaving out windows until one fails only leaves out failures.
"""

import math
from dataclasses import dataclass
from typing import Literal

from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE, VERDICTS_WORST_FIRST, Assessment, Verdict

YEAR = 365.25 * 86400
FALSE_ALARMS_PER_YEAR = 0.02  # for each building
PERSISTENCE = 1.5  # window lengths: no single disturbance lies in both the first window of a run and the last
ALARMING = ("damaged", "inspect")
SUSPECTED = "A change is suspected, but is not yet sure enough to stand. More data will settle it."

# sliding and file: no earthquake. interim: an early look at an earthquake. final and cut: the last look at one.
Occasion = Literal["sliding", "file", "interim", "final", "cut"]


@dataclass(frozen=True)
class Test:
    strict: float
    needed: int

    @classmethod
    def of_stream(cls, window: float, step: float, per_year: float) -> "Test":
        needed = math.ceil(PERSISTENCE * window / step) + 1
        return cls(min(DEFAULT_FALSE_ALARM_RATE, per_year * needed * step / YEAR), needed)

    @classmethod
    def of_file(cls, seconds: float, per_year: float) -> "Test":
        """The next file may be days away, so one decides, with its share of the year's allowance."""
        return cls(min(DEFAULT_FALSE_ALARM_RATE, per_year * seconds / YEAR), 1)


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    lasting: bool  # it stands until someone clears it
    changed_windows: int = 0  # in a row, that failed the strict test


def needs_confirming(occasion: Occasion, assessment: Assessment) -> bool:
    return assessment.verdict in ALARMING and occasion not in ("final", "cut")


def is_unjudged(assessment: Assessment) -> bool:
    """Whether a step failed, or no horizontal sensor above the ground gave anything to judge."""
    lost = {problem.channel for problem in assessment.sensors if problem.excluded}
    needed = {sensor.channel for sensor in assessment.building.sensors if sensor.floor and sensor.axis != "z"}
    return assessment.verdict == "inconclusive" and bool(assessment.failure or (needed and needed <= lost))


def judge(occasion: Occasion, assessment: Assessment, strict: Assessment, needed: int, run: int) -> Finding:
    """`strict` is the same window at the strict rate, and `run` the last finding's `changed_windows`."""
    shaking = assessment.shaking
    if assessment.verdict not in ALARMING:
        # Quiet windows cannot tell how far the building drifted, or what a failed step would have found.
        unmeasured = occasion == "final" and bool(shaking and shaking.unmeasured)
        lasting = unmeasured or (occasion in ("final", "file") and is_unjudged(assessment))
        return Finding(assessment.verdict, assessment.reason, lasting, run if assessment.score is None else 0)
    exceeded = shaking.exceeded if shaking else ()
    if not needs_confirming(occasion, assessment):
        return Finding(assessment.verdict, assessment.reason, True)
    if occasion == "interim":
        # An `inspect` with no limit passed is a change that may yet recover, as just after shaking it often does.
        run, sure = 0, strict.verdict == "damaged"
    else:
        run = run + 1 if strict.verdict in ALARMING else 0
        sure = run >= needed
    if sure:
        return Finding(strict.verdict, strict.reason, True, run)
    if exceeded:
        return Finding("inspect", strict.reason if strict.verdict == "inspect" else " ".join(exceeded), True, run)
    return Finding("inconclusive", SUSPECTED, False, run)


def is_worse(verdict: Verdict | None, than: Verdict | None) -> bool:
    order = (*VERDICTS_WORST_FIRST, None)
    return order.index(verdict) < order.index(than)
