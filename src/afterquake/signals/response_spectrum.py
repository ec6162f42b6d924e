"""The peak response of damped oscillators, all solved from one Fourier transform."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from afterquake.core.arrays import Floats

DAMPING = 0.05
SAMPLES_A_CYCLE, FEWEST_A_CYCLE = 10, 5
LOWEST_RATE = 20.0
MOST_SAMPLES_AT_ONCE = 500_000
# The record is damped by this many nepers from end to end, and the response restored, so that no ringing wraps round.
WRAP_DAMPING = 3.0


def pseudo_accelerations(acceleration: Floats, sample_rate: float, periods: Floats) -> Floats:
    """The pseudo-acceleration response spectrum at 5% damping.

    Parameters
    ----------
    acceleration : array, (channels, samples)
        With no gaps or offsets.
    sample_rate : float
        In Hz.
    periods : array
        In seconds.

    Returns
    -------
    array, (channels, periods)
        In the unit of `acceleration`.
    """
    if len(acceleration) > 1 and acceleration.size > MOST_SAMPLES_AT_ONCE:
        return np.vstack([pseudo_accelerations(row[None], sample_rate, periods) for row in acceleration])
    samples = acceleration.shape[1]
    size = next_fast_len(samples + round(periods.max() * sample_rate), real=True)
    duration = size / sample_rate
    spectrum = rfft((acceleration * _growth(size)[:samples] ** -1).astype(np.float32), size)
    laplace = (WRAP_DAMPING / duration + 2j * np.pi * rfftfreq(size, 1 / sample_rate)).astype(np.complex64)

    # A slow oscillator needs few samples: each is worked at the lowest octave of the rate that resolves it.
    needed = np.maximum(SAMPLES_A_CYCLE / periods, LOWEST_RATE)
    octaves = np.minimum(np.ceil(np.log2(needed / sample_rate)), periods * sample_rate < FEWEST_A_CYCLE)
    peaks = np.empty((len(acceleration), len(periods)))
    for octave in np.unique(octaves):
        points = next_fast_len(max(round(size * 2**octave), 4), real=True)
        natural = (2 * np.pi / periods[octaves == octave, None]).astype(np.float32)
        kept = laplace[: points // 2 + 1]
        transfer = natural**2 / (kept**2 + 2 * DAMPING * natural * kept + natural**2)
        response = irfft(spectrum[:, None, : len(kept)] * transfer, points, overwrite_x=True)
        response *= _growth(points)
        peaks[:, octaves == octave] = _peak_between_samples(np.abs(response, out=response)) * points / size
    return peaks


def _growth(points: int) -> Floats:
    return np.exp(np.arange(points, dtype=np.float32) * (WRAP_DAMPING / points))


def _peak_between_samples(magnitude: Floats) -> Floats:
    around = np.clip(magnitude.argmax(axis=-1)[..., None] + np.arange(-1, 2), 0, magnitude.shape[-1] - 1)
    left, top, right = np.moveaxis(np.take_along_axis(magnitude, around, axis=-1).astype(float), -1, 0)
    return top + (right - left) ** 2 / (8 * (2 * top - left - right) + 1e-300)
