"""Synthetic earthquakes: modulated, filtered white noise (Rezaeian & Der Kiureghian 2010)."""

import math

import numpy as np
from numba import njit
from scipy.constants import g
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.optimize import brentq
from scipy.special import gammaincinv, gammaln, xlogy

from afterquake.core.arrays import Floats
from afterquake.simulation.scenario import MotionParameters

HIGH_PASS = 0.1  # Hz
LOWEST_FREQUENCY = 0.3  # Hz
SETTLING_SECONDS = 15.0


def synthetic_motion(parameters: MotionParameters, sample_rate: float, random: np.random.Generator) -> Floats:
    """One horizontal component of an earthquake, which ends with the ground at rest. Call it again for a second.

    Parameters
    ----------
    parameters : MotionParameters
        From a `Scenario`.
    sample_rate : float
        In Hz.
    random : numpy.random.Generator

    Returns
    -------
    array, (samples,)
        The ground's acceleration in m/s2.
    """
    steepest = _filter_frequency(parameters, np.array([0.0, np.inf]), *envelope_shape(parameters)).max()
    finer = math.ceil(max(100.0, 4 * steepest) / sample_rate)
    motion = modulated_noise(parameters, finer * sample_rate, random)
    # The critically damped high-pass and the cut at the new Nyquist frequency, in one transform.
    size = next_fast_len(math.ceil(len(motion) / finer + SETTLING_SECONDS * sample_rate), real=True)
    s = 2j * np.pi * rfftfreq(size, 1 / sample_rate)
    spectrum = rfft(motion, size * finer)[: len(s)] * (s / (s + 2 * np.pi * HIGH_PASS)) ** 2
    return irfft(spectrum, size)[: len(motion) // finer] * (g / finer)


def modulated_noise(parameters: MotionParameters, sample_rate: float, random: np.random.Generator) -> Floats:
    """The motion in g before its high-pass."""
    shape, rate = envelope_shape(parameters)
    times = np.arange(0, gammaincinv(shape, 0.999) / rate + SETTLING_SECONDS, 1 / sample_rate)
    density = rate * np.exp(xlogy(shape - 1, rate * times) - rate * times - gammaln(shape))
    circular = 2 * np.pi * _filter_frequency(parameters, times, shape, rate)
    damping = parameters.damping
    turn = np.exp((-damping + 1j * np.sqrt(1 - damping**2)) * circular / sample_rate)
    lags = np.ceil(12 * sample_rate / (damping * circular)).astype(np.int64)
    noise = _filtered_noise(random.standard_normal(len(times)), circular, turn.real.copy(), turn.imag.copy(), lags)
    return np.sqrt(2 / np.pi * parameters.intensity * density) * noise


def envelope_shape(parameters: MotionParameters) -> tuple[float, float]:
    """The shape and rate of the gamma density that the squared envelope follows."""

    def excess(log_shape: float) -> float:
        early, middle, late = gammaincinv(math.exp(log_shape), (0.05, 0.45, 0.95))
        return (late - early) / middle - parameters.duration / parameters.middle

    shape = math.exp(brentq(excess, -0.1, 12))
    return shape, gammaincinv(shape, 0.45) / parameters.middle


def _filter_frequency(parameters: MotionParameters, times: Floats, shape: float, rate: float) -> Floats:
    held = np.clip(times, *gammaincinv(shape, (0.01, 0.99)) / rate)
    return np.maximum(LOWEST_FREQUENCY, parameters.frequency + parameters.frequency_slope * (held - parameters.middle))


@njit(cache=True, fastmath=True, nogil=True)
def _filtered_noise(pulses: Floats, circular: Floats, turn_re: Floats, turn_im: Floats, lags: np.ndarray) -> Floats:
    """Each pulse rings at the frequency of its own time; their sum is scaled to unit variance."""
    count = len(pulses)
    total, variance = np.zeros(count), np.zeros(count)
    real, imaginary = circular.copy(), np.zeros(count)
    # Pulses go in short groups, so that each group stops as soon as its own slowest has died away.
    for first in range(0, count, 256):
        group = slice(first, first + 256)
        re, im, cos, sin, pulse = real[group], imaginary[group], turn_re[group], turn_im[group], pulses[group]
        for lag in range(1, min(lags[group].max(), count - first)):
            sums, squares = total[first + lag :], variance[first + lag :]
            for i in range(min(len(re), len(sums))):
                ringing = re[i] * sin[i] + im[i] * cos[i]
                re[i] = re[i] * cos[i] - im[i] * sin[i]
                im[i] = ringing
                sums[i] += ringing * pulse[i]
                squares[i] += ringing * ringing
    return total / np.sqrt(np.maximum(variance, 1e-300))
