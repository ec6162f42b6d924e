"""The relative displacement of floors, in the widest band that the record's noise allows.

The corner follows the signal-to-noise ratio, as in Boore & Bommer (2005), Soil Dyn. Earthq. Eng. 25, 93-115.
"""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.response.plastic_drift import fit_plastic_drift
from afterquake.response.quasi_static_fit import QuasiStaticProblem
from afterquake.signals.envelope import largest
from afterquake.signals.integration import SineSeries, high_pass

LOWEST_CORNER = 0.04  # Hz
# Multiples of the first frequency.
HIGHEST_CORNER = 0.4
ROUGH_BAND = 3.0  # enough for a first sight of the peaks
NOISE_ALLOWED = 0.01  # RMS, as a share of the peak displacement


@dataclass(frozen=True, eq=False)
class RelativeDisplacement:
    """Lines by pairs of floors, in metres."""

    filtered: Floats  # by samples too, and without the plastic drift
    peaks: Floats
    plastic: Floats  # the peak plastic displacement; zero where none was found
    plastic_sd: Floats
    corner: float  # Hz


def relative_displacement(
    motion: Floats, sample_rate: float, fundamental: float, negligible: float
) -> RelativeDisplacement:
    """Each floor past the one below. `motion` is lines by floors by samples, and `fundamental` is in Hz.

    Well below the fundamental, a storey's displacement follows its shear, plus its plastic drift. Both are fitted where
    the signal is clear, and stand in below the corner. The fit also shows up a difference in gain, which would pass a
    share of the ground's much larger displacement off as drift. Under `negligible` metres, no yielding is looked for.
    """
    floors = SineSeries.of(motion, sample_rate)
    slow = floors.up_to(ROUGH_BAND * fundamental)
    difference, mean, above = _pairs(slow.coefficients)
    relative = SineSeries(difference, slow.sample_rate)
    rough = relative.displacement(HIGHEST_CORNER * fundamental)
    top = np.repeat(slow.coefficients[:, -1], motion.shape[1] - 1, axis=0)
    problem = QuasiStaticProblem.of(relative, mean, above, top, fundamental)
    elastic = problem.elastic()
    yielding = fit_plastic_drift(problem, elastic, rough, SineSeries(above, slow.sample_rate), fundamental, negligible)

    gain_and_flexibility = elastic.gain_and_flexibility.astype(np.float32)
    plastic, yielded = np.zeros_like(rough), np.zeros((2, len(rough)))
    for pair, each in yielding.items():
        gain_and_flexibility[pair], plastic[pair] = each.gain_and_flexibility, each.acceleration.coefficients
        yielded[:, pair] = each.peak_plastic, each.residual_sd
    gains, flexibilities = gain_and_flexibility[:, :1], gain_and_flexibility[:, 1:] / (2 * np.pi * fundamental) ** 2
    readings = np.array([difference, difference - gains * mean - plastic])
    corner = _corner(SineSeries(readings, slow.sample_rate), largest(rough), fundamental)

    lower, upper = (np.eye(len(motion[0]) - 1, len(motion[0]), k, np.float32) for k in (0, 1))
    weights = upper - lower - gains.reshape(len(motion), -1, 1) * (upper + lower) / 2
    coefficients = (weights @ floors.coefficients).reshape(len(rough), -1)
    stand_in = -flexibilities * above / np.float32(np.sqrt(slow.sample_rate / sample_rate))
    histories = SineSeries(coefficients, sample_rate).displacement(corner, stand_in)
    peaks = largest(histories).astype(float)
    for pair, each in yielding.items():
        instants = (np.arange(histories.shape[1]) + 0.5) * slow.sample_rate / sample_rate - 0.5
        total = histories[pair] + np.interp(instants, np.arange(rough.shape[1]), each.below(corner))
        # What was only fitted never talks down what was measured.
        peaks[pair] = max(peaks[pair], largest(total))
    peaks, peak_plastic, sd = np.reshape([peaks, *yielded], (3, len(motion), -1))
    return RelativeDisplacement(histories.reshape(*peaks.shape, -1), peaks, peak_plastic, sd, corner)


def _pairs(floors: Floats) -> Floats:
    """A row for each pair of neighbouring floors: their difference, their mean, and the mean of all above."""
    lower, upper = floors[:, :-1], floors[:, 1:]
    counts = np.arange(upper.shape[1], 0, -1, dtype=np.float32)[:, None]
    above = np.cumsum(upper[:, ::-1], axis=1)[:, ::-1] / counts
    return np.array([upper - lower, (upper + lower) / 2, above]).reshape(3, -1, floors.shape[-1])


def _corner(relative: SineSeries, peaks: Floats, fundamental: float) -> float:
    """Elastic relative acceleration vanishes towards zero frequency, so what the lowest terms hold is noise.

    `relative` holds each pair as recorded, and less what was fitted; the quieter of the two counts.
    """
    frequencies, highest = relative.frequencies, HIGHEST_CORNER * fundamental
    corners = highest * min(max(LOWEST_CORNER, 2 * frequencies[0]) / highest, 1) ** np.linspace(1, 0, 24)
    lowest_terms = max(int(np.searchsorted(frequencies, corners[0])), 4)
    noise = np.mean(relative.coefficients[..., :lowest_terms] ** 2, axis=-1).min(axis=0)
    slow = frequencies[frequencies < 2 * fundamental]
    gain = np.sum((high_pass(slow, corners[:, None]) / (2 * np.pi * slow) ** 2) ** 2, axis=1) / len(frequencies)
    # Judged against the larger drifts, which are the ones that decide.
    clean = (np.outer(gain, noise) <= (NOISE_ALLOWED * np.maximum(peaks, 0.5 * peaks.max())) ** 2).all(axis=1)
    return float(corners[clean.argmax()]) if clean.any() else highest
