"""Where stiffness was lost: the storey, the direction, the side and the line, each as far as the samples agree."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.building import Building
from afterquake.core.evidence import Place
from afterquake.structure.layout import tells_sides
from afterquake.updating.samples import Samples

SLIGHT_LOSS = 0.05  # counts only where no loss is more than twice as large
LEAST_PROBABILITY = 0.02
AGREED = 0.55  # of the samples
ONE_SIDED = 0.75  # the share of the summed losses that makes them one side's, or one line's
LOWEST_STOREYS, BESIDE_SOIL = 2, 0.3  # the chance that a loss in those is real, where the soil has softened too
MISPLACED = 0.03  # how often the model's errors of form put a loss one storey off, past a floor with no sensor


def places_of(samples: Samples, building: Building) -> tuple[Place, ...]:
    """One for each storey and direction that may have lost stiffness, the most likely first."""
    losses = np.maximum(samples.losses, 0)
    above = np.array([part.storey > 0 for part in samples.elements])
    damaged = losses > np.minimum(SLIGHT_LOSS, (losses * above).max(1, keepdims=True) / 2)
    storeys = defaultdict(list)
    for n, part in enumerate(samples.elements):
        storeys[part.storey, part.direction].append(n)
    # Unless it is measured, the footing's rocking is known so roughly that its change can pass for a loss just above.
    rocked = damaged[:, ~above].any(1) & all(sensor.axis != "z" or sensor.floor for sensor in building.sensors)
    places = []
    for (storey, _), columns in storeys.items():
        present = damaged[:, columns].any(1)
        chance = float((present * np.where(rocked & (0 < storey <= LOWEST_STOREYS), BESIDE_SOIL, 1)).mean())
        if chance >= LEAST_PROBABILITY:
            places.append(_place(samples, columns, present, chance, building))
    if not building.frame:
        places = _with_next_storeys(places, building)
    return tuple(sorted(places, key=lambda place: (-min(place.probability, 0.95 - MISPLACED), -place.loss)))


def _with_next_storeys(places: list[Place], building: Building) -> list[Place]:
    """Only the model tells two storeys apart that no sensor parts, so neither can be certain on its word."""
    watched = {(sensor.floor, sensor.axis) for sensor in building.sensors}
    spread = {(place.storey, place.direction): place for place in places}
    for place in places:
        for floor, storey in ((place.storey - 1, place.storey - 1), (place.storey, place.storey + 1)):
            if 0 < floor < building.storeys and (floor, place.direction) not in watched:
                own = spread[place.storey, place.direction]
                other = spread.get((storey, place.direction), replace(place, storey=storey, probability=0.0))
                moved = MISPLACED * place.probability * (1 - other.probability)
                spread[place.storey, place.direction] = replace(own, probability=own.probability - moved)
                spread[storey, place.direction] = replace(other, probability=other.probability + moved)
    return [place for place in spread.values() if place.probability >= LEAST_PROBABILITY]


def _place(samples: Samples, columns: list[int], present: Booleans, chance: float, building: Building) -> Place:
    parts, kinds = [samples.elements[n] for n in columns], np.array(samples.kinds)[columns]
    losses, stiffness = np.maximum(samples.losses[present][:, columns], 0), samples.stiffness[present][:, columns]

    def agreed(labels: list[str | None]) -> str | None:
        """The label whose elements hold most of the loss in most of the samples."""
        for label in dict.fromkeys(filter(None, labels)):
            if (losses @ np.array([each == label for each in labels]) > ONE_SIDED * losses.sum(1)).mean() >= AGREED:
                return label
        return None

    oriented = tells_sides(building)
    stated = {line.name for line in building.lateral}
    side = agreed([part.side for part in parts]) if oriented else None
    line = agreed([part.line if part.line in stated else None for part in parts]) if oriented else None
    kind = agreed([None if kind == "storey" else kind for kind in kinds.tolist()])
    within = np.array([side in (None, part.side) for part in parts])
    if kind == "beam":
        within, stiffness = kinds == kind, np.ones_like(stiffness)
    lost: Floats = (losses * stiffness) @ within / (stiffness @ within + 1e-30)
    if side:
        lost = lost[losses @ within > losses.sum(1) / 3]
    low, high = np.quantile(lost, [0.05, 0.95]).tolist()
    loss = float(np.median(lost))
    return Place(parts[0].storey, parts[0].direction, side, line, kind, chance, loss, (low, high))
