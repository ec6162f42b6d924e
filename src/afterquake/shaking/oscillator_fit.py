"""One oscillator's equation of motion, fitted in windows that slide along a record."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from afterquake.nouns.arrays import Floats

SAMPLES_A_CYCLE = 10
WINDOW_CYCLES = 4
BAND = (0.45, 1.45)  # as shares of the frequency that is looked for
PADDING_CYCLES = 12


@dataclass(frozen=True, eq=False)
class SlidingFit:
    times: Floats  # of each window's middle, in seconds
    frequencies: Floats
    spreads: Floats  # the uncertainty of each frequency, as a share of it
    amplitudes: Floats  # RMS displacement
    window: float  # seconds


def fit_oscillator(relative: Floats, ground: Floats | None, sample_rate: float, near: float) -> SlidingFit:
    """Fit `a + c v + w² d = -(g + s d²/dt²) ground` to a relative acceleration, about the frequency `near`.

    The equation holds whatever the ground does, so a pulse at another frequency does not pull the answer, and it
    survives any filter that all its terms share. The term in `s` takes up the higher modes.
    """
    terms, rate = _band_limited_terms(relative, ground, sample_rate, near)
    length = round(WINDOW_CYCLES * rate / near)
    if terms.shape[1] < length:
        return SlidingFit(*np.empty((4, 0)), length / rate)
    step = max(length // 8, 1)
    windows = np.lib.stride_tricks.sliding_window_view(terms, length, axis=1)[:, ::step].swapaxes(0, 1)
    products = windows @ windows.swapaxes(1, 2)
    products += 1e-9 * products * np.eye(len(terms)) + 1e-200 * np.eye(len(terms))
    inverse = np.linalg.inv(products[:, 1:, 1:])
    coefficients = np.einsum("wij,wj->wi", inverse, products[:, 1:, 0])
    misfit = np.maximum(products[:, 0, 0] - np.vecdot(coefficients, products[:, 1:, 0]), 0)
    stiffness = np.maximum(-coefficients[:, 0], 1e-6)
    # A narrow band holds about two independent values a cycle.
    spreads = 0.5 * np.sqrt(misfit * np.abs(inverse[:, 0, 0]) / (2 * WINDOW_CYCLES)) / stiffness
    # The filter is causal, and delays the motion by about half a cycle.
    times = (np.arange(len(windows)) * step + length / 2) / rate - 0.5 / near
    return SlidingFit(times, near * np.sqrt(stiffness), spreads, np.sqrt(products[:, 1, 1] / length), length / rate)


def _band_limited_terms(
    relative: Floats, ground: Floats | None, sample_rate: float, near: float
) -> tuple[Floats, float]:
    """Acceleration, displacement, velocity and the ground's terms, with time in radians of `near`; and their rate."""
    size = next_fast_len(len(relative) + round(PADDING_CYCLES * sample_rate / near), real=True)
    points = next_fast_len(round(size * SAMPLES_A_CYCLE * near / sample_rate), real=True)
    laplace = 1j * rfftfreq(size, 1 / sample_rate)[: points // 2 + 1] / near
    # Causal, so that the strong motion cannot leak back into the quiet before it.
    low, high = laplace / BAND[0], laplace / BAND[1]
    passed = BAND[0] ** -2 * low / ((low + 1) * (low**2 + low + 1))
    for damping in (0.518, 1.414, 1.932):
        passed /= high**2 + damping * high + 1
    spectra = rfft(np.array([relative] if ground is None else [relative, ground]), size)[:, : len(laplace)] * passed
    terms = [spectra[0] * laplace**2, spectra[0], spectra[0] * laplace]
    if ground is not None:
        terms += [spectra[1] * laplace**2, spectra[1] * laplace**4]
    rate = sample_rate * points / size
    return irfft(terms, points)[:, : int(len(relative) * points / size)] * (points / size), rate
