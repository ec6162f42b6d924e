"""How far a model's prediction of a change can be trusted, by its form and by its fit to the healthy building."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.mode import FUNDAMENTALS
from afterquake.core.model import Model, UpdatedModel
from afterquake.structure.imported_priors import IMPORTED

# Of `UpdatedModel.misfit`. A model of exactly the right form leaves the first, and all errors widen beyond that.
EXACT_FORM, GOOD_FIT, WORST_FIT = 0.85, 1.1, 2.0


@dataclass(frozen=True)
class ModelErrors:
    """What no redrawing of a model covers, since its form cannot represent it."""

    size: float  # of the predicted change, as a share of it
    pattern: float  # the same, of each mode's
    nearby: float  # of a loss: what the other parts of its storey may seem to lose or gain; half of it, next door
    artefact: float  # of the largest piece of damage: the most that a piece may be and yet be only the model's error
    widening: float = 1.0  # of the posterior's draws

    def widened(self, misfit: float) -> Self:
        ratio = max(misfit / EXACT_FORM, 1)
        return replace(self, pattern=self.pattern * ratio**2, artefact=self.artefact * ratio, widening=ratio**2)

    def beside(self, model: Model, log_losses: Floats) -> Floats:
        """The standard deviation of each part's log stiffness, beside these log losses of the parts."""
        storeys = np.array([part.storey for part in model.parts])
        worst = np.zeros(storeys.max() + 3)
        np.maximum.at(worst, storeys + 1, log_losses * (storeys > 0))
        return self.nearby * np.maximum(worst[1:-1], np.maximum(worst[:-2], worst[2:]) / 2)[storeys]


# Lines only stand for a building's members. Their errors were measured on the buildings of the `places` benchmark.
MEMBERS = ModelErrors(size=0.015, pattern=0.005, nearby=0, artefact=0)
SPRINGS = ModelErrors(size=0.02, pattern=0.02, nearby=0, artefact=0.1)
LINES = ModelErrors(size=0.27, pattern=0.1, nearby=0.2, artefact=0.9)
# An engineer's modes narrow the posterior, and still do not tell flexible beams from flexible columns.
IMPORTED_LINES = replace(LINES, size=0.38)


def errors_of(updated: UpdatedModel) -> ModelErrors:
    """Those of one peak of the posterior."""
    parts = updated.model.parts
    lines, members = any(part.action == "bending" for part in parts), any(part.span for part in parts)
    of_lines = IMPORTED_LINES if updated.form == IMPORTED else LINES
    return (MEMBERS if members else of_lines if lines else SPRINGS).widened(updated.misfit)


def can_place(updated: UpdatedModel) -> bool:
    """Whether a model has shown that it fits its building: it has one of the first modes, and fits those it has."""
    return any(updated.labels[:FUNDAMENTALS]) and updated.misfit < WORST_FIT


def apart_from_size(errors: Floats, effects: Floats) -> tuple[Floats, float]:
    """The model's errors without what only scales the pieces' `effects`, and that share. Both have a row for each.

    An error that could undo a piece would speak for its rivals.
    """
    gram = effects @ effects.T
    scales = np.linalg.solve(gram + np.diag(0.02 * gram.diagonal() + 1e-9), effects @ errors.T)
    variance = gram.diagonal() @ (scales**2).sum(1) / (gram.trace() + 1e-9)
    return errors - scales.T @ effects, float(np.sqrt(variance))
