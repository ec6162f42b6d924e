"""The displacement of floors past one another, in the widest band that the record's noise allows."""

from dataclasses import replace

import numpy as np

from afterquake.nouns.arrays import Floats
from afterquake.signals.causal_band import CausalBand
from afterquake.signals.integration import SineSeries, high_pass

LOWEST_CORNER = 0.04  # Hz
HIGHEST_CORNER = 0.4  # of the first frequency
NOISE_ALLOWED = 0.01  # RMS, as a share of the peak displacement
SLOW_BAND = (0.15, 0.85)  # of the first frequency
ROUGH_BAND = 8.0  # likewise; enough for a first sight of the peaks
GAIN_SD = 0.03
MODEL_ERROR = 0.002


def relative_displacement(motion: Floats, sample_rate: float, sway: float) -> tuple[Floats, float]:
    """Each floor past the one below, and the band's lower corner in Hz. `motion` is lines by floors by samples.

    Well below the first frequency `sway`, a storey's displacement follows its shear, and so the top's acceleration.
    That line, fitted where the signal is clear, stands in below the corner. It also shows up a difference in gain,
    which would otherwise pass a share of the ground's much larger displacement off as drift.
    """
    gains, flexibilities = np.array(_slow_fit(motion, sample_rate, sway), np.float32)
    floors = SineSeries.of(motion, sample_rate).coefficients
    relative = SineSeries(floors[:, 1:] - (1 + gains[..., None]) * floors[:, :-1], sample_rate)
    corner = _corner(relative, sway)
    return relative.displacement(corner, -flexibilities[..., None] * floors[:, -1:]), corner


def _corner(relative: SineSeries, sway: float) -> float:
    """True relative acceleration vanishes towards zero frequency, so what the lowest terms hold is noise."""
    frequencies, highest = relative.frequencies, HIGHEST_CORNER * sway
    peaks = np.abs(relative.up_to(ROUGH_BAND * sway).displacement(highest)).max(axis=-1).ravel()
    corners = highest * min(max(LOWEST_CORNER, 2 * frequencies[0]) / highest, 1) ** np.linspace(1, 0, 24)
    lowest_terms = max(int(np.searchsorted(frequencies, corners[0])), 4)
    noise = np.mean(relative.coefficients[..., :lowest_terms] ** 2, axis=-1).ravel()
    slow = frequencies[frequencies < 2 * sway]
    gain = np.sum((high_pass(slow, corners[:, None]) / (2 * np.pi * slow) ** 2) ** 2, axis=1) / len(frequencies)
    # Judged against the larger drifts, which are the ones that decide.
    clean = (np.outer(gain, noise) <= (NOISE_ALLOWED * np.maximum(peaks, 0.5 * peaks.max())) ** 2).all(axis=1)
    return float(corners[clean.argmax()]) if clean.any() else highest


def _slow_fit(motion: Floats, sample_rate: float, sway: float) -> tuple[Floats, Floats]:
    """For each pair of floors: the upper's excess gain, and their displacement for a unit acceleration of the top."""
    band = CausalBand.of(motion, sample_rate, SLOW_BAND[0] * sway, SLOW_BAND[1] * sway)
    velocity = band.derivative(-1, sway)
    target = np.diff(velocity, axis=1)
    top = replace(band, spectra=band.spectra[:, -1:]).derivative(np.array([[1], [2], [3], [5]]), sway)
    solver = np.linalg.pinv(top)
    # What the building's stiffness and damping cannot explain, of the difference and of the lower floor's motion.
    left, lower = (signal - signal @ solver @ top for signal in (target, velocity[:, :-1]))
    evidence = np.vecdot(lower, lower) + 1e-100
    gains = np.vecdot(left, lower) / evidence
    independent = max(SLOW_BAND[1] * sway * _effective_seconds(velocity[0, 0], band.sample_rate), 1.0)
    misfit = np.maximum(np.vecdot(left, left) - gains**2 * evidence, 0)
    variance = (misfit / independent + MODEL_ERROR**2 * np.vecdot(target, target)) / evidence
    # Kept only as far as it is certain, and likely of an accelerometer.
    gains *= np.maximum(1 - 1.5 * variance / (gains**2 + 1e-12), 0) * GAIN_SD**2 / (GAIN_SD**2 + variance)
    gains[np.abs(gains) > 3 * GAIN_SD] = 0.0
    slopes = ((target - gains[..., None] * velocity[:, :-1]) @ solver)[..., 0]
    # No storey gives more than the whole of a building of that frequency.
    return gains, np.clip(-slopes, 0, 1.6) / (2 * np.pi * sway) ** 2


def _effective_seconds(signal: Floats, sample_rate: float) -> float:
    power = signal**2 / (np.max(signal**2, initial=0) + 1e-300)
    return float(3 * power.sum() ** 2 / (power @ power + 1e-300) / sample_rate)
