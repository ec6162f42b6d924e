"""The limits that the shaking passed, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from afterquake.core.building import Building
from afterquake.core.hazus import CONTENTS_ACCELERATIONS, GRAVITY, damage_state
from afterquake.core.shaking import Drift, FloorAcceleration, ResponseSpectrum

EQUIPMENT_PERIODS = (0.06, 0.5)
# Flexible equipment is designed for this many times its floor's peak acceleration.
EQUIPMENT_AMPLIFICATION = 2.5


def drift_exceedance(drifts: Sequence[Drift]) -> Iterator[str]:
    if passed := [drift for drift in drifts if drift.peak > drift.limit]:
        worst = max(passed, key=lambda drift: drift.peak / drift.limit)
        size = f"about {worst.peak:.2%} (interpolated)" if worst.interpolated else f"{worst.peak:.2%}"
        sentence = f"Storey {worst.storey} drifted {size} along {worst.direction}, past its limit of {worst.limit:.2%}"
        if worst.damage_state not in (None, "none"):
            sentence += f", where Hazus expects {worst.damage_state} damage"
        if others := len({drift.storey for drift in passed}) - 1:
            sentence += f"; {others} other {'storey' if others == 1 else 'storeys'} passed the limit too"
        yield sentence + "."
    elif doubtful := [drift for drift in drifts if (drift.upper or 0) > drift.limit]:
        worst = max(doubtful, key=lambda drift: (drift.upper or 0) / drift.limit)
        doubts = {"lacks sensors of its own": worst.interpolated, "may have yielded": worst.inelastic}
        yield (
            f"Storey {worst.storey} may have passed its drift limit of {worst.limit:.2%} along {worst.direction}: it "
            f"{' and '.join(doubt for doubt, holds in doubts.items() if holds)}, and its "
            f"{'interpolated ' * worst.interpolated}{worst.peak:.2%} could be as much as {worst.upper:.2%}."
        )


def contents_exceedance(
    accelerations: Sequence[FloorAcceleration], spectra: Sequence[ResponseSpectrum], building: Building
) -> Iterator[str]:
    limit = building.acceleration_limit
    if limit is None:
        return
    worst = max(accelerations, key=lambda acceleration: acceleration.peak)
    if worst.peak > limit:
        yield (
            f"{building.floor_name(worst.floor)} reached {worst.peak / GRAVITY:.2f} g along {worst.direction}, past "
            f"the acceleration limit of {limit / GRAVITY:.2f} g: ceilings, pipes and equipment may be damaged."
        )
    spectrum = max(spectra, key=_equipment_demand)
    if (demand := _equipment_demand(spectrum)) > EQUIPMENT_AMPLIFICATION * limit:
        yield (
            f"The floor spectrum at {building.floor_name(spectrum.floor)} averages {demand / GRAVITY:.2f} g along "
            f"{spectrum.direction} at the periods of pipes and flexible equipment, more than "
            f"{EQUIPMENT_AMPLIFICATION} times the acceleration limit."
        )


def contents_note(accelerations: Sequence[FloorAcceleration], building: Building) -> Iterator[str]:
    worst = max(accelerations, key=lambda acceleration: acceleration.peak)
    state = damage_state(worst.peak, CONTENTS_ACCELERATIONS)
    if building.acceleration_limit is None and state != "none":
        yield (
            f"{building.floor_name(worst.floor)} reached {worst.peak / GRAVITY:.2f} g, where Hazus expects {state} "
            "damage to ceilings, pipes and equipment. The verdict leaves them out until acceleration_limit is set."
        )


def _equipment_demand(spectrum: ResponseSpectrum) -> float:
    shortest, longest = EQUIPMENT_PERIODS
    return float(np.mean(spectrum.accelerations[(spectrum.periods >= shortest) & (spectrum.periods <= longest)]))
