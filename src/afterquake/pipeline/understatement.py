"""Signs that an earthquake was stronger than its record. Each counts only where it could hide a passed limit."""

import numpy as np
from scipy.fft import next_fast_len, rfft

from afterquake.core.baseline import Baseline, Spectrum, building_of
from afterquake.core.building import Building
from afterquake.core.hazus import GRAVITY
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import Shaking
from afterquake.pipeline.plausibility import floor_levels
from afterquake.pipeline.screen import Screened
from afterquake.response.baseline_correction import MARGIN
from afterquake.response.limits import displacement_at_limit
from afterquake.response.unmeasured import ROOF_PARTICIPATION, demand_ratio_bound
from afterquake.signals.gaps import bridge_gaps
from afterquake.signals.spectra import spectrogram, tapered

# How many times quieter than all that was learnt a record may be. A quiet night gives four.
QUIETER_IF_UNITS_ASSUMED, QUIETER_IF_UNITS_STATED, QUIETER_THAN_A_NIGHT = 6.0, 30.0, 3.0
HIGH_BAND, QUIETER_AT_HIGH_FREQUENCIES = (5.0, 15.0), 20.0  # Hz; and against a typical healthy record
SHORTEST_QUIET = 4.0  # seconds before the earthquake
STEEPEST_SOURCE = 60.0  # the rise of amplitude in two octaves: 16 from the source, and the rest from the soil
OCTAVES_SEARCHED, HIGHEST_SEARCHED = 8, 12.0  # Hz
LIGHTLY_DAMPED = 2.0  # times the Fourier amplitude, that an oscillator's velocity may reach
USUAL_PERIOD = 0.1  # seconds a storey


def understated(screened: Screened, shaking: Shaking, reference: Baseline | Building) -> str | None:
    """Why the measured shaking may be too small, and the remedy."""
    building, baseline = building_of(reference), reference if isinstance(reference, Baseline) else None
    first, last = max(shaking.event.onset - MARGIN, 0), shaking.event.end + MARGIN
    fundamental = (
        baseline.modes[0].frequency if baseline and baseline.modes else 1 / (USUAL_PERIOD * (building.storeys + 1))
    )
    return (
        (_too_quiet(screened.measurement, shaking, baseline) if baseline else None)
        or _filtered_away(screened.matched.between(first, last), building, fundamental)
        or _louder_ground(screened, building)
    )


def share_of_limit(shaking: Shaking, building: Building, axes: str = "xy") -> float:
    """The nearest that the shaking may have come to a limit along these axes; 1 where nothing was measured."""
    shares = [(drift.upper or drift.peak) / drift.limit for drift in shaking.drifts if drift.direction in axes]
    if limit := building.acceleration_limit:
        shares += [floor.peak / limit for floor in shaking.accelerations if floor.direction in axes]
    return max(shares, default=1.0)


def _louder_ground(screened: Screened, building: Building) -> str | None:
    """The floors outvote a ground sensor of another gain, but they may share a logger and its wrong scale."""
    matched, outvoted = screened.matched, {each.channel for each in screened.problems if each.problem == "gain"}
    for sensor, values in zip(matched.sensors, matched.acceleration, strict=True):
        if sensor.floor or sensor.channel not in outvoted:
            continue
        if demand_ratio_bound(bridge_gaps(values[None])[0], matched.sample_rate, 0, building) >= 1:
            return (
                f"{sensor.channel} and the floors disagree in scale. If it is the one that is right, the shaking "
                "was strong enough to have passed the drift limit. Check the scales."
            )
    return None


