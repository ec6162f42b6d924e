"""Buildings with known modes, and their records, made in the frequency domain and apart from the product's own."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from tests.kit.dynamics import accelerance, kanai_tajimi, stacked

soil = kanai_tajimi


@dataclass
class Truth:
    frequencies: np.ndarray
    damping: np.ndarray
    shapes: np.ndarray  # freedoms by modes, mass-normalised
    masses: np.ndarray

    def record(self, rng, seconds, rate, *, ground=None, colour=None, noise=0.05):
        """Absolute accelerations, channels by samples, under white (or coloured) floor forces or the given ground."""
        count = round(seconds * rate)
        size = 2 * count  # the half that is dropped keeps the record from being periodic
        bins = np.fft.rfftfreq(size, 1 / rate)
        response = accelerance(self.frequencies, self.damping, bins)
        if ground is None:
            loads = self.shapes.T @ np.fft.rfft(rng.standard_normal((len(self.masses), size)))
            spectra = self.shapes @ (response * loads * (colour(bins) if colour else 1))
        else:
            base = np.fft.rfft(ground, size)
            spectra = base - (self.shapes * (self.masses @ self.shapes)) @ response * base
        return noisy(rng, np.fft.irfft(spectra)[:, :count], noise)


def noisy(rng, values, noise=0.05):
    return values + noise * values.std(axis=-1, keepdims=True) * rng.standard_normal(values.shape)


def _truth(stiffness, masses, first, damping):
    squares, shapes = eigh(stiffness, np.diag(masses))
    return Truth(first * np.sqrt(squares / squares[0]), np.full(len(masses), damping), shapes, masses)


def shear_building(rng, storeys, damping=0.02, first=None):
    stiffness = rng.uniform(0.85, 1.15, storeys) * np.linspace(1, 0.7, storeys)
    return _truth(stacked(stiffness), rng.uniform(0.9, 1.1, storeys), first or 10 / storeys, damping)


def twisting_building(rng, storeys, damping=0.02, first=1.5):
    """x, y and torsion within a few percent of each other, coupled by eccentricity. Freedoms go floor by floor."""
    plan = np.array([[1.0, 0.0, 0.02], [0.0, 1.06, 0.03], [0.02, 0.03, 1.16]])
    springs = stacked(rng.uniform(0.85, 1.15, storeys))
    return _truth(np.kron(springs, plan), np.ones(3 * storeys), first, damping)


def ground_noise(rng, seconds, rate, colour=None):
    count = round(seconds * rate)
    white = np.fft.rfft(rng.standard_normal(count))
    return np.fft.irfft(white * (colour(np.fft.rfftfreq(count, 1 / rate)) if colour else 1), count)


def earthquake(rng, seconds, rate, colour):
    rise = np.arange(round(seconds * rate)) / rate / (0.2 * seconds)
    return ground_noise(rng, seconds, rate, colour) * rise**2 * np.exp(-2 * rise)


def pair_up(modes, truth):
    """The found mode for each true one that has one, by its index, and the found modes left over: the spurious."""
    paired, spurious = {}, []
    for mode in modes:
        used = np.isfinite(mode.shape)
        shapes = truth.shapes[: len(used)][used]
        likeness = (mode.shape[used] @ shapes) ** 2 / (shapes**2).sum(axis=0) / (mode.shape[used] ** 2).sum()
        # Modes within a quarter of a half-width are as good as repeated: any blend of their shapes is a true shape.
        repeated = np.abs(truth.frequencies / truth.frequencies[:, None] - 1) < truth.damping / 4
        blended = repeated @ likeness
        apart = np.abs(mode.frequency / truth.frequencies - 1) / (0.01 + truth.damping)
        apart[list(paired)] = np.inf
        nearest = int(np.argmin(apart + 3 * (1 - likeness)))
        if apart[nearest] < 1 and blended[nearest] > 0.5:
            paired[nearest] = mode
        else:
            spurious.append(mode)
    return paired, spurious
