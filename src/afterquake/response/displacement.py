"""The relative displacement of floors, in the widest band that the record's noise allows.

The corner follows the signal-to-noise ratio, as in Boore & Bommer (2005), Soil Dyn. Earthq. Eng. 25, 93-115.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.response.nonlinearity import LINEAR_MISFIT, nonlinear_displacement
from afterquake.response.plastic_drift import PlasticDrift, fit_plastic_drift, unexplained_residual
from afterquake.response.quasi_static_fit import QuasiStaticProblem
from afterquake.signals.envelope import largest
from afterquake.signals.integration import SineSeries, high_pass

LOWEST_CORNER = 0.04  # Hz
LEAST_BAND = 14.0  # Hz
# Multiples of the fundamental.
HIGHEST_CORNER = 0.4
ROUGH_BAND = 3.0  # enough for a first sight of the peaks
BAND = 16.0  # displacement holds nothing higher, and its samples miss a peak by less than 0.5%
NOISE_ALLOWED = 0.01  # RMS, as a share of the peak displacement


class Pairs(NamedTuple):
    """Differences between sensors. Each array is pairs by channels, and holds the channels' weights."""

    difference: Floats
    mean: Floats  # a difference in gain passes on a share of this
    across: Floats  # and a sensor that is a little askew, a share of this
    above: Floats  # the acceleration that strains the pair
    top: Floats

    @classmethod
    def of_floors(cls, weights: Floats, across: Floats) -> Self:
        """Each floor past the one below, line by line. `weights` is lines by floors by channels."""
        lower, upper = weights[:, :-1], weights[:, 1:]
        above = np.cumsum(upper[:, ::-1], axis=1)[:, ::-1] / np.arange(upper.shape[1], 0, -1)[:, None]
        parts = np.broadcast_arrays(upper - lower, (upper + lower) / 2, across, above, weights[:, -1:])
        return cls(*np.reshape(parts, (len(parts), -1, weights.shape[-1])))


@dataclass(frozen=True, eq=False)
class RelativeDisplacement:
    """The arrays have a row for each pair, in metres."""

    histories: Floats
    sample_rate: float
    corner: float  # Hz
    sd: Floats  # of the peak, from noise and from what is not known of the differences in gain
    nonlinear: Floats  # by fewer samples: what no linear building would have done
    plastic: dict[int, PlasticDrift]  # by pair, where it was found
    unexplained: Floats  # the residual drift that the lowest frequencies may hold beyond that


def relative_displacement(
    channels: SineSeries, pairs: Pairs, runs: int, fundamental: float, negligible: float
) -> RelativeDisplacement:
    """Integrate the differences between sensors.

    Well below the fundamental, a storey's displacement follows its shear, plus its plastic drift. Both are fitted where
    the signal is clear, and stand in below the corner. The fit also shows up a difference in gain, which would pass a
    share of the ground's much larger displacement off as drift.

    Parameters
    ----------
    channels
        The sensors' accelerations, in m/s2.
    pairs
        The differences that are wanted.
    runs
        How many pairs stand one above the other.
    fundamental
        Hz, roughly.
    negligible
        Metres, under which no yielding is looked for.
    """
    channels, weights = channels.up_to(max(BAND * fundamental, LEAST_BAND)), np.array(pairs, np.float32)
    slow = channels.up_to(ROUGH_BAND * fundamental)
    terms = weights @ slow.coefficients
    relative, leaking, above = SineSeries(terms[0], slow.sample_rate), terms[1:3], terms[3]
    rough = relative.displacement(HIGHEST_CORNER * fundamental)
    problem = QuasiStaticProblem.of(relative, leaking, above, terms[4], fundamental)
    elastic = problem.elastic()
    shared = SineSeries(leaking[:, 0], slow.sample_rate)
    nonlinear = nonlinear_displacement(relative, slow, shared, fundamental, runs)
    least = np.where(largest(nonlinear) > LINEAR_MISFIT * largest(rough), negligible, np.inf)
    yielding = fit_plastic_drift(problem, elastic, rough, SineSeries(above, slow.sample_rate), fundamental, least)

    corrections, plastic, misfit = elastic.corrections.astype(np.float32), np.zeros_like(rough), elastic.misfit.copy()
    for pair, each in yielding.items():
        corrections[pair], plastic[pair], misfit[pair] = each.corrections, each.acceleration.coefficients, each.misfit
    leaks, flexibilities = corrections.T[:2, :, None], corrections[:, 2:] / (2 * np.pi * fundamental) ** 2
    readings = np.array([relative.coefficients, relative.coefficients - (leaks * leaking).sum(axis=0) - plastic])
    corner, noise = _corner(SineSeries(readings, slow.sample_rate), largest(rough), fundamental)

    thinning = slow.sample_rate / channels.sample_rate
    corrected = SineSeries(
        (weights[0] - (leaks * weights[1:3]).sum(axis=0)) @ channels.coefficients, channels.sample_rate
    )
    histories = corrected.displacement(corner, -flexibilities * above / np.float32(np.sqrt(thinning)))
    for pair, each in yielding.items():
        instants = (np.arange(histories.shape[1]) + 0.5) * thinning - 0.5
        total = histories[pair] + np.interp(instants, np.arange(rough.shape[1]), each.below(corner))
        # What was only fitted never talks down what was measured.
        histories[pair] = max(total, histories[pair], key=largest)

    leaked = elastic.leak_sds @ largest(shared.displacement(corner))
    sd, unexplained = np.hypot(noise, leaked / 2), unexplained_residual(misfit, slow)
    return RelativeDisplacement(histories, channels.sample_rate, corner, sd, nonlinear, yielding, unexplained)


def _corner(relative: SineSeries, peaks: Floats, fundamental: float) -> tuple[float, Floats]:
    """The corner, and each pair's RMS noise above it.

    Elastic relative acceleration vanishes towards zero frequency, so what the lowest terms hold is noise. `relative`
    holds each pair as recorded, and less what was fitted; the quieter of the two counts.
    """
    frequencies, highest = relative.frequencies, HIGHEST_CORNER * fundamental
    corners = highest * min(max(LOWEST_CORNER, 2 * frequencies[0]) / highest, 1) ** np.linspace(1, 0, 24)
    lowest_terms = max(int(np.searchsorted(frequencies, corners[0])), 4)
    level = np.mean(relative.coefficients[..., :lowest_terms] ** 2, axis=-1).min(axis=0)
    slow = frequencies[frequencies < 2 * fundamental]
    gain = np.sum((high_pass(slow, corners[:, None]) / (2 * np.pi * slow) ** 2) ** 2, axis=1) / len(frequencies)
    noise = np.sqrt(np.outer(gain, level))
    # Judged against the larger drifts, which are the ones that decide.
    clean = (noise <= NOISE_ALLOWED * np.maximum(peaks, 0.5 * peaks.max())).all(axis=1)
    chosen = clean.argmax() if clean.any() else -1
    return float(corners[chosen]), noise[chosen]
