"""A lasting step in a sequence of healthy frequencies."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.mode import FUNDAMENTALS

SMALLEST_STEP = 0.02
STEP_AGAINST_SCATTER = 4.0
FEWEST_EACH_SIDE = 2
BORNE_OUT = 0.6  # of the least step, in a second mode


def lasting_step(frequencies: Sequence[Sequence[float]], earlier: Sequence[float] | None) -> tuple[int, float] | None:
    """The first row after the step, and the change of the mode that moved most. Frost, which passes, is no step.

    `earlier` holds the frequencies of a baseline that is being extended.
    """
    before = [earlier] * FEWEST_EACH_SIDE if earlier else []
    logs = np.ma.masked_invalid(np.log(np.array([*before, *frequencies], float)))
    logs = logs[..., :FUNDAMENTALS]  # the higher modes are easily mistaken for one another
    if len(logs) < 2 * FEWEST_EACH_SIDE or not logs.count():
        return None
    best, found = 1.0, None
    for cut in np.unique(np.linspace(FEWEST_EACH_SIDE, len(logs) - FEWEST_EACH_SIDE, 40).astype(int)):
        sides = logs[:cut], logs[cut:]
        step = sides[1].mean(0) - sides[0].mean(0)
        scatter = np.ma.vstack([side - side.mean(0) for side in sides]).std(0, ddof=2)
        # A few windows scatter little by chance, so they must differ by more.
        needed = np.maximum(SMALLEST_STEP, STEP_AGAINST_SCATTER * scatter * (1 + 4 / len(logs)))
        size = (abs(step) / needed).filled(0)
        # One mode that steps while all the others hold was mistaken for another peak.
        if size.max() > best and np.sort(size)[-min(len(size), 2)] > BORNE_OUT:
            best, found = size.max(), (max(int(cut) - len(before), 0), float(np.expm1(step[size.argmax()])))
    return found
