"""Our model with the engineer's masses, inertias and centres of mass, before its stiffness is fitted."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.imported_model import MOTIONS, ImportedModel
from afterquake.core.model import Model
from afterquake.structure.imported_priors import ROCK
from afterquake.structure.layout import floor_masses

Builder = Callable[[Building, str, bool], Model]
PINNED = ", pinned"  # the ending of a form whose lines are hinged at their feet


def on_floors(model: Model, values: Floats) -> Floats:
    """Values for floors (from 1) by x, y and twist, and any axes before those, at the model's DOFs with mass."""
    motions = (model.motions[:, None] == MOTIONS).argmax(1)
    return values[..., np.maximum(model.floors - 1, 0), motions] * (model.floors > 0)


def imported_of(building: Building) -> ImportedModel:
    assert building.model
    return building.model


def with_imported_size(building: Building) -> Building:
    """With the imported masses and, unless its outline is stated, a square plan of the imported gyration."""
    imported = imported_of(building)
    outline = building.outline
    if imported.masses and imported.inertias and not outline:
        half = float(np.sqrt(1.5 * np.median(np.divide(imported.inertias, imported.masses))))
        outline = (-half, -half), (half, -half), (half, half), (-half, half)
    return replace(building, floor_masses=imported.masses or building.floor_masses, outline=outline)


def start_model(building: Building, form: str, twisting: bool, build: Builder) -> Model:
    """The model of one form, on rock, for a building from `with_imported_size`."""
    imported, model = imported_of(building), build(building, form.removesuffix(PINNED), twisting)
    model = _pinned(model) if form.endswith(PINNED) else model
    changes = np.zeros(sum(model.parameter_counts.values()))
    masses, turning = floor_masses(building), model.motions == "twist"
    model.named(changes)["mass"][model.floors == 0] = np.log(masses[0] / masses.mean())  # a podium has a wide footing
    if imported.inertias and twisting:
        gyrations = np.log(imported.inertias / model.masses[turning & (model.floors > 0)])
        model.named(changes)["mass"][turning] += gyrations[np.maximum(model.floors[turning] - 1, 0)]
    if imported.centres and twisting:
        x, y = (imported.centres - np.average(imported.centres, 0, masses)).T
        model.named(changes)["centre"][:] = on_floors(model, np.column_stack([y, -x, 0 * x]))
    return model.adjusted(changes).scaled(np.array([ROCK if part.storey == 0 else 1.0 for part in model.parts]))


def _pinned(model: Model) -> Model:
    """With each line hinged at its foot, so that its first storey's shear answers only to the slope at its top."""
    weights = model.spring_weights.copy()
    slopes = np.array([dof.motion.startswith("slope") for dof in model.dofs] + [False])  # the last is for FIXED
    for spring, part in enumerate(model.parts):
        ends = np.flatnonzero(slopes[model.spring_dofs[spring]])
        if (part.storey, part.action, len(ends)) == (1, "shear", 2):
            weights[spring, ends] = 0, weights[spring, ends].sum()
    return replace(model, spring_weights=weights)
