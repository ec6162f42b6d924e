"""The building seen from the side, with its losses of stiffness and the storeys that passed their drift limit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from afterquake.core.arrays import Floats
from afterquake.core.assessment import Assessment
from afterquake.core.building import Building
from afterquake.report.findings import suspect_members
from afterquake.report.labels import apart, text_width, wrapped
from afterquake.report.storey_marks import StoreyMark, storey_marks
from afterquake.report.templating import environment, percent

# In the drawing's units, which are about a pixel each on a phone.
WIDTH, RIGHT, WIDEST_NAME, FONT, LINE = 350, 104, 126, 12, 14
RAMP = {0.0: (250, 226, 168), 0.15: (244, 165, 74), 0.35: (214, 72, 36), 0.6: (128, 16, 28)}
UNCHANGED = "#e6ebf0"
PAST_LIMIT = "#f6d9a8"
DARK_LOSS = 0.25  # from here, text on the colour is white


def loss_colour(loss: float) -> str:
    return "#" + "".join(f"{round(np.interp(loss, list(RAMP), part)):02x}" for part in zip(*RAMP.values(), strict=True))


def elevation_svg(assessment: Assessment, direction: str | None = None, shaken: Assessment | None = None) -> Markup:
    """The building's elevation, as an SVG that needs no style sheet.

    Parameters
    ----------
    assessment : Assessment
    direction : {"x", "y"}, optional
        Whose losses and drifts are drawn. By default, each storey shows the worse.
    shaken : Assessment, optional
        Whose drifts are drawn, if not the assessment's own.

    Returns
    -------
    Markup
    """
    building, marks = assessment.building, storey_marks(assessment, shaken or assessment, direction)
    frame = building.frame if direction != "y" else None
    names = [wrapped(building.floor_name(floor), WIDEST_NAME / FONT) for floor in range(building.storeys + 1)]
    left = 14 + round(FONT * max((text_width(line) for name in names for line in name), default=0))
    top, foot = (6 + LINE * len(names[floor]) // 2 for floor in (-1, 0))
    height = min(46 + 44 * building.storeys, max(230, min(13 * building.storeys, 560)))
    levels = (top + height * (1 - _positions(building.storey_heights or [1.0] * building.storeys))).round(1).tolist()
    lines = (left + (WIDTH - left - RIGHT) * _positions(frame.bay_widths if frame else [1.0])).round(1).tolist()
    lost = any(mark.loss is not None for mark in marks)
    return Markup(
        environment()
        .get_template("elevation.svg")
        .render(
            width=WIDTH,
            legend=levels[0] + max(foot + 6, 32 if frame or marks[0].loss is not None else 20),
            lines=lines,
            levels=levels,
            names=_names(building, names, levels, marks),
            marks=marks,
            fills=[_fill(mark, lost) for mark in marks],
            notes=_notes(marks, levels),
            members=_members(assessment, lines, levels) if frame else [],
            sensors=_sensors(assessment, direction, lines, levels),
            ramp={loss: loss_colour(loss) for loss in np.arange(7) / 10} if lost else {},
            dark_loss=DARK_LOSS,
            line_height=LINE,
        )
    )


def _positions(lengths: Sequence[float]) -> Floats:
    return np.cumsum([0, *lengths]) / sum(lengths)


def _fill(mark: StoreyMark, any_loss: bool) -> str:
    if mark.loss is not None:
        return loss_colour(mark.loss)
    return PAST_LIMIT if mark.drift and not any_loss else UNCHANGED if mark.seen else "none"


def _names(
    building: Building, names: list[list[str]], levels: list[float], marks: list[StoreyMark]
) -> list[tuple[float, list[str]]]:
    """As many floors' names as fit whole: the ends, the floor over the greatest loss, those with sensors, the rest."""
    worst = max(range(len(marks)), key=lambda storey: marks[storey].gravity)
    sensed = [sensor.floor for sensor in building.sensors]
    floors = list(dict.fromkeys([0, building.storeys, worst, *sensed, *range(building.storeys)]))
    halves = [LINE * len(name) / 2 + 2 * (len(name) > 1) for name in names]
    clear = apart((levels[floor] - halves[floor], levels[floor] + halves[floor]) for floor in floors)
    return [(levels[floor], names[floor]) for floor, shown in zip(floors, clear, strict=True) if shown]


def _notes(marks: list[StoreyMark], levels: list[float]) -> list[tuple[float, list[str]]]:
    """The figures beside the storeys, the greatest first where they do not all fit."""
    notes = []
    roomy = (levels[0] - levels[-1]) / (len(levels) - 1) >= 2 * LINE
    for storey, mark in sorted(enumerate(marks), key=lambda pair: pair[1].gravity, reverse=True):
        first, last = mark.run or (storey, storey)
        middle = (levels[first - 1] + levels[last]) / 2 if storey else levels[0] + 12
        lost = "of a side" if mark.side else "lost"
        texts = [f"{percent(mark.loss, 0)} {lost}{'?' * mark.doubtful}"] if mark.loss is not None else []
        # Where storeys are thin, a drift is written only at a peak of the profile.
        peak = all((other.drift or 0) <= (mark.drift or 0) for other in marks[max(storey - 1, 0) : storey + 2])
        if mark.drift and first == last and (roomy or (peak and not texts)):
            texts.append(f"{percent(mark.drift, 2)} drift")
        if texts:
            notes.append((middle, texts))
    unseen = [storey for storey, mark in enumerate(marks) if storey and not mark.seen]
    if 0 < len(unseen) < len(marks) - 1:
        notes.append(((levels[unseen[-1] - 1] + levels[unseen[-1]]) / 2, ["not seen"]))
    clear = apart((middle - LINE * len(texts) / 2, middle + LINE * len(texts) / 2) for middle, texts in notes)
    return [note for note, shown in zip(notes, clear, strict=True) if shown]


def _members(assessment: Assessment, lines: list[float], levels: list[float]) -> list[dict[str, Any]]:
    """A beam lies along the top of its storey. Any other kind runs from its first line's foot to its last's head."""
    ranks = {visit.member: rank for rank, visit in enumerate(assessment.inspection, 1)}
    drawn = []
    for group in suspect_members(assessment):
        for member in group:
            if all(member.span):
                foot = member.storey - (member.kind != "beam")
                ends = (lines[member.span[0] - 1], levels[foot], lines[member.span[1] - 1], levels[member.storey])
                certain = len(group) == 1 and member.likely
                colour = loss_colour(group[0].loss)
                drawn.append({"ends": ends, "colour": colour, "certain": certain, "rank": ranks.get(member.name)})
    return drawn[::-1]  # the first on the list is drawn on top


def _sensors(
    assessment: Assessment, direction: str | None, lines: list[float], levels: list[float]
) -> list[tuple[float, float, bool]]:
    """Where each sensor is drawn, and whether it was left out."""
    left_out = {problem.channel for problem in assessment.sensors if problem.excluded}
    sensors = [one for one in assessment.building.sensors if direction in (None, one.axis)]
    drawn = []
    for sensor in sensors:
        beside = [one for one in sensors if one.floor == sensor.floor]
        x = lines[0] + (lines[-1] - lines[0]) * (beside.index(sensor) + 1) / (len(beside) + 1)
        if assessment.building.frame and sensor.axis == "x" and sensor.line:
            x = lines[sensor.line - 1]
        drawn.append((round(x, 1), levels[sensor.floor], sensor.channel in left_out))
    return drawn
