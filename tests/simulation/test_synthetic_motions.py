from dataclasses import astuple

import numpy as np
import pytest
from scipy.constants import g
from scipy.special import gammaincinv

from afterquake.simulation.motions import envelope_shape, modulated_noise, synthetic_motion
from afterquake.simulation.scenario import MotionParameters, Scenario, parameters_at

EXAMPLE = MotionParameters(0.05, 15, 10, 5, -0.1, 0.25)


@pytest.mark.parametrize(
    ("normal", "expected"),
    [
        (-1, (0.003010, 8.5141, 4.8879, 3.0930, -0.2226, 0.0804)),
        (0, (0.012602, 16.1702, 11.3987, 5.4026, -0.0531, 0.1873)),
        (1, (0.052754, 27.3223, 20.2788, 8.6578, 0.0340, 0.3559)),
    ],
)
def test_marginals(normal, expected):
    found = astuple(parameters_at(np.full(6, normal)))
    assert found[0] == pytest.approx(expected[0], abs=1e-6)
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        (Scenario(7, 25, 750), (0.0319, 19.2656, 9.7676, 6.1049, -0.0649, 0.2957)),
        (Scenario(7.35, 14, 660, reverse=True), (0.1151, 15.1458, 8.0364, 5.8680, -0.0475, 0.2374)),
        (Scenario(8), (0.0893, 29.6811, 14.6232, 5.4797, -0.0281, 0.3305)),
        (Scenario(9), (0.1630, 38.4370, 20.6759, 4.7903, 0.0004, 0.3549)),
    ],
)
def test_medians(scenario, expected):
    assert astuple(scenario.median()) == pytest.approx(expected, abs=1e-4)


def test_draws_scatter_as_the_regression_says():
    random = np.random.default_rng(0)
    drawn = np.array([astuple(Scenario(7).draw(random)) for _ in range(2000)])
    assert np.log(drawn[:, 0]).std() == pytest.approx(1.4318 * 0.6538, rel=0.05)
    assert np.corrcoef(drawn[:, 1], drawn[:, 2])[0, 1] == pytest.approx(0.67, abs=0.06)


def test_envelope():
    shape, rate = envelope_shape(EXAMPLE)
    assert (shape, rate) == pytest.approx((5.783315, 0.516689), abs=1e-6)
    assert gammaincinv(shape, [0.01, 0.05, 0.95, 0.999]) / rate == pytest.approx(
        [3.2360, 4.7823, 19.7823, 31.1599], abs=1e-4
    )


def test_records_have_the_intensity_and_frequency_asked_for():
    random = np.random.default_rng(0)
    records = np.array([modulated_noise(EXAMPLE, 100, random) for _ in range(200)])
    assert np.pi / 2 * (records**2).sum(axis=1).mean() / 100 == pytest.approx(0.05, rel=0.025)
    for first, frequency in ((900, 5.0), (1900, 4.0)):
        signs = np.sign(records[:, first : first + 201])
        assert (np.diff(signs) > 0).sum(axis=1).mean() / 2 == pytest.approx(frequency, rel=0.04)


def test_the_ground_ends_at_rest():
    velocity = np.cumsum(synthetic_motion(EXAMPLE, 50, np.random.default_rng(0)))
    displacement = np.cumsum(velocity)
    assert abs(velocity[-1]) < 0.005 * np.abs(velocity).max()
    assert abs(displacement[-1]) < 0.02 * np.abs(displacement).max()


@pytest.mark.parametrize(("magnitude", "distance", "expected"), [(7, 20, 0.150), (7, 40, 0.082)])
def test_peaks_match_an_independent_attenuation_model(magnitude, distance, expected):
    """The medians are those of Boore, Stewart, Seyhan & Atkinson (2014)."""
    random, scenario = np.random.default_rng(0), Scenario(magnitude, distance)
    peaks = [np.abs(synthetic_motion(scenario.draw(random), 100, random)).max() / g for _ in range(100)]
    assert np.exp(np.log(peaks).mean()) == pytest.approx(expected, rel=0.25)
