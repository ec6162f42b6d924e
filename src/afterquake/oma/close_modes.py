"""Modes too crowded to be parted. They merge into fewer poles, between the true ones and out of phase."""

import numpy as np

from afterquake.oma.clustering import Candidate
from afterquake.oma.screening import Screen

OUT_OF_PHASE, SLIGHTLY_OUT_OF_PHASE = 0.6, 0.9
ALONE, DOMINANT_SHARE, NEIGHBOURS_SHARE = 0.95, 0.5, 0.15  # of the power near the pole
MERGED_SHARE = 0.3  # a weaker pole may be out of phase from noise alone
LOOSE = 0.125  # standard deviation, in half-widths
ONE_LOAD = 0.85  # coherence
CROWDED = 7  # half-widths between neighbours


def is_merged(pole: Candidate, poles: list[Candidate], screen: Screen) -> bool:
    # A measured input pins a true mode down far more tightly than its bandwidth.
    if screen.loading is not None and pole.relative_sd > LOOSE * pole.damping and screen.share(pole) < DOMINANT_SHARE:
        return True
    neighbours = [
        other
        for other in poles
        if abs(np.log(other.frequency / pole.frequency)) < CROWDED * min(pole.damping, other.damping)
        and pole.likeness(other) < 0.8
        and screen.share(other) > NEIGHBOURS_SHARE
    ]
    if not neighbours:  # alone in its band, it may be out of phase only because the clocks differ
        return False
    if _in_phase(pole) < OUT_OF_PHASE and screen.share(pole) < DOMINANT_SHARE:
        return True
    # Under one unmeasured load, crowded modes move together, and one merged pole displaces its neighbours.
    return (
        screen.loading is None
        and any(
            _in_phase(one) < SLIGHTLY_OUT_OF_PHASE and screen.share(one) > MERGED_SHARE for one in (pole, *neighbours)
        )
        and screen.share(pole) < ALONE
        and screen.coherence(pole) > ONE_LOAD
    )


def _in_phase(pole: Candidate) -> float:
    return float(abs(pole.shape @ pole.shape) / np.vdot(pole.shape, pole.shape).real)
