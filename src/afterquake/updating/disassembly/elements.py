"""Disassembly as derived, K = C P C', for a flexibility matrix over all the freedoms."""

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.structure.model import Model


def connectivity(model: Model) -> tuple[Floats, Floats, Integers]:
    """C, the diagonal of P, and the part that owns each column, from every part's eigen-decomposition."""
    stiffness, directions = np.linalg.eigh(model.part_stiffness)
    owners, ranks = np.nonzero(stiffness > 1e-10 * stiffness[:, -1:])
    columns = np.zeros((model.freedoms + 1, len(owners)))  # the spare last row takes the fixed freedoms
    columns[model.part_dofs[owners], np.arange(len(owners))[:, None]] = directions[owners, :, ranks]
    return columns[:-1], stiffness[owners, ranks], owners


def element_losses(model: Model, change: Floats) -> Floats:
    """Each part's loss from a change of flexibility. It is exact where the structure is statically determinate."""
    columns, stiffness, owners = connectivity(model)
    softening = np.einsum("fc,fc->c", columns, change @ columns) * stiffness
    return loss_of(np.bincount(owners, softening) / np.bincount(owners))


def loss_of(softening: Floats) -> Floats:
    """The share of stiffness lost, alpha, where flexibility has grown by the share beta. A gain is no loss."""
    growth = np.maximum(softening, 0)
    return growth / (1 + growth)
