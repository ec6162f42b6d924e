"""A mode's frequency and damping from the periodogram of its modal coordinate, by Whittle's (1953) likelihood."""

import math
from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Complexes, Floats

CELLS = 64
MOST_DAMPING = 0.3
LEAST_PEAK = 7.0  # log likelihood over a background with no peak; the best bump in noise reaches about 5
# A mode driven by floor forces rises as frequency to the fourth; one driven by the ground is flat.
SLOPE_PRIOR, SLOPE_PRIOR_SD = 2.0, 3.0
LOG_DAMPING_PRIOR_SD = 0.7
LOOSEST_SD = 0.03


@dataclass(frozen=True)
class Pole:
    """A natural frequency in Hz and a damping ratio, with their standard deviations."""

    frequency: float
    damping: float
    log_frequency_sd: float = np.inf
    damping_sd: float = np.inf
    clear: bool = False  # whether it stands out from its background
    from_ground: bool = False
    misfit: float = 1.0  # the mean square of the spectrum's departures from the fit, in their standard deviations

    @property
    def loose(self) -> bool:
        """Whether its place is less sure than its own width. In a short record, a bump in the load fits like that."""
        return self.log_frequency_sd > max(self.damping, LOOSEST_SD)

    def overlaps(self, other: "Pole") -> bool:
        """Whether their half-power bands meet."""
        return abs(math.log(self.frequency / other.frequency)) < self.damping + other.damping

    def denominator(self, frequencies: Floats | Complexes) -> Complexes:
        """Of the oscillator's frequency response function (FRF), at `frequencies` in Hz."""
        ratio = frequencies / self.frequency
        return 1 + ratio * (2j * self.damping - ratio)


def fit_peaks(bands: list[tuple[Floats, Floats]], starts: list[Pole] | None = None) -> list[Pole]:
    """Fit one resonance in each band, under a load with a sloping PSD and over white noise, by Fisher scoring.

    Parameters
    ----------
    bands : list of (frequencies, power)
        Evenly spaced frequencies in Hz, and the periodogram at any scale. Zero power marks a bin to leave out.
    starts : list of Pole, optional
        Where each fit starts, which is also a weak prior on its damping. By default, the band's centre and width.

    Returns
    -------
    list of Pole
        One that is not `clear` has no peak to show for it.
    """
    starts = starts or [_centre_and_width(*band) for band in bands]
    resolution = np.array([frequencies[1] - frequencies[0] for frequencies, _ in bands])
    centre = np.array([start.frequency for start in starts])
    logs, power, counts = np.stack([_cells(*band, start) for band, start in zip(bands, starts, strict=True)], axis=1)
    # A peak narrower than a bin looks as wide as the record is short.
    least = np.log(resolution / (2 * np.pi * centre))
    damping = np.maximum(np.log([start.damping for start in starts]), least + 0.1)
    zeros = np.zeros(len(starts))
    values = np.column_stack([zeros, damping, zeros, zeros + SLOPE_PRIOR, zeros - 50])
    values[:, 2] = np.log((counts * power / _spectrum(values, logs)[0]).sum(1) / counts.sum(1))
    edge = np.where(counts > 0, _spectrum(values, logs)[0], np.inf).min(1)
    values[:, 4] = np.log(0.2 * edge)
    prior, precision = values.copy(), np.array([1, LOG_DAMPING_PRIOR_SD**-2, 0.01, SLOPE_PRIOR_SD**-2, 0.2])

    for _ in range(20):
        expected, slopes = _spectrum(values, logs)
        weighted = slopes * counts[:, None]
        information = weighted @ slopes.transpose(0, 2, 1) + np.diag(precision)
        gradient = (weighted @ np.minimum(power / expected - 1, 8)[..., None])[..., 0] - precision * (values - prior)
        covariance = np.linalg.inv(information)
        step = (covariance @ gradient[..., None])[..., 0]
        longest = np.column_stack([np.exp(values[:, 1]) + 0.002, zeros + 0.5, zeros + 2, zeros + 3, zeros + 1.5])
        values += 0.8 * step / np.maximum(1, abs(step / longest).max(1))[:, None]
        values[:, 1] = np.clip(values[:, 1], least, np.log(MOST_DAMPING))
        values[:, 0] = np.clip(values[:, 0], -0.3, 0.3)
        if (step[:, 0] ** 2 < 0.002 * covariance[:, 0, 0]).all():
            break

    expected = _spectrum(values, logs)[0]
    used = counts > 0
    misfit = (counts * (power / expected - 1) ** 2).sum(1) / np.maximum(used.sum(1) - 5, 1)
    sd = np.sqrt(np.einsum("mii->mi", covariance) * np.clip(misfit, 1, 9)[:, None])
    gain = _power_law_misfit(logs, power, counts) - (counts * (np.log(expected) + power / expected)).sum(1)
    inside = (values[:, 0] > np.where(used, logs, 9).min(1)) & (values[:, 0] < np.where(used, logs, -9).max(1))
    peak = values[:, 2] - 2 * np.log(2 * np.exp(values[:, 1]))
    clear = inside & (gain > LEAST_PEAK) & (peak > values[:, 4]) & (values[:, 1] < np.log(0.8 * MOST_DAMPING))
    return [
        Pole(
            float(f * np.exp(v[0])),
            float(np.exp(v[1])),
            float(s[0]),
            float(np.exp(v[1]) * s[1]),
            bool(c),
            misfit=float(m),
        )
        for f, v, s, c, m in zip(centre, values, sd, clear, misfit, strict=True)
    ]


