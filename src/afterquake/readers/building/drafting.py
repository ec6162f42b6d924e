"""A building file to fill in, with all that a record itself tells."""

import json
import logging
import re
from collections import Counter
from pathlib import Path
from typing import Any

from afterquake.core.imported_model import ImportedModel
from afterquake.core.record import SI_ACCELERATION
from afterquake.errors import InputError
from afterquake.readers.building.locations import is_off_the_building, level_of, side_of, storeys_above_ground
from afterquake.readers.building.open_values import OPEN
from afterquake.readers.summary import ChannelSummary, Summary
from afterquake.readers.units import USUAL_UNITS

ASSUMED_HALF_WIDTH = 10.0  # m
_AXES = {"l": "x", "long": "x", "t": "y", "tran": "y", "trans": "y"}


def draft_building(summary: Summary, remark: str = "", model: tuple[str, ImportedModel] | None = None) -> str:
    """`model` is the path of the engineer's model, and what it holds."""
    channels, left_out = _sensors(summary)
    floors, storeys = _floors(channels, summary)
    azimuths = [one.direction % 180 for one in channels if isinstance(one.direction, float)]
    x_azimuth = Counter(azimuths).most_common(1)[0][0] if azimuths else None
    positions = _positions(channels, x_azimuth)
    lines = [
        f"# A building file for {_comment(summary.record)}. Replace each {toml_value(OPEN)}, and remove the sensors",
        "# that are not on the building. Masses are in kilograms.",
        *([f"# {_comment(remark)}"] if remark else []),
        f"name = {toml_value(Path(summary.record).stem)}",
        *_storeys(storeys, *model or ("", ImportedModel(""))),
        '# system = "S1"                     # a Hazus building type, which sets the drift limit',
    ]
    if x_azimuth is not None:
        lines.append(_line("x_azimuth", x_azimuth, "x is taken along these sensors"))
    lines += ["", "[records]  # used where a file does not say"]
    if any(one.units != SI_ACCELERATION for one in channels):
        lines.append(_line("units", None, USUAL_UNITS))
    if any(one.sample_rate is None for one in channels):
        lines.append(_line("sample_rate", None, "in Hz"))
    if lines[-1].startswith("[records]"):
        lines.append("# This record states its own units and rate.")
    if all(one.file and one.time is None for one in channels):
        lines.append("# synchronised = true  # if the files share one clock and start together, as drifts need")
    lines += ["", '# floor: 0 is the base, and floor n tops storey n; "roof" is the top one.']
    lines.append('# direction: "x", "y", "z", "-x" for a reversed sensor, or an azimuth.')
    if any(positions):
        lines.append(
            f"# position: only the side is known; the edges are taken as {ASSUMED_HALF_WIDTH:g} m from the centre."
        )
    for channel, floor, position in zip(channels, floors, positions, strict=True):
        lines += ["", "[[sensors]]", _line("channel", _name(channel), channel.location)]
        lines.append(_line("floor", floor, None if floor is None or channel.location else "from its name: check it"))
        axis = _named_axis(channel, x_azimuth)
        lines.append(_line("direction", axis or channel.direction, axis and "from its name: check it"))
        if position:
            lines.append(_line("position", position, "assumed distances: check them"))
        if channel.units not in (None, SI_ACCELERATION):
            lines.append(_line("scale", None, f"from {channel.units} to the units above"))
    lines += ["", *(f"# Left out: {_comment(why)}." for why in left_out)]
    return "\n".join(lines).rstrip() + "\n"


