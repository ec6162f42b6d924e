"""A mode of vibration."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from afterquake.core.arrays import Booleans, Complexes, Floats
from afterquake.core.building import Axis, Sensor
from afterquake.core.mac import mac

FUNDAMENTALS = 3  # a building's first modes: two sways and a twist


@dataclass(frozen=True, eq=False)
class Mode:
    frequency: float  # Hz
    frequency_sd: float
    damping: float  # share of critical
    shape: Floats  # real, one entry a channel, the largest +1; NaN for an unused channel; empty if clocks differ
    # The part of each channel's motion that leads the mode by a quarter of a cycle, where that was measured.
    quadrature: Floats | None = field(default=None, kw_only=True)
    from_ground: bool = field(default=False, kw_only=True)  # found with the base's motion as its input

    @property
    def complex_shape(self) -> Complexes:
        return self.shape + 1j * (0 if self.quadrature is None else self.quadrature)

    def axis(self, sensors: Sequence[Sensor]) -> Axis:
        """The direction in which it mostly moves these sensors, which its shape follows."""
        along_y = np.array([sensor.axis == "y" for sensor in sensors])
        return "y" if 2 * np.nansum(self.shape[along_y] ** 2) > np.nansum(self.shape**2) else "x"

    def mac(self, other: "Mode") -> float:
        """The modal assurance criterion over the sensors that both shapes have; 1 if there are none."""
        return float(mac(self.shape, other.shape))


@dataclass(frozen=True, eq=False)
class TrackedMode(Mode):
    """A known mode, found again in one window. The errors of (log frequency, shape) are `spread` times
    independent standard normal numbers, plus `shape_sd` on each entry of the shape."""

    spread: Floats
    shape_sd: float
    misfit: float = 1.0  # of its band's spectrum to one resonance, as a mean square; infinite beside a forced peak
    sways: bool = False  # read from the ground's motion, and yet a mode of the building on its swaying footing

    @property
    def shape_error(self) -> float:
        """The length of the shape's likely error, as a share of the shape's."""
        used = np.isfinite(self.shape)
        variance = (self.spread[1:][used] ** 2).sum() + used.sum() * self.shape_sd**2
        return float(np.sqrt(variance / (self.shape[used] ** 2).sum())) if used.any() else np.inf


def nearest_real(shape: Complexes) -> Floats:
    """The nearest shape in which all channels move in phase or in opposition."""
    return (shape * np.exp(-0.5j * np.angle(shape @ shape))).real


def first_modes(modes: Sequence[Mode], sensors: Sequence[Sensor]) -> Booleans:
    """Which of these modes, by rising frequency, is the first along x, and along y.

    Twisting can spread a sway over several modes, so it is the one that takes their shares of it past a half.
    With no shapes to tell two axes apart, any of the lowest few may be.
    """
    rows, along_y = np.arange(len(modes)), np.array([sensor.axis == "y" for sensor in sensors])
    squares = np.reshape([mode.shape**2 for mode in modes], (len(modes), len(sensors)))
    if not np.isfinite(squares).any():
        return rows < (FUNDAMENTALS if {"x", "y"} <= {sensor.axis for sensor in sensors if sensor.floor} else 1)
    largest = np.array([np.fmax.reduce(squares * along, axis=1) for along in (~along_y, along_y)])
    reached = np.nancumsum(largest / largest.sum(0), axis=1) > 0.5
    return np.isin(rows, reached.argmax(1)[reached.any(1)])
