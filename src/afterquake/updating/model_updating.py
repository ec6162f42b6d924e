"""Bayesian model updating (Beck and Katafygiotis 1998): the models that fit the measured modes, and how surely.

Each form of structure is a start for Gauss-Newton steps. The low modes pair up surely, and once they are fitted so do
the higher ones. Laplace's method gives each peak its evidence and its spread.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.building import Building
from afterquake.core.mode import Mode
from afterquake.core.model import Model, UpdatedModel
from afterquake.structure.builder import SPRING_FORMS, basement_depths, building_model, forms_of
from afterquake.structure.imported_priors import IMPORTED, UNTRIED_ODDS
from afterquake.structure.prior_root import PriorRoot
from afterquake.structure.priors import BASEMENT, BASEMENT_ODDS, prior_causes
from afterquake.updating.imported_prior import imported_starts, with_imported
from afterquake.updating.measured import spread_sensors
from afterquake.updating.peak_search import DRAWS, Search

# The highest order of mode, steps, the weight of frequency in pairing, the worst mismatch, and the starts that go on.
STAGES = (
    (1, 6, 0.7, 0.8, 7),
    (2, 6, 0.7, 0.65, 4),
    (3, 5, 1.0, 0.55, 4),
    (5, 5, 1.0, 0.5, 3),
    (99, 6, 1.0, 0.5, 3),
    (99, 10, 1.5, 0.5, 3),
)
TEMPERATURE = 3.0  # no form is exactly right, so the evidence overstates what parts them
HOPELESS = 60.0  # log evidence behind the best, once the third modes are in
LOW_RISE = 10  # storeys
LEAST_PROBABILITY, MOST_PEAKS = 0.1, 3
HELD = 1e3
MANY_SENSORS, ENOUGH_SENSORS = 120, 24  # of more than the first, about the second choose among the forms
LAST_STEPS = 4  # on all the sensors, after that
STIFFER = 1.25  # than a higher storey: a first storey that is less so is no basement
PLAIN_STEP = 4.0  # in the prior's standard deviations


def posterior(
    building: Building,
    modes: Sequence[Mode],
    shape_errors: Floats | None = None,
    *,
    from_base: bool = False,
    quick: bool = False,
) -> tuple[UpdatedModel, ...]:
    """The building's model, updated to measured modes.

    Parameters
    ----------
    building : Building
    modes : sequence of Mode
        Their shapes follow the building's sensors. Those that the model cannot have are left out. With none, the
        result is the prior.
    shape_errors : array, optional
        Of each mode's shape, as a share of its length.
    from_base : bool
        Whether the modes were found with the base's motion as their input, which leaves out the footing's sway.
    quick : bool
        Start only from forms that are alike in x and y.

    Returns
    -------
    tuple of UpdatedModel
        The peaks of the posterior, the most probable first.
    """
    forms = {form: odds for form, odds in forms_of(building).items() if (modes and not quick) or odds == 0}
    imported = forms.pop(IMPORTED, None) is not None
    forms = forms or {"shear": 0.0}
    if not modes:
        starts = [(form, building_model(building, form), 1.0) for form in forms]
        starts += (
            [(IMPORTED, model, UNTRIED_ODDS * len(forms) / 2) for model in imported_starts(building)]
            if imported
            else []
        )
        total = sum(weight for *_, weight in starts)
        peaks = (_unmeasured(model, building, form, weight / total) for form, model, weight in starts)
        return tuple(sorted(peaks, key=lambda peak: -peak.probability))

    def searched(
        building: Building, modes: Sequence[Mode], starts: Iterable[tuple[str, Model]], sensors: Booleans | None = None
    ) -> list[Search]:
        held = ((form, _sway_held(model) if from_base else model) for form, model in starts)
        return _advanced(
            [Search(model, building, modes, shape_errors, form, against(form), sensors) for form, model in held]
        )

    def against(form: str) -> float:
        return TEMPERATURE * (forms.get(form.partition(BASEMENT)[0], 0) + BASEMENT_ODDS * (BASEMENT in form))

    def inferred() -> list[Search]:
        def tried(forms: Iterable[str]) -> list[Search]:
            return searched(building, modes, ((form, building_model(building, form)) for form in forms), sensors)

        # A few dozen sensors tell the forms apart, at a small share of the cost of hundreds.
        thinned = len(forms) > 1 and len(building.sensors) > MANY_SENSORS
        sensors = spread_sensors(building, ENOUGH_SENSORS) if thinned else None
        return _with_all_sensors(_with_basements(tried, list(forms), basement_depths(building)))

    searches, remark = with_imported(building, modes, searched, inferred) if imported else (inferred(), "")
    shares = _shares(searches)
    return tuple(
        replace(_peak(search), probability=float(share), remark=remark)
        for search, share in zip(searches, shares / shares.sum(), strict=False)
    )


def _shares(searches: list[Search]) -> Floats:
    """The probabilities of those that are worth keeping, which come first."""
    shares = softmax([-search.best.cost / TEMPERATURE for search in searches])
    return shares[shares >= LEAST_PROBABILITY][:MOST_PEAKS]


def _peak(search: Search) -> UpdatedModel:
    """All modes alike judge an imported model. But our lines follow its high modes least, and in fitting those they
    would bend the low modes' shapes, which it knows well. So those have the last word."""
    misfit, (rank, steps, by_frequency, worst, _) = search.misfit, STAGES[-1]
    if search.form == IMPORTED:
        search.weigh_anew(search.measured.favouring_low_orders())
        search.settle(steps, rank, by_frequency, worst)
    return replace(search.peak(), misfit=misfit)


