"""Two ways to turn the gauges' change of flexibility into losses."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from afterquake.core.arrays import Floats
from afterquake.updating.disassembly.gauges import Gauges

MOST_STEPS = 12
DRAWS = 100
LARGEST_LOG_LOSS = 3.0  # 95%


def own_responses(gauges: Gauges) -> Floats:
    """What each gauge reads in the model when its own member's flexibility doubles, that is, for beta = 1."""
    halved = np.array([gauges.model_modes(kept) for kept in 1 - np.eye(len(gauges.unknowns)) / 2])
    return np.diag(gauges.flexibilities(halved) - gauges.flexibilities(gauges.model_modes()))


def separate_reading(change: Floats, own: Floats) -> Floats:
    """Each gauge read on its own, as published. A column's neighbours sway with it, and so seem damaged too."""
    growth = np.maximum(change / own, 0)  # beta, the share by which flexibility has grown; a gain is no loss
    return growth / (1 + growth)


@dataclass(frozen=True, eq=False)
class JointReading:
    log_losses: Floats  # -log of the share of stiffness kept
    design: Floats  # the whitened slopes there, with the prior's rows below
    misfit: float  # what the losses leave unexplained, in standard deviations a gauge

    @property
    def losses(self) -> Floats:
        return -np.expm1(-self.log_losses)

    def redrawn(self) -> Floats:
        """The losses that other windows like this one would give (draws by unknowns). A misfit widens their spread."""
        noise = np.random.default_rng(0).standard_normal((DRAWS, len(self.design))) * max(1.0, self.misfit)
        targets = self.design @ self.log_losses + noise
        return -np.expm1(-np.array([nnls(self.design, one, maxiter=30 * len(one))[0] for one in targets]))


def joint_reading(gauges: Gauges, log_change: Floats, whitening: Floats) -> JointReading:
    """The losses that would move all of the model's gauges as they were seen to move.

    They are found by Gauss-Newton steps of non-negative least squares (Lawson and Hanson, 1974).

    Parameters
    ----------
    gauges : Gauges
    log_change : array, (gauges,)
        The logarithm of each gauge's flexibility over its healthy value.
    whitening : array, (gauges, gauges)
        Turns the scatter of healthy changes into independent unit errors.
    """
    count = len(gauges.unknowns)
    log_losses, (logs, slopes) = np.zeros(count), gauges.healthy
    for _ in range(MOST_STEPS):
        # The identity is a weak prior, which settles what the gauges cannot tell apart.
        design = np.vstack([whitening @ slopes, np.eye(count)])
        target = np.pad(whitening @ (log_change - logs + gauges.healthy[0] + slopes @ log_losses), (0, count))
        best, unexplained = nnls(design, target, maxiter=30 * count)
        step = np.minimum(best, LARGEST_LOG_LOSS) - log_losses
        log_losses = log_losses + step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 0.02:
            break
        logs, slopes = gauges.modelled(log_losses)
    misfit = unexplained / max(1, len(log_change) - int(np.count_nonzero(log_losses))) ** 0.5
    return JointReading(log_losses, design, float(misfit))


def softening_score(gauges: Gauges, log_change: Floats, whitening: Floats) -> float:
    """The clearest sign of a loss in one column, one storey or all, in standard deviations of healthy scatter.

    Fitting all the unknowns at once would add up the noise of every gauge.
    """
    storeys = np.array([unknown.storey for unknown in gauges.unknowns])
    losses = np.column_stack([np.eye(len(storeys)), storeys[:, None] == np.unique(storeys), np.ones(len(storeys))])
    patterns = whitening @ gauges.healthy[1] @ losses
    return max(0.0, float((whitening @ log_change @ patterns / np.linalg.norm(patterns, axis=0)).max()))
