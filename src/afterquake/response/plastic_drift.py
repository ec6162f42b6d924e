"""Plastic drift, which a high-pass filter removes from a storey that has yielded.

A storey yields in short increments, at the peaks of its drift or shear, and each shows at every frequency up to the
fundamental. So increments are fitted where the record is clear of noise, and carry the drift down to zero frequency.
The fit is sparse Bayesian regression: Tipping (2001), J. Machine Learning Research 1, 211-244, with MacKay's update.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct, idst

from afterquake.core.arrays import Floats, Integers
from afterquake.response.quasi_static_fit import QuasiStaticFit, QuasiStaticProblem
from afterquake.signals.envelope import largest, quantile
from afterquake.signals.integration import SineSeries

MOST_INCREMENTS = 48
LEAST_DEMAND = 0.35  # of the peak drift or shear; a storey that yields has its shear near the peak
# Shares of the peak displacement.
INCREMENT_SD = 0.3
SMALLEST_INCREMENT = 0.03
HIDDEN_RESIDUAL = 10.0  # the most that a residual can be, against the misfit that it leaves
NOISE_SPREAD = 1.5  # the mean of a white misfit over its lower quartile
FREE_ROUNDS, HELD_ROUNDS = 2, 3
LOWEST_TERMS, SHRINKAGE_SD = 10, 0.5
FILTER_SD = 0.5
LEAST_TILT = 3.0  # lowest terms that would mean this many times the peak displacement are those of a tilt
BACKWARDS = 0.5  # of its variance is left, each round, to an increment against the shear
LEAST_LOG_LIKELIHOOD_RATIO = 20.0


@dataclass(frozen=True, eq=False)
class PlasticDrift:
    """One pair of floors' plastic increments. Lengths are in metres."""

    acceleration: SineSeries
    residual: float
    residual_sd: float
    misfit: Floats  # the sine terms that were left
    peak_plastic: float
    corrections: Floats  # as fitted beside them

    def below(self, corner: float) -> Floats:
        """The part of their displacement that a high-pass filter at `corner` loses."""
        series, count = self.acceleration, len(self.acceleration.frequencies)
        pinned = idst(-series.coefficients / (2 * np.pi * series.frequencies) ** 2, norm="ortho")
        return pinned + self.residual * (np.arange(count) + 0.5) / count - series.displacement(corner)


