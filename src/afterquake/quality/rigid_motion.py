"""How a floor's sensor disagrees with the ground's at frequencies where the building moves as one body."""

from dataclasses import dataclass
from itertools import accumulate, compress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Floats
from afterquake.core.problem import Problem
from afterquake.quality.slow_spectra import SlowSpectra
from afterquake.signals.causal_band import CausalBand
from afterquake.signals.gaps import runs
from afterquake.signals.regression import least_squares
from afterquake.signals.sway import first_frequency

RIGID_GAIN = (0.85, 1.35)
# Between two modes a floor can mirror the ground for two thirds of an octave, but for no more.
RIGID_BANDS = 4
RIGID_BINS = 12
LEVEL_RANGE = 1.2
LARGEST_MISFIT = 0.1  # of the ground's energy in the band
MODEL_ERROR = 0.003
LONGEST_DELAY = 3.0
SHORTEST_DELAY = 0.015  # seconds; waves take about this long to cross a foundation
GAIN_ERROR = 0.15
LOOSEST_GAIN = 0.05  # the standard deviation of a gain that is still named, as a share of it


@dataclass(frozen=True)
class Mismatch:
    gain: float  # over the ground's, negative if reversed; exactly 1 or -1 unless it certainly differs
    delay: float  # seconds behind the ground; zero unless certain

    @property
    def problem(self) -> Problem | None:
        return "reversed" if self.gain < 0 else "late" if self.delay else "gain" if self.gain != 1 else None


def compare_with_ground(
    values: Floats, spectra: SlowSpectra, sample_rate: float, storeys: int
) -> list[Mismatch | None]:
    """Each row after the first, which is the ground's; None where they cannot tell. They hold no gaps or offsets."""
    found = rigid_mismatches(spectra)
    return [
        found.get(row) or _through_the_mode(values[[row, 0]], sample_rate, storeys) for row in range(1, len(values))
    ]


def _through_the_mode(pair: Floats, sample_rate: float, storeys: int) -> Mismatch | None:
    """A tall building leaves little motion below its first mode: fit the mode, and read off its gain at rest."""
    sway = first_frequency(pair[0], pair[1], sample_rate, storeys)
    band = CausalBand.of(pair, sample_rate, 0.15 * sway, 1.1 * sway)
    velocity, acceleration, jerk, higher = band.derivative(np.array([-1, 0, 1, 3])[:, None, None], sway)
    terms, variances, misfit = least_squares(
        np.array([velocity[0], velocity[1], acceleration[1], jerk[1], higher[1], acceleration[0], jerk[0]])
    )
    doubt = np.sqrt(variances[0] * (misfit + MODEL_ERROR**2 * velocity[0] @ velocity[0]))
    gain = float(terms[0])
    if abs(abs(gain) - 1) + doubt < GAIN_ERROR + 0.05:
        return Mismatch(float(np.sign(gain)), 0.0)
    # A second mode, taken for the first, also gives a gain far from one, but seldom so exactly.
    return Mismatch(gain, 0.0) if doubt < LOOSEST_GAIN * gain and abs(gain - 1) > GAIN_ERROR else None


def _rigid_bands(spectra: SlowSpectra) -> dict[int, tuple[int, int, float]]:
    """For each floor, the bins below the first amplification in which it keeps pace with the ground, and its gain.

    The gain is taken as 1 where that serves, and otherwise as that of the first level stretch of the two spectra.
    """
    bands: dict[int, tuple[int, int, float]] = {}
    powers, edges = spectra.powers, spectra.edges
    gains = np.sqrt(powers / (powers[0] + 1e-100))
    if gains.shape[1] < RIGID_BANDS:
        return {}
    stretches, wide = np.sort(sliding_window_view(gains, RIGID_BANDS, axis=1)), np.diff(edges)[RIGID_BANDS - 1 :] > 1
    for row, windows in enumerate(stretches[1:], 1):
        level = windows[(windows[:, -1] < LEVEL_RANGE * windows[:, 0]) & wide, 1]
        for scale in (1.0, *level[:1]):
            if row in bands:
                break
            rigid = (gains[row] > RIGID_GAIN[0] * scale) & (gains[row] < RIGID_GAIN[1] * scale)
            amplified = powers[row] * (gains[row] > RIGID_GAIN[1] * scale)
            for start, stop in zip(*runs(rigid), strict=True):
                if stop - start >= RIGID_BANDS and edges[stop] - edges[start] >= RIGID_BINS:
                    if amplified[:start].sum() <= 0.02 * powers[row, start:stop].sum():
                        bands.setdefault(row, (edges[start], edges[stop], scale))
                    break
    return bands


def rigid_mismatches(slow: SlowSpectra) -> dict[int, Mismatch]:
    """By row, for the floors that have a band below the first mode in which they follow the first row."""
    bands, spectra, frequencies = _rigid_bands(slow), slow.values, slow.frequencies
    if not bands:
        return {}
    first, stop, scales = (np.array(column)[:, None] for column in zip(*bands.values(), strict=True))
    bins = np.arange(stop.max())
    circular, highest = 2 * np.pi * frequencies[bins], 2 * np.pi * frequencies[stop - 1]
    # Weighed as displacement, which favours the slowest motion that stands clear of the noise.
    weight = ((bins >= first) & (bins < stop)) / (circular**2 + (highest / 3) ** 2)
    floors, ground = spectra[list(bands), : len(bins)] * weight / scales, spectra[0, bins] * weight
    energy, match = np.vecdot(ground, ground).real, np.vecdot(ground, floors).real
    delays = np.zeros(len(bands))
    for row in np.flatnonzero(match**2 < 0.9 * energy * np.vecdot(floors, floors).real):
        trials = np.linspace(-LONGEST_DELAY, LONGEST_DELAY, 2 * round(2 * LONGEST_DELAY * highest[row, 0]) + 1)
        band = slice(first[row, 0], stop[row, 0])
        matches = (np.exp(1j * np.outer(trials, circular[band])) @ (ground[row].conj() * floors[row])[band]).real
        best = np.abs(matches).argmax()
        match[row], delays[row] = matches[best], trials[best]
    floors *= np.sign(match)[:, None] * np.exp(1j * np.outer(delays, circular))

    # What is left: a gain, a small delay, and the building's own stiffness and damping.
    design = np.stack([*accumulate([ground, *[1j * circular / highest] * 4], np.multiply)], axis=1)
    terms, variances, misfit = least_squares(np.hstack([floors[:, None], design]).view(float))
    gains = terms[:, 0] * scales[:, 0]
    gain_sd = np.sqrt(variances[:, 0] * (misfit / 4 + MODEL_ERROR**2 * energy))
    sound = np.abs(gains - 1) <= GAIN_ERROR
    certain = (gain_sd < LOOSEST_GAIN) & (np.abs(gains - 1) > GAIN_ERROR + 4 * gain_sd * gains)
    fits = (misfit <= LARGEST_MISFIT * energy) & (np.abs(terms[:, 0] - 1) <= GAIN_ERROR) & (sound | certain)
    delays -= terms[:, 1] / highest[:, 0]
    delay_sd = np.sqrt(variances[:, 1] * (misfit / 4 + MODEL_ERROR**2 * energy)) / highest[:, 0]
    delays[np.abs(delays) <= SHORTEST_DELAY + 4 * delay_sd] = 0.0
    mismatches = map(Mismatch, (np.sign(match) * np.where(sound, 1, gains)).tolist(), delays.tolist())
    return dict(compress(zip(bands, mismatches, strict=True), fits))
