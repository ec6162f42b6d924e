"""The first sway frequency through an earthquake, and whether it fell for good."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft, rfftfreq

from afterquake.core.arrays import Floats, Integers
from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import Event, FrequencyTrack
from afterquake.oma.whittle import fit_peaks
from afterquake.response.baseline_correction import MARGIN, corrected_event
from afterquake.response.floors import HORIZONTAL, map_floors
from afterquake.response.limits import HARMLESS_RATIO, displacement_at_limit
from afterquake.response.oscillator_fit import STEPS_A_WINDOW, SlidingFit, fit_oscillator
from afterquake.signals.envelope import running_mean
from afterquake.signals.gaps import bridge_gaps
from afterquake.signals.sway import first_frequency

# Shares of the frequency.
LASTING_DROP = 0.11
SMALL_DROP = 0.05
PASSING_SOFTENING = 0.2  # at the peak sway
BEYOND_PASSING = 0.27
LEAST_SPREAD = 0.005
CLEAR_SPREADS = (0.04, 0.07)  # the second serves where the first leaves the start or the coda empty
PEAK_BAND = 0.25
SAME_MODE = (0.5, 1.15)

EARLY_SHARE = 0.3  # of the peak sway; the building is taken to be unharmed until it first sways this far
TOO_LATE_SHARE = 0.8
MARGIN_95 = 1.645  # standard deviations
AMBIENT_MARGIN = 120.0  # seconds on each side of the event
FEWEST_AMBIENT_SECONDS = 10.0
BINS_FOR_A_PEAK = 15
LARGEST_DAMPING = 0.1


@dataclass(frozen=True)
class _Estimate:
    """The frequency that a stretch of windows agrees on."""

    frequency: float
    spread: float  # as a share of it
    sway: float  # as a share of the peak

    @classmethod
    def of(cls, fit: SlidingFit, windows: Integers) -> Self:
        weights = 1 / (fit.spreads[windows] ** 2 + LEAST_SPREAD**2)
        frequency, sway = (_weighted_median(values[windows], weights) for values in (fit.frequencies, fit.amplitudes))
        scatter = np.average(np.abs(fit.frequencies[windows] / frequency - 1), weights=weights)
        independent = max(len(windows) / STEPS_A_WINDOW, 1)
        spread = np.sqrt((1 / weights.mean() + scatter**2) / independent)
        return cls(frequency, float(spread), sway / float(fit.amplitudes.max()))

    def sd_of_change(self, other: Self) -> float:
        return float(np.hypot(self.spread, other.spread))

    def significant_drop(self, earlier: Self, allowance: float) -> float:
        """The least drop from `earlier` that is large, and past `allowance` beyond doubt."""
        return max(LASTING_DROP, allowance + 3 * self.sd_of_change(earlier))


def track_frequencies(measurement: Measurement, building: Building, event: Event) -> tuple[FrequencyTrack, ...]:
    """Follow the fundamental frequency through an earthquake.

    Parameters
    ----------
    measurement
        The sensors that passed their checks, in m/s2.
    building
        Its storeys, sensors and limits.
    event
        Where the earthquake lies in the measurement.

    Returns
    -------
    tuple of FrequencyTrack
        One for each direction in which the first mode can be followed, in Hz against seconds.
    """
    tracks = []
    for axis in HORIZONTAL:
        along = measurement.without([sensor.channel for sensor in measurement.sensors if sensor.axis != axis])
        if along.above.any() and (track := _track(along, building, event, axis)):
            tracks.append(track)
    return tuple(tracks)


def _track(measurement: Measurement, building: Building, event: Event, axis: str) -> FrequencyTrack | None:
    grounded = measurement.synchronised and not measurement.above.all()
    corrected = corrected_event(measurement, event, MARGIN if grounded else AMBIENT_MARGIN)
    part = corrected.part.without(corrected.broken)
    rate, offset = part.sample_rate, part.start - measurement.start
    floor_map = map_floors(part.sensors, building, axis)
    if not any(floor_map.floors):
        return None
    lowest, top = floor_map.centre[[0, -1]] @ part.acceleration
    if grounded and floor_map.floors[0] == 0:
        near = first_frequency(top, lowest, rate, building.storeys)
        fit = fit_oscillator(top - lowest, lowest, rate, near, offset)
        harmless = HARMLESS_RATIO * displacement_at_limit(building, floor_map.floors[-1])
        return _through_the_shaking(axis, fit, event, harmless)
    return _on_each_side(axis, top, rate, offset, event, building.storeys)


def _through_the_shaking(axis: str, fit: SlidingFit, event: Event, harmless: float) -> FrequencyTrack | None:
    """`harmless` is a sway, in metres, too small to have done damage."""
    windows = _clear_windows(fit, event)
    if len(windows) < STEPS_A_WINDOW:
        return None
    sway = fit.amplitudes / fit.amplitudes.max()
    early = windows[: max(np.searchsorted(windows, np.argmax(sway > EARLY_SHARE)), 2)]
    late = windows[fit.times[windows] >= min(event.strong_end, fit.times[windows[-2]])]
    late = late[len(late) // 2 :]
    before, coda = _Estimate.of(fit, early), _Estimate.of(fit, late)
    # Softening that passes depends on the sway, so the coda is held against earlier motion of its own size.
    alike = _Estimate.of(fit, early[sway[early] >= min(coda.sway, sway[early].max()) / 2])
    passing = PASSING_SOFTENING * max(coda.sway**0.5 - alike.sway**0.5, 0)
    past_alike = 1 - (1 - coda.significant_drop(alike, SMALL_DROP + passing)) * alike.frequency / before.frequency
    smallest = min(
        max(coda.significant_drop(before, SMALL_DROP), past_alike), coda.significant_drop(before, BEYOND_PASSING)
    )
    doubtful = SMALL_DROP + passing + 3 * coda.sd_of_change(alike) + max(1 - alike.frequency / before.frequency, 0)
    too_late = fit.amplitudes[: early[0] + 1].max() > max(TOO_LATE_SHARE * fit.amplitudes.max(), harmless)
    detectable = 1.0 if too_late else smallest + MARGIN_95 * coda.sd_of_change(before)
    shown = fit.frequencies[windows]
    held = np.median(sliding_window_view(shown, STEPS_A_WINDOW), axis=1)
    lowest = min(float(held.min()), before.frequency, coda.frequency)
    return FrequencyTrack(
        axis, fit.times[windows], shown, before.frequency, lowest, coda.frequency, smallest, detectable, doubtful
    )


def _clear_windows(fit: SlidingFit, event: Event) -> Integers:
    for spread in CLEAR_SPREADS:
        clear = fit.spreads < spread
        # Noise looks like a mode for a window or so, but not for long.
        windows = np.flatnonzero(clear & (running_mean(clear.astype(float), 2 * STEPS_A_WINDOW + 1) > 0.5))
        if windows.size and windows[0] < fit.amplitudes.argmax() and fit.times[windows[-1]] > event.strong_end:
            break
    return windows


def _on_each_side(
    axis: str, top: Floats, sample_rate: float, offset: float, event: Event, storeys: int
) -> FrequencyTrack | None:
    """With no ground sensor the ground's frequencies pass for the building's, so only the quiet on each side counts."""
    onset, end = (round((time - offset) * sample_rate) for time in (event.onset, event.end))
    before, after = (_ambient_estimate(side, sample_rate, storeys) for side in (top[:onset], top[end:]))
    if before is None or after is None or not SAME_MODE[0] < after.frequency / before.frequency < SAME_MODE[1]:
        return None
    times = offset + np.array([onset, end + len(top)]) / (2 * sample_rate)
    frequencies = np.array([before.frequency, after.frequency])
    smallest = after.significant_drop(before, SMALL_DROP)
    detectable = smallest + MARGIN_95 * after.sd_of_change(before)
    return FrequencyTrack(
        axis, times, frequencies, before.frequency, float(frequencies.min()), after.frequency, smallest, detectable
    )


def ambient_frequency(motion: Floats, sample_rate: float, storeys: int) -> float | None:
    """The first frequency in one floor's ambient vibration, if it shows clearly."""
    estimate = _ambient_estimate(bridge_gaps(motion[None])[0], sample_rate, storeys)
    return estimate.frequency if estimate and estimate.spread < CLEAR_SPREADS[0] else None


def _ambient_estimate(motion: Floats, sample_rate: float, storeys: int) -> _Estimate | None:
    if len(motion) < FEWEST_AMBIENT_SECONDS * sample_rate or not np.ptp(motion):
        return None
    near = first_frequency(motion, None, sample_rate, storeys)
    frequencies = rfftfreq(len(motion), 1 / sample_rate)
    band = np.abs(frequencies / near - 1) < PEAK_BAND
    if band.sum() < BINS_FOR_A_PEAK:
        return None
    (pole,) = fit_peaks([(frequencies[band], np.abs(rfft(motion - motion.mean())[band]) ** 2)])
    found = pole.clear and pole.damping < LARGEST_DAMPING
    return _Estimate(pole.frequency, pole.log_frequency_sd, 0.0) if found else None


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]])
