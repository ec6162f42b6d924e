"""Where stiffness was lost, said only as surely as the probabilities allow."""

from collections.abc import Sequence

from afterquake.core.building import Building
from afterquake.core.evidence import LIKELY, Place
from afterquake.core.words import along, capital, chance, listed, run_name, side_name, storeys_name

SURE = 0.9  # below this, a place is only "probably" damaged
PERHAPS = 0.4  # from here, a storey is mentioned beside the likely ones
NEGLIGIBLE = 0.03  # a storey less likely than this does not lengthen a run
MOST_NAMED = 3


def places_sentence(places: Sequence[Place], building: Building) -> str:
    """Likely places by name; with none, the run of storeys that holds the loss; failing that, the best guesses.

    Parameters
    ----------
    places : sequence of Place
        The most likely first; at least one.
    building : Building
    """
    likely = sorted((place for place in places if place.probability >= LIKELY), key=lambda place: -place.loss)
    if likely:
        if len(likely) > MOST_NAMED:
            directions = dict.fromkeys(place.direction for place in likely)
            sentences = [_many([one for one in likely if one.direction == each], building) for each in directions]
        else:
            sentences = [_one(place, building) for place in likely]
        if perhaps := {one.storey for one in places if one.probability >= PERHAPS} - {
            0,
            *(one.storey for one in likely),
        }:
            sentences.append(f"{capital(storeys_name(perhaps))} may have lost some too.")
        return " ".join(sentences)
    best, run = places[0], _run(places)
    if sum(place.probability for place in run) >= LIKELY:
        probably = "probably " * (sum(place.probability for place in run) < SURE)
        side = best.side if len({place.side for place in run}) == 1 else None
        return (
            f"Stiffness {_direction(best, building)}has {probably}been lost somewhere in "
            f"{storeys_name(place.storey for place in run)}{f', on the {side_name(building, side)}' if side else ''}. "
            f"The most likely is storey {best.storey} (a chance of {chance(best.probability)}), with a loss of about "
            f"{best.loss:.0%}."
        )
    guesses = [
        f"{_name(place)} {_direction(place, building)}({chance(place.probability)})" for place in places[:MOST_NAMED]
    ]
    return f"The building has changed, but it is not clear where. The best guesses are {listed(guesses)}."


def _one(place: Place, building: Building) -> str:
    part = f", at {place.line}" if place.line else ""
    side = f"on its {side_name(building, place.side)} " if place.side else ""
    return (
        f"{capital(_name(place))} has {'probably ' * (place.probability < SURE)}lost about {place.loss:.0%} of the "
        f"stiffness {_direction(place, building)}{side}({place.interval[0]:.0%} to {place.interval[1]:.0%}){part}."
    )


def _many(places: Sequence[Place], building: Building) -> str:
    """Of one direction, the greatest loss first."""
    storeys = [place for place in places if place.storey]
    if len(storeys) < 2:
        return " ".join(_one(place, building) for place in places)
    most, least = f"{storeys[0].loss:.0%}", f"{storeys[-1].loss:.0%}"
    probably = "probably " * (min(place.probability for place in storeys) < SURE)
    size = f"about {most}" if most == least else f"between {least} and {most}"
    sentence = (
        f"{capital(storeys_name(place.storey for place in storeys))} have {probably}lost {size} of the stiffness "
        f"{_direction(storeys[0], building)}"
    ).rstrip() + (f", storey {storeys[0].storey} the most." if storeys[0].interval[0] > storeys[1].loss else ".")
    return " ".join([sentence, *(_one(place, building) for place in places if not place.storey)])


def _run(places: Sequence[Place]) -> list[Place]:
    """The most likely storey and its neighbours in that direction, taken in until the loss is surely among them."""
    run = [places[0]] if places[0].storey else []
    others = {one.storey: one for one in places if one.storey and one.direction == places[0].direction}
    while run and sum(place.probability for place in run) < SURE:
        ends = min(place.storey for place in run) - 1, max(place.storey for place in run) + 1
        beside = max((others[end] for end in ends if end in others), key=lambda one: one.probability, default=None)
        if beside is None or beside.probability < NEGLIGIBLE:
            break
        run.append(beside)
    return run


def _name(place: Place) -> str:
    return run_name(place.storey, place.storey)


def _direction(place: Place, building: Building) -> str:
    """With a space after it; nothing where the sensors see only one direction."""
    two_ways = len({sensor.axis for sensor in building.sensors if sensor.floor} - {"z"}) > 1
    return f"{along(building, place.direction)} " if two_ways or building.x_azimuth is not None else ""
