"""The building seen from above: its outline, lines of resistance, sensors, north, and the sides to inspect."""

from collections import defaultdict
from string import ascii_lowercase

import numpy as np
from markupsafe import Markup

from afterquake.core.arrays import Floats
from afterquake.core.assessment import Assessment
from afterquake.core.building import Building
from afterquake.core.words import TURNS, capital, side_name, storeys_name
from afterquake.report.templating import environment

WIDTH, WIDEST, DEEPEST, MARGIN = 350, 236, 150, 40  # in the drawing's units
SLENDEREST = 0.55  # depth over width, of a plan whose outline is not given
UNKNOWN_HALF_WIDTH = 10.0  # m

Point = tuple[float, float]


def sensor_spots(building: Building) -> dict[Point | None, str]:
    """A letter for each distinct position in plan. None stands for the sensors that have none."""
    spots = dict.fromkeys(sensor.position for sensor in building.sensors)
    letters = len(ascii_lowercase)  # capitals are for grid lines
    return {spot: f"{ascii_lowercase[index % letters]}{index // letters or ''}" for index, spot in enumerate(spots)}


def plan_figure(assessment: Assessment) -> Markup:
    """The plan as a ``<figure>``, with its key."""
    building = assessment.building
    corners = np.array(building.outline) if building.outline else _assumed_outline(building)
    everything = np.vstack([corners, *(sensor.position for sensor in building.sensors if sensor.position)])
    low, high = everything.min(axis=0), everything.max(axis=0)
    scale = min(WIDEST / (high - low)[0], DEEPEST / (high - low)[1])
    height = round(scale * (high - low)[1]) + 2 * MARGIN

    def drawn(point: Point | Floats) -> list[float]:
        return ((np.array(point) - (low + high) / 2) * [scale, -scale] + [WIDTH / 2, height / 2]).round(1).tolist()

    # Where sensors with no position would hide those that stand at the centre, they are drawn beside it.
    letters, aside = sensor_spots(building), (0.0, 0.0) in sensor_spots(building)
    spots = [
        {
            "at": drawn(spot or (0.5 * aside * low[0], 0.0)),
            "letter": letter,
            "placed": spot is not None,
            "turns": {
                None if sensor.axis == "z" else round(TURNS[f"+{sensor.axis}"] - sensor.angle)
                for sensor in building.sensors
                if sensor.position == spot
            },
        }
        for spot, letter in letters.items()
    ]
    lines = [
        (line, [drawn(end) for end in _chord(corners, line.direction, line.offset)])
        for line in {(each.name, each.direction, each.offset): each for each in reversed(building.lateral)}.values()
    ]
    sides: dict[str, list[int]] = defaultdict(list)
    for visit in assessment.inspection:
        if visit.side and visit.structural:
            sides[visit.side].append(visit.storey)
    return Markup(
        environment()
        .get_template("plan.html")
        .render(
            building=building,
            width=WIDTH,
            height=height,
            outline=[drawn(corner) for corner in corners],
            box=[*drawn((low[0], high[1])), *drawn((high[0], low[1]))],
            size=corners.max(axis=0) - corners.min(axis=0),
            centre=drawn((0.0, 0.0)),
            spots=spots,
            lines=lines[::-1],
            bubbles=_bubbles([line.name for line, _ in lines[::-1]]),
            sides={side: f"{capital(side_name(building, side))}: {storeys_name(at)}" for side, at in sides.items()},
        )
    )


def _bubbles(names: list[str]) -> list[str]:
    """The lines' own grid marks, as on a drawing, if each name ends in one. Otherwise they are numbered."""
    marks = [name.rpartition(" ")[2] for name in names]
    own = len(set(marks)) == len(marks) and all(0 < len(mark) <= 2 for mark in marks)
    return marks if own else [str(number) for number in range(1, len(names) + 1)]


def _assumed_outline(building: Building) -> Floats:
    """A rectangle about the centre of mass that holds the sensors and the lines."""
    points = [(0.0, 0.0), *(sensor.position for sensor in building.sensors if sensor.position)]
    points += [(0.0, line.offset) if line.direction == "x" else (line.offset, 0.0) for line in building.lateral]
    reach = np.abs(points).max(axis=0)
    half = (
        np.maximum(reach, SLENDEREST * reach.max()) if reach.any() else UNKNOWN_HALF_WIDTH * np.array([1, SLENDEREST])
    )
    return half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def _chord(corners: Floats, direction: str, offset: float) -> list[Point]:
    """The ends of a line along `direction`, where it meets the outline; the outline's whole length if it does not."""
    along, across = corners.T if direction == "x" else corners.T[::-1]
    next_along, next_across = np.roll(along, -1), np.roll(across, -1)
    crossed = ((across - offset) * (next_across - offset) <= 0) & (across != next_across)
    shares = (offset - across[crossed]) / (next_across - across)[crossed]
    meets = along[crossed] + shares * (next_along - along)[crossed] if crossed.any() else along
    return [(end, offset) if direction == "x" else (offset, end) for end in (meets.min(), meets.max())]
