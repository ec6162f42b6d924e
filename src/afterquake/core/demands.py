"""Demands in metres, in plan and through time. Intervals hold the truth 90 times in 100.

An offset is a place across the direction of motion, in metres from the centre of mass: y for motion along x.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from afterquake.core.arrays import Floats

Interval = tuple[float, float]
Z_90 = 1.645  # standard deviations to each end of one


@dataclass(frozen=True)
class StoreyDisplacement:
    """What is known of a storey's drift where its height is not."""

    storey: int
    direction: str
    displacement: float
    displacement_interval: Interval
    interpolated: bool
    side: str | None = None


@dataclass(frozen=True)
class LineDrift:
    """The peak drift ratios along one line in plan."""

    name: str  # of a line of lateral resistance; or "centre", or an edge such as "+x edge"
    direction: str
    offset: float
    storeys: tuple[int, int]  # the first and the last
    peaks: tuple[float, ...]


@dataclass(frozen=True)
class Diaphragm:
    """A floor that bent in its own plane."""

    floor: int
    direction: str
    offset: float  # where it bent most
    deformation: float  # metres, from the chord between its outermost sensors
    span: float  # metres between those sensors


@dataclass(frozen=True)
class Travel:
    """The isolators' peak displacement in any direction, at the worst corner, in metres."""

    storey: int
    peak: float
    interval: Interval
    limit: float | None


@dataclass(frozen=True, eq=False)
class History:
    """One floor's or storey's motion through the earthquake.

    An acceleration is absolute, in m/s2, and a displacement is past the lowest floor with a sensor, in metres. Both
    are at the centre of a floor. A drift ratio is that of the storey under `floor`, on its worst line.
    """

    quantity: Literal["acceleration", "displacement", "drift"]
    direction: str
    floor: int
    start: float  # seconds after the source's first sample
    step: float
    values: Floats
    margin: float = 0.0  # half the width of its interval, as a share of its amplitude at the time

    @property
    def times(self) -> Floats:
        return self.start + self.step * np.arange(len(self.values))
