"""A building's elevation and trends, from its stored assessments."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from markupsafe import Markup

from afterquake.core.assessment import Assessment
from afterquake.core.evidence import StoreyLoss
from afterquake.core.serialisation import from_plain
from afterquake.live.changes import healthy_frequency
from afterquake.report.charts import Axis, Rule, Series, chart
from afterquake.report.elevation import elevation_svg
from afterquake.report.findings import directions
from afterquake.store.contents import Json

MOST_LINES = 6
MOST_MARKED_EVENTS = 12
LOWEST_RATIO = 0.1  # lower scores, and negative ones, are drawn here
GAP = 8  # times the usual spacing: the line breaks there


def elevations(assessment: Assessment) -> list[Markup]:
    """One for each direction."""
    return [elevation_svg(assessment, direction) for direction in directions(assessment)] or [elevation_svg(assessment)]


def trends(points: Sequence[tuple[float, Json]], onsets: Sequence[float]) -> list[Markup]:
    if not points:
        return []
    times = [time for time, _ in points]
    marked = [onset for onset in onsets if times[0] <= onset <= times[-1]][:MOST_MARKED_EVENTS]
    rules = [Rule(onset, "Earthquake" if len(marked) == 1 else "", "x") for onset in marked]
    healthy: list[float] = []
    for _, one in points:
        healthy += [at for at in _changes(one) if all(not math.isclose(at, other, rel_tol=0.01) for other in healthy)]

    def changes(one: Json) -> dict[str, float]:
        named = {min(healthy, key=lambda other: abs(other - at)): change for at, change in _changes(one).items()}
        return {f"{at:.3g} Hz": named[at] for at in sorted(healthy)[:MOST_LINES] if at in named}

    def losses(one: Json) -> dict[str, float]:
        storeys = [from_plain(StoreyLoss, storey) for storey in one["storeys"]]
        two_ways = len({storey.direction for storey in storeys}) > 1
        return {storey.name + f", {storey.direction}" * two_ways: storey.loss for storey in storeys}

    def ratio(one: Json) -> dict[str, float]:
        scored = one["score"] is not None and one["threshold"]
        return {"": max(one["score"] / one["threshold"], LOWEST_RATIO)} if scored else {}

    # Each axis spans at least a change that matters, so that noise looks like noise.
    drawn: tuple[tuple[str, Callable[[Json], dict[str, float]], tuple[float, float], list[Rule]], ...] = (
        ("Change of each frequency from its healthy value", changes, (-0.04, 0.02), []),
        ("Stiffness lost", losses, (0.0, 0.1), []),
        ("Score, as a multiple of its threshold", ratio, (LOWEST_RATIO, 3.0), [Rule(1.0, "Threshold")]),
    )
    charts = []
    for title, values, (low, high), more in drawn:
        rows = [values(one) for _, one in points]
        if every := [value for row in rows for value in row.values() if value is not None]:
            limits = (low if min(every) >= low else None, high if max(every) <= high else None)
            axis = Axis(log=values is ratio, percent=values is not ratio, limits=limits)
            charts.append(chart(_series(times, rows), Axis("UTC", dates=True), axis, title=title, rules=rules + more))
    return charts


def _changes(assessment: Json) -> dict[float, float]:
    """By each mode's healthy frequency."""
    modes = [mode for mode in assessment["modes"] if mode["change"] is not None]
    return {healthy_frequency(mode): mode["change"] for mode in modes}


def _series(times: Sequence[float], values: Sequence[dict[str, float]]) -> list[Series]:
    names = list(dict.fromkeys(name for row in values for name in row))
    largest = sorted(names, key=lambda name: -max(abs(row.get(name) or 0) for row in values))[:MOST_LINES]
    spacings = sorted(later - earlier for earlier, later in pairwise(times))
    longest = GAP * spacings[len(spacings) // 2] if len(times) > 40 else math.inf
    rows: list[tuple[float, dict[str, float]]] = []
    for time, row in zip(times, values, strict=True):
        rows += [(time, {})] * bool(rows and time - rows[-1][0] > longest) + [(time, row)]
    x = [time for time, _ in rows]
    return [
        Series(name, x, [row.get(name, math.nan) for _, row in rows], "line" if len(times) > 40 else "line+points")
        for name in names
        if name in largest
    ]
