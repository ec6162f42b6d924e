"""Directions, places and probabilities, as sentences, the terminal and the report all give them."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from afterquake.core.building import Building

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
DIAGONALS = {"north-east": "NE-SW", "south-east": "NW-SE"}
TURNS = {"+x": 0, "+y": -90, "-x": 180, "-y": 90}  # degrees clockwise from +x
SUREST = 0.99  # no fragility or model is known well enough to claim more


def compass(building: Building, side: str) -> str | None:
    """The compass point nearest to "+x", "-x", "+y" or "-y", if the building has an `x_azimuth`."""
    if building.x_azimuth is None:
        return None
    return COMPASS[round((building.x_azimuth + TURNS[side]) / 45) % len(COMPASS)]


def side_name(building: Building, side: str) -> str:
    """Such as "east side" or, with no `x_azimuth`, "+x side"."""
    return f"{compass(building, side) or side} side"


def along(building: Building, direction: str) -> str:
    """Such as "east-west" or, with no `x_azimuth`, "along x"."""
    if direction == "z":
        return "vertically"
    if building.x_azimuth is None:
        return f"along {direction}"
    first, second = sorted((str(compass(building, sign + direction)) for sign in "+-"), key=COMPASS.index)
    return DIAGONALS.get(first, f"{first}-{second}")


def direction_name(building: Building, direction: str) -> str:
    """As `along`, for a heading."""
    return "vertical" if direction == "z" else along(building, direction)


def chance(probability: float) -> str:
    """A probability in whole percents, which claims neither certainty nor impossibility."""
    if probability > SUREST:
        return f"over {SUREST:.0%}"
    return f"under {1 - SUREST:.0%}" if probability < 1 - SUREST else f"{probability:.0%}"


def capital(text: str) -> str:
    """The text with its first letter a capital, and the rest as it is."""
    return text[:1].upper() + text[1:]


def listed(words: Sequence[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def run_name(first: int, last: int) -> str:
    """Such as "storey 7" or "storeys 6 to 8". Storey 0 is "the foundation"."""
    return f"storeys {first} to {last}" if last > first else f"storey {first}" if first else "the foundation"


def storeys_name(storeys: Iterable[int]) -> str:
    """Such as "storey 3" or "storeys 1 to 4 and 7"."""
    ordered, names = sorted(set(storeys)), []
    for _, pairs in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0]):
        run = [str(storey) for _, storey in pairs]
        names += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return f"storey{'s' * (len(ordered) > 1)} {listed(names)}"
