"""Where stiffness was lost: the storey, the direction, the side and the line, each as far as the samples agree."""

from collections import defaultdict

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
SURE = 0.92  # among places as likely as this, the greatest loss comes first
DWARFED = 10  # times


def places_of(samples: Samples, building: Building) -> tuple[Place, ...]:
    """One for each storey and direction that may have lost stiffness, the most likely first."""
    damaged, storeys = _damaged(samples)[0], defaultdict(list)
    for n, part in enumerate(samples.elements):
        storeys[part.storey, part.direction].append(n)
    present = ((columns, np.asarray(damaged[:, columns].any(1))) for columns in storeys.values())
    places = [_place(samples, *each, building) for each in present if each[1].mean() >= LEAST_PROBABILITY]
    return tuple(sorted(places, key=lambda place: (-min(place.probability, SURE), -place.loss)))


def chance_of_soil_alone(samples: Samples) -> float:
    """That the foundation has lost stiffness, and no storey has."""
    damaged, above = _damaged(samples)
    return float((damaged.any(1) & ~damaged[:, above].any(1)).mean())


def _damaged(samples: Samples) -> tuple[Booleans, Booleans]:
    """Samples by elements; and which elements are above the foundation."""
    losses, above = np.maximum(samples.losses, 0), np.array([part.storey > 0 for part in samples.elements])
    return losses > np.minimum(SLIGHT_LOSS, (losses * above).max(1, keepdims=True) / 2), above


def _place(samples: Samples, columns: list[int], present: Booleans, building: Building) -> Place:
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
    if not building.frame:
        # While no joint turns, a wall's stiffness dwarfs that of frames which carry much of the load.
        worst = (losses * within).max(1)
        lost = np.where(DWARFED * lost < worst, worst, lost)
    if side:
        lost = lost[losses @ within > losses.sum(1) / 3]
    low, high = np.quantile(lost, [0.05, 0.95]).tolist()
    loss = float(np.median(lost))
    return Place(parts[0].storey, parts[0].direction, side, line, kind, float(present.mean()), loss, (low, high))
