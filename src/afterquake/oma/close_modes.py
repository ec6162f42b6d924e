"""Close modes that SSI cannot part. They merge into fewer poles, between the true ones and out of phase."""

import numpy as np

from afterquake.core.mac import mac
from afterquake.oma.clustering import StablePole
from afterquake.oma.screening import Screen

OUT_OF_PHASE = 0.81  # MPC
ALONE, NEIGHBOURS_SHARE = 0.95, 0.15  # of the power near the pole
MERGED_SHARE = 0.3  # a weaker pole may be out of phase from noise alone
ONE_LOAD = 0.85  # coherence
CLOSE = 7  # half-widths between neighbours


def is_merged(pole: StablePole, poles: list[StablePole], screen: Screen) -> bool:
    """Under one unmeasured load close modes move together, and one merged pole displaces its neighbours."""
    neighbours = [
        other
        for other in poles
        if abs(np.log(other.frequency / pole.frequency)) < CLOSE * min(pole.damping, other.damping)
        and mac(pole.shape, other.shape) < 0.8
        and screen.share(other) > NEIGHBOURS_SHARE
    ]
    return (
        screen.loading is None
        and bool(neighbours)  # alone in its band, it may be out of phase only because the clocks differ
        and any(_mpc(one) < OUT_OF_PHASE and screen.share(one) > MERGED_SHARE for one in (pole, *neighbours))
        and screen.share(pole) < ALONE
        and screen.coherence(pole) > ONE_LOAD
    )


def _mpc(pole: StablePole) -> float:
    """The modal phase collinearity (MPC; Pappa, Elliott and Schenk, 1993): 1 for a real shape."""
    return float(mac(pole.shape, pole.shape.conj()))
