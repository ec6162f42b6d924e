"""Close modes that SSI cannot part. They merge into fewer poles, which lie between the true ones."""

import numpy as np

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma.clustering import StablePole
from afterquake.oma.screening import Screen

CLOSE, OVERLAPPING = 7, 2  # the gap to a neighbour, over the sum of their half-widths
ONE_LOAD = 0.75  # coherence
LOOSE, LOOSE_IF_OVERLAPPING = 0.15, 0.12  # the frequency's standard deviation, in half-widths
BLURRED, BLURRED_ABOVE = 1.75, 1.5  # the same, over that of a lone mode; and where higher modes crowd in an earthquake
UNCROWDED = 3  # the lowest poles
OUT_OF_PHASE = 0.85  # MPC, over the best of any pole: clocks that differ put them all out of phase


def is_merged(pole: StablePole, poles: list[StablePole], screen: Screen, earthquake: bool) -> bool:
    """Whether a pole is a blend of close modes, which shows as a poorly determined frequency or a complex shape.

    Under one unmeasured load close modes move together, and either sign is enough. Otherwise it takes both.
    """
    gaps = (abs(np.log(other.frequency / pole.frequency)) / (pole.damping + abs(other.damping)) for other in poles)
    gap = sorted([*gaps, np.inf])[1]  # the first is to itself
    high = sum(other.frequency < pole.frequency for other in poles) >= UNCROWDED
    looseness, blur = pole.relative_sd / pole.damping, pole.relative_sd / screen.least_sd(pole)
    out_of_phase = _mpc(pole.shape) < OUT_OF_PHASE * _mpc(np.array([other.shape for other in poles])).max()
    if high and gap < OVERLAPPING and looseness > LOOSE_IF_OVERLAPPING and blur > BLURRED and out_of_phase:
        return True
    crowded = high and earthquake
    return bool(
        screen.loading is None
        and gap < CLOSE
        and looseness > LOOSE
        and (out_of_phase or blur > (BLURRED_ABOVE if crowded else BLURRED))
        and (crowded or screen.coherence(pole) > ONE_LOAD)
    )


def _mpc(shapes: Complexes) -> Floats:
    """The modal phase collinearity (MPC; Pappa, Elliott and Schenk, 1993): 1 for a real shape."""
    return (abs((shapes**2).sum(-1)) / np.vecdot(shapes, shapes).real) ** 2
