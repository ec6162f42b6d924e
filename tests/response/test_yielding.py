from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.signal import resample_poly

import afterquake
from afterquake.core.building import Isolation
from afterquake.core.record import SI_ACCELERATION, Channel, Record
from tests.kit.histories import earthquake, high_passed, linear, real_motions, softening, yielded_stack, yielding
from tests.response.test_drift import peaks, shake

PULSE = earthquake(2, lasts=12.0, after=25.0)


@cache
def one_sided(storeys, frequency, hardening=0.0):
    """The first of a few buildings that is left leaning by most of its peak drift."""
    for seed in range(20):
        response = yielding(earthquake(seed, lasts=20.0), 100.0, storeys, frequency, 2.5, hardening, seed=seed)
        if np.abs(np.diff(response.displacement[:, -1])).max() > 0.5 * 3.5 * response.drifts.max():
            return response.drifting(0.006)
    raise AssertionError("no building was left leaning")


@pytest.mark.parametrize(("storeys", "frequency", "hardening"), [(1, 4.0, 0.0), (5, 1.6, 0.03), (10, 0.7, 0.0)])
def test_the_residual_drift_of_a_yielded_storey_counts_in_its_drift(storeys, frequency, hardening):
    response = one_sided(storeys, frequency, hardening)
    shaking = shake(*response.measured(noise=1e-3, gains=0.01))
    worst = shaking.drifts[response.drifts.argmax()]
    assert worst.inelastic
    assert worst.peak == pytest.approx(0.006, rel=0.12)
    assert worst.upper > 0.95 * 0.006


@pytest.mark.parametrize(("floors", "verdict"), [(None, "damaged"), ([0, 5], "inspect")])
def test_a_frame_that_yields_and_stays_stiff_is_not_cleared(floors, verdict):
    """One storey is left leaning by 0.54%, which only sensors on both sides of it can show."""
    measurement, building = one_sided(5, 1.6).measured(floors, noise=1e-3)
    channels = tuple(Channel(name, SI_ACCELERATION) for name in measurement.channels)
    assert afterquake.assess(building, Record("yield", channels, measurement.acceleration, 100.0)).verdict == verdict


def test_the_bound_takes_all_the_yielding_between_two_sensors_as_one_storeys():
    shaking = shake(*one_sided(10, 0.7).measured([0, 10], noise=1e-3))
    assert peaks(shaking).max() < 0.005 < 0.006 < max(drift.upper for drift in shaking.drifts)
    assert "may have yielded" in shaking.exceeded[0]


@pytest.mark.parametrize("noise", [1e-4, 1e-2])
def test_elastic_buildings_are_given_no_residual_drift(noise):
    shaking = shake(*linear(PULSE, 100.0).drifting(0.0047).measured(noise=noise, gains=0.01))
    assert not shaking.exceeded
    assert not any(drift.inelastic or drift.residual for drift in shaking.drifts)
    assert not shake(*softening(PULSE, 100.0, 0.2).drifting(0.004).measured(noise=noise)).exceeded


def tilting(response, share):
    """With sensors that tilt by a share of the drift of the storeys that meet at their floor."""
    drifts = np.pad(np.diff(response.displacement, axis=0) / 3.5, ((0, 1), (0, 0)))
    tilts = np.pad(share * (drifts[1:] + drifts[:-1]) / 2, ((1, 0), (0, 0)))
    return replace(response, acceleration=response.acceleration - 9.81 * tilts)


@pytest.mark.parametrize("share", [0.0, 0.1])
def test_a_frame_left_leaning_says_by_how_much(share):
    response = one_sided(5, 1.6).drifting(0.035)
    residuals = np.abs(np.diff(response.displacement[:, -100:].mean(axis=1))) / 3.5
    shaking = shake(*tilting(response, share).measured(noise=1e-3, gains=0.01))
    worst = shaking.drifts[residuals.argmax()]
    assert worst.residual == pytest.approx(residuals.max(), rel=0.15)
    assert 0.02 < worst.residual_interval[0] < residuals.max() < worst.residual_interval[1]
    assert any("leaning" in sentence for sentence in shaking.severe)


def test_a_filtered_record_says_that_it_cannot_show_residual_drift():
    shaking = shake(*high_passed(one_sided(5, 1.6), 0.2).measured(noise=1e-5))
    assert not any(drift.residual for drift in shaking.drifts)
    assert any("Residual drift was not resolved" in note for note in shaking.notes)


def test_isolators_that_slide_between_two_sensors_leave_no_residual_drift_on_the_storeys_above():
    ground = earthquake(4, 4.0, lasts=20.0)
    sliding = yielding(ground, 100.0, 1, 0.8, 4.0, 0.02)
    # A stiff superstructure follows its base slab, and drifts a little with the slab's acceleration.
    strain = -1e-3 * np.arange(4)[:, None] * sliding.acceleration[1]
    displacement = np.vstack([sliding.displacement[:1], sliding.displacement[1] + strain])
    acceleration = np.vstack(
        [
            sliding.acceleration[:1],
            sliding.acceleration[1] + np.gradient(np.gradient(strain, 0.01, axis=1), 0.01, axis=1),
        ]
    )
    response = replace(sliding, acceleration=acceleration, displacement=displacement)
    shaking = shake(*response.measured([0, 2, 4], noise=1e-4, isolation=Isolation(1, 0.6)))
    assert shaking.drifts[0].inelastic
    assert shaking.travel.peak == pytest.approx(3.5 * response.drifts[0], rel=0.15)
    assert not any(drift.residual for drift in shaking.drifts[1:])
    assert not shaking.exceeded


@pytest.mark.parametrize(("number", "storeys", "frequency", "overload"), [(178, 10, 0.7, 2.57), (190, 2, 5.0, 2.16)])
def test_a_storey_that_ratchets_in_small_steps_is_not_cleared(data, number, storeys, frequency, overload):
    """The fit of plastic drift finds less than half of its residual drift."""
    _, ground, rate = list(real_motions(data, number))[1]
    response = yielding(resample_poly(ground, 100, round(rate)), 100.0, storeys, frequency, overload, seed=number)
    assert shake(*response.drifting(0.006).measured(noise=1e-3, gains=0.01, seed=number)).exceeded


@pytest.mark.parametrize("number", [28, 120, 163])
def test_a_storey_that_ratchets_is_not_cleared_by_a_filtered_record(data, number):
    """The filter leaves a third of its drift."""
    _, ground, rate = list(real_motions(data, number))[1]
    response = yielded_stack(ground, rate, number)
    assert shake(*high_passed(response, 0.15).measured(noise=1e-3, gains=0.01, seed=number)).exceeded
