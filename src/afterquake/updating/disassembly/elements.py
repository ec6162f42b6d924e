"""Disassembly as derived, K = C P C', for a flexibility matrix over all the DOFs."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.model import Model


def element_losses(model: Model, change: Floats) -> Floats:
    """Each part's loss from a change of flexibility. It is exact where the structure is statically determinate."""
    connectivity = model.deformations(np.eye(len(model.dofs)))
    softening = np.vecdot(connectivity, connectivity @ change) * model.spring_stiffness
    return loss_of(model.by_part(softening) / np.bincount(model.spring_parts))


def loss_of(softening: Floats) -> Floats:
    """The share of stiffness lost, alpha, where flexibility has grown by the share beta. A gain is no loss."""
    growth = np.maximum(softening, 0)
    return growth / (1 + growth)