def _centre_and_width(frequencies: Floats, power: Floats) -> Pole:
    """From the moments of the squared power, in which the background counts for little."""
    logs, squared = np.log(frequencies), power * power
    # A periodogram's mean square is twice its spectrum's square.
    width = (logs[-1] - logs[0]) / len(logs) * power.sum() ** 2 / (np.pi * squared.sum())
    return Pole(float(np.exp(squared @ logs / squared.sum())), float(width))


def _power_law_misfit(logs: Floats, power: Floats, counts: Floats) -> Floats:
    """Minus the log likelihood of the best straight line in logarithms."""
    slopes = np.arange(-12.0, 13.0)[:, None, None]
    total = counts.sum(1)
    levels = (counts * power * np.exp(-slopes * logs)).sum(2) / total
    return (total * (np.log(levels) + 1) + slopes[:, 0] * (counts * logs).sum(1)).min(0)


def _cells(frequencies: Floats, power: Floats, start: Pole) -> Floats:
    """Log frequency, mean power and count of bins, in cells that are finest at the peak."""
    logs = np.log(frequencies / start.frequency)
    warped = np.arcsinh(logs / max(start.damping, 1e-3))
    cell = ((warped - warped[0]) / (warped[-1] - warped[0]) * (CELLS - 1e-6)).astype(int)
    used = power > 0
    counts = np.bincount(cell, used, CELLS)
    means = [np.bincount(cell, column * used, CELLS) / np.maximum(counts, 1) for column in (logs, power)]
    return np.array([*means, counts])


def _spectrum(values: Floats, logs: Floats) -> tuple[Floats, Floats]:
    """The expected power, and its logarithm's derivatives."""
    shift, log_damping, level, slope, noise = values.T[..., None]
    squared = np.exp(2 * (logs - shift))
    loss = 4 * np.exp(2 * log_damping) * squared
    denominator = (1 - squared) ** 2 + loss
    resonance = np.exp(level + slope * logs) / denominator
    expected = resonance + np.exp(noise)
    share = resonance / expected
    by_shift = (2 * loss - 4 * squared * (1 - squared)) / denominator
    return expected, np.stack([share * by_shift, -2 * share * loss / denominator, share, share * logs, 1 - share], 1)
