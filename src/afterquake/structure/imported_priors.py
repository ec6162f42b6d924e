"""What is assumed of an engineer's model: how freely ours may follow it, and how far the building may be from it."""

import numpy as np
from scipy.linalg import block_diag

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.imported_model import MOTIONS, ImportedModel
from afterquake.core.model import Model
from afterquake.structure.layout import floor_masses, radius_of_gyration

IMPORTED = "imported"  # the name of its form
ROCK = 400.0  # times the usual soil's stiffness: as good as a fixed base

# While ours is fitted to it, for the parts of one direction that have these in common: standard deviations of log
# stiffness over the whole height, from one storey to the next, and in one storey alone.
FIT_SDS = {
    (): (1.0, 0.25, 0.3),
    ("line",): (0.5, 0.12, 0.1),
    ("action",): (1.5, 0.3, 0.3),
    ("action", "kind"): (0.5, 0.5, 0.1),
    ("action", "line"): (0.5, 0.1, 0.1),
}
OUTRIGGER_SD = 1.0  # of one floor's restraint
LIKE_FLOORS = 0.1  # a step in log mass past this marks a podium or a setback, where stiffness steps further too
# In radii of gyration: of a line's offset; and of the centre of mass from floor to floor, between like floors and for
# each e-fold change in their size.
FIT_LINE_SD, CENTRE_STEP_SD, SETBACK_STEP_SD = 0.3, 0.03, 1.0

# The building against the fitted model: each cause of error, as a share of what it is with no model. This leaves its
# members about 10% off. Its overall stiffness, its soil and its sensors are as free as ever.
STIFFNESS_SHARE, STIFFNESS_SHARES = 0.25, {"storey": 0.5, "part": 1.0, "isolators": 1.0}
SHARES = {"floor's mass": 0.5, "inertia": 0.2, "setback": 0.0, "line's position": 0.2, "centre's steps": 0.15}
# Of the log of a measured first frequency over the imported one, which cracked sections and partitions may put far
# apart; and of its difference between x and y.
FREQUENCY_RATIO_SD, ANISOTROPY_SD = 0.45, 0.12
UNTRIED_ODDS = 4.0  # for it against all other forms, until modes are measured


def narrowed(
    causes: dict[str, dict[str, Floats]], model: Model, imported: ImportedModel
) -> dict[str, dict[str, Floats]]:
    """The causes of `priors.prior_causes`, as far as the imported model leaves them open."""
    shaped = {motion for motion in MOTIONS if any(mode.shape for mode in imported.modes_along(motion))}
    known = np.array([part.storey > 0 and part.direction in shaped for part in model.parts])
    told = {"floor's mass": imported.masses, "setback": imported.masses, "inertia": imported.inertias}

    def share(name: str, kind: str) -> Floats | float:
        if name in SHARES:
            above = model.floors > 0 if kind == "mass" else True  # it tells nothing of the footing
            return np.where(above & bool(told.get(name, "twist" in shaped)), SHARES[name], 1.0)
        return np.where(known, STIFFNESS_SHARES.get(name, STIFFNESS_SHARE), 1.0) if kind == "stiffness" else 1.0

    return {
        name: {kind: (sds.T * share(name, kind)).T for kind, sds in cause.items()} for name, cause in causes.items()
    }


def fit_covariance(model: Model, building: Building) -> Floats:
    """The prior of `modal_fit.FITTED`. It is wide storey by storey, so that a podium or a soft storey is kept."""
    parts, radius = model.parts, radius_of_gyration(building)
    storeys = np.array([part.storey for part in parts]) - 1
    changes = np.diff(np.log(floor_masses(building)))
    changes[-1:] = 0  # a roof is often light
    levels = np.cumsum([0, 0, *(1 + (changes / LIKE_FLOORS) ** 2)])
    middle = (levels - levels[len(levels) // 2])[1:]
    walk = (abs(middle) + abs(middle[:, None]) - abs(middle - middle[:, None])) / 2
    twisting = "twist" in model.motions and bool(building.model and building.model.modes_along("twist"))
    sided = {part.line for part in parts if part.side} - {line.name for line in building.lateral}
    lines = [
        (FIT_LINE_SD * radius) ** 2 * (name in sided and twisting) for name in sorted({part.line for part in parts})
    ]
    centres = _centre_covariance(model, building) * radius**2 * twisting
    covariance = block_diag(np.zeros((len(parts),) * 2), centres, np.diag(lines))
    for keys, (whole, step, own) in FIT_SDS.items():
        by_storey = whole**2 + step**2 * walk + own**2 * np.eye(len(walk))
        labels = np.array([str([getattr(part, key) for key in ("direction", *keys)]) for part in parts])
        for label in np.unique(labels):
            rows = np.flatnonzero((labels == label) & (storeys >= 0))
            outrigger = keys == ("action",) and "restraint" in label
            block = by_storey + outrigger * OUTRIGGER_SD**2 * np.eye(len(walk))
            covariance[np.ix_(rows, rows)] += block[np.ix_(storeys[rows], storeys[rows])]
    return covariance


def _centre_covariance(model: Model, building: Building) -> Floats:
    """A setback moves the centre of mass, and a table need not say where to. Their mean is the plan's origin."""
    masses = floor_masses(building)
    turning = model.masses[(model.motions == "twist") & (model.floors > 0)]
    if not len(turning) or (building.model and building.model.centres):
        return np.zeros((len(model.masses),) * 2)
    sds = np.hypot(CENTRE_STEP_SD, SETBACK_STEP_SD * np.diff(np.log(turning / masses)))
    steps = np.tri(len(masses), len(masses) - 1, -1) * sds
    steps = np.hstack([steps - np.average(steps, 0, masses), np.full((len(masses), 1), CENTRE_STEP_SD)])
    sways = (model.twist_dofs[: len(model.masses)] >= 0) & (model.floors > 0)
    root = steps[model.floors - 1] * sways[:, None]
    return root @ root.T * (model.motions == model.motions[:, None])
