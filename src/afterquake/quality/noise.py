"""A floor's sensor that records only noise: it shows no resonance, and shares nothing with the other sensors."""

from itertools import count, takewhile

import numpy as np
from scipy.fft import prev_fast_len, rfft

from afterquake.nouns.arrays import Complexes, Floats, Integers
from afterquake.nouns.assessment import SensorProblem
from afterquake.nouns.measurement import Measurement
from afterquake.signals.envelope import bridge_gaps, quantile, sustained

SCREENING_SAMPLES = 1024
CLEAR_CORRELATION = 0.4
CLEAR_RISE = 9.0  # of energy
FEWEST_SAMPLES = 512
BAND_BINS, BAND_WIDTH = 12, 0.08  # a band's least count of bins, and its width as a share of its frequency
CHANCE = 1e-3  # that pure noise passes either test


def noise_channels(measurement: Measurement, rows: list[int], energy: Floats) -> dict[int, SensorProblem]:
    """The ground's own motion may be white, and so may a vertical one: neither is judged here."""
    sensors, values = measurement.sensors, measurement.acceleration
    if values.shape[1] < FEWEST_SAMPLES or not rows:
        return {}
    likeness = _correlations(values[rows, :: max(values.shape[1] // SCREENING_SAMPLES, 1)])
    found = {}
    for row, alike in zip(rows, likeness, strict=True):
        sensor = sensors[row]
        if not sensor.floor or sensor.axis == "z" or alike.max() > CLEAR_CORRELATION:
            continue
        # Noise is steady, and a channel that is not has felt something.
        if sustained(energy[row]).max() > CLEAR_RISE * quantile(energy[row], 0.1):
            continue
        own = _spectra(values[[row]])[0]
        edges = _band_edges(len(own))
        if _resonates(own, edges):
            continue
        peers = [peer for peer in rows if peer != row]
        peers.sort(key=lambda peer: (sensors[peer].axis != sensor.axis, abs(sensors[peer].floor - sensor.floor)))
        if not peers or not _coheres(own, _spectra(values[peers[:4]]), edges):
            detail = f"{sensor.channel} holds only noise, with no trace of the building's motion, and was left out."
            found[row] = SensorProblem(sensor.channel, "noise", detail)
    return found


def _correlations(values: Floats) -> Floats:
    """Between channels, of their steps, so that a drift that they share does not count."""
    steps = np.diff(bridge_gaps(values))
    products = steps @ steps.T
    sizes = np.sqrt(np.diag(products)) + 1e-150
    return np.abs(products / np.outer(sizes, sizes)) - np.eye(len(values))


def _spectra(values: Floats) -> Complexes:
    values = bridge_gaps(values)[:, : prev_fast_len(values.shape[1], real=True)]
    return rfft(values)[:, 2:]


def _band_edges(bins: int) -> Integers:
    knee = round(BAND_BINS / BAND_WIDTH) // BAND_BINS * BAND_BINS
    growing = takewhile(lambda edge: edge <= bins, (round(knee * (1 + BAND_WIDTH) ** step) for step in count()))
    return np.array([*range(0, min(knee, bins), BAND_BINS), *growing])


def _band_sums(values: np.ndarray, edges: Integers) -> np.ndarray:
    return np.add.reduceat(values[..., : edges[-1]], edges[:-1], axis=-1)


def _resonates(spectrum: Complexes, edges: Integers) -> bool:
    """Some band stands clear of a valley on each side. Noise of any colour, filtered or not, only slopes."""
    bins = np.diff(edges)
    level = np.log(_band_sums(np.abs(spectrum) ** 2, edges) / bins + 1e-300)
    floor, ceiling = level - 3.0 / np.sqrt(bins), level + 3.5 / np.sqrt(bins)
    valleys = np.maximum(np.minimum.accumulate(ceiling), np.minimum.accumulate(ceiling[::-1])[::-1])
    return bool((floor > valleys).any())


def _coheres(own: Complexes, peers: Complexes, edges: Integers) -> bool:
    powers = _band_sums(np.abs(own) ** 2, edges) * _band_sums(np.abs(peers) ** 2, edges)
    coherence = np.abs(_band_sums(own.conj() * peers, edges)) ** 2 / (powers + 1e-300)
    chance = (1 - np.minimum(coherence, 1)) ** (np.diff(edges) - 1)
    return bool(chance.min() < CHANCE / chance.size)
