"""Which of several records or windows lead a report, and how they are grouped in it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from afterquake.core.assessment import Assessment, seriousness
from afterquake.core.problem import SensorProblem
from afterquake.report.findings import largest_drift

MOST_DRAWN = 8  # entries that open with their charts; the others open with their figures alone


@dataclass(frozen=True, eq=False)
class Entry:
    """A record, or consecutive windows of one between which nothing changed."""

    windows: Sequence[Assessment]
    lead: Assessment
    shaken: Assessment  # the window whose shaking is shown
    drawn: bool


def worst(assessments: Sequence[Assessment]) -> Assessment:
    """By verdict, severity and loss. Of equals, the last."""
    return max(reversed(assessments), key=seriousness)


def most_shaken(assessments: Sequence[Assessment], lead: Assessment) -> Assessment:
    """The one with the largest drift, or failing that the largest acceleration. Of equals, the lead."""

    def size(one: Assessment) -> tuple[float, float, bool]:
        drift, peak = largest_drift(one), max((floor.peak for floor in one.accelerations), default=0.0)
        return drift.demand if drift else 0.0, peak, one.shaking is not None

    return max([lead, *(one for one in assessments if one.building.name == lead.building.name)], key=size)


def shaking_of(assessments: Sequence[Assessment], lead: Assessment) -> Assessment:
    """Whose shaking goes with the lead: the most shaken window of its own record, or with none, of any."""
    own = most_shaken([one for one in assessments if one.record == lead.record], lead)
    return own if own.shaking else most_shaken(assessments, lead)


def entries(assessments: Sequence[Assessment]) -> list[Entry]:
    """In the order given. A new one starts with each record, verdict, severity and dated change."""
    runs: list[list[Assessment]] = []
    for _, alike in groupby(assessments, _state):
        for index, one in enumerate(alike):
            # Two files may have one name, and then the second starts again.
            if index and one.start > runs[-1][-1].start:
                runs[-1].append(one)
            else:
                runs.append([one])
    leads = [worst(run) for run in runs]
    drawn = sorted(leads, key=seriousness)[-MOST_DRAWN:]
    return [Entry(run, lead, most_shaken(run, lead), lead in drawn) for run, lead in zip(runs, leads, strict=True)]


def changes(assessments: Sequence[Assessment], lead: Assessment) -> list[tuple[float, float]]:
    """Each time that the leading record changed, in seconds into it."""
    dated = (one.changed_between for one in assessments if one.record == lead.record)
    return sorted({between for between in dated if between})


def sensor_problems(
    assessments: Sequence[Assessment], lead: Assessment
) -> dict[str, list[tuple[SensorProblem, list[str]]]]:
    """By channel, each kind of problem that any of the assessments found, and the records that had it."""
    found: dict[tuple[str, str, bool], tuple[SensorProblem, dict[str, None]]] = {}
    for one in assessments:
        for problem in one.sensors if one.building.name == lead.building.name else ():
            key = (problem.channel, problem.problem, problem.excluded)
            found.setdefault(key, (problem, {}))[1][one.record] = None
    by_channel = defaultdict(list)
    for problem, records in found.values():
        by_channel[problem.channel].append((problem, list(records)))
    return dict(by_channel)


def _state(one: Assessment) -> tuple[object, ...]:
    return one.building.name, one.record, one.verdict, one.severity or "none", one.changed_between
