"""Whether the numbers can be this building's accelerations. Each check names the likely cause."""

import numpy as np

from afterquake.core.baseline import Baseline
from afterquake.core.hazus import GRAVITY
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import Event
from afterquake.core.window import Window
from afterquake.signals.envelope import block_moments, quantile, sustained
from afterquake.signals.gaps import bridge_gaps

# m/s2.
HIGHEST_PEAK = 20 * GRAVITY
STILLEST_BUILDING = 4e-6  # RMS
WEAK_EARTHQUAKE = 5e-3  # RMS in its strongest second: less than triggers any agency's recorder

GRAVITY_IN_G = 0.04  # how near to 1 a vertical sensor rests
RATE_RATIOS = np.array([1 / 2, 2 / 5, 1 / 3])  # between the rates that loggers offer
SAME_RATIO, WEATHER_AND_SOFTENING, SAME_SHAPE = 0.03, 0.06, 0.95


def out_of_scale(measurement: Measurement, event: Event | None, learnt: bool) -> str | None:
    values = measurement.acceleration
    if not values.size:
        return None
    swings = (np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)) / 2
    for row in np.flatnonzero(swings > HIGHEST_PEAK).tolist():
        # A glitch is over at once.
        if (
            np.nanmax(sustained(block_moments(values[[row]], measurement.sample_rate)[1]), initial=0)
            > (HIGHEST_PEAK / 7) ** 2
        ):
            return (
                f"{measurement.channels[row]} reaches {swings[row] / GRAVITY:,.0f} g, which no building does. The "
                "numbers are probably counts, or in a smaller unit. Check the units and each sensor's scale."
            )
    for row in np.flatnonzero(~measurement.horizontal).tolist():
        if abs(abs(quantile(bridge_gaps(values[[row]])[0], 0.5)) - 1) < GRAVITY_IN_G:
            return (
                f"{measurement.channels[row]} rests at 1 m/s2, as a vertical sensor rests at 1 g. The numbers are "
                "probably in g. Check the units."
            )
    if not (swings > 0).any() or np.nanmax(swings) > 10 * WEAK_EARTHQUAKE:
        return None
    quiet, loudest = floor_levels(measurement)
    if loudest < WEAK_EARTHQUAKE and (quiet < STILLEST_BUILDING or (event is not None and not learnt)):
        return (
            f"The motion is too small to be a building's: its peak is {np.nanmax(swings):.2g} m/s2. A scale has "
            "probably been applied to numbers that were already accelerations. Check the units and each sensor's scale."
        )
    return None


def rate_in_question(window: Window, baseline: Baseline) -> str | None:
    """A record that is read at half its true rate shows every mode halved, and every shape as it was."""
    pairs = [(now, healthy) for now, healthy in zip(window.modes, baseline.modes, strict=False) if now][:4]
    if len(pairs) < 2:
        return None
    ratios = np.array([now.frequency / healthy.frequency for now, healthy in pairs])
    ratio = RATE_RATIOS[np.abs(RATE_RATIOS - np.median(ratios)).argmin()]
    if np.ptp(np.log(ratios)) > SAME_RATIO or abs(np.median(ratios) / ratio - 1) > WEATHER_AND_SOFTENING:
        return None
    if not all(healthy.mac(now) > SAME_SHAPE for now, healthy in pairs):
        return None
    rate = window.measurement.sample_rate
    return (
        f"Every frequency is {ratio:.2g} times the healthy one and the shapes are unchanged, as if the record's sample "
        f"rate were {rate / ratio:g} Hz and not {rate:g} Hz. Check the sample rate."
    )


def floor_levels(measurement: Measurement) -> tuple[float, float]:
    """The floors' RMS in the quietest ten seconds or so, and in the loudest one."""
    rows = measurement.above & measurement.horizontal
    variances = block_moments(measurement.acceleration, measurement.sample_rate)[1][rows if rows.any() else ...]
    energy = np.ma.masked_invalid(variances).mean(axis=0).compressed()
    if not (energy := energy[energy > 0]).size:
        return 0.0, 0.0
    return float(quantile(energy, min(0.5, 10 / len(energy))) ** 0.5), float(energy.max() ** 0.5)
