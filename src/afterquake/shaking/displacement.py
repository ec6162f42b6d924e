"""The displacement of floors past one another, in the widest band that the record's noise allows."""

import numpy as np

from afterquake.nouns.arrays import Floats
from afterquake.signals.integration import SineSeries, high_pass

LOWEST_CORNER = 0.04  # Hz
HIGHEST_CORNER = 0.4  # of the first frequency
NOISE_ALLOWED = 0.01  # RMS, as a share of the peak displacement
LARGEST_GAIN_ERROR = 0.08


def relative_displacement(upper: Floats, lower: Floats, sample_rate: float, sway: float) -> tuple[Floats, float]:
    """Rows of `upper` past the same rows of `lower`, from accelerations, and the band's lower corner in Hz.

    Well below the first frequency `sway`, a storey's displacement follows its shear, and so the acceleration above
    it. That line, fitted where the signal is clear, stands in below the corner, and shows up a difference in gain,
    which would otherwise pass a share of the ground's much larger displacement off as drift.
    """
    both = SineSeries.of(np.vstack([upper, lower]), sample_rate)
    above, below = np.split(both.coefficients, 2)
    frequencies, relative = both.frequencies, above - below
    peaks = np.abs(SineSeries(relative, sample_rate).displacement(HIGHEST_CORNER * sway)).max(axis=1)

    slow = slice(0, max(int(np.searchsorted(frequencies, 0.6 * sway)), 8))
    corner = _corner(relative[:, slow], frequencies[slow], peaks, sway, len(frequencies))
    fits = [
        _quasi_static_fit(*rows, frequencies[slow], corner, sway)
        for rows in zip(above[:, slow], below[:, slow], strict=True)
    ]
    gains, flexibilities = np.array(fits).T[..., None]
    relative -= gains * below
    corner = _corner(relative[:, slow], frequencies[slow], peaks, sway, len(frequencies))
    return SineSeries(relative, sample_rate).displacement(corner, -flexibilities * above), corner


def _corner(relative: Floats, frequencies: Floats, peaks: Floats, sway: float, samples: int) -> float:
    """True relative acceleration vanishes towards zero frequency, so what the lowest terms hold is noise."""
    highest = HIGHEST_CORNER * sway
    corners = np.geomspace(min(max(LOWEST_CORNER, 2 * frequencies[0]), highest), highest, 24)
    lowest_terms = max(int(np.searchsorted(frequencies, corners[0])), 6)
    noise = np.mean(relative[:, :lowest_terms] ** 2, axis=1)
    gain = np.sum((high_pass(frequencies, corners[:, None]) / (2 * np.pi * frequencies) ** 2) ** 2, axis=1) / samples
    # Judged against the larger drifts, which are the ones that decide.
    clean = (np.outer(gain, noise) <= (NOISE_ALLOWED * np.maximum(peaks, 0.5 * peaks.max())) ** 2).all(axis=1)
    return float(corners[clean.argmax()]) if clean.any() else highest


def _quasi_static_fit(
    above: Floats, below: Floats, frequencies: Floats, corner: float, sway: float
) -> tuple[float, float]:
    """The upper sensor's excess gain (zero unless it is certain), and the displacement for a unit acceleration."""
    ratio = (frequencies / sway) ** 2
    weight = 1 / (ratio + (max(corner, 0.15 * sway) / sway) ** 2)
    design = np.array([below, ratio * above, ratio**2 * above]) * weight
    target = (above - below) * weight
    inverse = np.linalg.pinv(design @ design.T, hermitian=True)
    terms = inverse @ design @ target
    gain_sd = np.sqrt(np.sum((inverse[0] @ design * (target - terms @ design)) ** 2))
    if not 4 * gain_sd < abs(terms[0]) < LARGEST_GAIN_ERROR:
        terms = np.array([0.0, *np.linalg.lstsq(design[1:].T, target)[0]])
    # No storey gives more than the whole of a building of that frequency.
    return float(terms[0]), float(np.clip(terms[1], 0, 1.6) / (2 * np.pi * sway) ** 2)
