"""The engineer's model in our own terms: lines whose parts have names and can be damaged, fitted to its modes."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.building import Building, Sensor
from afterquake.core.imported_model import MOTIONS, ImportedMode, ImportedModel
from afterquake.core.model import Model
from afterquake.structure.imported_priors import fit_covariance
from afterquake.structure.imported_start import PINNED, Builder, imported_of, on_floors, start_model, with_imported_size
from afterquake.structure.layout import unframed_axes
from afterquake.structure.line_kinds import with_kinds
from afterquake.structure.modal_fit import Misfit, changed, fitted_changes, fitted_periods
from afterquake.structure.priors import KINDS

MOST_MODES, MOST_RANKS = 18, 3  # that are fitted: with shapes; and of each motion, without
# Of the modes' strain. A worse fit is tried again on pins, and with walls and frames as lines of their own.
CLOSE = 0.02
TALLEST_RETRIED = 40  # storeys; twice the lines take eight times as long
LEAST_SHARE = 0.5  # of a mode's kinetic energy, in the motions that our model has


def imported_model(building: Building, twisting: bool, build: Builder) -> Model:
    """The building's model with the imported masses, the imported modes as nearly as it can, and its footing on rock.

    Parameters
    ----------
    building : Building
        With a `model` that has modes.
    twisting : bool
    build : callable
        The builder of the forms that know nothing of an imported model.
    """
    sized = with_imported_size(building)
    # The fit needs only the sensors' directions, so that one serves every layout.
    bare = replace(sized, sensors=tuple(Sensor(axis, sized.storeys, axis) for axis in unframed_axes(sized)))
    form, scales, changes = _fit(bare, twisting, build)
    return with_kinds(changed(start_model(sized, form, twisting, build).scaled(scales), changes), building)


@lru_cache(maxsize=8)
def _fit(building: Building, twisting: bool, build: Builder) -> tuple[str, Floats, Floats]:
    """The kinds of line to start from, the scales of their parts, and the changes from there."""
    imported = imported_of(building)
    scores = [_kind_misfits(start_model(building, kind, twisting, build), imported) for kind in KINDS]
    form = "/".join(KINDS[int(np.argmin([score.get(axis, 0) for score in scores]))] for axis in "xy")
    fits = [_fit_from(building, form, twisting, build)]
    for other in [form + PINNED] + ["dual"] * twisting:
        if building.storeys <= TALLEST_RETRIED and min(fit[0] for fit in fits) > CLOSE:
            fits.append(_fit_from(building, other, twisting, build))
    return min(fits, key=lambda fit: fit[0])[1:]


def _fit_from(building: Building, form: str, twisting: bool, build: Builder) -> tuple[float, str, Floats, Floats]:
    imported, model = imported_of(building), start_model(building, form, twisting, build)
    model = model.scaled(scales := _scales(model, imported))
    modes, shapes = _shaped(model, imported)
    covariance = fit_covariance(model, building)
    if not modes:
        return 0.0, form, scales, fitted_periods(model, partial(_paired, imported=imported), covariance)
    changes, misfit = fitted_changes(model, _eigenvalues(modes), shapes, covariance)
    return misfit, form, scales, changes


def _eigenvalues(modes: list[ImportedMode]) -> Floats:
    return (2 * np.pi / np.array([mode.period for mode in modes])) ** 2


def _shaped(model: Model, imported: ImportedModel) -> tuple[list[ImportedMode], Floats]:
    """The lowest modes that have shapes and move as the model can, and those shapes (DOFs with mass by modes)."""
    modes = [
        mode
        for mode in imported.modes
        if mode.shape and np.isin(MOTIONS, model.motions) @ imported.energies(mode) >= LEAST_SHARE
    ][:MOST_MODES]
    shapes = np.reshape([mode.shape for mode in modes], (len(modes), model.floors.max(), 3))
    return modes, on_floors(model, shapes).T


def _paired(model: Model, shapes: Floats, imported: ImportedModel) -> dict[str, tuple[Integers, Floats]]:
    """By motion, the lowest of the model's own modes, and the imported eigenvalues of the same ranks."""
    energies = ((model.motions == np.array(MOTIONS)[:, None]) * model.masses) @ shapes[: len(model.masses)] ** 2
    pairs: dict[str, tuple[Integers, Floats]] = {}
    for index, motion in enumerate(MOTIONS):
        own, given = np.flatnonzero(energies.argmax(0) == index), _eigenvalues(imported.modes_along(motion))
        if count := min(len(own), len(given), MOST_RANKS):
            pairs[motion] = own[:count], given[:count]
    return pairs


def _log_ratios(model: Model, imported: ImportedModel) -> dict[str, Floats]:
    """By direction, of the lowest imported eigenvalues to the model's own."""
    eigenvalues, shapes = model.modes()
    pairs = _paired(model, shapes, imported)
    return {motion: np.log(given / eigenvalues[own]) for motion, (own, given) in pairs.items() if motion != "twist"}


def _scales(model: Model, imported: ImportedModel) -> Floats:
    """For each part, so that its direction has the imported first period."""
    firsts = {motion: float(ratios[0]) for motion, ratios in _log_ratios(model, imported).items()}
    other = float(np.mean([*firsts.values()] or np.log(_eigenvalues([imported.modes[0]]) / model.modes()[0][0])))
    return np.exp([firsts.get(part.direction, other) for part in model.parts])


def _kind_misfits(model: Model, imported: ImportedModel) -> dict[str, float]:
    """By direction: to the imported shapes or, with none, to the ratios of the periods."""
    model = model.scaled(np.array([1.1 if part.direction == "y" else 1 for part in model.parts]))  # apart from x
    modes, shapes = _shaped(model, imported)
    if not modes:
        return {motion: float(ratios.std()) for motion, ratios in _log_ratios(model, imported).items()}
    variances = Misfit(model.scaled(_scales(model, imported)), _eigenvalues(modes), shapes).variances
    sums = np.log(variances) @ np.array([imported.energies(mode) for mode in modes])
    return dict(zip(MOTIONS, sums.tolist(), strict=True))
