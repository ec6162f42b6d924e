import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import gamma

import afterquake
from afterquake.core.baseline import Baseline
from afterquake.core.shaking import Event
from afterquake.errors import CannotSay, InputError
from afterquake.methods import kdme
from afterquake.methods.kdme.intensity import EXPONENTS, cumulative_intensity
from afterquake.methods.kdme.whitening import shifted
from tests.kit import ambient, draw, instrument
from tests.kit.ground_and_roof import LEVEL, Truth, random_colour

TRUTH = Truth(axes="xy")
RATE = 0.002


def learnt(truth, windows=3, seed=0, **conditions):
    rng = np.random.default_rng(seed)
    observations = [kdme.observe(truth.window(truth.values(rng, **conditions))) for _ in range(windows)]
    return Baseline(truth.building, "kdme", (), observations, kdme.fit(truth.building, observations, {}))


def weigh(baseline, values, truth=TRUTH, false_alarm_rate=RATE, **window):
    return kdme.score(kdme.observe(truth.window(values, **window)), baseline).evidence(false_alarm_rate)


def outcome(baseline, values, truth=TRUTH, **window):
    try:
        evidence = weigh(baseline, values, truth, **window)
    except CannotSay:
        return "cannot say"
    if evidence.score is None:
        return "cannot say"
    return "changed" if evidence.changed else "clear" if evidence.detectable_loss <= 0.5 else "blind"


@pytest.fixture(scope="module")
def baseline():
    return learnt(TRUTH)


@pytest.fixture
def rng():
    return np.random.default_rng(100)


def test_intensity_of_four_samples():
    intensity = cumulative_intensity(np.array([1.0, -2, 3, -4]), 0.01)
    np.testing.assert_allclose(intensity[[4, 9, 19]], [0.06146264, 0.1, 0.3], rtol=1e-7)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_intensity_is_the_plain_sum_of_powers_even_at_tiny_levels(rng, kind):
    signals = rng.normal(0, 1e-6, (2, 3, 500)).astype(kind)
    signals[..., 0] = 0
    expected = 0.01 * (np.abs(signals.astype(float))[..., None] ** EXPONENTS).sum(axis=-2)
    np.testing.assert_allclose(cumulative_intensity(signals, 0.01), expected, rtol=1e-12)


def test_intensity_of_gaussian_noise(rng):
    expected = 60 * 2 ** (EXPONENTS / 2) * gamma((EXPONENTS + 1) / 2) / np.sqrt(np.pi)
    np.testing.assert_allclose(expected[[0, 9, 19, 99]], [56.6373, 47.8731, 60, 56700], rtol=1e-6)
    np.testing.assert_allclose(
        cumulative_intensity(rng.normal(size=(400, 6000)), 0.01).mean(axis=0), expected, rtol=0.05
    )


def test_softening_moves_the_period_features_as_the_detection_limit_assumes(rng):
    healthy, softened = (kdme.observe(TRUTH.window(TRUTH.values(rng, 1800, drop=drop))) for drop in (0, 0.3))
    predicted = shifted(healthy.features[:, 0], 0.0, -np.log(0.7)).mean(axis=0)
    np.testing.assert_allclose(softened.features[:, 0].mean(axis=0)[100:], predicted[100:], atol=0.06)


@pytest.mark.parametrize("truth", [TRUTH, Truth(2, 7.0, 0.08, noise=0.1), Truth(20, 0.4, 0.012)])
def test_half_an_hour_clears_any_level_and_colour_and_finds_softening(truth, rng):
    baseline = learnt(truth, seed=1)

    def outcomes(drop):
        draws = (
            truth.values(rng, level=level, colour=random_colour(rng), drop=drop) for level in np.geomspace(1 / 3, 3, 10)
        )
        return [outcome(baseline, values, truth) for values in draws]

    healthy = outcomes(0)
    assert "changed" not in healthy
    assert healthy.count("clear") >= 9
    assert outcomes(0.35).count("changed") >= 9


def test_softening_is_found_when_less_damping_hides_it_from_the_amplitude(baseline, rng):
    assert outcome(baseline, TRUTH.values(rng, drop=0.35, damping=0.65)) == "changed"


def test_the_stated_detectable_loss_is_found(baseline, rng):
    loss = weigh(baseline, TRUTH.values(rng)).detectable_loss
    assert 0.1 < loss < 0.3
    records = [TRUTH.values(rng, 120, drop=(1 - np.sqrt(1 - loss), 0)) for _ in range(20)]
    assert [outcome(baseline, values) for values in records].count("changed") >= 19


@pytest.mark.parametrize("change", [{"wind": 5}, {"damping": 0.25}, {"damping": 4}, {"level": 0.003}, {"drop": -0.2}])
def test_what_whitening_cannot_take_out_is_never_damage(baseline, rng, change):
    assert {outcome(baseline, TRUTH.values(rng, **change)) for _ in range(4)} == {"cannot say"}


@pytest.mark.parametrize("pace", [1.3, 1.6, 1.85])
@pytest.mark.parametrize("reaches_ground", [0.0, 0.3])
def test_footfall_below_the_resonance_is_not_softening(baseline, rng, pace, reaches_ground):
    values = TRUTH.values(rng)
    phase = 2 * np.pi * np.cumsum(pace + rng.normal(0, 0.3, values.shape[1])) / 50
    values[:2] += np.outer([reaches_ground, 10], LEVEL * np.sin(phase))
    assert outcome(baseline, values) != "changed"
    softened = TRUTH.values(rng, drop=0.35)
    softened[:2] += np.outer([reaches_ground, 10], LEVEL * np.sin(phase))
    assert outcome(baseline, softened) == "changed"


