"""A window's modes by time domain decomposition (TDD).

Here "modes" is always an array with a row a mode: its frequency in Hz, then its shape at each sensor.
"""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.oma.tdd import tdd

HALF_WIDTH = 0.2  # of a band, as a share of its mode's frequency
CLEARANCE = 0.08  # the same, from a band's edge to the next mode, where that is over halfway
NARROWEST = 0.025
# The shares of its squared shape along a direction, from which a mode disturbs the bands there, and has one of its own.
VISIBLE, COUPLED = 0.02, 0.15


def bands_around(centres: Floats, neighbours: Floats | None = None) -> Floats:
    """The edges of each mode's band in Hz. It stops short of any `neighbours`, such as a twist beside a sway."""
    gaps = (np.empty(0) if neighbours is None else neighbours) / centres[:, None] - 1
    below, above = (np.where(side > 1e-9, side, np.inf).min(axis=1, initial=np.inf) for side in (-gaps, gaps))
    down, up = (np.clip(np.maximum(room - CLEARANCE, room / 2), NARROWEST, HALF_WIDTH) for room in (below, above))
    return centres[:, None] * np.column_stack([1 - down, 1 + up])


def band_modes(acceleration: Floats, sample_rate: float, bands: Floats, passes: int = 1) -> Floats:
    """The mode in each band, of one window or a stack. Each further pass centres one window's bands on its modes."""
    found = tdd(acceleration, sample_rate, bands)
    for _ in range(passes - 1):
        found = tdd(acceleration, sample_rate, bands * (found.frequencies / bands.mean(axis=1))[:, None])
    return np.concatenate([found.frequencies[..., None], found.shapes], axis=-1)


def shaking_seconds(acceleration: Floats, sample_rate: float) -> float:
    """The length of steady vibration that would weigh as many samples equally. An earthquake makes it far shorter."""
    samples = acceleration.shape[1]
    blocks = max(1, round(samples / sample_rate / 5))
    power = np.einsum("cs,cs->s", acceleration, acceleration)
    energy = np.add.reduceat(power, np.arange(blocks) * samples // blocks, dtype=float)
    return float(samples / sample_rate / blocks * energy.sum() ** 2 / (energy**2).sum())
