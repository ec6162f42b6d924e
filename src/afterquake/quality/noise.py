"""A sensor that records only noise: it shares nothing with the other sensors, and shows nothing of the building."""

from itertools import compress, count, takewhile

import numpy as np
from scipy.fft import prev_fast_len, rfft

from afterquake.core.arrays import Complexes, Floats, Integers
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
            doubted = list(compress(doubted, _resonance(_spectra(values[doubted, -samples:])) == 0))
    found = {}
    for row in doubted:
        sensor, peers = sensors[row], nearest_peers(measurement, row, rows)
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


def nearest_peers(measurement: Measurement, row: int, rows: list[int]) -> list[int]:
    """The other `rows`, from the one that should share most with this sensor."""
    sensors, own = measurement.sensors, measurement.sensors[row]
    peers = (peer for peer in rows if peer != row)
    return sorted(peers, key=lambda peer: (sensors[peer].axis != own.axis, abs(sensors[peer].floor - own.floor)))


def clearness(pieces: Floats, peers: Floats, highest: float) -> Floats:
    """How far the building shows beyond chance in each piece of a channel, as a sum of logs of power over bands.

    `peers` are another sensor's pieces of the same times, and `highest` is a frequency as a share of the sample rate.
    """
    own, other = (_spectra(values)[:, : int(highest * values.shape[1])] for values in (pieces, peers))
    return _resonance(own) + _coherence(own, other, CHANCE)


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


def _resonance(spectra: Complexes) -> Floats:
    """How far bands stand clear of a valley on each side. Noise of any colour, filtered or not, only slopes."""
    edges = _band_edges(spectra.shape[1])
    bins = np.diff(edges)
    level = np.log(_band_sums(np.abs(spectra) ** 2, edges) / bins + 1e-300).T
    floor, ceiling = level - 3.0 / np.sqrt(bins)[:, None], level + 3.5 / np.sqrt(bins)[:, None]
    valleys = np.maximum(np.minimum.accumulate(ceiling), np.minimum.accumulate(ceiling[::-1])[::-1])
    return np.maximum(floor - valleys, 0).sum(axis=0)


def _coheres(spectra: Complexes) -> bool:
    """The first with any of the others."""
    return bool(_coherence(spectra[0], spectra[1:], CHANCE / (len(spectra) - 1)).any())


def _coherence(own: Complexes, peers: Complexes, chance: float) -> Floats:
    """How far the power that each pair shares passes what noise would reach with that `chance`."""
    edges = _band_edges(peers.shape[1])
    powers = _band_sums(np.abs(own) ** 2, edges) * _band_sums(np.abs(peers) ** 2, edges)
    coherence = np.abs(_band_sums(own.conj() * peers, edges)) ** 2 / (powers + 1e-300)
    by_chance = np.log((len(edges) - 1) / chance) / (np.diff(edges) - 1)
    return np.maximum(-np.log(np.maximum(1 - coherence, 1e-9)) - by_chance, 0).sum(axis=1)