def test_a_ground_that_falls_silent_below_the_resonance_is_not_softening(baseline, rng):
    values = TRUTH.values(rng, colour=lambda frequencies: 1 / (1 + (frequencies / 1.5) ** 60))
    assert outcome(baseline, values) == "cannot say"


def test_a_lower_mode_that_the_baseline_never_saw_is_not_softening(rng):
    truth = Truth()
    baseline = learnt(truth, colour=lambda frequencies: 1.0 * (frequencies > 3))
    assert np.all(baseline.fit.state["x_frequencies"] > 5)
    assert outcome(baseline, truth.values(rng), truth) == "cannot say"


def test_a_healthy_window_that_shows_another_mode_does_not_blind_the_baseline(baseline, rng):
    odd = kdme.observe(TRUTH.window(TRUTH.values(rng, colour=lambda frequencies: 1.0 * (frequencies > 3.5))))
    mixed = replace(baseline, fit=kdme.fit(TRUTH.building, [*baseline.observations, odd], {}))
    assert outcome(mixed, TRUTH.values(rng)) == "clear"


def test_softening_under_far_stronger_motion_must_be_larger_to_count(baseline, rng):
    assert outcome(baseline, TRUTH.values(rng, drop=0.15)) == "changed"
    assert outcome(baseline, TRUTH.values(rng, drop=0.15, level=100)) == "cannot say"


@pytest.mark.parametrize(("seconds", "rate"), [(60, 50), (95, 200), (1500, 20), (300, 62.5)])
def test_any_length_and_rate(baseline, rng, seconds, rate):
    assert outcome(baseline, TRUTH.values(rng, seconds, rate), rate=rate) == "clear"
    assert outcome(baseline, TRUTH.values(rng, seconds, rate, drop=0.35), rate=rate) == "changed"


def test_minutes_with_gaps_are_left_out(baseline, rng):
    values = TRUTH.values(rng)
    values[1, 4000:11000] = 0
    assert np.isnan(kdme.observe(TRUTH.window(values)).features[:, 0, 0]).sum() == 3
    assert outcome(baseline, values) == "clear"


def test_a_missing_direction_is_named_and_the_other_is_judged(baseline, rng):
    evidence = weigh(baseline, TRUTH.values(rng), without=["y5"])
    assert not evidence.changed
    assert "Nothing is known along y" in evidence.notes[0]
    assert "along x has fallen by 3" in weigh(baseline, TRUTH.values(rng, drop=0.35), without=["y0"]).notes[0]
    with pytest.raises(CannotSay, match="ground and roof"):
        weigh(baseline, TRUTH.values(rng), without=["x0", "y5"])


def test_only_the_time_after_an_earthquake_is_judged(baseline, rng):
    values = np.hstack([TRUTH.values(rng, 600), TRUTH.values(rng, 30, level=500), TRUTH.values(rng, 130, drop=0.35)])
    assert outcome(baseline, values, event=Event(600, 620, 630)) == "changed"
    with pytest.raises(CannotSay, match="after the earthquake"):
        weigh(baseline, values[:, : 660 * 50], event=Event(600, 620, 630))


def test_the_false_alarm_rate_moves_the_threshold_and_the_limit(baseline, rng):
    values = TRUTH.values(rng)
    lax, strict = (weigh(baseline, values, false_alarm_rate=rate) for rate in (0.01, 1e-6))
    assert lax.threshold < strict.threshold < np.inf
    assert lax.detectable_loss < strict.detectable_loss


@pytest.mark.parametrize("wind", [0, 6])
def test_learning_saving_and_assessing_whether_the_ground_or_the_wind_drives_the_building(rng, wind, tmp_path):
    def record(**conditions):
        return TRUTH.record(TRUTH.values(rng, wind=wind, **conditions))

    learned = afterquake.learn(TRUTH.building, [record(seconds=1800)], method="kdme", out=tmp_path / "baseline")
    assert ("x_mode" in learned.fit.state) == bool(wind)
    records = record(level=3), record(level=1 / 3), record(drop=(0, 0.35))
    verdicts = [afterquake.assess(tmp_path / "baseline", one).verdict for one in records]
    assert verdicts == ["no-damage-found", "no-damage-found", "damaged"]


def test_too_little_data_and_missing_sensors_are_refused():
    with pytest.raises(InputError, match=r"at least 20 minutes.*these hold 10"):
        learnt(TRUTH, windows=1)
    with pytest.raises(InputError, match=r"ground \(floor = 0\)"):
        kdme.fit(replace(TRUTH.building, sensors=TRUTH.building.sensors[1:3]), [], {})


def test_the_method_does_not_import_scikit_learn():
    script = "import sys, afterquake.methods.kdme; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_twisting_building_under_a_changing_mix_of_loads_is_cleared_and_its_softening_found(rng):
    structure = draw(7, "braces", 14, soil=False)
    instruments = instrument(structure, rng)

    def record(mix, weather=1.0):
        return ambient(structure.damaged(weather=weather), instruments, 600, rng, rate=25, mix=mix)

    baseline = afterquake.learn(instruments.building, [record([0.6, 0.3, 0.1]) for _ in range(3)], method="kdme")
    records = record([0.05, 0.8, 0.15]), record([0.9, 0.05, 0.05]), record([0.3, 0.5, 0.2], weather=0.6)
    verdicts = [afterquake.assess(baseline, one).verdict for one in records]
    assert verdicts == ["no-damage-found", "no-damage-found", "damaged"]
