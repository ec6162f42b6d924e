"""What words such as "3rd Floor: West Wall" and "7-story Hospital" say of a sensor and its building."""

import re
from dataclasses import dataclass

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_FLOOR = r"(?:floor|flr|fl|level|lvl|storey|story)"
_NUMBERED = rf"\b(\d{{1,3}}) ?(?:st|nd|rd|th)? {_FLOOR}\b|\b{_FLOOR}\.? ?(\d{{1,3}})|\b(\d{{1,3}})f\b"
_B_LEVEL = rf"\b{_FLOOR} b(\d{{1,2}})\b|\bb(\d{{1,2}})(?:f| {_FLOOR})\b"
_BASEMENT = rf"basement|bsmt|foundation|{_B_LEVEL}"
_DEPTH = rf"(\d+) ?(?:st|nd|rd|th) (?:level )?basement|(?:basement|bsmt)\W*(?:level )?b?(\d{{1,2}})\b|{_B_LEVEL}"
_OFF_THE_BUILDING = r"free.?field|borehole|downhole|^on ground|reference site"
_SIDES = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}


@dataclass(frozen=True)
class Level:
    number: int | None = None  # as the words count it
    depth: int | None = None  # storeys below the ground, which is 0
    roof: bool = False


def is_off_the_building(words: str) -> bool:
    return re.search(_OFF_THE_BUILDING, words, re.I) is not None


def level_of(words: str) -> Level:
    words = words.lower()
    for number, ordinal in enumerate(_ORDINALS.split(), 1):
        words = re.sub(rf"\b{ordinal}\b", f"{number}th", words)
    # What follows "near" or "below" is a landmark, and these others are not floors of the main structure.
    words = re.split(r"\b(?:near|below|under|above)\b", words)[0]
    if re.search(r"penthouse|mezz|(low|lower|upper|high|intermediate) roof", words) and not re.match(
        r"roof|basement|\d", words
    ):
        return Level()
    if re.search(_BASEMENT, words):
        depth = re.search(_DEPTH, words)
        return Level(
            depth=int(depth[depth.lastindex or 0]) if depth else 2 if re.search(r"sub.?basement", words) else 1
        )
    numbered = re.search(_NUMBERED, words)
    if numbered or "roof" in words:
        return Level(int(numbered[numbered.lastindex or 0]) if numbered else None, roof="roof" in words)
    return Level(depth=0) if re.search(r"\b(ground|grnd|gnd|base)\b", words) else Level()


def storeys_above_ground(station: str) -> int | None:
    stated = re.search(r"\b(\d{1,3})[- ]?(?:stor(?:e?y|ies)|sty)\b", station, re.I)
    return int(stated[1]) if stated else None


def side_of(words: str) -> tuple[float, float] | None:
    """How far east and north of the centre, where 1 is the building's edge."""
    words = re.sub(r"\b(?:n-s|e-w)\b", "", words.lower())
    words = re.sub(r"\b([ns][ew]|[nsew](?=\.? ?(?:side|wall|end|edge|core|wing)))\b", _spelt_out, words)
    sides = [side for name, side in _SIDES.items() if name in words]
    if not sides:
        return (0.0, 0.0) if re.search(r"cent(er|re)|middle", words) else None
    reach = 0.5 if re.search(r"core|interior|of cent|near cent", words) else 1.0
    return reach * sum(east for east, _ in sides), reach * sum(north for _, north in sides)


def _spelt_out(letters: re.Match[str]) -> str:
    return " ".join(name for name in _SIDES if name[0] in letters[0])
