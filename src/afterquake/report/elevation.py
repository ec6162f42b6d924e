"""The building seen from the side, coloured by loss, or by drift where no loss was measured."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from afterquake.core.arrays import Floats
from afterquake.core.assessment import Assessment
from afterquake.report.findings import directions, suspect_members
from afterquake.report.templating import environment, percent

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 440, 68, 90, 14, 76
RAMP = {0.0: (250, 226, 168), 0.15: (244, 165, 74), 0.35: (214, 72, 36), 0.6: (128, 16, 28)}
UNCHANGED = "#e6ebf0"
PAST_LIMIT = "#f0a848"
TEXT_HEIGHT = 15


def loss_colour(loss: float) -> str:
    return "#" + "".join(f"{round(np.interp(loss, list(RAMP), part)):02x}" for part in zip(*RAMP.values(), strict=True))


def elevation_svg(assessment: Assessment, direction: str | None = None) -> Markup:
    """The building's elevation, as an SVG that needs no style sheet.

    Parameters
    ----------
    assessment : Assessment
    direction : {"x", "y"}, optional
        Whose losses and drifts are drawn. By default, the worst.

    Returns
    -------
    Markup
    """
    building = assessment.building
    direction = direction or next(iter(directions(assessment)), None)
    frame = building.frame if direction in ("x", None) else None
    floors = _positions(building.storey_heights or [1.0] * building.storeys)
    height = float(np.clip(56 * building.storeys, 0, max(290, min(13 * building.storeys, 560))))
    levels = (TOP + height * (1 - floors)).round(1).tolist()
    lines = (LEFT + (WIDTH - LEFT - RIGHT) * _positions(frame.bay_widths if frame else [1.0])).round(1).tolist()
    every = next(step for step in (1, 2, 5, 10, 1000) if step * height / building.storeys >= TEXT_HEIGHT)
    members = _members(assessment, lines, levels) if frame else []
    bands = _bands(assessment, direction, levels)
    return Markup(
        environment()
        .get_template("elevation.svg")
        .render(
            direction=direction,
            width=WIDTH,
            height=TOP + height + BOTTOM,
            lines=lines,
            levels=levels,
            names={
                floor: building.floor_name(floor)
                for floor in range(building.storeys + 1)
                if floor == building.storeys or (floor % every == 0 and building.storeys - floor >= every)
            },
            bands=bands,
            members=members,
            sensors=_sensors(assessment, direction, lines, levels),
            by_loss=any(loss.direction == direction for loss in assessment.storeys)
            or bool(frame and assessment.members),
            ramp={loss: loss_colour(loss) for loss in np.arange(7) / 10},
            unchanged=UNCHANGED,
            past_limit=PAST_LIMIT,
        )
    )


def _positions(lengths: Sequence[float]) -> Floats:
    return np.cumsum([0, *lengths]) / sum(lengths)


def _bands(assessment: Assessment, direction: str | None, levels: list[float]) -> list[dict[str, Any]]:
    """A block for each storey or run of storeys. A loss that is not significant stays grey: it is only noise."""
    rows = [
        (loss.storey, loss.through, loss.damaged, loss_colour(loss.loss), percent(loss.loss) + " lost")
        for loss in assessment.storeys
        if loss.direction == direction
    ] or [
        (drift.storey, drift.storey, drift.peak > drift.limit, PAST_LIMIT, percent(drift.peak, 2) + " drift")
        for drift in assessment.drifts
        if drift.direction == direction
    ]
    if rows and (highest := max(row[1] for row in rows)) < len(levels) - 1:
        rows.append((highest + 1, len(levels) - 1, True, "none", "not seen"))
    bands, labelled = [], np.inf
    for first, last, flagged, colour, text in sorted(rows):
        top, bottom = levels[last], levels[first - 1]
        shown = flagged and labelled - (top + bottom) / 2 >= 12
        labelled = (top + bottom) / 2 if shown else labelled
        fill = colour if flagged else UNCHANGED
        bands.append({"top": top, "bottom": bottom, "fill": fill, "text": text if shown else "", "run": last > first})
    return bands


def _members(assessment: Assessment, lines: list[float], levels: list[float]) -> list[dict[str, Any]]:
    """A beam lies along the top of its storey. Any other kind runs from its first line's foot to its last's head."""
    drawn = []
    for suspect in suspect_members(assessment):
        for member in suspect.members:
            if all(member.span):
                foot = member.storey - (member.kind != "beam")
                ends = (lines[member.span[0] - 1], levels[foot], lines[member.span[1] - 1], levels[member.storey])
                drawn.append({"ends": ends, "colour": loss_colour(suspect.members[0].loss), "suspect": suspect})
    return drawn[::-1]  # the first on the list is drawn on top


def _sensors(
    assessment: Assessment, direction: str | None, lines: list[float], levels: list[float]
) -> list[tuple[float, float, bool]]:
    """Where each sensor is drawn, and whether it was left out."""
    left_out = {problem.channel for problem in assessment.sensors if problem.excluded}
    sensors = [one for one in assessment.building.sensors if one.axis == direction or not direction]
    drawn = []
    for sensor in sensors:
        beside = [one for one in sensors if one.floor == sensor.floor]
        x = lines[0] + (lines[-1] - lines[0]) * (beside.index(sensor) + 1) / (len(beside) + 1)
        if assessment.building.frame and sensor.axis == "x" and sensor.line:
            x = lines[sensor.line - 1]
        drawn.append((round(x, 1), levels[sensor.floor], sensor.channel in left_out))
    return drawn
