"""Telling a building's resonance from the other poles in its records: machinery, and the edges of filters."""

import numpy as np

from afterquake.identify.clustering import Candidate
from afterquake.nouns.arrays import Complexes, Floats

LEAST_DAMPING = 2e-4  # less than any structure has
LEAST_PROMINENCE = 1.8  # of a peak's power over the lowest ground on each side


def is_tone(pole: Candidate, frequencies: Floats, coordinate: Complexes) -> bool:
    """A resonance driven by noise swells and fades; a machine's tone keeps its level, even as its pitch wanders."""
    if pole.damping < LEAST_DAMPING:
        return True
    spacing = frequencies[1]
    half_width = pole.damping * pole.frequency
    reach = max(3 * half_width, 6 * spacing)
    band = coordinate[np.abs(frequencies - pole.frequency) <= reach]
    envelope = np.abs(np.fft.ifft(band, 2 * len(band)))
    # Rayleigh's envelope varies by 0.52 of its mean, once the record has room for many swells.
    swells = 2 * np.pi * half_width / spacing
    return bool(envelope.std() / envelope.mean() < 0.2 + 0.17 * swells / (swells + 20))


def prominence(pole: Candidate, frequencies: Floats, power: Floats, loading: Floats) -> float:
    """How far the modal coordinate's power, over the loading's, falls on the side of the pole where it falls less."""
    width = max(pole.damping, 0.004, 3 * frequencies[1] / pole.frequency)
    steps = np.array([-12, -8, -5, -3, -1.5, -0.75, 0.75, 1.5, 3, 5, 8, 12])
    edges = np.searchsorted(frequencies, pole.frequency * np.exp(width * steps))
    output, driving = (np.diff(np.concatenate([[0], np.cumsum(each)])[edges]) for each in (power, loading))
    level = np.divide(output, driving, out=np.full(len(output), np.inf), where=(np.diff(edges) > 1) & (driving > 0))
    return float(level[5] / max(level[:4].min(), level[7:].min()))
