"""Several assessments together: which is the worst, and how the building changed over them."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from markupsafe import Markup

from afterquake.core.arrays import Floats
from afterquake.core.assessment import VERDICTS_WORST_FIRST, Assessment
from afterquake.report.charts import GREY, Axis, Rule, Series, Span, chart
from afterquake.report.findings import suspect_members
from afterquake.report.templating import VERDICT_COLOURS, VERDICT_NAMES

MOST_LINES = 5
LOWEST_RATIO = 0.01  # a logarithmic axis has no place for a score of zero


def worst(assessments: Sequence[Assessment]) -> Assessment:
    """By verdict; then the damaged by their change, and the others by their shaking. Of equals, the last."""

    def seriousness(one: Assessment) -> tuple[float, ...]:
        drift = max((drift.peak / drift.limit for drift in one.drifts), default=0.0)
        change, unmeasured = np.nan_to_num(score_ratio(one)), bool(one.shaking and one.shaking.unmeasured)
        within = (change,) if one.verdict == "damaged" else (unmeasured, drift, change)
        return -VERDICTS_WORST_FIRST.index(one.verdict), *within

    lead = max(reversed(assessments), key=seriousness)
    if lead.verdict != "damaged" or lead.shaking is None:
        return lead
    # The damage that lasts is measured better in the ambient windows after the earthquake than in those that hold it.
    later = [one for one in _windows(assessments, lead) if one.start > lead.start and one.verdict == "damaged"]
    return max(reversed([one for one in later if one.shaking is None]), key=seriousness, default=lead)


def _windows(assessments: Sequence[Assessment], lead: Assessment) -> list[Assessment]:
    return [one for one in assessments if (one.building.name, one.record) == (lead.building.name, lead.record)]


def most_shaken(assessments: Sequence[Assessment], lead: Assessment) -> Assessment:
    """The window of the leading record with the hardest shaking, or the lead itself if none has any."""
    return max(
        [lead, *_windows(assessments, lead)],
        key=lambda one: max((floor.peak for floor in one.accelerations), default=0.0),
    )


def score_ratio(assessment: Assessment) -> float:
    return assessment.score / assessment.threshold if assessment.score is not None and assessment.threshold else np.nan


def runs(assessments: Sequence[Assessment]) -> list[list[Assessment]]:
    """Consecutive windows of one record that have one verdict."""
    return [list(run) for _, run in groupby(assessments, lambda one: (one.building.name, one.record, one.verdict))]


def changed_between(assessments: Sequence[Assessment], lead: Assessment) -> tuple[float, float] | None:
    """When the leading record changed, as the first of its windows to say so has it."""
    said = (one.changed_between for one in assessments if one.record == lead.record and one.changed_between)
    return lead.changed_between or next(said, None)


def history_charts(assessments: Sequence[Assessment], lead: Assessment) -> list[Markup]:
    assessments = [one for one in assessments if one.building.name == lead.building.name]
    if len(assessments) < 2:
        return []
    across, unsorted, origin = _timeline(assessments, lead)
    order = np.argsort(unsorted, kind="stable")
    assessments, places = [assessments[index] for index in order], np.array(unsorted)[order]
    change = changed_between(assessments, lead)
    spans = [Span(origin + change[0], origin + change[1], "Changed")] if change and origin is not None else []

    charts = []
    ratios, verdicts = (
        np.clip([score_ratio(one) for one in assessments], LOWEST_RATIO, None),
        np.array([one.verdict for one in assessments]),
    )
    if np.isfinite(ratios).any():
        series = [Series("", places, ratios, colour=GREY)] + [
            Series(
                name,
                places[shown],
                ratios[shown],
                "rings" if verdict == "inconclusive" else "points",
                VERDICT_COLOURS[verdict],
            )
            for verdict, name in VERDICT_NAMES.items()
            if (shown := (verdicts == verdict) & np.isfinite(ratios)).any()
        ]
        up = Axis("Score over threshold", log=True)
        charts.append(chart(series, across, up, title="Change from healthy", rules=[Rule(1, "Threshold")], spans=spans))
    if losses := _losses(assessments, lead, places):
        charts.append(
            chart(losses, across, Axis("Stiffness lost", percent=True), title="Damage over time", spans=spans)
        )
    return charts


def _timeline(assessments: Sequence[Assessment], lead: Assessment) -> tuple[Axis, list[float], float | None]:
    """The axis, each assessment's place on it, and where on it the leading record starts."""
    if len({(one.record, one.time) for one in assessments}) == 1:
        return Axis("End of the window, seconds into the record"), [one.end for one in assessments], 0.0
    times = [one.time.timestamp() + one.end for one in assessments if one.time]
    if lead.time and len(times) == len(assessments):
        return Axis("Time, UTC", dates=True), times, lead.time.timestamp()
    numbers = [float(number) for number in range(1, len(assessments) + 1)]
    ticks = {number: f"{number:.0f}" for number in numbers} if len(numbers) < 8 else None
    return Axis("Assessment, in the order given", ticks=ticks), numbers, None


def _losses(assessments: Sequence[Assessment], lead: Assessment, places: Floats) -> list[Series]:
    """A line, with its interval, for each member or storey that the leading assessment points to."""

    def named(one: Assessment) -> dict[str, tuple[float, ...]]:
        storeys = {f"{loss.name}, {loss.direction}": (loss.loss, *loss.interval) for loss in one.storeys}
        return storeys | {member.name: (member.loss, *member.interval) for member in one.members}

    names = [suspect.members[0].name for suspect in suspect_members(lead)] or [
        f"{loss.name}, {loss.direction}" for loss in sorted(lead.storeys, key=lambda loss: -loss.loss) if loss.damaged
    ]
    tables, series = [named(one) for one in assessments], []
    for name in names[:MOST_LINES]:
        loss, low, high = np.transpose([table.get(name, (np.nan,) * 3) for table in tables])
        series.append(Series(name, places, loss, "line+points" if len(places) < 40 else "line", band=(low, high)))
    return series
