"""The cost of screening a quiet window and of measuring an earthquake, and spectra beside eqsig's."""

import eqsig
import numpy as np

from afterquake.core.building import Building, Sensor
from afterquake.core.measurement import Measurement
from afterquake.quality.signal_checks import check_signals
from afterquake.response.event import find_event
from afterquake.response.intensity import PERIODS
from afterquake.response.measure import measure_shaking
from afterquake.signals.response_spectrum import pseudo_accelerations
from benchmarks.measure import Figure, seconds
from tests.kit.histories import ambient, earthquake, linear


def run():
    rng = np.random.default_rng(0)
    values = np.repeat(ambient(seconds=327.68).acceleration[1:], 6, axis=0) + rng.normal(0, 1e-4, (30, 16384))
    quiet = Measurement(tuple(Sensor(str(row), 1 + row // 6) for row in range(30)), values, 50.0)
    screening = seconds(lambda: (check_signals(quiet), find_event(quiet)), repeats=30)
    yield Figure("sensor checks and event search on 30 x 16384 quiet samples, ms", 1e3 * screening, at_most=5)

    sensors = tuple(Sensor(f"{axis}{floor}", floor, axis) for axis in "xy" for floor in range(6))
    values = np.vstack([linear(earthquake(seed, before=30, after=20), 100.0).acceleration for seed in (0, 1)])
    shaken = Measurement(sensors, values + rng.normal(0, 1e-3, values.shape), 100.0)
    building = Building("Speed", 5, sensors, (3.5,) * 5)
    whole = seconds(lambda: (check_signals(shaken), measure_shaking(shaken, building, find_event(shaken))), repeats=10)
    yield Figure("checks, event, drift and spectra of 12 channels, 90 s at 100 Hz, ms", 1e3 * whole, at_most=50)

    ours = seconds(lambda: pseudo_accelerations(values, 100.0, PERIODS), repeats=10)
    theirs = seconds(lambda: [eqsig.sdof.pseudo_response_spectra(row, 0.01, PERIODS, 0.05) for row in values], 1)
    yield Figure("response spectra of those channels, times faster than eqsig", theirs / ours, at_least=10)
