"""How a floor's sensor disagrees with the ground's at frequencies where the building moves as one body."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

from afterquake.nouns.arrays import Complexes, Floats
from afterquake.nouns.problem import Problem
from afterquake.signals.causal_band import CausalBand
from afterquake.signals.envelope import runs
from afterquake.signals.sway import first_frequency

BAND_RATIO = 2 ** (1 / 3)
RIGID_GAIN = (0.85, 1.35)
# Between two modes a floor can mirror the ground for two thirds of an octave, but for no more.
FEWEST_BANDS = 4
FEWEST_BINS = 12
HIGHEST_FREQUENCY = 8.0
LARGEST_MISFIT = 0.1  # of the ground's energy in the band
MODEL_ERROR = 0.003
LONGEST_DELAY = 3.0
SHORTEST_DELAY = 0.015  # seconds; waves take about this long to cross a foundation
GAIN_ERROR = 0.15
SETTLING_CYCLES = 12


@dataclass(frozen=True)
class Mismatch:
    gain: float  # over the ground's, negative if reversed; exactly 1 or -1 unless it certainly differs
    delay: float  # seconds behind the ground; zero unless certain

    @property
    def problem(self) -> Problem | None:
        return "reversed" if self.gain < 0 else "late" if self.delay else "gain" if self.gain != 1 else None


def compare_with_ground(values: Floats, sample_rate: float, storeys: int) -> list[Mismatch | None]:
    """Each row after the first, which is the ground's; None where they cannot tell. They hold no gaps or offsets."""
    size = next_fast_len(values.shape[1], real=True)
    frequencies = rfftfreq(size, 1 / sample_rate)
    slow = slice(2, np.searchsorted(frequencies, HIGHEST_FREQUENCY))
    # The record may end in mid-swing.
    fade = np.minimum(np.arange(values.shape[1], 0, -1) / (3 * sample_rate), 1)
    frequencies, spectra = frequencies[slow], rfft(values * fade, size)[:, slow]
    return [
        (band and _below_the_mode(spectra[row, band], spectra[0, band], frequencies[band]))
        or _through_the_mode(values[[row, 0]], sample_rate, storeys)
        for row, band in enumerate(_rigid_bands(spectra, frequencies), 1)
    ]


def _through_the_mode(pair: Floats, sample_rate: float, storeys: int) -> Mismatch | None:
    """A tall building leaves little motion below its first mode: fit the mode, and read off its gain at rest."""
    sway = first_frequency(pair[0], pair[1], sample_rate, storeys)
    band = CausalBand.of(pair, sample_rate, 0.15 * sway, 1.1 * sway)
    # A record that starts in motion jolts the filter, which needs some cycles to settle.
    moving = pair[0, : round(sample_rate / sway) + 2].std() > 0.3 * pair[0].std()
    settled = slice(min(round(SETTLING_CYCLES * band.sample_rate / sway), band.samples // 3) * moving, None)
    velocity, acceleration, jerk, higher = (band.derivative(order, sway)[:, settled] for order in (-1, 0, 1, 3))
    design = np.array([velocity[1], acceleration[1], jerk[1], higher[1], acceleration[0], jerk[0]])
    inverse = _inverse(design @ design.T)
    terms = inverse @ design @ velocity[0]
    misfit = np.linalg.norm(velocity[0] - terms @ design)
    doubt = np.sqrt(inverse[0, 0]) * np.hypot(misfit, MODEL_ERROR * np.linalg.norm(velocity[0]))
    gain = float(terms[0])
    if abs(abs(gain) - 1) + doubt < GAIN_ERROR + 0.05:
        return Mismatch(float(np.sign(gain)), 0.0)
    # A second mode, taken for the first, also gives a gain far from one, but seldom so exactly.
    return Mismatch(gain, 0.0) if doubt < 0.05 * gain and abs(gain - 1) > GAIN_ERROR else None


def _rigid_bands(spectra: Complexes, frequencies: Floats) -> list[slice | None]:
    """For each floor, the bins below the first amplification in which it moves as far as the ground, in any phase."""
    bands: list[slice | None] = [None] * (len(spectra) - 1)
    if len(frequencies) < FEWEST_BINS:
        return bands
    steps = np.floor(np.log(frequencies / frequencies[0]) / np.log(BAND_RATIO))
    edges = np.flatnonzero(np.diff(steps, prepend=-1, append=np.inf))
    powers = np.add.reduceat(np.abs(spectra) ** 2, edges[:-1], axis=1)
    for row, own in enumerate(powers[1:]):
        gain = np.sqrt(own / (powers[0] + 1e-100))
        for start, stop in zip(*runs((gain > RIGID_GAIN[0]) & (gain < RIGID_GAIN[1])), strict=True):
            if stop - start >= FEWEST_BANDS and edges[stop] - edges[start] >= FEWEST_BINS:
                above_a_mode = own[:start][gain[:start] > RIGID_GAIN[1]].sum() > 0.02 * own[start:stop].sum()
                bands[row] = None if above_a_mode else slice(edges[start], edges[stop])
                break
    return bands


def _inverse(products: Floats) -> Floats:
    return np.linalg.inv(products + np.diag(1e-12 * np.diag(products) + 1e-100))


def _below_the_mode(floor: Complexes, ground: Complexes, frequencies: Floats) -> Mismatch | None:
    circular = 2 * np.pi * frequencies
    # Weighed as displacement, which favours the slowest motion that stands clear of the noise.
    weight = 1 / (circular**2 + (circular[-1] / 3) ** 2)
    floor, ground = floor * weight, ground * weight
    energy = np.vdot(ground, ground).real
    delays = np.array([0.0])
    if np.vdot(ground, floor).real ** 2 < 0.9 * energy * np.vdot(floor, floor).real:
        delays = np.linspace(-LONGEST_DELAY, LONGEST_DELAY, 2 * round(2 * LONGEST_DELAY * circular[-1]) + 1)
    match = (np.exp(1j * np.outer(delays, circular)) @ (ground.conj() * floor)).real
    best = np.abs(match).argmax()
    floor = floor * np.sign(match[best]) * np.exp(1j * circular * delays[best])

    # What is left: a gain, a small delay, and the building's own stiffness and damping.
    design = ground * np.vander(1j * circular / circular[-1], 5, increasing=True).T
    design, target = np.hstack([design.real, design.imag]), np.hstack([floor.real, floor.imag])
    inverse = _inverse(design @ design.T)
    terms = inverse @ design @ target
    misfit = target - terms @ design
    if misfit @ misfit > LARGEST_MISFIT * energy or abs(terms[0] - 1) > GAIN_ERROR:
        return None
    delay = delays[best] - terms[1] / circular[-1]
    delay_sd = np.sqrt(inverse[1, 1] * (misfit @ misfit / 4 + MODEL_ERROR**2 * energy)) / circular[-1]
    certain = abs(delay) > SHORTEST_DELAY + 4 * delay_sd
    return Mismatch(float(np.sign(match[best])), float(delay) if certain else 0.0)
