"""Sensors that turned on their mounts. Below the first mode, they follow another mix of the ground's two directions."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Floats
from afterquake.signals.causal_band import CausalBand
from afterquake.signals.regression import least_squares
from afterquake.signals.sway import first_frequency

BAND = 0.15, 0.6  # times the first frequency
CYCLES = 25  # of the first mode, in each window
FAINTEST = 1e-3  # of the ground's energy in its loudest window
EARLY = 0.03  # of the ground's energy: until then, the sensor is taken to stand as it was mounted
# Chords of the angle. The fit of drift allows for a sensor that was a little askew all along.
LEAST_TURN, LEAST_SKEW, MOST_TURN = 0.1, 0.3, 1.6
AGREEING = 0.7  # of the sensors
LEFT_BY_TURN, LEFT_BY_SKEW = 0.05, 0.15  # the share of the misfit that each may leave
GAIN_ERROR = 0.15


def turned_rows(values: Floats, across: Floats, sample_rate: float, storeys: int) -> list[int]:
    """The rows that no longer point where the others do.

    Parameters
    ----------
    values : array, (sensors, samples)
        Parallel sensors from the ground up, with no gaps or offsets.
    across : array, (0 or 1, samples)
        The ground's motion at right angles to them.
    sample_rate : float
        In Hz.
    storeys : int
        Below the last row.
    """
    # A ground sensor that turned makes the ratio of the spectra peak too low, and a pulse does so to the top's own.
    sway = max(first_frequency(values[-1], ground, sample_rate, storeys) for ground in (values[0], None))
    band = CausalBand.of(np.vstack([values[:1], across, values[1:]]), sample_rate, BAND[0] * sway, BAND[1] * sway)
    slow, second, third = band.derivative(np.array([0, 2, 3])[:, None, None], sway)
    axes = 1 + len(across)
    # Each floor's motion past the ground's is a mix of the ground's directions, plus the building's own sway.
    shared = np.broadcast_to(np.vstack([slow[:axes], second[:axes]]), (len(values) - 1, 2 * axes, band.samples))
    terms = np.hstack([slow[axes:, None] - slow[0], shared, second[axes:, None], third[axes:, None]])
    length = round(CYCLES * band.sample_rate / sway)
    if band.samples < length / 2:
        return []
    windows = sliding_window_view(terms, min(length, band.samples), axis=2)[:, :, :: length // 4].swapaxes(1, 2)
    fitted, _, misfit = least_squares(windows)
    left = misfit / least_squares(np.delete(windows, np.s_[1 : 1 + axes], axis=2))[2]
    mixes, loudness = fitted[..., :axes], np.square(windows[0, :, 1]).sum(axis=1)

    arrived = np.square(slow[:axes]).sum(axis=0).cumsum()
    early = terms[..., : np.searchsorted(arrived, EARLY * arrived[-1]) + 1]
    mixed, measured = mixes @ early[0, 1 : 1 + axes], early[:, :1] - fitted[..., axes:] @ early[:, 1 + axes :]
    from_the_start = 2 * np.vecdot(mixed, measured) > np.vecdot(mixed, mixed)

    chords, gains = np.linalg.norm(mixes, axis=2), np.linalg.norm(mixes + np.eye(axes)[0], axis=2)
    turned = (chords > LEAST_TURN) & (left < LEFT_BY_TURN) & ~from_the_start
    if len(across):
        rotation = abs(gains - 1) < GAIN_ERROR
        skewed = rotation & (chords > LEAST_SKEW) & (left < LEFT_BY_SKEW)
        # So rough a fit can come by chance in one window.
        turned = (rotation & turned) | (skewed & (skewed.sum(axis=1, keepdims=True) > 1))
    turned &= (loudness > FAINTEST * loudness.max()) & (chords < MOST_TURN)
    if not turned.any():
        return []
    row, window = np.unravel_index(np.where(turned, left, 1).argmin(), left.shape)
    near = chords[row, window] / 2
    alike, sound = np.linalg.norm(mixes[:, window] - mixes[row, window], axis=1) < near, chords[:, window] < near
    if alike.mean() >= AGREEING and len(alike) > 1:
        return [0]
    # Above the first mode, which a poor guess of it lets in, each floor follows the ground in a way of its own.
    return (1 + np.flatnonzero(turned.any(axis=1))).tolist() if (alike | sound).mean() >= AGREEING else []
