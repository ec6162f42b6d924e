"""A building's stiffness through one earthquake, from storey shear against drift."""

from dataclasses import dataclass

from afterquake.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class StiffnessHistory:
    """Of the storeys between two floors that have sensors. Times are in seconds after the window's first sample."""

    storey: int
    through: int
    direction: str
    times: Floats
    stiffness: Floats  # secant, as a share of that before the strong motion
    loss: float  # at the record's end, against motion of the same size at its start; negative for a gain
    interval: tuple[float, float]  # it holds the truth 90 times in 100
    lost_between: tuple[float, float] | None  # when most of the loss came; None unless it is beyond doubt
    # The hysteresis loops of the strong motion, sample by sample.
    drift: Floats  # the storeys' mean drift ratio, over heights of 3 m if they are not known
    shear: Floats  # their mean shear, as a share of the building's weight
