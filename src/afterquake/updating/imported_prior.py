"""The engineer's model as a prior. It is used only if it explains the measured modes as well as no model does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.building import Building
from afterquake.core.imported_model import MOTIONS
from afterquake.core.mode import Mode
from afterquake.core.model import Model
from afterquake.structure.builder import building_model
from afterquake.structure.imported_priors import ANISOTROPY_SD, FREQUENCY_RATIO_SD, IMPORTED, ROCK
from afterquake.structure.imported_start import imported_of
from afterquake.structure.layout import unframed_axes
from afterquake.updating.model_errors import GOOD_FIT, errors_of
from afterquake.updating.peak_search import Search
from afterquake.updating.slips import exchanges, storeys_out

Searcher = Callable[[Building, Sequence[Mode], Iterable[tuple[str, Model]]], list[Search]]

MOST_PAIRED = 0.85  # with this share of the modes, and a good fit, no other form could do much better
# In log evidence: how much better the modes must be explained without the model, or by a variant of it, to say so.
REJECTED, PREFERRED = 4.0, 5.0
PLAUSIBLE = 2.0  # an exchange of x and y is tried unless the first frequencies tell against it by more
TAILS = 5  # Student's degrees of freedom: where sway and twist are coupled, the two first modes may not be the same one
WRONG = "Its modes do not fit the measured ones: it may be of another building, or the sensors may be misplaced."
SPARSE = "It has too few mode shapes to follow the measured modes."
UNUSED = "So it is not used, and the model is inferred from the measured modes alone."


def imported_starts(building: Building) -> list[Model]:
    """The imported model on soil, and on rock."""
    model = building_model(building, IMPORTED)
    return [model.scaled(np.array([1 / ROCK if part.storey == 0 else 1.0 for part in model.parts])), model]


def with_imported(
    building: Building, modes: Sequence[Mode], searched: Searcher, inferred: Callable[[], list[Search]]
) -> tuple[list[Search], str]:
    """The searches that stand, and why the imported model is not among them, if it is not.

    Parameters
    ----------
    building : Building
    modes : sequence of Mode
    searched : callable
        The finished searches, the best first, for a building, its modes, and some forms with their models.
    inferred : callable
        The same for the forms that know nothing of the imported model. It is called only if that fits doubtfully.
    """

    def tried(building: Building, modes: Sequence[Mode], starts: int = 1) -> tuple[float, Search]:
        models = [(IMPORTED, model) for model in imported_starts(building)[:starts]]
        searches = [searched(building, each, models)[0] for each in _either_way_round(building, modes)]
        found = min(searches, key=lambda search: search.best.cost)
        return found.best.cost + _surprise(_log_ratios(building, found)), found

    cost, own = tried(building, modes, starts=2)
    ratios = _log_ratios(building, own)
    others = [] if _is_unrivalled(own) and _surprise(ratios) < REJECTED else inferred()
    rival = others[0].best.cost if others else np.inf
    slips = list(storeys_out(building, modes)) if others else []
    if cost > rival or _surprise(_log_ratios(building, own, "yx")) < _surprise(ratios) + PLAUSIBLE:
        slips += exchanges(building, modes)
    least, words = min(((tried(mended, its)[0], words) for words, mended, its in slips), default=(np.inf, ""))
    # Where no model fits well the modes themselves are rough, and a difference in evidence says less.
    rough = min(errors_of(each.peak()).widening for each in (own, *others[:1]))
    if least < min(cost - rough * PREFERRED, rival):
        return others or inferred(), f"{words} {UNUSED}"
    if cost > rival + rough * REJECTED:
        sure = _surprise(ratios) > REJECTED or _has_shapes(building)
        return others, f"{WRONG if sure else SPARSE} {UNUSED}"
    return [own], ""


def _either_way_round(building: Building, modes: Sequence[Mode]) -> list[Sequence[Mode]]:
    """Which of two unplaced sensors is at which edge follows from a twisting mode's sign, which is arbitrary."""
    unplaced = [(one.floor, one.axis) for one in building.sensors if not one.position and one.axis != "z"]
    return [modes] + [[replace(mode, shape=-mode.shape) for mode in modes]] * (len(set(unplaced)) < len(unplaced))


def _has_shapes(building: Building) -> bool:
    """Along each direction that has sensors. Where sway and twist are coupled, twist may lead in every such mode."""
    imported = imported_of(building)
    moved = sum((imported.energies(mode) for mode in imported.modes if mode.shape), np.zeros(len(MOTIONS)))
    return all(moved[MOTIONS.index(axis)] > 0.5 for axis in unframed_axes(building))


def _is_unrivalled(found: Search) -> bool:
    return found.misfit < GOOD_FIT and bool((found.best.paired >= 0).mean() >= MOST_PAIRED)


def _log_ratios(building: Building, found: Search, axes: str = "xy") -> list[float]:
    """Of the measured first frequencies along x and y to the imported ones along `axes`, where both are known."""
    solution, paired = found.best.solution, found.best.paired
    return [
        float(found.measured.table[row, 0] + np.log(modes[0].period))
        for ours, theirs in zip("xy", axes, strict=True)
        if (modes := imported_of(building).modes_along(theirs))
        for row in np.flatnonzero((paired >= 0) & (solution.labels[paired] == f"{ours}1"))
    ]


def _surprise(ratios: list[float]) -> float:
    """Minus their log prior. A search scales each direction freely, so it does not count this."""
    errors = np.array([np.mean(ratios) / FREQUENCY_RATIO_SD, np.ptp(ratios) / ANISOTROPY_SD]) if ratios else np.zeros(2)
    return float((TAILS + 1) / 2 * np.log1p(errors**2 / TAILS).sum())
