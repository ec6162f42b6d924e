"""Fitting one resonance to a periodogram."""

import numpy as np
from scipy.linalg.lapack import dgesv

from afterquake.core.arrays import Floats

FEWEST_BINS = 6
MOST_STEPS = 25


def fit_peak(frequencies: Floats, power: Floats) -> tuple[float, float, float]:
    """Frequency, damping and the frequency's standard deviation, by Whittle's likelihood.

    Near a resonance the reciprocal of the spectrum is a parabola in log frequency, whose complex roots are the pole.
    A cubic term takes up the slope of the loading. The likelihood is convex in the four coefficients.
    """
    logs, squared = np.log(frequencies), power * power
    centre = squared @ logs / squared.sum()
    width = (logs[-1] - logs[0]) / len(logs) * power.sum() ** 2 / (np.pi * squared.sum())
    offset = (logs - centre) / width
    basis = np.array([np.ones_like(offset), offset, offset * offset, offset * offset * offset])
    moments = basis @ power / (power @ (1 + basis[2]) / len(power))
    coefficients = np.array([1.0, 0.0, 1.0, 0.0])
    for _ in range(MOST_STEPS):
        scaled = basis / (coefficients @ basis)
        information, gradient = scaled @ scaled.T, scaled.sum(axis=1) - moments
        step = dgesv(information, gradient)[2]  # NumPy's own solve spends longer on checks than on this
        coefficients += step / max(1.0, -1.5 * (step @ scaled).min())  # the spectrum must stay positive
        if step @ gradient < 0.1:
            break
    a, b, c, d = coefficients.tolist()
    root = 1j
    for _ in range(MOST_STEPS):
        slope = b + root * (2 * c + 3 * d * root)
        correction = (a + root * (b + root * (c + d * root))) / slope
        root -= correction
        if abs(correction) < 1e-6:
            break
    if abs(root.imag) < 1e-5 or abs(correction) > 1e-6 or not offset[0] < root.real < offset[-1]:
        return float(np.exp(centre)), np.nan, float(np.exp(centre) * width)
    sensitivity = (root ** np.arange(4) / slope).real
    frequency = float(np.exp(centre + width * root.real))
    spread = width * np.sqrt(sensitivity @ dgesv(information, sensitivity)[2])
    return frequency, float(width * abs(root.imag)), float(frequency * spread)