def fit_plastic_drift(
    problem: QuasiStaticProblem,
    elastic: QuasiStaticFit,
    drift: Floats,
    above: SineSeries,
    fundamental: float,
    negligible: Floats,
) -> dict[int, PlasticDrift]:
    """By pair, where they explain the record far better than elasticity does.

    `drift` is each pair's displacement, roughly, and `above` the acceleration of the floors above it. A pair that
    cannot have moved as far as its `negligible` is passed over.
    """
    rate, circular, peaks = above.sample_rate, 2 * np.pi * above.frequencies, largest(drift)
    unit, terms = _unit_increment(above), problem.target.shape[1]
    # The size of increment that the misfit could hold, beyond the part of it that is white noise.
    noise = quantile(elastic.error_variance, 0.25)[:, None]
    excess = np.maximum((elastic.error_variance - NOISE_SPREAD * noise).sum(axis=1), 0)
    unexplained = np.sqrt(2 * excess / (unit[:terms] @ unit[:terms]))
    pairs = np.flatnonzero(
        (unexplained > SMALLEST_INCREMENT * peaks) & (peaks + HIDDEN_RESIDUAL * unexplained > negligible)
    )
    if not pairs.size:
        return {}
    shear = -idst(above.coefficients[pairs])
    demand = np.maximum(*(np.abs(each) / (largest(each)[:, None] + 1e-30) for each in (drift[pairs], shear)))
    samples = _highest_peaks(demand, round(rate / fundamental / 2))
    demand, shear = (np.take_along_axis(each, samples, axis=1) for each in (demand, shear))
    steps = -unit[:terms] * np.cos(((samples[..., None] + 0.5) * (circular[:terms] / rate)).astype(np.float32))
    first, count = problem.regressors.shape[1], samples.shape[1]
    own, sds = slice(first, first + count), INCREMENT_SD * peaks[pairs, None] * demand**2
    # As a share of the lowest terms, an offset's step outgrows any displacement.
    apparent = np.sqrt(2 * np.mean((elastic.misfit[pairs, :LOWEST_TERMS] / unit[:LOWEST_TERMS]) ** 2, axis=1))
    tilts = apparent * circular[2] ** 2 * (apparent > LEAST_TILT * peaks[pairs])
    if tilts.any():
        # As a floor tilts, gravity steps its sensors' offsets at the same instants.
        steps, sds = np.hstack([steps, steps / circular[:terms] ** 2]), np.hstack([sds, tilts[:, None] * demand**2])
    problem = problem.augmented(pairs, steps, sds**2 + 1e-30)

    # Each round lets the increments that the data ask for grow, and the others fade.
    error_variance, priors = noise[pairs], problem.priors[:, first:]
    residuals, ceiling = [], np.minimum(elastic.error_variance[pairs], problem.most)
    for number in range(FREE_ROUNDS + HELD_ROUNDS):
        # In the end, no term may be noisier than it was when elastic: a storey that came back has no residual.
        fit = problem.fitted(error_variance if number < FREE_ROUNDS else np.minimum(error_variance, ceiling))
        error_variance, estimates = fit.error_variance, fit.estimates[:, own]
        known = np.maximum(1 - np.linalg.diagonal(fit.covariance)[:, first:] / priors, 1e-3)
        priors[:] = fit.estimates[:, first:] ** 2 / known + 1e-30
        priors[:, :count] *= np.where(estimates * shear > 0, 1, BACKWARDS)
        residuals.append(estimates.sum(axis=1))
    left = fit.misfit[:, :LOWEST_TERMS]
    kept = estimates * _shrinkage(problem, fit, own, left, ceiling)[:, None]
    # But a record that was filtered before it came here has lost its residual too, so the free fit widens the SD.
    disputed = residuals[FREE_ROUNDS - 1] - kept.sum(axis=1)
    sds = np.hypot(np.sqrt(np.abs(fit.covariance[:, own, own].sum(axis=(1, 2)))), FILTER_SD * disputed)
    log_ratio = (
        np.log((elastic.error_variance[pairs] + problem.least) / (error_variance + problem.least)).sum(axis=1) / 2
    )
    return {
        int(pairs[row]): PlasticDrift(
            SineSeries(-unit * _cosine_sums(kept[row], samples[row], len(unit)), rate),
            float(kept[row].sum()),
            float(sds[row]),
            fit.misfit[row],
            float(largest(np.cumsum(estimates[row]))),
            fit.corrections[row],
        )
        for row in np.flatnonzero(log_ratio > LEAST_LOG_LIKELIHOOD_RATIO)
    }


def unexplained_residual(misfit: Floats, series: SineSeries) -> Floats:
    """In metres: the residual drift that would explain each pair's misfit of the lowest terms of `series`."""
    unit = _unit_increment(series)[:LOWEST_TERMS]
    return np.sqrt(2) * np.linalg.norm(misfit[:, :LOWEST_TERMS], axis=1) / np.linalg.norm(unit)


def _unit_increment(series: SineSeries) -> Floats:
    """The size of the sine terms of an increment of 1 m."""
    return np.sqrt(2 / len(series.frequencies)) * series.sample_rate * 2 * np.pi * series.frequencies


def _cosine_sums(estimates: Floats, samples: Integers, count: int) -> Floats:
    """At each frequency of a sine series. A cosine transform starts one lower, and the highest sum is zero."""
    return np.append(dct(np.bincount(samples, estimates, count))[1:] / 2, 0)


def _shrinkage(problem: QuasiStaticProblem, fit: QuasiStaticFit, own: slice, left: Floats, noise: Floats) -> Floats:
    """Shrink the fitted plastic drift to match the lowest-frequency data: concrete recentres over many cycles."""
    regressors, lowest = problem.regressors[..., :LOWEST_TERMS], slice(LOWEST_TERMS)
    plastic = (fit.estimates[:, None, own] @ regressors[:, own])[:, 0]
    weighted = plastic / ((noise + problem.least) * problem.flicker)[:, lowest]
    return np.clip(1 + np.vecdot(weighted, left) / (np.vecdot(weighted, plastic) + SHRINKAGE_SD**-2), 0, 1)


def _highest_peaks(demand: Floats, half_cycle: int) -> Integers:
    """For each row, the highest sample of each of its highest half cycles, in order of time."""
    step = min(max(half_cycle, 1), demand.shape[1])
    blocks = demand[:, : demand.shape[1] // step * step].reshape(len(demand), -1, step)
    heights = blocks.max(axis=2)
    count = min(max((heights > LEAST_DEMAND).sum(axis=1).max(), 1), MOST_INCREMENTS)
    chosen = np.sort(np.argsort(-heights, axis=1)[:, :count], axis=1)
    return chosen * step + np.take_along_axis(blocks.argmax(axis=2), chosen, axis=1)
