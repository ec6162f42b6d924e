"""Rivals to damage: a sensor's change of gain, and a part that has grown stiffer (frost, or a repair)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from afterquake.core.arrays import Floats
from afterquake.updating.candidates import Candidates
from afterquake.updating.change import Regression
from afterquake.updating.hypotheses import LOG_LOSS_SD, Hypothesis, weigh_hypotheses

GAIN_SHARE, STIFFENING_SHARE = 0.1, 0.1  # of the prior, against damage
WORTH_A_LOOK = 4.0  # standard deviations
DECISIVE = 5.0  # log odds


@dataclass(frozen=True, eq=False)
class Judgement:
    damage_odds: float  # logarithmic: of any damage, against none or a nuisance cause
    values: Floats  # of all the unknowns, under the best explanation of any kind
    gain: tuple[int, float] | None = None  # a sensor whose gain has surely changed, and by what share
    stiffened: int | None = None  # a candidate that is surely stiffer


def weigh_nuisance(
    regression: Regression, candidates: Candidates, best: Hypothesis, odds: float, size_sd: float
) -> Judgement:
    """The unknowns are the candidates' losses, then the sensors' gains. `best` and `odds` are of damage alone."""
    gradient, strengths = regression.gradient, regression.strengths
    size, sensors = len(candidates.shares), len(gradient) - len(candidates.shares)
    values = best.spread_out(len(gradient)) * (best.log_odds > 0)

    # A whole building that is stiffer is the weather's doing, and is allowed for already.
    stiffer, gains = np.flatnonzero((candidates.spread_sds > 0) & ~candidates.whole), size + np.arange(sensors)

    def nuisance(means: Floats, precisions: Floats) -> float:
        sizes = means / np.sqrt(np.maximum(precisions, 0) + LOG_LOSS_SD**-2)
        return float(max(-sizes[stiffer].min(initial=0), abs(sizes[gains]).max()))

    shared = regression.overlaps(best.pieces)
    besides = nuisance(gradient - best.mean @ shared, strengths - (shared * (best.covariance @ shared)).sum(0))
    alone = nuisance(gradient, strengths)
    if besides < WORTH_A_LOOK and alone**2 < max(2 * (odds - DECISIVE), WORTH_A_LOOK**2):
        return Judgement(odds, values)

    # The search knows only positive unknowns, so each is offered with both signs.
    index = np.concatenate([np.arange(size), gains, stiffer, gains])
    signs = np.repeat([1, -1], [size + sensors, len(stiffer) + sensors])
    shares = np.append(candidates.shares, np.full(sensors, GAIN_SHARE / (2 * sensors)))[index]
    shares[size + sensors : -sensors] *= STIFFENING_SHARE
    found = weigh_hypotheses(regression.of(index, signs), shares, size=size_sd)
    harmless = [hypothesis.log_odds for hypothesis in found if hypothesis.pieces.min() >= size]
    harmful = [hypothesis.log_odds for hypothesis in found if hypothesis.pieces.min() < size]
    damage_odds = float(logsumexp([odds, *harmful]) - logsumexp([0, *harmless]))
    winner = found[0]
    if winner.pieces.max() < size or winner.log_odds < max(odds, 0) + (DECISIVE if damage_odds > 0 else 0):
        return Judgement(damage_odds, values)
    signed = np.bincount(index, winner.spread_out(len(index)) * signs).astype(float)
    cause = int((np.append(-signed[:size], abs(signed[size:])) * np.sqrt(strengths)).argmax())
    if winner.log_odds < DECISIVE:
        return Judgement(damage_odds, signed)
    if cause < size:
        return Judgement(damage_odds, signed, stiffened=cause)
    return Judgement(damage_odds, signed, gain=(cause - size, float(signed[cause])))
