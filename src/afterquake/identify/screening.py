"""Telling a building's resonances from the other poles in its records: machinery, filters' edges and harmonics."""

from itertools import pairwise

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

from afterquake.identify.clustering import Candidate
from afterquake.nouns.arrays import Complexes, Floats

NO_DAMPING = 2e-4
LEAST_DAMPING = 1e-3  # less than any building has
TONES_DAMPING = 5e-3  # the most that a wandering tone seems to have
WIDEST_SD = 0.03
LEAST_SHARE = 0.02
FLANKS = np.array([-12, -8, -5, -3, -1.5, -0.75, 0.75, 1.5, 3, 5, 8, 12])  # in half-widths from the peak


class Screen:
    """Tests poles against the spectra of a sample with no NaN: `responses` channels, then any of the ground."""

    def __init__(self, sample: Floats, responses: int, sample_rate: float) -> None:
        size = next_fast_len(sample.shape[1], real=True)
        spectra = rfft(sample.astype(np.float32), size)
        self.frequencies, self.spacing = rfftfreq(size, 1 / sample_rate), sample_rate / size
        self.spectra = spectra[:responses]
        self.power = 2 * (np.abs(self.spectra) ** 2).sum(axis=0) / size / np.count_nonzero(sample[0])
        self.loading = _tapered_power(spectra[responses:]).sum(axis=0) if len(sample) > responses else None

    def passes(self, pole: Candidate) -> bool:
        return (
            pole.relative_sd < WIDEST_SD
            and not self.is_tone(pole)
            and self.share(pole) > LEAST_SHARE
            and self.prominence(pole) > 1
        )

    def is_tone(self, pole: Candidate) -> bool:
        """A resonance is damped, and swells and fades. A tone keeps its level, even as its pitch wanders."""
        if pole.damping < max(NO_DAMPING, LEAST_DAMPING - 2 * pole.relative_sd):
            return True
        swells = 2 * np.pi * pole.damping * pole.frequency / self.spacing
        if swells > 25 and pole.damping < 2 * pole.relative_sd:
            return True
        if swells > 10 and pole.damping > TONES_DAMPING:
            return False
        band = pole.shape.conj() @ self.spectra[:, self._around(pole, max(3 * pole.damping, 0.006), 6)]
        envelope = np.abs(np.fft.ifft(band, 2 * len(band)))
        # Rayleigh's envelope varies by 0.52 of its mean, once the record has room for many swells.
        return bool(envelope.std() / envelope.mean() < 0.15 + 0.22 * swells / (swells + 20))

    def share(self, pole: Candidate) -> float:
        """Of all the power near its frequency. Harmonics of a slightly nonlinear mode hold very little."""
        band = self._around(pole, pole.damping, 2)
        inside = 2 / np.pi * np.arctan((band.stop - band.start) * self.spacing / (2 * pole.damping * pole.frequency))
        return float(pole.power * inside / self.power[band].sum())

    def prominence(self, pole: Candidate) -> float:
        """Above 1 if the modal coordinate's power, over the ground's, falls clearly on both sides.

        Medians pass over the single lines of tones.
        """
        width = max(pole.damping, 0.004, min(0.1, 7 * self.spacing / pole.frequency))
        edges = np.searchsorted(self.frequencies, pole.frequency * np.exp(width * FLANKS))
        power = _tapered_power(pole.shape.conj() @ self.spectra[:, edges[0] : edges[-1]])
        if self.loading is not None:
            power /= self.loading[edges[0] : edges[-1]] + 1e-30
        level = [np.median(power[a:b]) if b > a + 1 else np.inf for a, b in pairwise(edges - edges[0])]
        scatter = 3 / np.sqrt(max(1, edges[6] - edges[5])) if self.loading is None else 0.0
        return float(level[5] / max(min(level[:4]), min(level[7:])) / (1.5 * np.exp(scatter)))

    def _around(self, pole: Candidate, share: float, fewest_bins: int) -> slice:
        centre, reach = round(pole.frequency / self.spacing), round(share * pole.frequency / self.spacing)
        return slice(max(0, centre - max(reach, fewest_bins)), centre + max(reach, fewest_bins) + 1)


def _tapered_power(spectra: Complexes) -> Floats:
    """As if through Hann's window, so that a tone does not leak."""
    return np.abs(2 * spectra - np.roll(spectra, 1, axis=-1) - np.roll(spectra, -1, axis=-1)).astype(float) ** 2
