"""A sensor that records only noise: it shares nothing with the other sensors, and shows nothing of the building."""

from itertools import compress, count, takewhile

import numpy as np
from scipy.fft import prev_fast_len, rfft

from afterquake.core.arrays import Booleans, Complexes, Floats, Integers
from afterquake.core.measurement import Measurement
from afterquake.core.problem import SensorProblem
from afterquake.core.shaking import FELT_RMS
from afterquake.signals.bursts import find_burst
from afterquake.signals.envelope import block_energy, quantile, sustained
from afterquake.signals.gaps import bridge_gaps
from afterquake.signals.spectra import tapered

FIRST_SAMPLES = 4096
SHORTEST_EARTHQUAKE = 5  # blocks
LARGEST_CREST = 4.0
FELT_RISE, CLEAR_RISE = 3.0, 12.0  # of energy
SAMPLES_TO_JUDGE = 512
BAND_BINS, BAND_WIDTH = 12, 0.08  # a band's least count of bins, and its width as a share of its frequency
CHANCE = 1e-3  # that pure noise passes either test


def noise_channels(measurement: Measurement, rows: list[int], variances: Floats) -> dict[int, SensorProblem]:
    """The ground's own motion may be white, and so may a vertical one: neither is judged here."""
    sensors, values = measurement.sensors, measurement.acceleration
    if values.shape[1] < SAMPLES_TO_JUDGE or not rows:
        return {}
    # Noise is steady; a channel that swells and dies away has felt something.
    swells = sustained(variances).max(axis=1) > CLEAR_RISE * quantile(variances, 0.1)
    steady = measurement.above & measurement.horizontal & ~swells
    doubted = [row for row in rows if steady[row]]
    # A short piece clears most sensors.
    for samples in sorted({min(FIRST_SAMPLES, values.shape[1]), values.shape[1]}):
        if doubted:
            doubted = list(compress(doubted, ~_resonate(_spectra(values[doubted, -samples:]))))
    found = {}
    for row in doubted:
        sensor, peers = sensors[row], [peer for peer in rows if peer != row]
        peers.sort(key=lambda peer: (sensors[peer].axis != sensor.axis, abs(sensors[peer].floor - sensor.floor)))
        if not peers or not _coheres(_spectra(values[[row, *peers[:4]]])):
            detail = f"{sensor.channel} holds only noise, with no trace of the building's motion, and was left out."
            found[row] = SensorProblem(sensor.channel, "noise", detail)
    return found


def deaf_grounds(
    measurement: Measurement, rows: list[int], means: Floats, variances: Floats
) -> dict[int, SensorProblem]:
    """Ground sensors that show nothing of an earthquake that shook the floors along their direction."""
    sensors, values, found = measurement.sensors, measurement.acceleration, {}
    judged = measurement.horizontal & ~measurement.above & (values.shape[1] >= SAMPLES_TO_JUDGE)
    for row in compress(rows, judged[rows]):
        sensor, own = sensors[row], variances[row]
        above = [peer for peer in rows if sensors[peer].floor and sensors[peer].axis == sensor.axis][-4:]
        loudest = np.argsort(variances[above].sum(axis=0))[-SHORTEST_EARTHQUAKE:]
        if not above or own[loudest].mean() > FELT_RISE * quantile(own, 0.25):
            continue
        energy = block_energy(means[above], variances[above])
        burst = find_burst(values[above], measurement.sample_rate, energy)
        # A blow or a crowd also moves the floors and not the ground.
        if burst is None or not burst.driven or energy.mean(axis=0).max() < FELT_RMS**2:
            continue
        if not own.any() or not _coheres(_spectra(values[[row, *above]])):
            detail = f"{sensor.channel} shows nothing of the earthquake that shook the floors, and was left out."
            found[row] = SensorProblem(sensor.channel, "noise" if own.any() else "flat", detail)
    return found


def _spectra(values: Floats) -> Complexes:
    values = bridge_gaps(values)[:, : prev_fast_len(values.shape[1], real=True)]
    values = values - values.mean(axis=1, keepdims=True)
    # One spike, or the jump from a drifting channel's end to its start, would swamp every frequency.
    largest = LARGEST_CREST * quantile(np.abs(values[:, ::7]), 0.99)[:, None]
    return rfft(tapered(np.clip(values, -largest, largest), values.shape[1] // 20))[:, 2:]


def _band_edges(bins: int) -> Integers:
    knee = round(BAND_BINS / BAND_WIDTH) // BAND_BINS * BAND_BINS
    growing = takewhile(lambda edge: edge <= bins, (round(knee * (1 + BAND_WIDTH) ** step) for step in count()))
    return np.array([0, 3, 7, *range(BAND_BINS, min(knee, bins), BAND_BINS), *growing])


def _band_sums(values: np.ndarray, edges: Integers) -> np.ndarray:
    return np.add.reduceat(values[..., : edges[-1]], edges[:-1], axis=-1)


def _resonate(spectra: Complexes) -> Booleans:
    """Some band stands clear of a valley on each side. Noise of any colour, filtered or not, only slopes."""
    edges = _band_edges(spectra.shape[1])
    bins = np.diff(edges)
    level = np.log(_band_sums(np.abs(spectra) ** 2, edges) / bins + 1e-300).T
    floor, ceiling = level - 3.0 / np.sqrt(bins)[:, None], level + 3.5 / np.sqrt(bins)[:, None]
    valleys = np.maximum(np.minimum.accumulate(ceiling), np.minimum.accumulate(ceiling[::-1])[::-1])
    return np.any(floor > valleys, axis=0)


def _coheres(spectra: Complexes) -> bool:
    """The first with any of the others."""
    own, peers, edges = spectra[0], spectra[1:], _band_edges(spectra.shape[1])
    powers = _band_sums(np.abs(own) ** 2, edges) * _band_sums(np.abs(peers) ** 2, edges)
    coherence = np.abs(_band_sums(own.conj() * peers, edges)) ** 2 / (powers + 1e-300)
    chance = (1 - np.minimum(coherence, 1)) ** (np.diff(edges) - 1)
    return bool(chance.min() < CHANCE / chance.size)
