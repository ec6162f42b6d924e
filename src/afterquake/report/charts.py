"""Small charts as inline SVG. They stretch to any width while their text keeps its size, and need no script."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from afterquake.core.arrays import Floats
from afterquake.report.axis import Axis, Scale
from afterquake.report.templating import environment

__all__ = ["COLOURS", "GREY", "INK", "PALETTE", "Axis", "Rule", "Series", "Span", "chart"]

PALETTE = ("#1f5a96", "#c2410c", "#7b4fa3", "#0e8a8a", "#b58900", "#c2367f", "#5b6b7a", "#6b4a2b")
COLOURS = dict(zip("xyz", PALETTE, strict=False))  # of each direction
GREY, INK = "#8a94a0", "#1b2430"
GRID = 1000  # coordinates are whole numbers up to this, which keeps pages light


@dataclass(frozen=True, eq=False)
class Series:
    label: str  # in the legend, unless empty
    x: ArrayLike
    y: ArrayLike  # NaN breaks a line
    style: Literal["line", "trace", "dashed", "points", "rings", "line+points"] = "line"
    colour: str | None = None  # by default, the next of the palette
    band: tuple[ArrayLike, ArrayLike] | None = None  # lower and upper y, shaded
    x_band: tuple[ArrayLike, ArrayLike] | None = None  # the same, of x


@dataclass(frozen=True)
class Rule:
    """A threshold or a moment: a dashed line where the named axis has this value."""

    value: float
    label: str = ""
    axis: Literal["x", "y"] = "y"


@dataclass(frozen=True)
class Span:
    """A shaded range of x."""

    first: float
    last: float
    label: str = ""


def chart(
    series: Sequence[Series],
    x: Axis,
    y: Axis,
    *,
    title: str = "",
    rules: Sequence[Rule] = (),
    spans: Sequence[Span] = (),
    height: int = 200,
) -> Markup:
    """A ``<figure>`` for a page that extends base.html. All text is escaped.

    Parameters
    ----------
    series : sequence of Series
    x, y : Axis
    title : str
    rules : sequence of Rule
        Dashed lines across the chart.
    spans : sequence of Span
        Shaded ranges of x.
    height : int
        Of the plot, in CSS pixels.

    Returns
    -------
    Markup
    """

    def gathered(name: str, *more: ArrayLike) -> Floats:
        parts = [*(getattr(one, name) for one in series), *more, [rule.value for rule in rules if rule.axis == name]]
        return np.concatenate([np.asarray(part, float).ravel() for part in parts])

    across = Scale(x, gathered("x", *(edge for one in series for edge in one.x_band or ())))
    up = Scale(y, gathered("y", *(edge for one in series for edge in one.band or ())))
    drawn = []
    for index, one in enumerate(series):
        points = np.column_stack([across.share(one.x), up.share(one.y)])
        outline = [np.column_stack([points[:, 0], up.share(edge)]) for edge in one.band or ()]
        outline += [np.column_stack([across.share(edge), points[:, 1]]) for edge in one.x_band or ()]
        drawn.append(
            {
                "label": one.label,
                "style": one.style,
                "colour": one.colour or PALETTE[index % len(PALETTE)],
                "line": "" if one.style in ("points", "rings") else _line(points),
                "dots": "" if one.style in ("line", "trace", "dashed") else _dots(points),
                "band": _line(_finite(np.vstack([outline[0], outline[1][::-1]]))) if outline else "",
            }
        )
    placed = [(rule, float((across if rule.axis == "x" else up).share(rule.value))) for rule in rules]
    page = environment().get_template("chart.html")
    return Markup(
        page.render(
            title=title,
            height=height,
            x=across,
            y=up,
            series=drawn,
            rules=[(rule, share) for rule, share in placed if 0 <= share <= 1],
            spans=[(span.label, *across.share([span.first, span.last]).clip(0, 1)) for span in spans],
        )
    )


def _finite(points: Floats) -> Floats:
    return points[np.isfinite(points).all(axis=1)]


def _on_grid(points: Floats) -> Floats:
    return np.rint(GRID * (points * [1, -1] + [0, 1]).clip(-20, 20))


def _line(points: Floats) -> str:
    grid = _on_grid(points)
    pieces = (_thinned(_finite(run)) for run in np.split(grid, np.flatnonzero(np.isnan(grid).any(axis=1))))
    return "".join("M" + " ".join(f"{x:.0f} {y:.0f}" for x, y in piece.tolist()) for piece in pieces if len(piece))


def _thinned(grid: Floats) -> Floats:
    """Of neighbours that would be drawn above one another, only the highest and lowest."""
    if len(grid) <= GRID // 2:
        return grid
    column = np.cumsum(np.diff(grid[:, 0] // 3, prepend=np.inf) != 0)
    order, starts = np.lexsort((grid[:, 1], column)), np.flatnonzero(np.diff(column, prepend=0))
    return grid[np.union1d(order[starts], order[starts - 1])]


def _dots(points: Floats) -> str:
    return "".join(f"M{x:.0f} {y:.0f}h.01" for x, y in np.unique(_on_grid(_finite(points)), axis=0).tolist())
