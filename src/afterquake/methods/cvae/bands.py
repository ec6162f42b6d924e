"""A window's modes by time domain decomposition (TDD).

Here "modes" is always an array with a row a mode: its frequency in Hz, then its shape at each sensor.
"""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.oma.tdd import tdd

BAND = np.array([0.8, 1.2])  # of a mode's frequency


def band_modes(acceleration: Floats, sample_rate: float, centres: Floats, passes: int = 1) -> Floats:
    """The mode in the band round each centre. Each further pass moves the bands to the frequencies just found."""
    for _ in range(passes):
        found = tdd(acceleration, sample_rate, np.outer(centres, BAND))
        centres = found.frequencies
    return np.column_stack([centres, found.shapes])


def shaking_seconds(acceleration: Floats, sample_rate: float) -> float:
    """The length of steady vibration that would weigh as many samples equally. An earthquake makes it far shorter."""
    samples = acceleration.shape[1]
    blocks = max(1, round(samples / sample_rate / 5))
    power = np.einsum("cs,cs->s", acceleration, acceleration)
    energy = np.add.reduceat(power, np.arange(blocks) * samples // blocks, dtype=float)
    return float(samples / sample_rate / blocks * energy.sum() ** 2 / (energy**2).sum())
