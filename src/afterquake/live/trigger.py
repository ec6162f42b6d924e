"""Telling an earthquake's start and end from each second's level of motion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from afterquake.core.shaking import FAINTEST_RMS

LOUD_RATIO = 5.0  # to the channel's background
SPAN = 5  # seconds looked back on
LOUD_SECONDS = 4  # of those; a slammed door lasts one or two
AMBIENT_RATIO = 2.5  # the shaking has ended when it stays under this times the background,
AMBIENT_SHARE = 0.1  # or under this share of its own peak, for SPAN seconds
LONGEST_SHAKING = 300
BACKGROUND_SECONDS = 60
SILENCE = 1e-9  # m/s2 RMS: a flat channel has no level


@dataclass
class Trigger:
    background: list[float]  # each channel's mean log level
    weight: int = 3  # seconds of data that the background stands for
    loud: list[bool] = field(default_factory=list)  # the last few seconds
    onset: int | None = None  # set while the building shakes
    peak: float = 0.0  # as a ratio to the background
    ambient_seconds: int = 0  # in a row, while the building shakes

    def step(self, second: int, levels: Sequence[float], floors: Sequence[int]) -> Literal["began", "ended"] | None:
        """Take each channel's RMS over one second, NaN where it has no data."""
        live = [channel for channel, level in enumerate(levels) if level > SILENCE]
        if self.onset is not None and second - self.onset >= LONGEST_SHAKING:
            return self._end(levels, live)
        if not live:
            return self.interrupt(second)
        ratios = {channel: levels[channel] / math.exp(self.background[channel]) for channel in live}
        several = min(len(live), max(2, math.ceil(len(live) / 4)))
        if self.onset is not None:
            ratio = sorted(ratios.values())[-several]
            self.peak = max(self.peak, ratio)
            self.ambient_seconds = (
                self.ambient_seconds + 1 if ratio < max(AMBIENT_RATIO, AMBIENT_SHARE * self.peak) else 0
            )
            return self._end(levels, live) if self.ambient_seconds >= SPAN else None
        shaken = [channel for channel in live if ratios[channel] > LOUD_RATIO and levels[channel] > FAINTEST_RMS]
        # Work on one floor can be loud for hours; an earthquake moves them all.
        widespread = len({floors[channel] for channel in shaken}) >= min(2, len({floors[channel] for channel in live}))
        self.loud = [*self.loud[1 - SPAN :], len(shaken) >= several and widespread]
        if self.loud[-1]:
            self.peak = max(self.peak, sorted(ratios.values())[-several])
            if sum(self.loud) < LOUD_SECONDS:
                return None
            self.onset = second + 1 - len(self.loud) + self.loud.index(True)
            return "began"
        if not any(self.loud):
            self.peak = 0.0
        self.weight = min(self.weight + 1, BACKGROUND_SECONDS)
        for channel in live:
            self.background[channel] += math.log(ratios[channel]) / self.weight
        return None

    def interrupt(self, second: int) -> Literal["began"] | None:
        """The data have stopped. An earthquake can cut the power before it has been loud for long enough to count."""
        if self.onset is not None or not any(self.loud[-2:]):
            return None
        self.onset = second - len(self.loud) + self.loud.index(True)
        return "began"

    def _end(self, levels: Sequence[float], live: Sequence[int]) -> Literal["ended"]:
        """Learn the background afresh: the coda is not a new earthquake, but an aftershock rises above it."""
        for channel in live:
            self.background[channel] = max(self.background[channel], math.log(levels[channel]))
        self.weight, self.loud, self.onset, self.peak, self.ambient_seconds = 3, [], None, 0.0, 0
        return "ended"
