"""How far a healthy building may differ from what was learnt of it, for reasons that the learning did not show.

All are standard deviations: of log frequencies, or of log stiffnesses where the name says storey.
"""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.methods.modal.healthy import Healthy
from afterquake.methods.modal.reading import Reading

WEATHER, WEATHER_AFTER_A_YEAR = 0.01, 0.003
EACH_MODE = 0.0015
LEAST_INEXPERIENCE = 0.25
PER_LOG_AMPLITUDE = 0.004  # beyond the amplitudes learnt
SOFTENING = 0.045  # in strong shaking
HALF_SOFTENING_AMPLITUDE = 0.04  # m/s2
UNRECOVERED_SHARE = 0.3  # of the softening, in the ambient vibration just after it
LEARNT_SHARE = 0.5  # of the softening, that stays allowed where such shaking was learnt
OTHER_FOUNDATION = 0.025  # input-output frequencies leave out the soil's sway, and output-only ones include it
UNMEASURED_SWAY = 0.5  # of the soil's log stiffness against sway, which an earthquake does not show


@dataclass(frozen=True, eq=False)
class Allowances:
    common: float
    each_mode: Floats
    each_storey: float
    inexperience: float  # the share of the fixed allowances that varied healthy data have not replaced
    storey_trend: float  # the lower storeys against the upper ones
    footing_sway: float


def allowances_for(reading: Reading, healthy: Healthy, learnt_shaken: bool) -> Allowances:
    weather = WEATHER_AFTER_A_YEAR + (WEATHER - WEATHER_AFTER_A_YEAR) * max(0.0, 1 - float(healthy.days) / 365)
    least, most = healthy.amplitudes
    beyond = max(np.log(reading.amplitude / most), np.log(least / reading.amplitude), 0.0)
    strongest = max(reading.earthquake_amplitude, reading.amplitude * (reading.amplitude > 2 * most))
    softening = expected_softening(strongest) * (1 if reading.amplitude >= strongest else UNRECOVERED_SHARE)
    if learnt_shaken and not reading.shaken:
        softening = max(softening, expected_softening(float(np.sqrt(least * most))))
    # The share of this softening that no healthy reading has shown.
    alike = learnt_shaken == reading.shaken
    unobserved = min(1.0, 3 / (3 + float(healthy.count)) + beyond / 2) if alike and reading.shaken else 1.0
    other_kind = reading.from_ground[healthy.reliable] - healthy.from_ground
    common = [
        weather,
        PER_LOG_AMPLITUDE * min(beyond, 3) * (not (reading.shaken and learnt_shaken)),
        softening * max(unobserved, LEARNT_SHARE),
        OTHER_FOUNDATION * min(other_kind[0], 0),
    ]
    uneven = softening * unobserved
    # Each earthquake is another day and another load; ambient windows in a row are not.
    occasions = float(healthy.count) if learnt_shaken else min(float(healthy.days) / 7, float(healthy.count))
    inexperience = max((1 + occasions / 5) ** -0.5, LEAST_INEXPERIENCE) if alike else 1.0
    return Allowances(
        common=float(np.linalg.norm(common)),
        each_mode=np.sqrt(
            (inexperience * EACH_MODE) ** 2 + (0.15 * uneven) ** 2 + (0.15 * OTHER_FOUNDATION * other_kind) ** 2
        ),
        each_storey=0.3 * uneven,
        inexperience=inexperience,
        storey_trend=1.5 * uneven,
        footing_sway=0.0 if alike else UNMEASURED_SWAY,
    )


def expected_softening(amplitude: float) -> float:
    return SOFTENING * amplitude / (amplitude + HALF_SOFTENING_AMPLITUDE)
