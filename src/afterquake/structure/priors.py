"""What a model may have wrong: its named groups of parameters, with their priors."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from afterquake.core.arrays import Floats
from afterquake.core.model import Model

# Standard deviations of logarithms.
MEMBER_SD, STOREY_SD, GROUND_STOREY_SD, HEIGHT_TREND_SD = 0.08, 0.12, 0.6, 0.5
KIND_SD, RESTRAINT_SD = 0.4, 1.5
MASS_SD, FLOOR_MASS_SD, GAIN_SD = 0.05, 0.1, 0.03


def groups(labels: ArrayLike) -> Floats:
    """Items by their distinct labels: 1 where the item has the label."""
    return (np.array(labels)[:, None] == np.unique(labels)).astype(float)


def prior_root(model: Model) -> Floats:
    """A column for each parameter: what one standard deviation of it changes, as `Model.adjusted` takes it."""
    storeys = np.array([part.storey for part in model.parts])
    kinds = groups([part.kind + part.direction for part in model.parts])
    stiffness = {
        "direction": groups([part.direction for part in model.parts]),
        "kind": KIND_SD * kinds,
        "restraint": RESTRAINT_SD * kinds * np.array([[part.kind == "floor"] for part in model.parts]),
        "taper": HEIGHT_TREND_SD * kinds * (storeys[:, None] / storeys.max() - 0.5),
        "ground storey": GROUND_STOREY_SD * kinds * (storeys[:, None] == 1),
        "storey": STOREY_SD * groups([f"{part.kind}{part.direction}{part.storey}" for part in model.parts]),
        "part": MEMBER_SD * np.eye(len(storeys)),
    }
    masses = {"floor": FLOOR_MASS_SD * groups(model.floors), "joint": MASS_SD * np.eye(len(model.masses))}
    gains = GAIN_SD * np.eye(len(model.sensor_map))
    return block_diag(np.hstack(list(stiffness.values())), np.hstack(list(masses.values())), gains)
