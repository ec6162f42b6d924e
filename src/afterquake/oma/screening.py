"""Telling a building's resonances from the other poles in its records: machinery and filters' edges."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma import machinery
from afterquake.oma.band_edges import band_edges
from afterquake.oma.clustering import StablePole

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
        self.loading = _tapered_power(spectra[responses:]).sum(axis=0) if len(sample) > responses else None
        edges = band_edges((spectra.real**2 + spectra.imag**2).sum(axis=0, dtype=float)) if self.loading is None else []
        self.band_edges = self.spacing * np.array(edges)

    def passes(self, pole: StablePole) -> bool:
        swells = 2 * np.pi * pole.damping * pole.frequency / self.spacing
        return (
            self.is_definite(pole)
            and not machinery.is_machine(pole, swells, self.least_sd(pole))
            and self.is_peak(pole)
            and all(
                abs(np.log(pole.frequency / edge)) > 2 * pole.damping + FILTER_TRANSITION for edge in self.band_edges
            )
        )

    def least_sd(self, pole: StablePole) -> float:
        """The Cramer-Rao bound on its frequency's relative error, were it alone and free of noise."""
        return float(np.sqrt(abs(pole.damping) / (2 * np.pi * pole.frequency * self.seconds)))

    def is_definite(self, pole: StablePole) -> bool:
        """A wide uncertainty is allowed where the record's shortness accounts for it, and not noise or other poles."""
        return bool(pole.relative_sd < np.clip(4 * self.least_sd(pole), 0.01, WIDEST_SD))

    def is_peak(self, pole: StablePole) -> bool:
        """The modal coordinate's power, over the ground's, falls clearly on both sides."""
        width = max(pole.damping, 0.004, min(0.2, 7 * self.spacing / pole.frequency))
        edges = np.searchsorted(self.frequencies, pole.frequency * np.exp(width * FLANKS))
        power = _tapered_power(pole.shape.conj().astype(np.complex64) @ self.spectra[:, edges[0] : edges[-1]])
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
        """With its envelope's spread, and the part of its shape that lies outside `basis`, by regression."""
        band = self.spectra[:, self._around(pole, pole.damping, 2)]
        coordinate = pole.shape.conj() @ band / np.vdot(pole.shape, pole.shape)
        whole = band @ coordinate.conj() / np.vdot(coordinate, coordinate)
        shape = pole.shape + whole - basis @ (basis.T @ whole)
        if not machinery.could_be_machine(pole):
            return replace(pole, shape=shape)
        widest = min(0.5, machinery.MOST_BINS * self.spacing / pole.frequency)
        bands = (self._around(pole, min(n * pole.damping, widest), machinery.FEWEST_BINS) for n in machinery.REACHES)
        spread = min(machinery.envelope_spread(basis.T @ self.spectra[:, at], basis.T @ pole.shape) for at in bands)
        return replace(pole, shape=shape, envelope_spread=spread)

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
