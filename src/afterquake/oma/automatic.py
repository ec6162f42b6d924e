"""Modes from a record, with no band, order or peak from the user."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.mode import Mode
from afterquake.errors import InputError
from afterquake.oma.decomposition import decomposed
from afterquake.oma.search import search
from afterquake.oma.survey import Stretches, surveyed
from afterquake.parallel import one_blas_thread

METHODS = ("ssi", "tdd")
STRETCH_SECONDS = 660  # no more than this is worked on at a time


def identify_modes(
    acceleration: Floats, sample_rate: float, *, ground: Floats | None = None, method: str = "ssi"
) -> tuple[Mode, ...]:
    """Identify a record's modes by automated SSI.

    Parameters
    ----------
    acceleration : array, (channels, samples)
        The responses, in any units; NaN is a gap.
    sample_rate : float
        In Hz.
    ground : array, (inputs, samples), optional
        The ground's acceleration, where it was measured.
    method : {"ssi", "tdd"}
        With "tdd", each mode that SSI finds is estimated again by time domain decomposition.

    Returns
    -------
    tuple of Mode
        By rising frequency; empty where the record is too short or shows none.
    """
    responses = np.atleast_2d(acceleration)
    rows = [responses] if ground is None else [responses, np.atleast_2d(ground)]
    edges = np.linspace(0, responses.shape[1], 2 + int(responses.shape[1] / sample_rate / STRETCH_SECONDS)).astype(int)

    def stretches() -> Iterator[Floats]:
        return (np.vstack([each[:, first:last] for each in rows]) for first, last in pairwise(edges))

    return pooled_modes(stretches, len(responses), sample_rate, method)


def pooled_modes(stretches: Stretches, responses: int, sample_rate: float, method: str = "ssi") -> tuple[Mode, ...]:
    """Identify the modes that some stretches of vibration share. They need not be consecutive, nor all in memory.

    Parameters
    ----------
    stretches : callable
        Each call yields the stretches again, as arrays of (channels, samples). Ten minutes each is a good length.
    responses : int
        How many of the channels are responses. Any others follow them, and are the ground's acceleration.
    sample_rate, method
        As for `identify_modes`.
    """
    if method not in METHODS:
        raise InputError(f"There is no identification method {method!r}. Choose {' or '.join(METHODS)}.")
    survey = surveyed(stretches, responses)
    if not survey.outputs:
        return ()
    with one_blas_thread():
        poles = search(survey, sample_rate)
        if method == "tdd" and poles:
            poles = decomposed(poles, survey, sample_rate)
    modes = []
    for pole in poles:
        shape = survey.scales[:responses].copy()
        shape[np.isfinite(shape)] *= pole.real_shape
        shape /= shape[np.nanargmax(np.abs(shape))]
        modes.append(Mode(pole.frequency, pole.frequency * pole.relative_sd, pole.damping, shape))
    return tuple(sorted(modes, key=lambda mode: mode.frequency))


def building_modes(
    measurements: Callable[[], Iterable[Measurement]], building: Building, method: str = "ssi"
) -> tuple[Mode, ...]:
    """Identify the modes of a building, with the sensors on floor 0 as the input where they behave as one.

    Parameters
    ----------
    measurements : callable
        Each call yields the same stretches again. They all have the same sensors and rate.
    building : Building
    method : {"ssi", "tdd"}

    Returns
    -------
    tuple of Mode
        Shapes follow the building's sensors. They are NaN on floor 0, and for a sensor that was not used.
    """
    first = next(iter(measurements()))
    places = {sensor.channel: row for row, sensor in enumerate(building.sensors)}
    rows = [places[sensor.channel] for sensor in first.sensors if sensor.floor]

    def stretches() -> Iterator[Floats]:
        for each in measurements():
            above = each.above
            yield each.acceleration if above.all() else np.vstack([*compress(each.acceleration, above), *each.ground()])

    modes = pooled_modes(stretches, len(rows), first.sample_rate, method) if rows else ()
    shapes = np.full((len(modes), len(building.sensors)), np.nan)
    for shape, mode in zip(shapes, modes, strict=True):
        shape[rows] = mode.shape
    return tuple(replace(mode, shape=shape) for mode, shape in zip(modes, shapes, strict=True))