def _sway_held(model: Model) -> Model:
    return model.scaled(np.where(model.footing_sways, HELD, 1))


def _with_basements(tried: Callable[[Iterable[str]], list[Search]], forms: list[str], depths: range) -> list[Search]:
    """The best form of lines is tried in basements of each depth. If one helps it, the others are tried in that."""
    found = tried(forms)
    lined = [form for form in dict.fromkeys([*(each.form for each in found), *forms]) if form not in SPRING_FORMS]
    if not (lined and depths) or _has_no_basement(found[0], depths.stop):
        return found
    walled = tried(f"{lined[0]}{BASEMENT}{depth}" for depth in depths)
    if lined[1:] and all(walled[0].best.cost < each.best.cost for each in found if each.form == lined[0]):
        walled += tried(form + walled[0].form.removeprefix(lined[0]) for form in lined[1:])
    return sorted(found + walled, key=lambda search: search.best.cost)


def _has_no_basement(search: Search, above: int) -> bool:
    """Whether it is a stack of springs whose first storey is hardly stiffer than the storey `above`."""
    model = search.best.solution.model
    storeys = np.array([part.storey for part in model.parts])
    stiffness = model.sway_stiffness() * np.array([[part.direction == axis for part in model.parts] for axis in "xy"])
    return search.form in SPRING_FORMS and bool(
        (stiffness @ (storeys == 1) <= STIFFER * stiffness @ (storeys == above)).all()
    )


def _with_all_sensors(searches: list[Search]) -> list[Search]:
    """The likely ones, fitted to the sensors that were left out too. Their odds against one another stand."""
    if searches[0].measured is searches[0].whole:
        return searches
    likely, (rank, _, by_frequency, worst, _) = searches[: len(_shares(searches))], STAGES[-1]
    behind = [search.best.cost - likely[0].best.cost for search in likely]
    for search, cost in zip(likely, behind, strict=True):
        search.take_in_all_sensors()
        search.settle(LAST_STEPS, rank, by_frequency, worst)
        search.best = replace(search.best, cost=likely[0].best.cost + cost)
    return likely


def _advanced(searches: list[Search]) -> list[Search]:
    # Starts are cheap in a low building, and with its few modes the early stages say less of which will win.
    spare = 2 if searches[0].building.storeys <= LOW_RISE else 1
    # The early stages choose among the starts and pair the modes, which a lone start may not need.
    if plain := len(searches) == 1 and searches[0].pairs_plainly:
        searches[0].longest_step = PLAIN_STEP
    for rank, steps, by_frequency, worst, kept in STAGES[-1:] if plain else STAGES:
        for search in searches:
            search.settle(steps, rank, by_frequency, worst)
        searches = sorted(searches, key=lambda search: search.best.cost)[: kept * spare]
        searches = [each for each in searches if rank < 3 or each.best.cost < searches[0].best.cost + HOPELESS]
    return searches


def _unmeasured(model: Model, building: Building, form: str, probability: float) -> UpdatedModel:
    root = PriorRoot(model, prior_causes(model, building, form).values())
    draws = root.changes(np.random.default_rng(0).standard_normal((DRAWS, root.count)))
    return UpdatedModel(model, draws.astype(np.float32), (), form, probability)
