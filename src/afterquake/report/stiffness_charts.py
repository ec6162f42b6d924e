"""The storeys through the shaking: their secant stiffness, and their shear against their drift."""

import numpy as np
from markupsafe import Markup

from afterquake.core.assessment import Assessment
from afterquake.core.stiffness import StiffnessHistory
from afterquake.core.words import along, capital, run_name
from afterquake.report.charts import COLOURS, Axis, Series, chart
from afterquake.report.time_charts import shaking_axis, strong_shaking

MOST_RUNS = 4  # drawn in each direction
MOST_POINTS = 1500  # of one loop


def secant_charts(assessment: Assessment) -> list[Markup]:
    """For each direction, the stiffness of each run of storeys as a share of its first."""
    across = shaking_axis(assessment)
    first, last = across.limits

    def line(run: StiffnessHistory) -> Series:
        times = assessment.start + run.times
        shown = (times >= (first or 0)) & (times <= (last or np.inf))
        return Series(_name(run), times[shown], run.stiffness[shown])

    return [
        chart(
            [line(run) for run in runs],
            across,
            Axis("Share of that before the strong motion", limits=(0, None), percent=True),
            title=f"Secant stiffness {along(assessment.building, direction)}",
            spans=strong_shaking(assessment),
        )
        for direction, runs in _drawn(assessment).items()
    ]


def loop_charts(assessment: Assessment) -> list[Markup]:
    """The hysteresis loops of each run of storeys."""
    across = "Drift" if assessment.building.storey_heights else "Drift, if storeys are 3 m high"
    charts = []
    for direction, runs in _drawn(assessment).items():
        for run in (each for each in runs if len(each.drift)):
            some = slice(None, None, 1 + len(run.drift) // MOST_POINTS)
            reach = 1.1 * float(np.abs(run.drift).max())
            rounded = float(f"{0.7 * reach:.0e}")  # three ticks are all that fit
            ticks = {value: f"{100 * value:.3g}%".replace("-", "\N{MINUS SIGN}") for value in (-rounded, 0.0, rounded)}
            charts.append(
                chart(
                    [Series("", run.drift[some], run.shear[some], "trace", COLOURS[direction])],
                    Axis(across, limits=(-reach, reach), ticks=ticks),
                    Axis("Shear / weight"),
                    title=f"{_name(run)}, {along(assessment.building, direction)}",
                    height=150,
                )
            )
    return charts


def _drawn(assessment: Assessment) -> dict[str, list[StiffnessHistory]]:
    """By direction, the runs that lost most, from the ground up."""
    by_loss = sorted(assessment.stiffness, key=lambda run: -run.loss)
    return {
        direction: sorted(
            [run for run in by_loss if run.direction == direction][:MOST_RUNS], key=lambda run: run.storey
        )
        for direction in sorted({run.direction for run in by_loss})
    }


def _name(run: StiffnessHistory) -> str:
    return capital(run_name(run.storey, run.through))
