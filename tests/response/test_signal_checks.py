from dataclasses import replace

import numpy as np
import pytest

from afterquake.core.building import Sensor
from afterquake.quality.polarity import check_against_ground
from afterquake.quality.signal_checks import check_signals
from tests.kit.histories import ambient, earthquake, linear, real_motions

QUAKE = linear(earthquake(21, after=20), 100.0)
QUIET = ambient(21)


def findings(problems):
    return [(problem.channel, problem.problem, problem.excluded) for problem in problems]


def _with(channel, first, last, value):
    share = np.arange(len(channel)) / len(channel)
    return np.where((share >= first) & (share < last), value, channel)


FAULTS = {
    "flat": ("flat", True, lambda channel: 0 * channel + 0.3),
    "dies": ("flat", True, lambda channel: _with(channel, 0.25, 1, 0.0)),
    "clipped": ("clipped", True, lambda channel: channel.clip(*0.6 * np.array([channel.min(), channel.max()]))),
    "noise": ("noise", True, lambda channel: np.random.default_rng(1).normal(0, channel.std(), len(channel))),
    "short gap": ("gapped", False, lambda channel: _with(channel, 0.3, 0.31, np.nan)),
    "long gap": ("gapped", True, lambda channel: _with(channel, 0.3, 1, np.nan)),
    "absent": ("gapped", True, lambda channel: channel * np.nan),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("response", "row"), [(QUIET, 1), (QUIET, 5), (QUAKE, 0), (QUAKE, 3)])
def test_one_faulty_sensor_of_six_is_named_alone(fault, response, row):
    problem, excluded, spoil = FAULTS[fault]
    measurement, _ = response.measured(noise=1e-4)
    measurement.acceleration[row] = spoil(measurement.acceleration[row])
    assert findings(check_signals(measurement)) == [(f"F{row}", problem, excluded)]


@pytest.mark.parametrize("noise", [0, 1e-4, 3e-3])
@pytest.mark.parametrize("floors", [None, [0, 5], [1]])
def test_healthy_sensors_are_not_named(noise, floors):
    for response in (QUIET, QUAKE, ambient(22, by_forces=True), ambient(23, frequency=0.3, damping=0.005)):
        assert check_signals(response.measured(floors, noise=noise)[0]) == ()


@pytest.mark.parametrize(("response", "step"), [(QUIET, 2e-3), (QUAKE, 0.04)])
def test_coarse_steps_gravity_and_still_verticals_are_normal(response, step):
    measurement, _ = response.measured()
    samples = measurement.acceleration.shape[1]
    verticals = [np.zeros(samples), np.random.default_rng(0).normal(9.81, 1e-3, samples)]
    values = np.vstack([np.round(measurement.acceleration / step) * step + 9.81, verticals])
    sensors = (*measurement.sensors, Sensor("Z0", 0, "z"), Sensor("Z5", 5, "z"))
    assert check_signals(replace(measurement, sensors=sensors, acceleration=values)) == ()


def test_a_table_that_stops_at_once_is_no_dead_sensor():
    table = np.pad(np.random.default_rng(2).standard_normal(3000), (500, 2000))
    assert check_signals(linear(table, 100.0).measured(noise=1e-4)[0]) == ()


@pytest.mark.parametrize("row", [0, 2, 5])
@pytest.mark.parametrize(
    ("problem", "spoil"),
    [
        ("reversed", np.negative),
        ("gain", lambda channel: 1.3 * channel),
        ("late", lambda channel: np.roll(channel, 20)),
    ],
)
def test_a_reversed_late_or_misscaled_sensor_shows_against_the_ground(row, problem, spoil):
    measurement, _ = linear(earthquake(24), 100.0, frequency=2.5).measured(noise=1e-3, gains=0.02)
    measurement.acceleration[row] = spoil(measurement.acceleration[row])
    assert findings(check_against_ground(measurement)) == [(f"F{row}", problem, True)]


@pytest.mark.parametrize(("storeys", "frequency"), [(3, 3.0), (15, 0.4)])
def test_real_motions_raise_no_finding(data, storeys, frequency):
    for name, ground, rate in real_motions(data, every=19):
        measurement, _ = linear(ground, rate, storeys, frequency).measured([0, 1, 2, storeys], noise=1e-3, gains=0.02)
        assert check_signals(measurement) + check_against_ground(measurement) == (), name
