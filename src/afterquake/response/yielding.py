"""The lean that a storey keeps when it yields, which any high-pass filter removes.

A storey yields only in short slips, at the peaks of its drift or shear, and a slip shows at every frequency up to the
building's own. So slips are fitted where the record is clear of noise, and carry the drift down to zero frequency.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct, idst

from afterquake.core.arrays import Floats, Integers
from afterquake.response.quasi_static_fit import Fit, SlowProblem
from afterquake.signals.envelope import largest, quantile
from afterquake.signals.integration import SineSeries

MOST_SLIPS = 48
LEAST_STRAIN = 0.35  # of the peak drift or shear; a storey that yields has its shear near the peak
# Shares of the peak displacement.
FIRST_SLIP_SD = 0.3
SMALLEST_SLIP = 0.03
HIDDEN_SLIPS = 10.0  # the most that a lean can be, against the misfit that it leaves
NOISE_SPREAD = 1.5  # the mean of a white misfit over its lower quartile
FREE_ROUNDS, HELD_ROUNDS = 2, 3
LOWEST_TERMS, BORNE_OUT_SD = 10, 0.5
FILTER_DOUBT = 0.5
BACKWARDS = 0.5  # of its variance is left, each round, to a slip against the shear
LEAST_EVIDENCE = 20.0  # the rise in log likelihood


@dataclass(frozen=True, eq=False)
class Slips:
    """One pair of floors' slips. Lengths are in metres."""

    acceleration: SineSeries
    lean: float  # what they leave at the end
    lean_sd: float
    furthest: float  # the largest lean at any time
    constants: Floats  # the gain and flexibility that were fitted beside them

    def below(self, corner: float) -> Floats:
        """The part of their displacement that a high-pass filter at `corner` loses."""
        series, count = self.acceleration, len(self.acceleration.frequencies)
        pinned = idst(-series.coefficients / (2 * np.pi * series.frequencies) ** 2, norm="ortho")
        return pinned + self.lean * (np.arange(count) + 0.5) / count - series.displacement(corner)


def find_slips(
    problem: SlowProblem, elastic: Fit, drift: Floats, above: SineSeries, sway: float, harmless: float
) -> dict[int, Slips]:
    """By pair, where they explain the record far better than elasticity does.

    `drift` is each pair's displacement, roughly, and `above` the acceleration of the floors above it. A pair that
    cannot have moved as far as `harmless` is passed over.
    """
    rate, circular, peaks = above.sample_rate, 2 * np.pi * above.frequencies, largest(drift)
    unit = np.sqrt(2 / len(circular)) * rate * circular  # the size of the sine terms of a slip of one metre
    terms = problem.target.shape[1]
    # The size of slip that the misfit could hold, beyond the part of it that is white noise.
    noise = quantile(elastic.misfit, 0.25)[:, None]
    excess = np.maximum((elastic.misfit - NOISE_SPREAD * noise).sum(axis=1), 0)
    unexplained = np.sqrt(2 * excess / (unit[:terms] @ unit[:terms]))
    pairs = np.flatnonzero((unexplained > SMALLEST_SLIP * peaks) & (peaks + HIDDEN_SLIPS * unexplained > harmless))
    if not pairs.size:
        return {}
    shear = -idst(above.coefficients[pairs])
    strain = np.maximum(*(np.abs(each) / (largest(each)[:, None] + 1e-30) for each in (drift[pairs], shear)))
    samples = _highest_peaks(strain, round(rate / sway / 2))
    strain, shear = (np.take_along_axis(each, samples, axis=1) for each in (strain, shear))
    phases = (samples[..., None] + 0.5) * (circular[:terms] / rate)
    first, priors = problem.causes.shape[1], (FIRST_SLIP_SD * peaks[pairs, None] * strain**2) ** 2 + 1e-30
    problem = problem.besides(pairs, -unit[:terms] * np.cos(phases.astype(np.float32)), priors)

    # Each round lets the slips that the data ask for grow, and the others fade (MacKay's update).
    misfit, priors = noise[pairs], problem.priors[:, first:]
    leans, ceiling = [], np.minimum(elastic.misfit[pairs], problem.most)
    for number in range(FREE_ROUNDS + HELD_ROUNDS):
        # In the end, no term may be noisier than it was without slips: a storey that came back has no lean.
        fit = problem.fitted(misfit if number < FREE_ROUNDS else np.minimum(misfit, ceiling))
        misfit, sizes, covariance = fit.misfit, fit.sizes[:, first:], fit.covariance[:, first:, first:]
        known = np.maximum(1 - np.einsum("pii->pi", covariance) / priors, 1e-3)
        priors[:] = sizes**2 / known * np.where(sizes * shear > 0, 1, BACKWARDS) + 1e-30
        leans.append(sizes.sum(axis=1))
    kept = sizes * _borne_out(problem, fit, first, ceiling)[:, None]
    # But a record that was filtered before it came here has lost its lean too, so the free fit widens the doubt.
    disputed = leans[FREE_ROUNDS - 1] - kept.sum(axis=1)
    doubts = np.hypot(np.sqrt(np.abs(covariance.sum(axis=(1, 2)))), FILTER_DOUBT * disputed)
    evidence = np.log((elastic.misfit[pairs] + problem.least) / (misfit + problem.least)).sum(axis=1) / 2
    return {
        int(pairs[row]): Slips(
            SineSeries(-unit * _cosine_sums(kept[row], samples[row], len(unit)), rate),
            float(kept[row].sum()),
            float(doubts[row]),
            float(largest(np.cumsum(sizes[row]))),
            fit.constants[row],
        )
        for row in np.flatnonzero(evidence > LEAST_EVIDENCE)
    }


def _cosine_sums(sizes: Floats, samples: Integers, count: int) -> Floats:
    """At each frequency of a sine series. A cosine transform starts one lower, and the highest sum is zero."""
    return np.append(dct(np.bincount(samples, sizes, count))[1:] / 2, 0)


def _borne_out(problem: SlowProblem, fit: Fit, first: int, noise: Floats) -> Floats:
    """The share of the slips that the lowest terms allow. Concrete creeps back in more cycles than were fitted."""
    causes, lowest = problem.causes[..., :LOWEST_TERMS], slice(LOWEST_TERMS)
    left = problem.target[:, lowest] - (fit.sizes[:, None] @ causes)[:, 0]
    slipped = (fit.sizes[:, None, first:] @ causes[:, first:])[:, 0]
    weighted = slipped / ((noise + problem.least) * problem.wander)[:, lowest]
    return np.clip(1 + np.vecdot(weighted, left) / (np.vecdot(weighted, slipped) + BORNE_OUT_SD**-2), 0, 1)


def _highest_peaks(strain: Floats, half_cycle: int) -> Integers:
    """For each row, the highest sample of each of its highest half cycles, in order of time."""
    step = min(max(half_cycle, 1), strain.shape[1])
    blocks = strain[:, : strain.shape[1] // step * step].reshape(len(strain), -1, step)
    heights = blocks.max(axis=2)
    count = min(max((heights > LEAST_STRAIN).sum(axis=1).max(), 1), MOST_SLIPS)
    chosen = np.sort(np.argsort(-heights, axis=1)[:, :count], axis=1)
    return chosen * step + np.take_along_axis(blocks.argmax(axis=2), chosen, axis=1)