def _storeys(stated: int | None, path: str, model: ImportedModel) -> list[str]:
    """The lines on the storeys, from the model where there is one."""
    notes = list(model.notes)
    if stated and model.storeys not in (None, stated):
        notes.append(
            f"It has {model.storeys} storeys, but the record shows {stated}. Check that the sensors' floors are "
            "counted from the model's base."
        )
    for note in notes:
        logging.getLogger("afterquake").warning("%s: %s", model.source, note)
    lines = [_line("storeys", model.storeys or stated, "how many lie above the base; not needed with storey_heights")]
    if model.heights:
        lines += [_line("length_units", "m", None), _line("storey_heights", _rounded(model.heights), "from the model")]
    else:
        lines.append('# length_units = "ft"               # of every length in this file; if absent, metres')
        lines.append("# storey_heights = [4.0, 3.5, 3.5]  # from the ground up; without them, no drift ratio is given")
    if model.masses:
        lines.append(_line("floor_masses", _rounded(model.masses), "from the model"))
    else:
        lines.append("# floor_masses = [3e5, 3e5, 2e5]    # if absent, taken as equal")
    if model.floor_names:
        lines.append(_line("floor_names", ["Base", *model.floor_names], None))
    if model.modes:
        periods = ", ".join(f"{mode.period:.4g}" for mode in model.modes[:3])
        lines.append(_line("model", path, f"from this file's folder; its longest periods are {periods} s"))
        lines.append("# model_angle = 90                  # from this file's x to the model's, anticlockwise")
    return lines + [f"# The model: {_comment(note)}" for note in notes]


def _rounded(values: tuple[float, ...]) -> list[float]:
    return [float(f"{value:.6g}") for value in values]


def _sensors(summary: Summary) -> tuple[list[ChannelSummary], list[str]]:
    """The building's accelerometers, and why each other channel is not one."""
    usable = [one for one in summary.channels if not one.unusable]
    left_out = [f"{one.name}: {one.unusable}" for one in summary.channels if one.unusable]
    if not usable:
        raise InputError(f"{summary.record}: it has no channel that a building can list ({left_out[0]}).")
    kept = [one for one in usable if not is_off_the_building(one.location or "")] or usable
    left_out += [f"{one.name} is not on the building ({one.location})" for one in usable if one not in kept]
    return kept, left_out + [f"{name} is {why}" for name, why in summary.ignored.items()]


def _name(channel: ChannelSummary) -> str:
    """A file of one unnamed channel goes by its own name."""
    return channel.file or channel.name


def _floors(channels: list[ChannelSummary], summary: Summary) -> tuple[list[int | str | None], int | None]:
    """Each sensor's floor and the number of storeys, counted from the lowest level that has a sensor."""
    levels = [level_of(one.location or re.sub(r"[\W_]+", " ", _name(one))) for one in channels]
    ground = max(level.depth or 0 for level in levels)
    # American agencies' first floor is on the ground.
    british = "GeoNet" in summary.format or (
        any(one.depth == 0 for one in levels) and any(one.number == 1 for one in levels)
    )
    shift = ground - (any(one.location for one in channels) and not british)
    numbers = [
        ground - one.depth if one.depth is not None else None if one.number is None else max(one.number + shift, 0)
        for one in levels
    ]
    above = storeys_above_ground(summary.station or "")
    roofs = [number for number, level in zip(numbers, levels, strict=True) if level.roof and number]
    storeys = max(roofs) if roofs else above + ground if above else None
    if storeys and storeys < max(number or 0 for number in numbers):
        storeys = None
    return [
        "roof" if level.roof and not number else number for number, level in zip(numbers, levels, strict=True)
    ], storeys


def _named_axis(channel: ChannelSummary, x_azimuth: float | None) -> str | None:
    if channel.direction is not None:
        return None
    if letter := re.search(r"(?:^|[^a-z]|acc|^a|^gf)([xyz])$", _name(channel).lower()):
        return letter[1]
    return _AXES.get((channel.component or "").lower()) if x_azimuth is None else None


def _positions(channels: list[ChannelSummary], x_azimuth: float | None) -> list[list[float] | None]:
    """A building's "east side" is the one that faces nearest to east, whichever way it is turned."""
    sides = [side_of(one.location or "") for one in channels]
    if x_azimuth is None or len(set(sides) - {None}) < 2:
        return [None] * len(channels)
    to_plan = ASSUMED_HALF_WIDTH * 1j ** (round(x_azimuth / 90) - 1)
    points = [side and complex(*side) * to_plan for side in sides]
    return [None if point is None else [round(point.real), round(point.imag)] for point in points]


def _line(key: str, value: Any, comment: str | None) -> str:
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return f"{key} = {toml_value(OPEN if value is None else value)}" + (f"  # {_comment(comment)}" if comment else "")


def toml_value(value: Any) -> str:
    """Of text, a number or a list, which TOML writes as JSON does."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
