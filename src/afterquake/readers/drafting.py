"""A building file to fill in, with all that a record itself tells."""

import re
from collections import Counter
from pathlib import Path

from afterquake.nouns.record import SI_ACCELERATION
from afterquake.readers.building_file import toml_value
from afterquake.readers.open_values import OPEN
from afterquake.readers.summary import ChannelSummary, Summary
from afterquake.readers.units import USUAL_UNITS

_BASEMENT = r"basement|bsmt|foundation"
_GROUND = r"\b(ground|grnd|gnd|base)\b"
_NUMBERED = (
    r"\b(\d{1,3}) ?(?:st|nd|rd|th)? (?:floor|flr|level|storey|story)|\b(?:floor|flr|level|storey|story) ?(\d{1,3})"
)


def draft_building(summary: Summary, remark: str = "") -> str:
    channels = summary.channels
    lines = [
        f"# A building file for {_comment(summary.record)}. Replace each {toml_value(OPEN)}, and remove the sensors",
        "# that are not on the building. Masses are in kilograms.",
        *([f"# {_comment(remark)}"] if remark else []),
        f"name = {toml_value(Path(summary.record).stem)}",
        _line("storeys", None, "how many lie above the base; not needed with storey_heights"),
        '# length_units = "ft"               # of every length in this file; if absent, metres',
        "# storey_heights = [4.0, 3.5, 3.5]  # from the ground up; without them, no drift ratio is given",
        "# floor_masses = [3e5, 3e5, 2e5]    # if absent, taken as equal",
        '# system = "S1"                     # a Hazus building type, which sets the drift limit',
    ]
    if azimuths := [one.direction % 180 for one in channels if isinstance(one.direction, float)]:
        lines.append(_line("x_azimuth", Counter(azimuths).most_common(1)[0][0], "x is taken along these sensors"))
    lines += ["", "[records]  # used where a file does not say"]
    if any(one.units != SI_ACCELERATION for one in channels):
        lines.append(_line("units", None, USUAL_UNITS))
    if any(one.sample_rate is None for one in channels):
        lines.append(_line("sample_rate", None, "in Hz"))
    if lines[-1].startswith("[records]"):
        lines.append("# This record states its own units and rate.")
    lines += ["", '# floor: 0 is the base, and floor n tops storey n; "roof" is the top one.']
    lines.append('# direction: "x", "y", "z", "-x" for a reversed sensor, or an azimuth.')
    for channel, floor in zip(channels, _floors(channels), strict=True):
        lines += ["", "[[sensors]]", _line("channel", channel.name, channel.location)]
        lines.append(_line("floor", floor, None if floor is None or channel.location else "from its name: check it"))
        axis = re.search(r"(?:^|[^a-z]|acc)([xyz])$", channel.name.lower()) if channel.direction is None else None
        lines.append(_line("direction", axis[1] if axis else channel.direction, axis and "from its name: check it"))
        if channel.units not in (None, SI_ACCELERATION):
            lines.append(_line("scale", None, f"from {channel.units} to the units above"))
    lines += ["", *(f"# Left out: {_comment(name)} is {_comment(why)}." for name, why in summary.ignored.items())]
    return "\n".join(lines).rstrip() + "\n"


def _floors(channels: tuple[ChannelSummary, ...]) -> list[int | str | None]:
    levels = [_level(channel.location or re.sub(r"[\W_]+", " ", channel.name)) for channel in channels]
    basement = "basement" in levels
    # The agencies count as Americans do: their first floor is on the ground, and is the base if nothing lies below.
    american = any(channel.location for channel in channels) and not ("ground" in levels and 1 in levels)
    shift = basement - american
    words: dict[str | None, int | str] = {"basement": 0, "ground": int(basement), "roof": "roof"}
    return [max(level + shift, 0) if isinstance(level, int) else words.get(level) for level in levels]


def _level(words: str) -> int | str | None:
    words = words.lower()
    if re.search(r"free.?field|penthouse|near|on ground", words) and not re.match(r"roof|basement|\d", words):
        return None
    if "roof" in words:
        return "roof"
    if re.search(_BASEMENT, words):
        return "basement"
    if numbered := re.search(_NUMBERED, words):
        return int(numbered[1] or numbered[2])
    return "ground" if re.search(_GROUND, words) else None


def _line(key: str, value: str | float | None, comment: str | None) -> str:
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return f"{key} = {toml_value(OPEN if value is None else value)}" + (f"  # {_comment(comment)}" if comment else "")


def _comment(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
