"""Which windows of a long healthy record are worth learning from.

Weather and load move the modes over hours, so neighbouring windows of ambient vibration say much the same. Beyond a
day's worth, only some are analysed; but every window in which the top of the building shakes is.
"""

from dataclasses import dataclass

import numpy as np

from afterquake.core.record import Record
from afterquake.signals.envelope import block_moments

ENOUGH_WINDOWS = 240
LONGEST_STRIDE = 12
BURST = 25.0  # times the energy of a quiet second; a mode that beats seldom reaches it


def stride_for(windows: int) -> int:
    """One ambient window in so many is learnt, where the healthy data hold this many."""
    return min(max(windows // ENOUGH_WINDOWS, 1), LONGEST_STRIDE)


@dataclass
class Thinning:
    """Follows one source's windows, in order."""

    stride: int = 1
    number: int = 0  # of the next window, among those of all the sources
    passed_over: float = 0.0  # seconds
    _after_a_burst: bool = False

    def wants(self, top: Record) -> bool:
        """Judge a window by one channel, which costs little to read."""
        due, self.number = self.number % self.stride == 0 or self._after_a_burst, self.number + 1
        if self.stride == 1:
            return True
        energy = block_moments(top.values, top.sample_rate)[1]
        energy = energy[np.isfinite(energy)]
        self._after_a_burst = bool(energy.size and energy.max() > BURST * np.median(energy))
        if not (due or self._after_a_burst):
            self.passed_over += top.duration * float(np.isfinite(top.values).mean())
        return due or self._after_a_burst
