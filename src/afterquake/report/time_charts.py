"""The earthquake as it went: each floor's motion, the worst storey's drift, and the frequency."""

import numpy as np
from markupsafe import Markup

from afterquake.core.assessment import Assessment
from afterquake.core.demands import History
from afterquake.core.hazus import GRAVITY
from afterquake.core.shaking import Drift, FrequencyTrack
from afterquake.core.words import along
from afterquake.fragility.exceedance import fixed_drifts
from afterquake.report.charts import COLOURS, GREY, INK, Axis, Rule, Series, Span, chart
from afterquake.report.templating import figures, percent

MOST_TRACES = 6
TRACE_HEIGHT = 46  # CSS pixels
UNITS = {"acceleration": ("g", 1 / GRAVITY), "displacement": ("mm", 1000.0)}
DIED_DOWN, SHORTEST_SPAN = 0.1, 20.0  # a share of the peak; seconds
GAP = 10  # times the usual step: the line breaks there
TIME = "Seconds into the record"


def motion_charts(assessment: Assessment) -> list[Markup]:
    """The floors' accelerations and displacements, and the drift of the storey that came nearest to its limit."""
    histories = assessment.shaking.histories if assessment.shaking else ()
    directions = sorted({history.direction for history in histories} - {"z"})
    charts = []
    for quantity in UNITS:
        for direction in directions:
            if own := [one for one in histories if (one.quantity, one.direction) == (quantity, direction)]:
                charts.append(_floors(assessment, own))
    by_storey = {(one.floor, one.direction): one for one in histories if one.quantity == "drift"}
    for direction in directions:
        drifts = [one for one in fixed_drifts(assessment.drifts, assessment.building) if one.direction == direction]
        worst = max(drifts, key=lambda drift: drift.demand / drift.limit, default=None)
        if worst and (worst.storey, direction) in by_storey:
            charts.append(_drift(assessment, worst, by_storey[worst.storey, direction]))
    return charts


def frequency_charts(assessment: Assessment) -> list[Markup]:
    """The first frequency through the shaking, in each direction."""
    return [_frequency(assessment, track) for track in assessment.frequency_tracks]


def shaking_axis(assessment: Assessment) -> Axis:
    """The part of the record that is worth drawing: from just before the shaking until the sway has died down."""
    shaking = assessment.shaking
    if shaking is None or shaking.event.steady:
        return Axis(TIME)
    onset, last = (assessment.start + seconds for seconds in (shaking.event.onset, shaking.event.strong_end))
    for history in shaking.histories:
        if history.quantity == "displacement":
            swings = np.abs(history.values - history.values[-1])
            last = max(last, history.times[swings >= DIED_DOWN * swings.max()].max(initial=last))
    span = max(last - onset, SHORTEST_SPAN)
    return Axis(TIME, limits=(max(onset - 0.1 * span, assessment.start), min(onset + 1.5 * span, assessment.end)))


def strong_shaking(assessment: Assessment) -> list[Span]:
    event, start = assessment.shaking.event if assessment.shaking else None, assessment.start
    return [Span(start + event.onset, start + event.strong_end, "Strong shaking")] if event and not event.steady else []


def _floors(assessment: Assessment, histories: list[History]) -> Markup:
    """One above another and all at one scale: the floors with sensors, and the roof."""
    building, quantity, direction = assessment.building, histories[0].quantity, histories[0].direction
    sensed = {sensor.floor for sensor in building.sensors if sensor.axis == direction}
    shown = sorted((one for one in histories if one.floor in {*sensed, building.storeys}), key=lambda one: one.floor)
    shown = [shown[index] for index in np.unique(np.linspace(0, len(shown) - 1, MOST_TRACES).round().astype(int))]
    unit, factor = UNITS[quantity]
    peak = factor * max(np.abs(one.values).max() for one in shown)
    spacing = float(f"{max(1.6 * peak, 1e-9):.0e}")  # to one figure
    series = [
        Series(
            "",
            one.times,
            row + factor * one.values / spacing,
            "trace",
            COLOURS[direction] if one.floor in sensed else GREY,
        )
        for row, one in enumerate(shown)
    ]
    up = Axis(
        f"Floor; the lines are {spacing:g} {unit} apart",
        limits=(-0.8, len(shown) - 0.2),
        ticks={float(row): str(one.floor) for row, one in enumerate(shown)},
    )
    title = f"{quantity.capitalize()} {along(building, direction)}"
    return chart(series, shaking_axis(assessment), up, title=title, height=TRACE_HEIGHT * len(shown) + 30)


def _drift(assessment: Assessment, drift: Drift, history: History) -> Markup:
    label = f"Limit, {percent(drift.limit, 2)}"
    # A limit far above the trace would flatten it, and one on net drift is not this trace's.
    rules = [Rule(drift.limit, label), Rule(-drift.limit)] if drift.net is None and 4 * drift.peak > drift.limit else []
    return chart(
        [Series("", history.times, history.values, "trace", COLOURS[drift.direction])],
        shaking_axis(assessment),
        Axis(percent=True),
        title=f"Drift of storey {drift.storey} {along(assessment.building, drift.direction)}",
        rules=rules,
        height=150,
    )


def _frequency(assessment: Assessment, track: FrequencyTrack) -> Markup:
    times = assessment.start + track.times
    levels = [
        Series(f"{name}, {figures(level)} Hz", times[[0, -1]], [level, level], "dashed", colour)
        for name, level, colour in (("At first", track.before, INK), ("At the end", track.coda, GREY))
    ]
    steps = np.diff(times)
    gaps = np.flatnonzero(steps > GAP * np.median(steps if len(steps) else 0)) + 1
    x, y = (np.insert(values, gaps, np.nan) for values in (times, track.frequencies))
    return chart(
        [*levels, Series("", x, y, "line", COLOURS.get(track.direction))],
        Axis(TIME),
        Axis("Hz", limits=(0.8 * track.lowest, None)) if track.lowest > 0 else Axis("Hz"),
        title=f"First frequency {along(assessment.building, track.direction)}",
        spans=strong_shaking(assessment),
    )
