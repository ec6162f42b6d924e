"""How far a model's prediction of a change can be trusted, by its form and by its fit to the healthy building."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from afterquake.core.arrays import Floats, Strings
from afterquake.core.mode import FUNDAMENTALS
from afterquake.core.model import Model, UpdatedModel
from afterquake.updating.change import Change
from afterquake.updating.sensitivity import Solution

# Of `UpdatedModel.misfit`. A model of exactly the right form leaves the first, and all errors widen beyond that.
EXACT_FORM, GOOD_FIT, WORST_FIT = 0.85, 1.1, 2.0
# How far the model may have a mode's log frequency wrong, besides what it is seen to: if it was measured, and if not.
MEASURED_SD, UNMEASURED_SD = 0.01, 0.1


@dataclass(frozen=True)
class ModelErrors:
    """What no redrawing of a model covers, since its form cannot represent it."""

    size: float  # of the predicted change, as a share of it
    pattern: float  # the same, of each mode's
    nearby: float  # of a loss: what the other parts of its storey may seem to lose or gain; half of it, next door
    artefact: float  # of the largest piece of damage: the most that a piece may be and yet be only the model's error
    confusion: float = 0.0  # of a piece's effect: the error that lies towards a look-alike's
    rocking_unseen: bool = True  # whether no sensor measures the footing's rocking
    widening: float = 1.0  # of the posterior's draws

    def widened(self, misfit: float) -> Self:
        ratio = max(misfit / EXACT_FORM, 1)
        artefact, confusion = self.artefact * ratio, self.confusion * ratio
        return replace(self, pattern=self.pattern * ratio**2, artefact=artefact, confusion=confusion, widening=ratio**2)

    def beside(self, model: Model, log_losses: Floats) -> Floats:
        """The standard deviation of each part's log stiffness, beside these log losses of the parts."""
        storeys = np.array([part.storey for part in model.parts])
        worst = np.zeros(storeys.max() + 3)
        np.maximum.at(worst, storeys + 1, log_losses * (storeys > 0))
        return self.nearby * np.maximum(worst[1:-1], np.maximum(worst[:-2], worst[2:]) / 2)[storeys]

    def unsure_of_mixing(self, change: Change, intact: Solution, labels: Strings, measured: Strings) -> Change:
        """With more error in its shapes. `labels` are those of its rows, and `measured` of all the baseline's modes.

        Damage mixes two modes' shapes by about its change of the frequencies over their spacing. So where lines may
        have a spacing wrong, the mixing that they predict is no evidence, be it there or not.
        """
        if not self.confusion:
            return change
        modes, logs = intact.at(labels), intact.log_frequencies
        sds = np.where(np.isin(intact.labels, measured), MEASURED_SD, UNMEASURED_SD)
        missed = change.healthy[:, 0] - logs[modes]
        sds[modes] = np.hypot(MEASURED_SD, missed - np.median(missed))
        spacing = abs(logs[modes, None] - logs) + 1e-9
        spacing[np.arange(len(modes)), modes] = np.inf
        mixed = (change.now - change.healthy)[:, 0].std() / spacing
        wrong = np.minimum(mixed * np.minimum(np.hypot(sds[modes, None], sds) / spacing, 1), 1)
        lengths = np.linalg.norm(intact.seen[modes] * change.used, axis=1, keepdims=True) + 1e-30
        roots = np.pad(intact.seen.T * change.used[:, :, None] * (wrong / lengths)[:, None], ((0, 0), (1, 0), (0, 0)))
        return replace(change, covariance=change.covariance + roots @ roots.mT)


# Lines only stand for a building's members. Their errors were measured on the buildings of the `places` benchmark.
MEMBERS = ModelErrors(size=0.015, pattern=0.005, nearby=0, artefact=0)
SPRINGS = ModelErrors(size=0.02, pattern=0.02, nearby=0, artefact=0.1)
LINES = ModelErrors(size=0.16, pattern=0.1, nearby=0.2, artefact=0.9, confusion=0.05)


def errors_of(updated: UpdatedModel) -> ModelErrors:
    """Those of one peak of the posterior."""
    parts = updated.model.parts
    lines, members = any(part.action == "bending" for part in parts), any(part.span for part in parts)
    errors = (MEMBERS if members else LINES if lines else SPRINGS).widened(updated.misfit)
    rocking = np.char.startswith(updated.model.motions, "slope")
    return replace(errors, rocking_unseen=not updated.model.sensor_map[:, rocking].any())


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
