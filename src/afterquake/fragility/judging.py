"""Measured demands set against the building's limits and fragilities."""

from dataclasses import replace

from afterquake.core.building import Building
from afterquake.core.damage import STRUCTURE
from afterquake.core.shaking import Shaking
from afterquake.errors import InputError
from afterquake.fragility import contents, exceedance
from afterquake.fragility.states import component_states, hazus_states, overall


def judged(shaking: Shaking, building: Building) -> Shaking:
    """Grade the damage, and find the limits that were passed.

    Parameters
    ----------
    shaking : Shaking
        Its drifts, accelerations, spectra and travel are read.
    building : Building

    Returns
    -------
    Shaking
        With its damage states, and the sentences of `exceeded`, `severe` and `hazards`.
    """
    states, unmeasured = hazus_states(shaking, building), shaking.unmeasured
    try:
        components = component_states(shaking, building)
    except InputError as error:  # a baseline may be used where the library is not installed
        components, unmeasured = (), unmeasured or f"The components could not be judged: {error}"

    shaking = replace(shaking, damage_states=states)
    drifts, structure = exceedance.fixed_drifts(shaking.drifts, building), overall(shaking, building)
    severe, expected = list(exceedance.past_severe(drifts, building)), list(exceedance.expected_damage(structure))
    passed = [*exceedance.past_limit(drifts, building), *severe, *exceedance.past_travel(shaking.travel)]
    if structure and structure.probabilities[1] >= exceedance.SURE_OF_MODERATE:
        severe += expected
    if passed or severe:
        passed += expected

    stated = [
        *contents.past_acceleration_limit(shaking, building),
        *contents.heavy_damage(components, shaking, building),
    ]
    typical = list(contents.heavy_damage([row for row in states if row.name != STRUCTURE], shaking, building))
    # Hazus's typical contents decide a verdict only where the file asks for Hazus, and gives no limit of its own.
    decisive = typical if building.system and building.acceleration_limit is None else []

    by_storey = {(row.storey, row.direction): row.hazus_state for row in states if row.name == STRUCTURE}
    graded = ((one, by_storey.get((one.storey, one.direction))) for one in shaking.drifts)
    return replace(
        shaking,
        drifts=tuple(one if one.damage_state == state else replace(one, damage_state=state) for one, state in graded),
        components=components,
        exceeded=(*passed, *stated, *decisive),
        severe=tuple(severe),
        hazards=(*stated, *typical),
        unmeasured=unmeasured,
    )


def unjudged(shaking: Shaking) -> Shaking:
    """The demands without what `judged` concluded from them, for numbers that cannot be believed."""
    drifts = tuple(replace(drift, damage_state=None) for drift in shaking.drifts)
    return replace(shaking, drifts=drifts, damage_states=(), components=(), exceeded=(), severe=(), hazards=())
