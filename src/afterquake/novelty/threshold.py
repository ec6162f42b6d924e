"""The score that a healthy record passes only at a stated rate."""

import numpy as np
from scipy.special import stdtrit

from afterquake.core.arrays import Floats, Integers

FOLDS, SHORTEST_RUN, MOST_RUNS = 5, 24, 100
FEWEST_TAIL_SCORES = 10
TAIL_SHARE = 0.05


def fold_numbers(count: int) -> Integers:
    """For each row, the turn at which it is held out.

    Neighbours in time are alike, so they are held out together; but never a whole season, which the full fit has seen.
    """
    runs = int(np.clip(count // SHORTEST_RUN, min(FOLDS, count), MOST_RUNS))
    return np.arange(count) * runs // max(count, 1) % FOLDS


def blocks(count: int) -> list[Integers]:
    """The rows to hold out, in turn."""
    folds = fold_numbers(count)
    return [np.flatnonzero(folds == fold) for fold in range(min(FOLDS, count))]


def alarm_threshold(held_out_scores: Floats, false_alarm_rate: float) -> float:
    """Extrapolate held-out healthy scores to the rate asked for; fewer scores give a higher threshold.

    The larger of two predictive limits: Student's, and that of an exponential tail fitted to the highest scores.

    Parameters
    ----------
    held_out_scores : array
        Of healthy windows, each from a fit that left it out.
    false_alarm_rate : float
        The chance that one healthy window passes the threshold.
    """
    scores = np.sort(held_out_scores)
    count = len(scores)
    if count < 2:
        return np.inf
    spread = scores.std(ddof=1) * np.sqrt(1 + 1 / count)
    student = scores.mean() - stdtrit(count - 1, false_alarm_rate) * spread
    tail = min(max(FEWEST_TAIL_SCORES, round(TAIL_SHARE * count)), count // 2)
    share = (tail + 1) / (count + 1)
    if false_alarm_rate >= share:
        return float(np.quantile(scores, 1 - false_alarm_rate))
    foot = scores[-tail - 1]
    # Integrating over the tail's unknown scale turns the exponential into a Pareto law.
    exponential = foot + (scores[-tail:] - foot).sum() * ((share / false_alarm_rate) ** (1 / tail) - 1)
    return float(max(student, exponential))
