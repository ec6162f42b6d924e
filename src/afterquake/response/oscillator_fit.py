"""One oscillator's equation of motion, fitted in windows that slide along a record."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.signals.causal_band import CausalBand
from afterquake.signals.regression import least_squares

WINDOW_CYCLES = 4
STEPS_A_WINDOW = 8
SHORTEST_WINDOW = 0.375
FURTHEST_ABOVE = 2.0
BAND = (0.45, 1.45)  # as shares of the frequency that is looked for


@dataclass(frozen=True, eq=False)
class SlidingFit:
    times: Floats  # of each window's middle, in seconds
    frequencies: Floats
    spreads: Floats  # the uncertainty of each frequency, as a share of it
    amplitudes: Floats  # the peak displacement, in metres
    window: float  # seconds


def fit_oscillator(relative: Floats, ground: Floats, sample_rate: float, near: float, start: float) -> SlidingFit:
    """Fit `a + c v + w² d = -(g + s d²/dt²) ground` to a relative acceleration, about the frequency `near`.

    The equation holds whatever the ground does, so a pulse at another frequency does not pull the answer, and it
    survives any filter that all its terms share. The term in `s` takes up the higher modes. `start` is the time of
    the first sample.
    """
    band = CausalBand.of(np.array([relative, ground]), sample_rate, BAND[0] * near, BAND[1] * near)
    displacement, velocity, acceleration, curvature = band.derivative(np.array([-2, -1, 0, 2])[:, None, None], near)
    terms = np.array([acceleration[0], displacement[0], velocity[0], acceleration[1], curvature[1]])
    rate = band.sample_rate
    length = round(WINDOW_CYCLES * rate / near)
    # The first windows are short, for a record may reach its peak within a few cycles.
    lead = round(length * (1 - SHORTEST_WINDOW))
    terms = np.pad(terms, ((0, 0), (lead, 0)))
    if terms.shape[1] < length:
        return SlidingFit(np.empty(0), np.empty(0), np.empty(0), np.empty(0), length / rate)
    step = max(round(length / STEPS_A_WINDOW), 1)
    windows = np.lib.stride_tricks.sliding_window_view(terms, length, axis=1)[:, ::step].swapaxes(0, 1)
    coefficients, variances, misfit = least_squares(windows)
    stiffness = np.maximum(-coefficients[:, 0], 1e-6)
    # A narrow band holds about two independent values a cycle.
    spreads = 0.5 * np.sqrt(misfit * variances[:, 0] / (2 * WINDOW_CYCLES)) / stiffness
    # Outside the band, it is another mode that is being followed.
    spreads[(stiffness < BAND[0] ** 2) | (stiffness > FURTHEST_ABOVE**2)] = np.inf
    # The filter is causal, and delays the motion by about half a cycle.
    times = np.maximum((np.arange(len(windows)) * step + length / 2 - lead) / rate - 0.5 / near, 0)
    return SlidingFit(
        start + times,
        near * np.sqrt(stiffness),
        spreads,
        np.abs(windows[:, 1]).max(axis=1) / (2 * np.pi * near) ** 2,
        length / rate,
    )