def _filtered_away(part: Measurement, building: Building, fundamental: float) -> str | None:
    """A high-pass filter near the first mode, at `fundamental` Hz, takes the drift out of an earthquake's record.

    A source's spectrum falls no faster than the frequency squared (Brune 1970), and a filter's falls far faster. What
    was removed may have been as strong as what is left.
    """
    ground, rate = bridge_gaps(part.ground()), part.sample_rate
    centres = fundamental / 4 * np.sqrt(2) ** np.arange(OCTAVES_SEARCHED * 2 + 1)
    centres = centres[(centres > 2 / part.duration) & (centres < min(HIGHEST_SEARCHED, rate / 3))]
    if not len(ground) or len(centres) < 5:
        return None
    motion = tapered(ground - ground.mean(axis=1, keepdims=True), min(round(2 * rate), ground.shape[1] // 10))
    size = next_fast_len(ground.shape[1], real=True)
    power = np.square(abs(rfft(motion, size))).max(axis=0) / rate**2
    bands = np.round(np.outer(centres, [2**-0.25, 2**0.25]) * size / rate).astype(int)
    amplitudes = np.sqrt([power[first : last + 1].mean() for first, last in bands])
    (emptied,) = (STEEPEST_SOURCE * amplitudes[:-4] < amplitudes[4:]).nonzero()
    sway = LIGHTLY_DAMPED * ROOF_PARTICIPATION * amplitudes.max() / (2 * np.pi * fundamental)
    if not emptied.size or sway < displacement_at_limit(building, building.storeys):
        return None
    return (
        f"The record holds next to no motion below {centres[emptied[-1]]:.2g} Hz, so a filter has probably removed "
        "part of the building's sway, and the drift may have passed its limit. Fetch the unfiltered record."
    )


def _too_quiet(measurement: Measurement, shaking: Shaking, baseline: Baseline) -> str | None:
    """A quiet night is harmless, unless the shaking would pass a limit at the scale of the healthy records."""
    building, healthy, onset = baseline.building, baseline.healthy, shaking.event.onset
    # A baseline that spans a wide range of levels has seen some quiet nights.
    night = max(QUIETER_IF_UNITS_ASSUMED * np.sqrt(healthy.quietest / healthy.loudest), QUIETER_THAN_A_NIGHT)
    for axis in dict.fromkeys(sensor.axis for sensor in measurement.sensors if sensor.axis != "z"):
        along = measurement.without([sensor.channel for sensor in measurement.sensors if sensor.axis != axis])
        parts = [along, along.between(0, onset)] if onset >= SHORTEST_QUIET else [along]
        quiet = min(filter(None, (floor_levels(part)[0] for part in parts)), default=np.inf)
        ratio = healthy.quietest / quiet
        quieter = ratio > (night if building.units else QUIETER_IF_UNITS_STATED)
        if building.units and not quieter and len(parts) > 1:
            ratio = _weaker_at_high_frequencies(parts[1], baseline.spectrum)
            quieter = ratio > QUIETER_AT_HIGH_FREQUENCIES
        if quieter and share_of_limit(shaking, building, axis) * max(ratio, GRAVITY) >= 1:
            return (
                f"The record's quiet part along {axis} is {ratio:.0f} times weaker than any that was learnt, and at "
                "the healthy records' scale its shaking would pass a limit. It may be in g, or hold velocities. "
                "Check the units and the scales."
            )
    return None


def _weaker_at_high_frequencies(quiet: Measurement, healthy: Spectrum | None) -> float:
    """In amplitude. Only this tells a slow building's velocities from its accelerations."""
    floors, rate = bridge_gaps(quiet.acceleration[quiet.above]), quiet.sample_rate
    if healthy is None or not floors.any() or min(healthy.frequencies[-1], 0.4 * rate) < HIGH_BAND[1]:
        return 0.0
    frequencies, periodograms = spectrogram(floors, rate, round(2 * rate), round(rate))
    band = (frequencies > HIGH_BAND[0]) & (frequencies < HIGH_BAND[1])
    usual = np.interp(frequencies[band], healthy.frequencies, healthy.density)
    return float(np.sqrt(np.median(usual / (np.median(periodograms.mean(axis=0), axis=0)[band] + 1e-300))))
