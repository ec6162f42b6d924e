from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Building, Sensor
from afterquake.core.record import Channel, Record
from afterquake.pipeline.change_point import lasting_step
from afterquake.pipeline.match import match_channels
from tests.kit.plane import Truth, shear_building, synthetic_motion

TRUTH = replace(Truth.drawn(shear_building(4, range(5)), np.random.default_rng(30)), noise=0.01)
SOFTER = dict.fromkeys(range(1, 5), 0.5)


def earthquake(peak, **settings):
    rng = np.random.default_rng(31)
    return TRUTH.earthquake(synthetic_motion(rng, 50, peak), rng, quiet=20, **settings)


@pytest.mark.parametrize(
    ("peak", "settings", "verdict"),
    [
        (0.3, {}, "no-damage-found"),
        (0.7, {"softening": 0.15}, "no-damage-found"),
        (0.3, {"damage": SOFTER}, "inspect"),
        (9.0, {}, "inspect"),
        (9.0, {"damage": SOFTER}, "damaged"),
    ],
)
def test_with_no_baseline_damage_takes_both_a_lasting_drop_and_drift(peak, settings, verdict):
    assert afterquake.assess(TRUTH.building, earthquake(peak, **settings)).verdict == verdict


def test_ambient_vibration_with_no_baseline_settles_nothing():
    assert afterquake.assess(TRUTH.building, TRUTH.ambient(100, np.random.default_rng(0))).verdict == "inconclusive"


@pytest.fixture(scope="module")
def baseline():
    return afterquake.learn(TRUTH.building, TRUTH.ambient(900, np.random.default_rng(32)))


def test_drift_past_the_limit_is_inspected_though_nothing_changed(baseline):
    assert afterquake.assess(baseline, earthquake(9.0)).verdict == "inspect"


def test_strong_shaking_with_no_ground_sensor_is_not_cleared(baseline):
    record = earthquake(9.0)
    assessment = afterquake.assess(
        baseline, replace(record, channels=record.channels[-2:] + record.channels[1:2], values=record.values[[3, 4, 1]])
    )
    assert assessment.verdict in ("inspect", "inconclusive")


def test_ambient_vibration_before_an_earthquake_does_not_speak_for_after(baseline):
    rng = np.random.default_rng(33)
    quake = TRUTH.earthquake(synthetic_motion(rng, 50, 0.3), rng, damage={2: 0.3})
    assessment = afterquake.assess(baseline, TRUTH.record(np.hstack([TRUTH.ambient(500, rng).values, quake.values])))
    assert [storey.storey for storey in assessment.storeys if storey.damaged] == [2]


@pytest.mark.parametrize(
    ("overall", "losses", "verdict"), [(1.2, {}, "no-damage-found"), (1.2, {3: 0.2}, "damaged"), (0.8, {}, "damaged")]
)
def test_frost_is_no_damage_and_hides_none(baseline, overall, losses, verdict):
    record = TRUTH.damaged(losses, overall).ambient(300, np.random.default_rng(34))
    assert afterquake.assess(baseline, record).verdict == verdict


def test_a_temperature_channel_explains_what_the_cold_does():
    building, rng = replace(TRUTH.building, temperature_channel="T"), np.random.default_rng(35)

    def at(temperature, overall=1.0):
        record = TRUTH.damaged({}, overall * (1 - 0.008 * temperature)).ambient(100, rng)
        values = np.vstack([record.values, np.full(5000, temperature)])
        return replace(record, channels=(*record.channels, Channel("T", "degC")), values=values)

    learnt = afterquake.learn(building, [at(temperature) for temperature in rng.uniform(-10, 30, 16)])
    assert afterquake.assess(learnt, at(28.0)).verdict == "no-damage-found"
    assert afterquake.assess(learnt, at(-8.0, overall=0.8)).verdict == "damaged"


def test_an_oblique_pair_is_turned_onto_the_axes():
    building = Building("b", 1, (Sensor("a", 1, "x", 30.0), Sensor("b", 1, "y", 210.0)))
    motion = np.random.default_rng(0).normal(size=(2, 50))
    headings = np.radians([30, 300])
    values = np.column_stack([np.cos(headings), np.sin(headings)]) @ motion
    record = Record("r", (Channel("a", "m/s2"), Channel("b", "m/s2")), values, 50.0)
    assert match_channels(record, building).acceleration == pytest.approx(motion)


def test_higher_modes_that_were_mistaken_are_no_step():
    frequencies = np.random.default_rng(0).normal(1, 0.002, (6, 8)) * np.arange(1, 9)
    frequencies[4:, 5:7] *= 0.9
    assert lasting_step(frequencies.tolist(), None) is None


def test_a_passing_frost_is_no_step():
    frequencies = np.random.default_rng(0).normal(1, 0.004, (60, 2)) * [1, 3]
    frequencies[20:30] *= 1.08
    assert lasting_step(frequencies.tolist(), None) is None
    frequencies[20:30] /= 1.08
    frequencies[40:] *= 0.95
    assert lasting_step(frequencies.tolist(), None) == (pytest.approx(40, abs=1), pytest.approx(-0.05, abs=0.005))
