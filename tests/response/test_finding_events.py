from dataclasses import replace

import numpy as np
import pytest

from afterquake.response.event import find_event
from tests.kit.histories import ambient, earthquake, linear, real_motions

LAYOUTS = (None, [0, 5], [5])


@pytest.mark.parametrize("by_forces", [False, True])
@pytest.mark.parametrize(("frequency", "damping"), [(1.5, 0.03), (0.2, 0.005), (1.0, 0.003)])
def test_ambient_vibration_is_no_event_however_it_beats(frequency, damping, by_forces):
    for seed in range(20, 24):
        response = ambient(seed, by_forces=by_forces, frequency=frequency, damping=damping)
        for floors in LAYOUTS:
            assert find_event(*response.measured(floors, noise=1e-5)) is None


def _step_up(values):
    values[:, 9000:] *= 9


def _spike(values):
    values[-1, 5000] += 50


def _door(values):
    values[-1, 5000:5100] += 2 * np.exp(-np.arange(100) / 10) * np.sin(1.9 * np.arange(100))


def _gap_and_gravity(values):
    values += 9.81
    values[:, 3000:9000] = np.nan


@pytest.mark.parametrize("change", [_step_up, _spike, _door, _gap_and_gravity])
@pytest.mark.parametrize("floors", LAYOUTS)
def test_everyday_disturbances_are_no_event(change, floors):
    measurement, building = ambient(31).measured(floors, noise=1e-4)
    change(measurement.acceleration)
    assert find_event(measurement, building) is None


def _in_ambient(ground, rate=50.0):
    return linear(ground + 1e-3 * np.random.default_rng(1).standard_normal(len(ground)), rate)


@pytest.mark.parametrize("floors", LAYOUTS)
def test_a_small_earthquake_is_found_in_an_hour(floors):
    response = _in_ambient(earthquake(7, peak=0.03, rate=50.0, before=2000, after=1560))
    event = find_event(*response.measured(floors, noise=1e-4))
    assert 1992 < event.onset < 2003 < event.strong_end < event.end < 2060
    assert not event.steady


def test_aftershocks_belong_to_the_event():
    shocks = earthquake(1, 2.0, 50.0, before=60, after=200) + earthquake(2, 0.5, 50.0, before=180, after=80)
    event = find_event(*_in_ambient(shocks).measured())
    assert event.onset < 62
    assert 200 < event.end < 280


@pytest.mark.parametrize(("first", "last"), [(0, 66), (66, 130), (64, 72)])
def test_a_window_that_cuts_an_earthquake_holds_an_event(first, last):
    measurement, building = _in_ambient(earthquake(3, 3.0, 50.0, before=60, after=30)).measured()
    assert find_event(measurement.between(first, last), building) is not None


def test_steady_shaking_is_an_event_only_if_it_could_reach_a_limit():
    weak, strong = (ambient(4, seconds=60, level=level) for level in (0.2, 3.0))
    assert weak.drifts.max() < 0.001 < 0.005 < strong.drifts.max()
    assert find_event(*weak.measured()) is None
    assert find_event(*weak.measured(acceleration_limit=0.5)).steady
    event = find_event(*strong.measured())
    assert (event.onset, event.end, event.steady) == (0, 60, True)


def test_scraps_of_data_are_no_event():
    measurement, _ = ambient(0, seconds=10).measured()
    for values in (measurement.acceleration[:, :3], measurement.acceleration * 0, measurement.acceleration * np.nan):
        assert find_event(replace(measurement, acceleration=values)) is None


def test_triggered_records_are_events_even_when_faint(data):
    for name, ground, rate in real_motions(data, every=20):
        for floors in LAYOUTS:
            event = find_event(*linear(ground / 300, rate).measured(floors, noise=3e-6))
            assert event is not None and not event.steady, name
