"""The kinds of damage that the solver weighs: single parts, and groups of parts that lose the same share."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.model import Model

# Prior shares. The rest goes to single parts.
STOREY_SHARE, WHOLE_SHARE = 0.15, 0.05


@dataclass(frozen=True, eq=False)
class Candidates:
    parts: Floats  # parts by candidates: 1 where the candidate includes the part
    shares: Floats  # the prior probability that a given piece of damage is this one
    whole: Booleans  # which are all the parts of a direction

    @property
    def grouped(self) -> Booleans:
        return self.parts.sum(0) > 1


def candidates_of(model: Model) -> Candidates:
    singles = np.array([part.exposure for part in model.parts])
    columns, shares = [np.eye(len(singles))], [singles / singles.sum()]
    for labels, share in (
        ([f"{part.kind}{part.storey}{part.direction}" for part in model.parts], STOREY_SHARE),
        ([part.direction for part in model.parts], WHOLE_SHARE),
    ):
        groups = np.array(labels)[:, None] == np.unique(labels)
        groups = groups[:, groups.sum(0) > 1]
        columns.append(groups.astype(float))
        shares.append(np.full(groups.shape[1], share / max(groups.shape[1], 1)))
    parts = np.hstack(columns)
    whole = np.arange(parts.shape[1]) >= parts.shape[1] - columns[-1].shape[1]
    return Candidates(parts, np.concatenate(shares) / np.concatenate(shares).sum(), whole)


def storey_groups(model: Model) -> Floats:
    """Parts by storeys (in each direction): every part of that storey."""
    labels = [f"{part.direction}{part.storey:04}" for part in model.parts]
    return (np.array(labels)[:, None] == np.unique(labels)).astype(float)
