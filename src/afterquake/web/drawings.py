"""A building's elevation and trends, from its stored assessments."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from markupsafe import Markup

from afterquake.core.assessment import Assessment
from afterquake.core.evidence import StoreyLoss
from afterquake.core.serialisation import from_plain
from afterquake.live.changes import healthy_frequency
from afterquake.report.charts import PALETTE, Axis, Rule, Series, chart
from afterquake.report.elevation import elevation_svg
from afterquake.store.contents import Json
from afterquake.store.queries import Point

MOST_LINES = 6
MOST_MARKED_EVENTS = 12
LOWEST_RATIO = 0.1  # lower scores, and negative ones, are drawn here
MOST_DOTS = 40
GAP = 8  # times the usual spacing: the line breaks there,
LONGEST_WINDOW = 900.0  # but not between quiet windows that follow overlapping ones


def drawings(assessment: Assessment) -> list[Markup]:
    """Nothing, if the building has been described anew and the assessment no longer fits it."""
    try:
        return [elevation_svg(assessment)]
    except LookupError:
        return []


def trends(points: Sequence[Point], onsets: Sequence[float], of_files: bool) -> list[Markup]:
    """Each value holds until the next, as a step. A stream's line breaks at a gap; one `of_files` has none."""
    if not points:
        return []
    times = [point.ended for point in points]
    marked = [onset for onset in onsets if times[0] <= onset <= times[-1]][:MOST_MARKED_EVENTS]
    rules = [Rule(onset, "Earthquake" if len(marked) == 1 else "", "x") for onset in marked]
    healthy: list[float] = []
    for *_, one in points:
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
        rows = [values(one) for *_, one in points]
        if every := [value for row in rows for value in row.values() if value is not None]:
            limits = (low if min(every) >= low else None, high if max(every) <= high else None)
            axis = Axis(log=values is ratio, percent=values is not ratio, limits=limits)
            charts.append(
                chart(_series(points, rows, of_files), Axis("UTC", dates=True), axis, title=title, rules=rules + more)
            )
    return charts


def _changes(assessment: Json) -> dict[float, float]:
    """By each mode's healthy frequency."""
    modes = [mode for mode in assessment["modes"] if mode["change"] is not None]
    return {healthy_frequency(mode): mode["change"] for mode in modes}


def _series(points: Sequence[Point], values: Sequence[dict[str, float]], of_files: bool) -> list[Series]:
    names = list(dict.fromkeys(name for row in values for name in row))
    largest = sorted(names, key=lambda name: -max(abs(row.get(name) or 0) for row in values))[:MOST_LINES]
    spacings = sorted(later.ended - earlier.ended for earlier, later in pairwise(points))
    few = len(points) <= MOST_DOTS
    longest = math.inf if few or of_files else max(GAP * spacings[len(spacings) // 2], LONGEST_WINDOW)
    line = [(points[0].ended, values[0])]
    for (earlier, held), (later, row) in pairwise(zip(points, values, strict=True)):
        if later.baseline != earlier.baseline or later.ended - earlier.ended > longest:
            line.append((later.ended, {}))
        else:
            line.append((later.ended, held))
        line.append((later.ended, row))
    series = []
    for name, colour in zip((name for name in names if name in largest), PALETTE, strict=False):
        series.append(
            Series(name, [time for time, _ in line], [row.get(name, math.nan) for _, row in line], "line", colour)
        )
        if few:
            series.append(
                Series("", [one.ended for one in points], [row.get(name, math.nan) for row in values], "points", colour)
            )
    return series
