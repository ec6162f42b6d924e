"""Close modes that SSI cannot part. They merge into fewer poles, between the true ones and out of phase."""

import numpy as np

from afterquake.core.mac import mac
from afterquake.oma.clustering import StablePole
from afterquake.oma.screening import Screen

OUT_OF_PHASE, SLIGHTLY_OUT_OF_PHASE = 0.36, 0.81  # MPC
ALONE, DOMINANT_SHARE, NEIGHBOURS_SHARE = 0.95, 0.5, 0.15  # of the power near the pole
MERGED_SHARE = 0.3  # a weaker pole may be out of phase from noise alone
LOOSE = 0.125  # standard deviation, in half-widths
ONE_LOAD = 0.85  # coherence
CLOSE = 7  # half-widths between neighbours


def is_merged(pole: StablePole, poles: list[StablePole], screen: Screen) -> bool:
    # A measured input pins a true mode down far more tightly than its bandwidth.
    if screen.loading is not None and pole.relative_sd > LOOSE * pole.damping and screen.share(pole) < DOMINANT_SHARE:
        return True
    neighbours = [
        other
        for other in poles
        if abs(np.log(other.frequency / pole.frequency)) < CLOSE * min(pole.damping, other.damping)
        and mac(pole.shape, other.shape) < 0.8
        and screen.share(other) > NEIGHBOURS_SHARE
    ]
    if not neighbours:  # alone in its band, it may be out of phase only because the clocks differ
        return False
    if _mpc(pole) < OUT_OF_PHASE and screen.share(pole) < DOMINANT_SHARE:
        return True
    # Under one unmeasured load, close modes move together, and one merged pole displaces its neighbours.
    return (
        screen.loading is None
        and any(_mpc(one) < SLIGHTLY_OUT_OF_PHASE and screen.share(one) > MERGED_SHARE for one in (pole, *neighbours))
        and screen.share(pole) < ALONE
        and screen.coherence(pole) > ONE_LOAD
    )


def _mpc(pole: StablePole) -> float:
    """The modal phase collinearity (MPC; Pappa, Elliott and Schenk, 1993): 1 for a real shape."""
    return float(mac(pole.shape, pole.shape.conj()))
