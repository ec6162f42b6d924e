"""How the building changed over several assessments."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from afterquake.core.arrays import Floats
from afterquake.core.assessment import Assessment
from afterquake.core.evidence import StoreyLoss
from afterquake.core.words import along
from afterquake.report.charts import GREY, Axis, Rule, Series, Span, chart
from afterquake.report.findings import largest_drift, suspect_members
from afterquake.report.records import changes
from afterquake.report.templating import VERDICT_COLOURS, VERDICT_NAMES

MOST_LINES = 5
LOWEST_RATIO = 0.01  # a logarithmic axis has no place for a score of zero


def history_charts(assessments: Sequence[Assessment], lead: Assessment) -> list[Markup]:
    assessments = [one for one in assessments if one.building.name == lead.building.name]
    if len(assessments) < 2:
        return []
    across, unsorted, origin = _timeline(assessments, lead)
    order = np.argsort(unsorted, kind="stable")
    assessments, places = [assessments[index] for index in order], np.array(unsorted)[order]
    dated = changes(assessments, lead)
    spans = [Span(origin + first, origin + last, "Changed") for first, last in dated] if origin is not None else []

    charts = []
    ratios, verdicts = (
        np.clip([_score_ratio(one) for one in assessments], LOWEST_RATIO, None),
        np.array([one.verdict for one in assessments]),
    )
    if lead.healthy_seconds and np.isfinite(ratios).any():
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
    drifts = [drift.demand if (drift := largest_drift(one)) else np.nan for one in assessments]
    if np.isfinite(drifts).sum() > 1 and len({one.record for one in assessments}) > 1:
        up = Axis("Share of the storey's height", limits=(0, None), percent=True)
        charts.append(chart([Series("", places, drifts, "points")], across, up, title="Largest drift"))
    return charts


def _score_ratio(assessment: Assessment) -> float:
    return assessment.score / assessment.threshold if assessment.score is not None and assessment.threshold else np.nan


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

    def label(loss: StoreyLoss) -> str:
        return f"{loss.name}, {along(lead.building, loss.direction)}"

    def named(one: Assessment) -> dict[str, tuple[float, ...]]:
        storeys = {label(loss): (loss.loss, *loss.interval) for loss in one.storeys}
        return storeys | {member.name: (member.loss, *member.interval) for member in one.members}

    names = [group[0].name for group in suspect_members(lead)] or [
        label(loss) for loss in sorted(lead.storeys, key=lambda loss: -loss.loss) if loss.damaged
    ]
    tables, series = [named(one) for one in assessments], []
    for name in names[:MOST_LINES]:
        loss, low, high = np.transpose([table.get(name, (np.nan,) * 3) for table in tables])
        series.append(Series(name, places, loss, "line+points" if len(places) < 40 else "line", band=(low, high)))
    return series
