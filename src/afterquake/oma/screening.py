"""Telling a building's resonances from the other poles in its records: machinery and filters' edges."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma.band_edges import band_edges
from afterquake.oma.clustering import StablePole

LEAST_DAMPING = 1e-3  # less than any building has
TONES_DAMPING = 5e-3  # the most that a wandering tone seems to have
WIDEST_SD = 0.05
FILTER_TRANSITION = 0.05  # a steep filter takes this share of its frequency to fall
FLANKS = np.array([-12, -7, -3.5, -1.75, -0.75, 0.75, 1.75, 3.5, 7, 12])  # in half-widths from the peak


class Screen:
    """Tests poles against the spectra of a sample with no NaN: `responses` channels, then any of the ground."""

    def __init__(self, sample: Floats, responses: int, sample_rate: float, samples: int) -> None:
        self.seconds = samples / sample_rate  # of steady vibration that the whole record is worth
        size = next_fast_len(sample.shape[1], real=True)
        spectra = rfft(sample.astype(np.float32), size)
        self.frequencies, self.spacing = rfftfreq(size, 1 / sample_rate), sample_rate / size
        self.spectra = spectra[:responses]
        self.power = 2 * (np.abs(self.spectra) ** 2).sum(axis=0, dtype=float) / size / np.count_nonzero(sample[0])
        self.loading = _tapered_power(spectra[responses:]).sum(axis=0) if len(sample) > responses else None
        self.band_edges = [] if self.loading is not None else [self.spacing * place for place in band_edges(self.power)]

    def passes(self, pole: StablePole) -> bool:
        return (
            self.is_definite(pole)
            and not self.is_tone(pole)
            and self.is_peak(pole)
            and all(
                abs(np.log(pole.frequency / edge)) > 2 * pole.damping + FILTER_TRANSITION for edge in self.band_edges
            )
        )

    def is_definite(self, pole: StablePole) -> bool:
        """A wide uncertainty is allowed where the record's shortness accounts for it, and not noise or other poles."""
        least = np.sqrt(abs(pole.damping) / (2 * np.pi * pole.frequency * self.seconds))
        return bool(pole.relative_sd < np.clip(4 * least, 0.01, WIDEST_SD))

    def is_tone(self, pole: StablePole) -> bool:
        """A resonance is damped, and swells and fades. A tone keeps its level, even as its pitch wanders."""
        if pole.damping < LEAST_DAMPING:
            return True
        decay = 2 * np.pi * pole.damping * pole.frequency
        if decay * self.seconds > 25 and pole.damping < 2 * pole.relative_sd:  # long enough to show its damping
            return True
        swells = decay / self.spacing
        if swells > 10 and pole.damping > TONES_DAMPING:
            return False
        band = pole.shape.conj() @ self.spectra[:, self._around(pole, max(3 * pole.damping, 0.006), 6)]
        return holds_its_level(band, swells)

    def share(self, pole: StablePole) -> float:
        """Of all the power near its frequency."""
        band = self._around(pole, pole.damping, 2)
        inside = 2 / np.pi * np.arctan((band.stop - band.start) * self.spacing / (2 * pole.damping * pole.frequency))
        return float(pole.power * inside / self.power[band].sum())

    def is_peak(self, pole: StablePole) -> bool:
        """The modal coordinate's power, over the ground's, falls clearly on both sides."""
        width = max(pole.damping, 0.004, min(0.2, 7 * self.spacing / pole.frequency))
        edges = np.searchsorted(self.frequencies, pole.frequency * np.exp(width * FLANKS))
        power = _tapered_power(pole.shape.conj() @ self.spectra[:, edges[0] : edges[-1]])
        if self.loading is not None:
            power /= self.loading[edges[0] : edges[-1]] + 1e-30
        # Medians pass over the single lines of tones.
        levels = np.array(
            [np.sort(power[a:b])[(b - a) // 2] if b > a + 1 else np.nan for a, b in pairwise(edges - edges[0])]
        )
        scatter = 3 / np.sqrt(max(1, edges[5] - edges[4])) if self.loading is None else 0.0
        low = levels * 1.5 * np.exp(scatter) < levels[4]
        return bool(low[:3].any() and low[6:].any())

    def completed(self, pole: StablePole, basis: Floats) -> StablePole:
        """With the part of its shape that lies outside `basis`, by regression on the modal coordinate."""
        band = self.spectra[:, self._around(pole, pole.damping, 2)]
        coordinate = pole.shape.conj() @ band / np.vdot(pole.shape, pole.shape)
        whole = band @ coordinate.conj() / np.vdot(coordinate, coordinate)
        return replace(pole, shape=pole.shape + whole - basis @ (basis.T @ whole))

    def coherence(self, pole: StablePole) -> float:
        """Near 1 where one load drives all the modes: the channels then move alike from bin to bin."""
        band = self.spectra[:, self._around(pole, 2 * pole.damping, 8)].astype(complex)
        powers = (np.abs(band) ** 2).sum(axis=0)
        return float((np.abs(np.vecdot(band.T[1:], band.T[:-1])) ** 2).sum() / (powers[1:] @ powers[:-1]))

    def _around(self, pole: StablePole, share: float, fewest_bins: int) -> slice:
        centre, reach = round(pole.frequency / self.spacing), round(share * pole.frequency / self.spacing)
        return slice(max(0, centre - max(reach, fewest_bins)), centre + max(reach, fewest_bins) + 1)


def holds_its_level(band: Complexes, swells: float) -> bool:
    """Whether this band of a spectrum is steadier in time than a resonance that has room for so many swells."""
    envelope = np.abs(np.fft.ifft(band, 2 * len(band)))
    # Rayleigh's envelope varies by 0.52 of its mean, once the record has room for many swells.
    return bool(envelope.std() < (0.15 + 0.22 * swells / (swells + 20)) * envelope.mean())


def _tapered_power(spectra: Complexes) -> Floats:
    """As if through Hann's window, so that a tone does not leak."""
    return np.abs(2 * spectra - np.roll(spectra, 1, axis=-1) - np.roll(spectra, -1, axis=-1)).astype(float) ** 2
