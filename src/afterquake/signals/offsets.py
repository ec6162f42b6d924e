"""Steps in a sensor's offset, from a tilt or a fault. Integrated twice, the smallest outgrows any drift.

Parallel sensors agree at the lowest frequencies, so that is where a step in one stands out from an earthquake.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.signals.decimation import decimate_by_triangle
from afterquake.signals.integration import without_offset

BLOCKS = 256
HIGHEST_FREQUENCY = 0.12
FEWEST_TERMS, MOST_TERMS = 12, 40
EDGE = 0.06  # of the record; nearer to an end, its starting or stopping in motion looks like a step
AGREEMENT = 0.3  # of its size
EXPLAINED = 0.9  # of the slowest motion
SMALLEST_STEP, LARGEST_STEP = 1e-3, 0.2  # m/s2; a larger one cannot be timed closely enough to remove
MOST_LEFT = 0.004  # m/s, RMS


@dataclass(frozen=True)
class Step:
    row: int
    seconds: float  # from the first sample
    size: float  # m/s2
    removed: bool  # it was sharp and clear enough to leave nothing behind


def slowest_terms(values: Floats, sample_rate: float) -> Floats:
    """Each row's integrals against the lowest sines, in m/s, less those of an even drift and of ends in motion."""
    length = max(values.shape[1] // BLOCKS, 1)
    count = min(max(round(2 * HIGHEST_FREQUENCY * values.shape[1] / sample_rate), FEWEST_TERMS), MOST_TERMS)
    means = decimate_by_triangle(values, length)
    phases = np.outer((np.arange(means.shape[1]) * length + 0.5) / values.shape[1], np.pi * np.arange(1, count + 1))
    return _without_drift(means @ np.sin(phases.astype(np.float32)) * (length / sample_rate))


def typical_row(terms: Floats) -> int:
    """The one that is nearest to the others, and to rest."""
    return int((np.abs(terms[:, None] - terms).sum(axis=(1, 2)) + np.abs(terms).sum(axis=1)).argmin())


def without_steps(values: Floats, sample_rate: float) -> tuple[Floats, list[Step]]:
    """Remove steps in the offsets of parallel sensors. A step that they share is no drift, and stays.

    Parameters
    ----------
    values : array, (channels, samples)
        In m/s2, with no gaps or offsets.
    sample_rate : float
        In Hz.

    Returns
    -------
    levelled : array, (channels, samples)
    steps : list of Step
        Those that could not be removed are among them.
    """
    terms, duration = slowest_terms(values, sample_rate), values.shape[1] / sample_rate
    typical = typical_row(terms)
    terms = terms - terms[typical]
    places, shapes = _step_shapes(terms.shape[1])
    explained, steps, levelled = (terms @ shapes) ** 2, [], values
    for row in np.flatnonzero(explained.max(axis=1) > EXPLAINED * np.vecdot(terms, terms)).tolist():
        step = _refined(row, terms[row], places[explained[row].argmax()], duration)
        plausible = abs(step.size) > SMALLEST_STEP and EDGE < step.seconds / duration < 1 - EDGE
        if plausible and _shows(step, values[row] - values[typical], sample_rate):
            steps.append(step)
            if step.removed:
                levelled = levelled.copy()
                levelled[row, round(step.seconds * sample_rate) :] -= step.size
    return (values if levelled is values else without_offset(levelled)), steps


@cache
def _step_shapes(count: int) -> tuple[Floats, Floats]:
    """Places in the record, and the first terms of a step at each: terms by places, of unit length."""
    waves, places = np.pi * np.arange(1, count + 1), np.linspace(EDGE, 1 - EDGE, BLOCKS)
    shapes = _without_drift(np.cos(np.outer(places, waves)) / waves).T
    return places, shapes / np.linalg.norm(shapes, axis=0)


def _refined(row: int, terms: Floats, place: float, duration: float) -> Step:
    """One Gauss-Newton step in the size and in `place`, which is a share of the duration."""
    waves = np.pi * np.arange(1, len(terms) + 1)
    design = _without_drift(np.array([np.cos(place * waves) / waves, -np.sin(place * waves)]))
    size, shift = np.linalg.lstsq(design.T, terms)[0]
    left = np.sqrt(np.mean((terms - [size, shift] @ design) ** 2))
    clear = bool(left < MOST_LEFT and abs(size) < LARGEST_STEP * duration)
    return Step(row, float((place + shift / size) * duration), float(size / duration), clear)


def _shows(step: Step, relative: Floats, sample_rate: float) -> bool:
    """So few terms can match a step by chance; a true one also parts the mean before it from the mean after."""
    sides = np.split(relative, [round(step.seconds * sample_rate)])
    before, after = (float(side @ np.hanning(len(side))) * 2 / max(len(side) - 1, 1) for side in sides)
    return abs((after - before) / step.size - 1) < AGREEMENT


def _without_drift(terms: Floats) -> Floats:
    return terms @ _drift_remover(terms.shape[-1])


@cache
def _drift_remover(count: int) -> Floats:
    numbers = np.arange(1, count + 1)
    drifts = np.array([(numbers % 2 == odd) * numbers**power for odd in (0, 1) for power in (-1.0, 1.0)])
    return np.eye(count) - np.linalg.pinv(drifts) @ drifts
