"""Close modes that SSI cannot part. They merge into fewer poles, which lie between the true ones."""

import numpy as np

from afterquake.core.mac import mac
from afterquake.oma.clustering import StablePole
from afterquake.oma.screening import Screen

CLOSE = 7  # the gap to a neighbour, over the sum of their half-widths
ONE_LOAD = 0.75  # coherence
LOOSE = 0.15  # the frequency's standard deviation, in half-widths
BLURRED, BLURRED_ABOVE = 1.75, 1.5  # the same, over that of a lone mode; and where higher modes crowd in an earthquake
UNCROWDED = 3  # the lowest poles
OUT_OF_PHASE = 0.85  # MPC, over the best of any pole: clocks that differ put them all out of phase


def is_merged(pole: StablePole, poles: list[StablePole], screen: Screen, earthquake: bool) -> bool:
    """Under one unmeasured load, close modes move together. A blend of them is out of phase, or poorly determined."""
    crowded = earthquake and sum(other.frequency < pole.frequency for other in poles) >= UNCROWDED
    blurred = pole.relative_sd > (BLURRED_ABOVE if crowded else BLURRED) * screen.least_sd(pole)
    return (
        screen.loading is None
        and pole.relative_sd > LOOSE * pole.damping
        and (blurred or _mpc(pole) < OUT_OF_PHASE * max(map(_mpc, poles)))
        and any(
            abs(np.log(other.frequency / pole.frequency)) < CLOSE * (pole.damping + other.damping)
            for other in poles
            if other is not pole
        )
        and (crowded or screen.coherence(pole) > ONE_LOAD)
    )


def _mpc(pole: StablePole) -> float:
    """The modal phase collinearity (MPC; Pappa, Elliott and Schenk, 1993): 1 for a real shape."""
    return float(mac(pole.shape, pole.shape.conj()))
