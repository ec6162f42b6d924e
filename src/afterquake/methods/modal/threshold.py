"""The scores that raise an alarm, and that keep a building from being cleared."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.novelty.threshold import alarm_threshold

FEWEST_SCORES, MANY_SCORES = 8, 50
LOOSENESS = 0.1
LOWEST_SCORE = -4.0  # below this, scores differ only in how sure they are of health
DOUBT_RATE, LEAST_DOUBT = 0.05, 4.6


def threshold_of(held_out_scores: Floats, false_alarm_rate: float) -> float:
    """The score is twice the log odds of damage, and healthy odds pass 1 / rate at most at that rate (Markov).

    That bound is loose. Many held-out scores may lower it somewhat, and a few may raise it without limit.
    """
    count = len(held_out_scores)
    bound = 2 * float(np.log((1 if count < MANY_SCORES else LOOSENESS) / false_alarm_rate))
    if count < FEWEST_SCORES:
        return bound
    return max(bound, 0.0, alarm_threshold(np.maximum(held_out_scores, LOWEST_SCORE), false_alarm_rate))


def doubtful_score(held_out_scores: Floats) -> float:
    """One that few healthy records reach, and that favours damage ten to one."""
    return max(threshold_of(held_out_scores, DOUBT_RATE), LEAST_DOUBT)
