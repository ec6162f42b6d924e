"""A mode of vibration."""

from dataclasses import dataclass

from afterquake.nouns.arrays import Floats


@dataclass(frozen=True, eq=False)
class Mode:
    frequency: float  # Hz
    frequency_sd: float
    damping: float  # share of critical
    shape: Floats  # real, one entry a channel, the largest +1; NaN for an unused channel; empty if clocks differ


@dataclass(frozen=True, eq=False)
class TrackedMode(Mode):
    """A known mode, found again in one window. The errors of (log frequency, shape) are `spread` times
    independent standard normal numbers, plus `shape_sd` on each entry of the shape."""

    spread: Floats
    shape_sd: float
    quadrature: Floats  # the part of each channel's motion that leads the mode by a quarter of a cycle
    from_ground: bool  # whether the frequency came from input and output
