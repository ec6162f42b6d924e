"""Ambient vibration under microtremor, wind and people, summed over the modes in the frequency domain."""

import numpy as np
from scipy import fft

from tests.kit.dynamics import accelerance, kanai_tajimi
from tests.kit.structure import ground_rows

RATE, AMBIENT_RMS = 100.0, 1e-3


def ambient(structure, instruments, seconds, rng, *, rate=RATE, level=AMBIENT_RMS, mix=None):
    """A `Record` of ambient vibration, whose liveliest channel has the RMS `level` in m/s2.

    `mix` is the shares of the roof's variance from the ground, the wind and people; by default it is drawn.
    """
    values = ambient_values(structure, structure.modes, instruments, round(seconds * rate), rate, rng, mix)
    return instruments.record(level * values, rate, rng)


def ambient_values(structure, modes, instruments, samples, rate, rng, mix=None):
    """The channels without noise, the liveliest with an RMS of 1."""
    size = fft.next_fast_len(samples + round(20 * rate), real=True)  # the excess keeps the record from being periodic
    bins, kept = fft.rfftfreq(size, 1 / rate).astype(np.float32), modes.frequencies < 0.6 * rate
    natural, roof = modes.frequencies[kept], _edge_squares(structure, modes)[kept]
    sources, loads = [], []
    mix = rng.dirichlet([2, 2, 1]) if mix is None else mix
    for share, (pattern, colour) in zip(mix, _sources(structure, modes, rng), strict=True):
        variance = roof @ ((pattern[kept] ** 2).sum(axis=1) * colour(natural) ** 2 * natural / modes.damping[kept])
        white = rng.standard_normal((pattern.shape[1], len(bins), 2), np.float32).view(np.complex64)[..., 0]
        sources.append(white * (colour(bins) * np.sqrt(share / variance) * _anti_alias(bins / rate)).astype(np.float32))
        loads.append(pattern[kept])
    modal = real_product(np.hstack(loads), np.vstack(sources)) * accelerance(natural, modes.damping[kept], bins)
    rows = instruments.rows
    relative = real_product(rows @ modes.shapes[:, kept], modal)
    values = fft.irfft(relative + real_product(rows @ ground_rows(structure.storeys), sources[0]), size)[:, :samples]
    return values / values.std(axis=1).max()


def _sources(structure, modes, rng):
    """The modal loads of each independent input, and their amplitude spectrum: for the ground, wind and people."""
    floors, radius = modes.floors, np.sqrt(structure.inertias[-1] / structure.masses[-1])
    floors = floors * np.array([1, 1, radius / 2])[:, None]
    heights = np.cumsum([0, *structure.heights]) / structure.heights.sum()
    gusts = heights**0.3 * np.cos(np.pi * np.outer(np.arange(3), heights)) / np.arange(1, 4)[:, None]
    soil = kanai_tajimi(structure.site_frequency * rng.lognormal(0, 0.1), 0.5)

    def microtremor(frequencies):
        return np.abs(soil(frequencies)) * frequencies**2 / (frequencies**2 + 0.2**2)

    yield np.pad(-modes.participation, ((0, 0), (0, 1))), microtremor
    yield np.tensordot(gusts, floors, 1).reshape(9, -1).T, lambda frequencies: (0.1 + frequencies) ** (-5 / 6)
    busy = floors[rng.integers(1, len(floors), 3)].reshape(9, -1).T
    yield busy, lambda frequencies: 1 / np.sqrt(1 + (frequencies / 3) ** 2)


def _edge_squares(structure, modes):
    x, y, twist = modes.floors[-1]
    return x**2 + y**2 + twist**2 * structure.inertias[-1] / structure.masses[-1]


def _anti_alias(cycles_a_sample):
    return 1 / np.sqrt(1 + (cycles_a_sample / 0.42) ** 32)


def real_product(matrix, spectra):
    return (matrix.astype(np.float32) @ np.ascontiguousarray(spectra).view(np.float32)).view(np.complex64)
