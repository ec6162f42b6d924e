"""The frequency, stiffness and hysteresis loops through the shaking, as an assessment keeps them for drawing."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from afterquake.core.arrays import Floats
from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.core.hazus import GRAVITY
from afterquake.core.shaking import FrequencyTrack
from afterquake.core.stiffness import StiffnessHistory
from afterquake.pipeline.own_baseline import EVEN, detectable_loss
from afterquake.pipeline.own_places import SOUND, run_falls
from afterquake.response.stiffness import Z_95, Softening
from afterquake.signals.integration import SineSeries

SURE = -float(ndtri(DEFAULT_FALSE_ALARM_RATE))  # standard deviations
MOST_POINTS, LOOP_POINTS = 400, 600
STEADYING = 7  # windows in a running median
LOOP_BAND = (0.3, 8.0)  # as shares of the last frequency


def frequency_track(softening: Softening) -> FrequencyTrack:
    """The first frequency through the record, in Hz."""
    history, before, after = softening.history, softening.before.frequency, softening.after.frequency
    times, frequencies = history.times[history.clear], history.frequencies[history.clear]
    lowest = min(float(_steadied(frequencies).min()), before, after)
    smallest = 1 - np.exp(-(EVEN + softening.passing + SURE * softening.fall[1]) / 2)
    detectable = 1 - (1 - detectable_loss(softening, SURE)) ** 0.5
    step = 1 + len(times) // MOST_POINTS
    return FrequencyTrack(
        softening.direction, times[::step], frequencies[::step], before, lowest, after, float(smallest), detectable
    )


def stiffness_histories(softening: Softening) -> Iterator[StiffnessHistory]:
    """One for each run of storeys between two floors that have sensors."""
    history, before = softening.history, softening.before
    times, step = history.times[history.clear], 1 + np.count_nonzero(history.clear) // MOST_POINTS
    stiffness = softening.stiffness(history.frequencies[history.clear], history.shapes[history.clear])
    shares = _steadied(stiffness.T / softening.stiffness(before.frequency, before.shape)[:, None]).clip(0, 2)
    for (first, last), share, fall, sd, drift, shear in zip(
        softening.runs, shares, *run_falls(softening), *_loops(softening), strict=True
    ):
        loss, low, high = (-np.expm1(-fall - Z_95 * sd * np.array([0, -1, 1]))).tolist()
        when = _when(times, (1 - share) / loss) if fall > SOUND + softening.passing + 2 * sd else None
        yield StiffnessHistory(
            first, last, softening.direction, times[::step], share[::step], loss, (low, high), when, drift, shear
        )


def _when(times: Floats, lost: Floats) -> tuple[float, float] | None:
    """From the last time that under a quarter of the final loss had come, to the first that nine tenths had."""
    step = int(np.cumsum(lost - 0.5).argmin())
    starts, ends = np.flatnonzero(lost[: step + 1] < 0.25), step + np.flatnonzero(lost[step:] > 0.9)
    return (float(times[starts[-1]] if starts.size else 0), float(times[ends[0]])) if ends.size else None


def _loops(softening: Softening) -> tuple[Floats, Floats]:
    """Each run's drift and shear around the greatest sway. Both pass one filter, which removes residual drift."""
    motions, (low, high) = softening.motions, np.multiply(LOOP_BAND, softening.after.frequency)
    if not motions.usable.any():
        return np.empty((len(softening.floors), 0)), np.empty((len(softening.floors), 0))
    series = SineSeries.of(np.vstack([motions.base, motions.floors]), motions.sample_rate).up_to(high)
    drifts = SineSeries(np.diff(series.coefficients, axis=0), series.sample_rate).displacement(low)
    # Two derivatives first, so that the integration gives the filtered acceleration.
    shears = softening.shear_weights @ series.coefficients * (2 * np.pi * series.frequencies) ** 2 / GRAVITY
    first = max(int(abs(drifts.sum(axis=0)).argmax()) - LOOP_POINTS // 2, 0)
    heights = np.diff(softening.levels[[0, *softening.floors]])[:, None]
    part = slice(first, first + LOOP_POINTS)
    return drifts[:, part] / heights, SineSeries(shears, series.sample_rate).displacement(low)[:, part]


def _steadied(values: Floats) -> Floats:
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(STEADYING // 2,) * 2], "edge")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, STEADYING, axis=-1), axis=-1)
