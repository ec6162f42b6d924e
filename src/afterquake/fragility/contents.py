"""What the shaking is likely to have done to ceilings, partitions and equipment, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from afterquake.core.building import Building
from afterquake.core.damage import ACCELERATION_CONTENTS, DamageStates
from afterquake.core.hazus import GRAVITY
from afterquake.core.shaking import FloorAcceleration, ResponseSpectrum, Shaking
from afterquake.core.words import along, chance, storeys_name

EQUIPMENT_PERIODS = (0.06, 0.5)
# Flexible equipment is designed for this many times its floor's peak acceleration.
EQUIPMENT_AMPLIFICATION = 2.5
HEAVY_STATE = 3  # Hazus's extensive; of a component with fewer states, its last
PROBABLE = 0.5


def heavy_chance(row: DamageStates) -> float:
    """The probability of heavy damage."""
    return row.probabilities[:HEAVY_STATE][-1]


def heavy_damage(rows: Sequence[DamageStates], shaking: Shaking, building: Building) -> Iterator[str]:
    """A sentence for each kind of thing whose heavy damage is more likely than not."""
    heavy = [row for row in rows if heavy_chance(row) >= PROBABLE]
    for name in dict.fromkeys(row.name for row in heavy):
        own = [row for row in heavy if row.name == name]
        sentence = (
            f"{name} in {storeys_name(row.storey for row in own)}: heavy damage is likely "
            f"(a chance of {chance(max(map(heavy_chance, own)))} at the worst)."
        )
        if name == ACCELERATION_CONTENTS:
            worst = max((one for one in shaking.accelerations if one.direction != "z"), key=lambda one: one.peak)
            sentence = f"{_reached(worst, building)}. {sentence}"
        yield sentence


def past_acceleration_limit(shaking: Shaking, building: Building) -> Iterator[str]:
    """The floor's peak and the floor spectrum that passed the building's `acceleration_limit`."""
    limit = building.acceleration_limit
    if limit is None or not shaking.accelerations:
        return
    worst = max(shaking.accelerations, key=lambda acceleration: acceleration.peak)
    if worst.peak > limit:
        yield (
            f"{_reached(worst, building)}, past the acceleration limit of {limit / GRAVITY:.2f} g: ceilings, pipes "
            "and equipment may be damaged."
        )
    spectrum = max(shaking.spectra, key=_equipment_demand, default=None)
    if spectrum and (demand := _equipment_demand(spectrum)) > EQUIPMENT_AMPLIFICATION * limit:
        yield (
            f"The floor spectrum at {building.floor_name(spectrum.floor)} averages {demand / GRAVITY:.2f} g "
            f"{along(building, spectrum.direction)} at the periods of pipes and flexible equipment, more than "
            f"{EQUIPMENT_AMPLIFICATION} times the acceleration limit."
        )


def _reached(floor: FloorAcceleration, building: Building) -> str:
    size = f"{'about ' * floor.interpolated}{floor.peak / GRAVITY:.2f} g"
    return f"{building.floor_name(floor.floor)} reached {size} {along(building, floor.direction)}"


def _equipment_demand(spectrum: ResponseSpectrum) -> float:
    shortest, longest = EQUIPMENT_PERIODS
    return float(np.mean(spectrum.accelerations[(spectrum.periods >= shortest) & (spectrum.periods <= longest)]))
