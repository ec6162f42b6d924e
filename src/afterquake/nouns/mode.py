"""A mode of vibration."""

from dataclasses import dataclass

from afterquake.nouns.arrays import Floats


@dataclass(frozen=True, eq=False)
class Mode:
    frequency: float  # Hz
    frequency_sd: float
    damping: float  # share of critical
    shape: Floats  # real, one entry a channel, the largest +1; NaN for an unused channel; empty if clocks differ
