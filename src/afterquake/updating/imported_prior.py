"""The engineer's model as a prior. It is used only if it explains the measured modes as well as no model does."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from afterquake.core.building import Building
from afterquake.core.model import Model
from afterquake.structure.builder import building_model
from afterquake.structure.imported_priors import ANISOTROPY_SD, FREQUENCY_RATIO_SD, IMPORTED, ROCK
from afterquake.updating.peak_search import Search

# In log evidence: how much better the modes must be explained without the model, or by a variant of it, to say so.
REJECTED, PREFERRED = 4.0, 5.0
PLAUSIBLE = 2.0  # an exchange of x and y is tried unless the first frequencies tell against it by more
UNUSED = "So it is not used, and the model is inferred from the measured modes alone."


def imported_starts(building: Building) -> list[Model]:
    """The imported model on soil, and on rock."""
    model = building_model(building, IMPORTED)
    return [model.scaled(np.array([1 / ROCK if part.storey == 0 else 1.0 for part in model.parts])), model]


def with_imported(
    building: Building, others: list[Search], search: Callable[[Building], Search]
) -> tuple[list[Search], str]:
    """The searches that stand, and why the imported model is not among them, if it is not.

    Parameters
    ----------
    building : Building
    others : list of Search
        Those that know nothing of the imported model, finished, the best first.
    search : callable
        The best finished search from `imported_starts` of a building.
    """
    own = search(building)
    ratios = _log_ratios(building, own)
    cost, rival = own.best.cost + _surprise(ratios), others[0].best.cost
    exchanged = _surprise(_log_ratios(_turned(building, 90), own)) < _surprise(ratios) + PLAUSIBLE
    variants = {}
    for words, variant in _variants(building, turning=exchanged or cost > rival, shifting=cost > rival):
        found = search(variant)
        variants[words] = found.best.cost + _surprise(_log_ratios(variant, found))
    DEBUG.append((cost - rival, _surprise(ratios), [round(one - rival) for one in variants.values()]))
    words = min(variants, key=variants.__getitem__, default="")
    if words and variants[words] < min(cost - PREFERRED, rival):
        return others, f"{words} {UNUSED}"
    if cost > rival + REJECTED:
        return (
            others,
            f"Its modes do not fit the measured ones: it may be of another building, or far from this one. {UNUSED}",
        )
    return [own], ""


DEBUG = []


def _log_ratios(building: Building, found: Search) -> list[float]:
    """Of the measured first frequency along x and along y to the imported one, where both are known."""
    assert building.model
    solution, paired = found.best.solution, found.best.paired
    return [
        float(found.measured.table[row, 0] + np.log(modes[0].period))
        for axis in "xy"
        if (modes := building.model.modes_along(axis))
        for row in np.flatnonzero((paired >= 0) & (solution.labels[paired] == f"{axis}1"))
    ]


def _surprise(ratios: list[float]) -> float:
    """Minus their log prior. A search scales each direction freely, so it does not count this."""
    errors = np.array([np.mean(ratios) / FREQUENCY_RATIO_SD, np.ptp(ratios) / ANISOTROPY_SD]) if ratios else np.zeros(2)
    return float(errors @ errors / 2)


def _turned(building: Building, angle: float) -> Building:
    return replace(building, model=building.model and building.model.turned(angle))


def _variants(building: Building, turning: bool, shifting: bool) -> Iterator[tuple[str, Building]]:
    """The usual slips, each with what to say if it explains the modes."""
    for angle in (90, -90) * turning:
        yield (
            f"Its x and y seem to be exchanged. If so, turn it by {angle} degrees with model_angle.",
            _turned(building, angle),
        )
    for shift, way in ((1, "higher"), (-1, "lower")) * shifting:
        sensors = tuple(
            replace(one, floor=max(one.floor + shift, 1)) if 0 < one.floor < building.storeys else one
            for one in building.sensors
        )
        if sensors != building.sensors:
            words = (
                f"It seems to be a storey out: it would fit if the sensors between base and roof were one floor {way}."
            )
            yield f"{words} Check how both files count their floors.", replace(building, sensors=sensors)
