"""Modes from a record, with no band, order or peak from the user."""

from itertools import pairwise

import numpy as np

from afterquake.errors import InputError
from afterquake.identify.channels import channel_scales
from afterquake.identify.clustering import Candidate
from afterquake.identify.level import Level
from afterquake.identify.rates import FREE_OF_ALIASES, STEP, at_each_rate
from afterquake.nouns.arrays import Complexes, Floats
from afterquake.nouns.mode import Mode
from afterquake.parallel import one_blas_thread

METHODS = ("ssi", "tdd")
STRETCH_SECONDS = 900  # no more than this is worked on at a time
FEWEST_SAMPLES = 240
LOWEST_RATE = 1.0  # Hz
HIGHEST_SHARE = 0.47  # of the record's own rate
LOWEST_SHARE = 0.03  # of any rate but the lowest
FEWEST_CYCLES = 5


def identify_modes(
    acceleration: Floats, sample_rate: float, *, ground: Floats | None = None, method: str = "ssi"
) -> tuple[Mode, ...]:
    """The modes, by rising frequency; none where the record is too short or shows none.

    `acceleration` and `ground` are channels by samples, in any units, and NaN is a gap.
    """
    if method not in METHODS:
        raise InputError(f"There is no identification method {method!r}. Choose {' or '.join(METHODS)}.")
    responses = np.atleast_2d(acceleration)
    rows = [*responses, *(() if ground is None else np.atleast_2d(ground))]
    if not responses.size:
        return ()
    scales = channel_scales(rows)
    used = np.isfinite(scales)
    outputs = np.flatnonzero(used[: len(responses)])
    if not len(outputs):
        return ()
    with one_blas_thread():
        poles = _search(
            [row for row, use in zip(rows, used, strict=True) if use], scales[used], len(outputs), sample_rate
        )
    modes = []
    for pole in poles:
        shape = np.full(len(responses), np.nan)
        shape[outputs] = _real(pole.shape) * scales[outputs]
        shape /= shape[np.nanargmax(np.abs(shape))]
        modes.append(Mode(pole.frequency, pole.frequency * pole.relative_sd, pole.damping, shape))
    return tuple(modes)


def _search(rows: list[Floats], scales: Floats, outputs: int, sample_rate: float) -> list[Candidate]:
    length = len(rows[0])
    edges = np.linspace(0, length, 2 + int(length / sample_rate / STRETCH_SECONDS)).astype(int)
    present = {
        (first, last): min(np.count_nonzero(np.isfinite(row[first:last])) for row in rows)
        for first, last in pairwise(edges)
    }
    samples = sum(present.values())
    rates = [sample_rate / STEP**level for level in range(12) if samples / STEP**level >= FEWEST_SAMPLES]
    rates = rates[:1] + [rate for rate in rates[1:] if rate >= LOWEST_RATE]
    levels: list[Level] = []
    for first, last in sorted(present, key=lambda stretch: -present[stretch]):
        stretch = np.array([row[first:last] / scale for row, scale in zip(rows, scales, strict=True)])
        for index, values in enumerate(at_each_rate(stretch, len(rates))):
            if index == len(levels):
                levels.append(Level(values, len(rows) - outputs, rates[index], samples // STEP**index))
            levels[index].add(values)

    found: list[Candidate] = []
    for level in reversed(levels):  # a lower rate looks further back, so it parts close modes better
        lowest = FEWEST_CYCLES * sample_rate / samples if level is levels[-1] else LOWEST_SHARE * level.sample_rate
        highest = (HIGHEST_SHARE if level is levels[0] else FREE_OF_ALIASES) * level.sample_rate
        earlier = list(found)
        for pole in sorted(level.modes(lowest, highest), key=lambda pole: pole.relative_sd / np.sqrt(pole.damping)):
            if not any(_same(pole, other, 0.4 if other in earlier else 0.8) for other in found):
                found.append(pole)
    return sorted(found, key=lambda pole: pole.frequency)


def _same(one: Candidate, other: Candidate, least_likeness: float) -> bool:
    width = max(one.damping, other.damping) + 2 * np.hypot(one.relative_sd, other.relative_sd) + 0.002
    likeness = (abs(np.vdot(one.shape, other.shape)) / np.linalg.norm(one.shape) / np.linalg.norm(other.shape)) ** 2
    return bool(abs(np.log(one.frequency / other.frequency)) < width and likeness > least_likeness)


def _real(shape: Complexes) -> Floats:
    return (shape * np.exp(-0.5j * np.angle(shape @ shape))).real
