"""A sensor's change of gain, as a rival to damage: it changes the mode shapes, and no frequency."""

import numpy as np
from scipy.special import logsumexp

from afterquake.locate.candidates import Candidates
from afterquake.locate.hypotheses import LOG_LOSS_SD, Hypothesis, weigh_hypotheses
from afterquake.nouns.arrays import Floats

GAIN_SHARE = 0.1  # of the prior, against damage
WORTH_A_LOOK = 4.0  # standard deviations
DECISIVE = 5.0  # log odds


def weigh_gains(
    gram: Floats, pull: Floats, candidates: Candidates, best: Hypothesis, odds: float
) -> tuple[float, tuple[int, float] | None, Floats]:
    """The log odds of damage with gains allowed for, any sensor surely at fault, and the best values of all unknowns.

    The unknowns are the candidates, then the sensors. `best` and `odds` are those of damage alone.
    """
    size, sensors = len(candidates.shares), len(pull) - len(candidates.shares)
    values = best.spread_out(len(pull)) * (best.log_odds > 0)
    alone = pull[size:] / np.sqrt(gram.diagonal()[size:] + LOG_LOSS_SD**-2)
    shared = gram[best.pieces, size:]
    own = np.maximum(gram.diagonal()[size:] - (shared * (best.covariance @ shared)).sum(0), 0) + LOG_LOSS_SD**-2
    besides = (pull[size:] - best.mean @ shared) / np.sqrt(own)
    if abs(besides).max() < WORTH_A_LOOK and (alone**2).max() / 2 < max(odds - DECISIVE, WORTH_A_LOOK**2 / 2):
        return odds, None, values

    # A gain may rise or fall, and the search knows only positive unknowns.
    index = np.append(np.arange(len(pull)), np.arange(size, len(pull)))
    signs = np.repeat([1, -1], [len(pull), sensors])
    shares = np.append(candidates.shares, np.full(2 * sensors, GAIN_SHARE / (2 * sensors)))
    rivals = Candidates(np.pad(candidates.parts, ((0, 0), (0, 2 * sensors))), shares)
    found = weigh_hypotheses(gram[index[:, None], index] * np.outer(signs, signs), pull[index] * signs, rivals)
    found = [hypothesis for hypothesis in found if not hypothesis.widespread]
    gains_only = [hypothesis.log_odds for hypothesis in found if hypothesis.pieces.min() >= size]
    with_damage = [hypothesis.log_odds for hypothesis in found if hypothesis.pieces.min() < size]
    damage_odds = float(logsumexp([odds, *with_damage]) - logsumexp([0, *gains_only]))
    winner = found[0]
    if winner.pieces.max() < size or winner.log_odds < max(odds, 0) + DECISIVE:
        return damage_odds, None, values
    values = np.bincount(index, winner.spread_out(len(index)) * signs)
    sensor = int((abs(values[size:]) * np.sqrt(gram.diagonal()[size:])).argmax())
    return damage_odds, (sensor, float(np.expm1(values[size + sensor]))), values
