"""Records of many hours, which are never held whole."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake import progress
from tests.kit.plane import Truth, shear_building, synthetic_motion

TRUTH = replace(Truth.drawn(shear_building(3, range(4)), np.random.default_rng(50)), noise=0.02)
HOURS, RATE = 3, 50


@pytest.fixture(scope="module")
def baseline():
    return afterquake.learn(TRUTH.building, TRUTH.ambient(1200, np.random.default_rng(0)))


def long_record(shocks=(), loss=0.0):
    """Offsets that drift, earthquakes by their second and peak, and a loss in storey 2 that the first one causes."""
    rng = np.random.default_rng(51)
    broken = TRUTH.damaged({2: loss})
    values = broken.ambient(HOURS * 3600, rng).values
    for second, peak in shocks:
        motion = synthetic_motion(np.random.default_rng(7), RATE, peak)
        shaking = replace(TRUTH, noise=0.0).earthquake(motion, rng, damage={2: loss} if loss else None)
        values[:, second * RATE :][:, : shaking.values.shape[1]] += shaking.values
    if shocks:
        values[:, : shocks[0][0] * RATE] = TRUTH.ambient(shocks[0][0], rng).values
    return TRUTH.record(values + np.outer([1, -2, 3, 1], np.linspace(0, 0.02, values.shape[1])))


def test_an_ambient_record_is_judged_by_its_end(baseline):
    assessment = afterquake.assess(baseline, long_record())
    assert (assessment.verdict, assessment.end, assessment.shaking) == ("no-damage-found", HOURS * 3600, None)
    assert "--window" in assessment.unseen[-1]


@pytest.mark.parametrize("second", [5, 1795, 3000, 8100, 9000, 10700])
def test_the_strongest_earthquake_is_measured_wherever_it_falls(baseline, second):
    assessment = afterquake.assess(baseline, long_record([(second, 16.0), (5000, 0.5)]))
    motion = synthetic_motion(np.random.default_rng(7), RATE, 16.0)
    alone = afterquake.assess(baseline, replace(TRUTH, noise=1e-3).earthquake(motion, np.random.default_rng(1)))
    assert (alone.verdict, assessment.verdict, assessment.sensors) == ("inspect", "inspect", ())
    assert assessment.start + assessment.shaking.event.onset == pytest.approx(second, abs=5)
    assert assessment.shaking.event.end - assessment.shaking.event.onset < 200
    assert [one.peak for one in assessment.drifts] == pytest.approx([one.peak for one in alone.drifts], rel=0.03)


def test_damage_comes_with_the_earthquake_that_did_it(baseline):
    assessment = afterquake.assess(baseline, long_record([(2000, 2.0)], loss=0.3))
    assert assessment.verdict == "damaged"
    assert [storey.loss for storey in assessment.storeys] == pytest.approx([0, 0.3, 0], abs=0.03)
    assert assessment.drifts


def test_with_no_baseline_the_earthquake_speaks_for_itself():
    assert afterquake.assess(TRUTH.building, long_record([(2000, 0.5)])).verdict == "no-damage-found"
    assert afterquake.assess(TRUTH.building, long_record([(2000, 16.0)], loss=0.7)).verdict == "damaged"


def test_memory_does_not_grow_with_the_record(baseline):
    record = TRUTH.record(np.tile(TRUTH.ambient(3600, np.random.default_rng(2)).values, 12))
    tracemalloc.start()
    afterquake.assess(baseline, record)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < record.values.nbytes / 2


def test_learning_says_how_many_windows_are_to_come(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LOG_LINES", -1)
    afterquake.learn(TRUTH.building, TRUTH.ambient(1000, np.random.default_rng(3)))
    assert capsys.readouterr().err.splitlines() == [f"Learning: {done} of 3" for done in (1, 2, 3)]


def test_days_of_ambient_vibration_are_sampled_and_their_earthquake_is_still_learnt(monkeypatch):
    monkeypatch.setattr("afterquake.pipeline.thinning.ENOUGH_WINDOWS", 5)
    rng = np.random.default_rng(90)
    truth = Truth.drawn(shear_building(3, range(4)), rng)
    record = truth.ambient(20 * 300, rng)
    shaking = truth.earthquake(synthetic_motion(rng, truth.rate, 0.1), rng).values
    record.values[:, round(14.2 * 300 * truth.rate) :][:, : shaking.shape[1]] += shaking
    baseline = afterquake.learn(truth.building, record)
    assert len(baseline.observations) < 14
    assert sum(bool(each.details["shaken"].any()) for each in baseline.observations) == 1
    assert baseline.seconds == pytest.approx(20 * 300)
