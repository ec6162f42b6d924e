"""From what a model's tables state to an `ImportedModel`, with only those shapes that pass as modes of its masses."""

from typing import Any

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.imported_model import ImportedMode, ImportedModel, as_tuples
from afterquake.errors import InputError
from afterquake.readers.model.floors import Stated

RANGES = {"period": (1e-5, 100.0, "s"), "mass": (1e-3, 1e11, "kg"), "radius of gyration": (0.02, 250.0, "m"),
          "height": (0.02, 250.0, "m")}  # fmt: skip
RATIO_TOLERANCE = 0.03  # of the whole mass
ORTHOGONALITY = 0.15  # the most that two modes of unit modal mass may share


def checked(source: str, stated: Stated) -> ImportedModel:
    # A model that was run for more modes than it has gives the rest a period of zero.
    numbers = sorted((one for one, period in stated.periods.items() if period), key=lambda one: -stated.periods[one])
    _check_range("period", "mode", numbers, [stated.periods[one] for one in numbers])
    _check_floors(stated)
    shapes = {number: stated.shapes[number] for number in numbers if number in stated.shapes}
    ratios = dict(stated.mass_ratios)
    if shapes and stated.masses is not None:
        table = np.array(list(shapes.values()))
        if stated.inertias is None and table[:, :, 2].any():
            stated.inertias = stated.masses * _squared_gyration(table, stated.masses)
        weights = np.column_stack(
            [stated.masses, stated.masses, stated.masses if stated.inertias is None else stated.inertias]
        )
        own = dict(zip(shapes, _mass_ratios(table, weights), strict=True))
        sound = _sound(table, weights, own, stated)
        shapes = {number: shape for (number, shape), kept in zip(shapes.items(), sound, strict=True) if kept}
        ratios |= {number: own[number] for number in shapes}
    modes = (
        ImportedMode(one, float(stated.periods[one]), as_tuples(ratios.get(one)), as_tuples(shapes.get(one)) or ())
        for one in numbers
    )
    arrays = {key: as_tuples(getattr(stated, key)) for key in ("masses", "inertias", "centres", "heights")}
    return ImportedModel(source, tuple(modes), floor_names=stated.floor_names, notes=tuple(stated.notes), **arrays)


def _check_floors(stated: Stated) -> None:
    masses, inertias = stated.masses, stated.inertias
    gyrations = None if masses is None or inertias is None else np.sqrt(np.maximum(inertias / masses, 0))
    for what, values in (("mass", stated.masses), ("radius of gyration", gyrations), ("height", stated.heights)):
        if values is not None:
            _check_range(what, "floor", stated.floor_names or range(1, len(values) + 1), values)


def _check_range(what: str, owner: str, names: Any, values: Any) -> None:
    least, most, unit = RANGES[what]
    for name, value in zip(names, values, strict=True):
        if not least <= value <= most:
            raise InputError(
                f"{owner} {name} has a {what} of {value:g} {unit}, which no building has. Check the units."
            )


def _squared_gyration(shapes: Floats, masses: Floats) -> float:
    """ETABS scales all modes to one modal mass, so the part of it that their sway lacks is in their twist."""
    sway, twist = (shapes[:, :, :2] ** 2).sum(2) @ masses, shapes[:, :, 2] ** 2 @ masses
    (squared, _), *_ = np.linalg.lstsq(np.column_stack([twist / twist.max(), -np.ones(len(sway))]), -sway)
    if not squared > 0 or np.std(modal := sway + squared * twist / twist.max()) > 0.2 * modal.mean():
        raise InputError(
            'it gives the floors\' rotations but not their inertia (in ETABS, "Mass Summary by Diaphragm").'
        )
    return squared / twist.max()


def _mass_ratios(shapes: Floats, weights: Floats) -> Floats:
    """Modes by x, y and twist: the effective modal mass over the whole (Chopra, Dynamics of Structures, 13.2.5)."""
    modal = (shapes**2 * weights).sum((1, 2))
    return (shapes * weights).sum(1) ** 2 / np.maximum(modal, 1e-300)[:, None] / weights.sum(0)


def _sound(shapes: Floats, weights: Floats, ratios: dict[int, Floats], stated: Stated) -> Booleans:
    """Which shapes may be used: none if the program's mass ratios differ, and otherwise those that are orthogonal."""
    numbers = np.array(list(ratios))
    for number in numbers:
        own, theirs = ratios[number][:2], stated.mass_ratios.get(number, ratios[number])[:2]
        if abs(own - theirs).max() > RATIO_TOLERANCE:
            axis = abs(own - theirs).argmax()
            stated.notes.append(
                f"Its shapes give mode {number} a mass ratio of {own[axis]:.2f} along {'xy'[axis]}, but it states "
                f"{theirs[axis]:.2f}, so only its periods and masses are used. If the shapes are rounded to a digit or "
                "two, export them with more decimals. Otherwise check that all its tables are from one run."
            )
            return np.zeros(len(numbers), bool)
    unit = (shapes * np.sqrt(weights)).reshape(len(shapes), -1)
    sound = np.linalg.norm(unit, axis=1) > 0
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-300)
    clashes = abs(unit @ unit.T - np.eye(len(unit))) > ORTHOGONALITY
    while (counts := clashes @ sound.astype(int) * sound).any():
        sound[np.flatnonzero(counts == counts.max())[-1]] = False
    sound &= sound[:6].mean() > 0.5
    if not sound.all():
        which = f"the shapes of modes {', '.join(map(str, numbers[~sound][:8]))}" if sound.any() else "its shapes"
        stated.notes.append(
            f"With its masses, {which} are not orthogonal as modes of rigid floors are, so they are not used. "
            "They may be local modes; if not, check the masses, the inertias and the units of the rotations."
        )
    return sound
