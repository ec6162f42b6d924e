"""The templates, and the forms in which pages show numbers."""

import math
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from afterquake.core.building import Building, Sensor
from afterquake.core.words import TURNS, capital

VERDICT_NAMES = {
    "damaged": "Damaged",
    "inspect": "Inspect",
    "inconclusive": "Inconclusive",
    "no-damage-found": "No damage found",
}
VERDICT_COLOURS = {"damaged": "#a8231b", "inspect": "#a35d00", "inconclusive": "#665c78", "no-damage-found": "#27496d"}
NOT_GIVEN = "\N{EN DASH}"


@cache
def environment(package: str | None = None) -> Environment:
    """The autoescaped templates.

    Parameters
    ----------
    package : str, optional
        A package whose own ``templates`` folder comes first. They can extend base.html.

    Returns
    -------
    jinja2.Environment
    """
    packages = [*([package] if package else []), "afterquake.report"]
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in packages]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants takes longer than it saves
    )
    templates.filters.update({each.__name__: each for each in (percent, figures, acceleration, duration, pointing)})
    templates.filters.update(
        capital=capital, tuple=tuple, numeric="#{}".format, plain="{:.10g}".format, along="{:.1%}".format
    )
    templates.globals.update(VERDICT_NAMES=VERDICT_NAMES, VERDICT_COLOURS=VERDICT_COLOURS)
    return templates


def percent(fraction: float | None, decimals: int | None = None, sign: bool = False) -> str:
    """A fraction as a percentage, or a dash where there is none.

    Parameters
    ----------
    fraction : float or None
    decimals : int, optional
        By default one below 10%, and none above.
    sign : bool
        Whether a rise shows its plus sign.
    """
    if fraction is None or not math.isfinite(fraction):
        return NOT_GIVEN
    decimals = int(abs(fraction) < 0.0995) if decimals is None else decimals
    rounded = round(100 * fraction, decimals) + 0.0
    return f"{rounded:{'+' if sign and rounded else ''}.{decimals}f}%".replace("-", "\N{MINUS SIGN}")


def figures(value: float | None, count: int = 3) -> str:
    """A number with no exponent, or a dash where there is none.

    Parameters
    ----------
    value : float or None
    count : int
        Significant figures.
    """
    if value is None or not math.isfinite(value):
        return NOT_GIVEN
    decimals = max(0, count - 1 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{min(decimals, 9)}f}".replace("-", "\N{MINUS SIGN}")


def acceleration(in_g: float | None) -> str:
    """With two decimals, as sentences give it, unless that would leave fewer than two figures."""
    return f"{in_g:.2f}" if in_g is not None and in_g >= 0.1 else figures(in_g, 2)


def pointing(sensor: Sensor, building: Building) -> str:
    """Where a sensor points: its axis and, if north is known, its azimuth."""
    half_turns, rest = round(sensor.angle / 180), sensor.angle - 180 * round(sensor.angle / 180)
    axis = "\N{MINUS SIGN}" * (half_turns % 2) + sensor.axis
    if sensor.axis == "z":
        return "down" if half_turns % 2 else "up"
    if building.x_azimuth is None:
        return f"{axis} {rest:+g}°" if rest else axis
    return f"{axis}, {(building.x_azimuth + TURNS[f'+{sensor.axis}'] - sensor.angle) % 360:.0f}°"


def duration(seconds: float) -> str:
    """A length of time in the unit that suits it.

    Parameters
    ----------
    seconds : float
    """
    size, unit = next(
        (size, unit)
        for size, unit in ((86400, "days"), (3600, "h"), (60, "min"), (1, "s"))
        if seconds >= 2 * size or size == 1
    )
    return f"{round(seconds / size, int(seconds < 10 * size)):g} {unit}"
