"""Where a sensor points, from a file's word for it."""

import re

_WORDS: dict[str, str | float] = {
    **dict.fromkeys(("n", "north", "ns"), 0.0),
    **dict.fromkeys(("e", "east", "ew"), 90.0),
    **dict.fromkeys(("s", "south"), 180.0),
    **dict.fromkeys(("w", "west"), 270.0),
    **dict.fromkeys(("u", "up", "ud", "z", "v", "ver", "vert", "vertical"), "z"),
    **dict.fromkeys(("down", "dwn"), "-z"),
}
_COMPONENT = re.compile(r"(?<![A-Z])(N-?S|E-?W|U-?D|[NS]\d\d[EW])(?![A-Z])")


def direction(words: str) -> str | float | None:
    """From "360 Deg", "UP", "E-W" or "S16W". Words such as "Tran" and "H1" give no azimuth."""
    first = next(iter(words.lower().split()), "")
    if re.fullmatch(r"\d{1,3}", first) and int(first) <= 360:
        return float(int(first) % 360)
    if bearing := re.fullmatch(r"([ns])(\d{1,2})([ew])", first):
        from_north = int(bearing[2]) if bearing[1] == "n" else 180 - int(bearing[2])
        return float((from_north if bearing[3] == "e" else -from_north) % 360)
    return _WORDS.get(first.replace("-", "") if len(first) == 3 and first[1] == "-" else first)


def directions_of_columns(names: list[str]) -> list[str | float | None]:
    """A lone "N" may be a sensor on the north side, so single letters count only as a set: N, E and a vertical."""
    letters = {name.upper() for name in names}
    triad = letters >= {"N", "E"} and not letters & {"S", "W"} and letters & {"U", "V", "Z"}
    found = [_COMPONENT.search(name.upper()) for name in names]
    single = set("NEUVZ" if triad else "UVZ" if any(found) else "")
    return [
        direction(word[1]) if word else direction(name) if name.upper() in single else None
        for name, word in zip(names, found, strict=True)
    ]
