"""Each condition of an all-clear: as properties of any building and record, and in the ways that it has failed."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import islice

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import afterquake
from afterquake.core.building import Building, Sensor
from afterquake.core.record import sensor_record
from benchmarks.suites.all_clear import motions
from tests.kit.cantilevers import RATE, Structure
from tests.kit.histories import linear, real_motions
from tests.kit.plane import synthetic_motion
from tests.mishaps import FILLS, between, gapped, pushed, starting_at, tone
from tests.ordeals import LIMIT, QUIET, Site, spoilt_records, strong_part, whole_records

CLEAR = "no-damage-found"
REFERENCES = ("modal", "cvae", "kdme", "none")
seeds, shares = st.integers(0, 10**6), st.floats(0, 1)


@cache
def any_site(number):
    return Site.drawn(np.random.default_rng([72, number]))


sites = st.integers(0, 5).map(any_site)


def motion_of(seed):
    rng = np.random.default_rng(seed)
    return np.array([synthetic_motion(rng, RATE) for _ in "xy"])


def shaken(site, drift=0.0067, seed=0, **settings):
    """The record, and the second of the ground's peak."""
    motion = motion_of(seed)
    return site.earthquake(np.random.default_rng(seed), motion, drift, **settings), QUIET + strong_part(motion)[-1]


@given(
    sites,
    seeds,
    st.booleans(),
    st.sampled_from(["end", "start", "gap", "some"]),
    st.sampled_from(FILLS),
    shares,
    shares,
)
def test_cutting_or_gapping_strong_motion_never_clears_it(site, seed, learnt, how, fill, one, other):
    rng, motion, reference = np.random.default_rng(seed), motion_of(seed), site.references()[not learnt]
    record = site.earthquake(rng, motion, LIMIT * rng.uniform(1.2, 3))
    assume(afterquake.assess(reference, record).verdict in ("inspect", "damaged"))
    sign, _, last, _ = QUIET + np.array(strong_part(motion))
    first, second = sorted(sign + (last - sign) * np.array([one, other]))
    rows = slice(None) if how == "gap" else rng.permutation(len(record.values))[:2]
    cuts = {"end": between(record, 0, first), "start": between(record, second)}
    assessment = afterquake.assess(reference, cuts.get(how) or gapped(record, first, second + 0.1, fill, rows))
    assert (assessment.verdict != CLEAR, assessment.failure) == (True, None)


@given(sites, seeds, shares, st.floats(0.1, 0.6), st.floats(0.1, 1))
def test_a_larger_loss_in_the_same_place_is_never_cleared(site, seed, height, loss, more):
    storey = 1 + int(height * (site.structure.building.storeys - 1))

    def verdict(lost):
        record = site.structure.record(300, np.random.default_rng(seed), losses=[(0, {storey: lost})])
        return afterquake.assess(site.baseline, record).verdict

    assume(verdict(loss) in ("damaged", "inspect"))
    assert verdict(loss + more * (0.95 - loss)) != CLEAR


CHECKS = ["screen.check_signals", "screen.find_event", "respond.find_lapses", "respond.out_of_scale"]
STEPS = [
    *("assess.window_of", "segments.track_modes", "segments.last_fall", "screen.check_shapes", "assess.spectrum_of"),
    *("assess.follow_stiffness", "doubts.fallen_beyond", "assess.method_named"),
]


def break_step(patch, step, error=RuntimeError):
    def broken(*_, **__):
        raise error("injected")

    module, name = step.split(".")
    patch.setattr(import_module(f"afterquake.pipeline.{module}"), name, broken)


@given(
    sites, seeds, st.sampled_from([*CHECKS, "respond.measure_shaking", *STEPS]), st.sampled_from([KeyError, ValueError])
)
def test_a_step_that_fails_is_never_an_all_clear(site, seed, step, error):
    record = shaken(site, 0.001, seed)[0]
    with pytest.MonkeyPatch.context() as patch:
        break_step(patch, step, error)
        assessment = afterquake.assess(site.baseline, record)
    assert (assessment.verdict != CLEAR, "injected" in assessment.reason) == (True, True)


@pytest.mark.parametrize("step", STEPS)
def test_the_drift_outlives_any_later_failure(site, step, monkeypatch):
    break_step(monkeypatch, step)
    assessment = afterquake.assess(site.baseline, shaken(site)[0])
    assert assessment.verdict == "inspect"
    assert max(drift.peak for drift in assessment.drifts) == pytest.approx(0.0067, rel=0.05)


@pytest.mark.parametrize("method", ["modal", "cvae", "kdme"])
@pytest.mark.parametrize("function", ["observe", "score"])
def test_a_method_that_fails_stops_no_batch(site, references, method, function, monkeypatch):
    monkeypatch.setattr(import_module(f"afterquake.methods.{method}"), function, lambda *_: 1 / 0)
    records = [shaken(site, drift, after=120)[0] for drift in (0.0067, 0.001)]
    assert [one.verdict for one in afterquake.assess_all(references[method], records)] == ["inspect", "inconclusive"]


def test_a_failure_outside_the_steps_stops_no_batch(site, monkeypatch):
    break_step(monkeypatch, "examination.decide")
    results = list(afterquake.assess_all(site.baseline, [shaken(site)[0]] * 2))
    assert [isinstance(one, afterquake.InputError) and "injected" in str(one) for one in results] == [True, True]


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda record, peak: between(record, 0, QUIET + 1), "ends at 61 s"),
        (lambda record, peak: between(record, 0, QUIET + 3), "ends at 63 s"),
        (lambda record, peak: between(record, peak + 6), "starts after"),
        (lambda record, peak: between(record, peak + 20), "starts after"),
        (lambda record, peak: between(record, peak + 5, peak + 11), "starts after"),
        (lambda record, peak: gapped(record, QUIET + 2, QUIET + 13), "gap in the shaking, from 62.0 to 73.0 s"),
        (lambda record, peak: gapped(record, QUIET - 5, QUIET + 15, "zeros"), "gap in the shaking"),
        (lambda record, peak: gapped(record, QUIET + 2, np.inf), "gap in the shaking"),
    ],
)
def test_shaking_that_was_not_seen_whole_is_named(site, references, reference, spoil, reason):
    assessment = afterquake.assess(references[reference], spoil(*shaken(site, after=300)))
    assert (assessment.verdict in ("inconclusive", "inspect"), assessment.failure) == (True, None)
    assert reason in assessment.reason
    assert not any(problem.excluded for problem in assessment.sensors)


def test_whole_records_of_real_earthquakes_are_cleared(site, data):
    rng = np.random.default_rng(73)
    motions = [ground for _, ground, rate in real_motions(data, every=7) if rate == RATE]
    verdicts = [
        afterquake.assess(reference, record).verdict
        for motion in motions
        for name, record in whole_records(site, rng, motion)
        for reference in site.references()[: 1 + (name != "ambient")]
    ]
    assert len(verdicts) > 30
    assert verdicts.count(CLEAR) >= 0.95 * len(verdicts)


@pytest.mark.parametrize(("window", "step"), [(100, 5), (60, 60), (40, 200)])
def test_a_window_is_judged_with_the_shaking_before_it(site, window, step):
    """The earthquake lies across the seam of two pieces that are read apart."""
    for drift, after in ((0.001, CLEAR), (0.0067, "inspect")):
        record = shaken(site, drift, before=596, after=220)[0]
        windows = list(afterquake.assess_all(site.baseline, between(record, 0, 850), window, step))
        assert {one.verdict for one in windows if one.end < 596} == {CLEAR}
        assert {one.verdict for one in windows if one.end > 630} == {after}
        assert CLEAR not in {one.verdict for one in windows if 597 < one.end < 606}


def test_windows_after_a_gap_in_the_shaking_are_not_cleared(site):
    record = gapped(shaken(site, after=400)[0], QUIET + 1, QUIET + 30)
    assert {one.verdict for one in afterquake.assess_all(site.baseline, record, 100)} == {"inconclusive"}


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize("size", [0.03, 0.3, 1.5])
def test_an_aftershock_near_the_end_is_judged_and_not_the_main_shock(site, references, reference, size):
    structure, main = site.structure, site.structure.drifting(motion_of(1)[0], 0.001)
    ground = starting_at(size * structure.drifting(motion_of(2)[0], 0.001), 350)
    ground[0, 6000:10000] += main
    record = structure.record(400, np.random.default_rng(74), ground=ground, losses=[(354, {2: 0.5})])
    assessment = afterquake.assess(references[reference], record)
    assert assessment.verdict == "damaged" if reference in ("modal", "cvae") else assessment.verdict != CLEAR


@pytest.mark.parametrize("method", ["modal", "cvae", "kdme"])
@pytest.mark.parametrize("left", [20, 60, 200])
def test_a_loss_late_in_a_file_is_not_averaged_away(site, references, method, left):
    record = site.structure.record(600, np.random.default_rng(75), losses=[(600 - left, {2: 0.4})])
    assessment = afterquake.assess(references[method], record)
    assert assessment.verdict != CLEAR
    if method == "modal":
        assert [(one.storey, one.loss) for one in assessment.storeys if one.damaged] == [
            (2, pytest.approx(0.4, abs=0.08))
        ]


def test_the_last_shock_of_a_long_record_is_judged_with_no_baseline(site):
    ground = starting_at(site.structure.drifting(motion_of(2)[0], 0.0005), 4000)
    ground[0, 6000:10000] += site.structure.drifting(motion_of(1)[0], 0.002)
    record = site.structure.record(7800, np.random.default_rng(76), ground=ground, losses=[(4004, {1: 0.6})])
    assert afterquake.assess(site.structure.building, record).verdict == "damaged"


@pytest.mark.parametrize("method", ["modal", "kdme"])
@pytest.mark.parametrize("seed", range(3))
def test_a_change_that_no_model_explains_is_not_cleared(method, seed):
    """One side of a twisting building softens, and its close modes mix."""
    rng = np.random.default_rng([77, seed])
    structure = Structure.drawn(rng, "twisting", 4, 3.5, [0, 2, 4])
    baseline = afterquake.learn(structure.building, [structure.record(600, rng) for _ in range(3)], method=method)
    losses = [(0, {1: 0.75, 2: 0.5})]
    assert structure.modes(losses[0][1])[0][0] < 0.92 * structure.modes()[0][0]
    for after in (0, 200):
        record = shaken(Site(structure, baseline), 0.001, before=20, after=after, losses=losses)[0]
        assert afterquake.assess(baseline, record).verdict in ("damaged", "inconclusive")


def test_a_direction_that_was_not_judged_is_not_cleared():
    rng = np.random.default_rng(78)
    structure = Structure.drawn(rng, "twisting", 3, 3.0)
    baseline = afterquake.learn(structure.building, structure.record(1800, rng), method="kdme")
    record = structure.record(600, rng)
    record.values[[sensor.channel for sensor in structure.building.sensors].index("F3y2")] = np.nan
    assessment = afterquake.assess(baseline, record)
    assert (assessment.verdict, "along y" in assessment.reason) == ("inconclusive", True)


@pytest.mark.parametrize("seed", [6, 22, 52])
def test_a_wall_building_that_the_model_fits_badly_is_cleared_on_its_own_files(seed):
    rng = np.random.default_rng(seed)
    storeys = int(rng.integers(4, 21))
    floors = (
        sorted({0, 1, storeys // 3 + 1, 2 * storeys // 3 + 1, storeys}) if seed % 4 < 2 else [0, storeys // 2, storeys]
    )
    structure = Structure.drawn(rng, "wall", storeys, 14 / storeys, floors)
    records = [structure.record(600, rng) for _ in range(3)]
    baseline = afterquake.learn(structure.building, records)
    assert {afterquake.assess(baseline, record).verdict for record in records} == {CLEAR}


def test_a_floor_that_bends_in_plan_is_judged_at_its_worst_sensor():
    ground = np.pad(motion_of(3)[0], 2000)
    walls, middle = (linear(ground, RATE, 1, frequency).acceleration[1] for frequency in (12.0, 1.5))
    true = np.abs(linear(ground, RATE, 1, 1.5).displacement[1]).max() / 3.0
    places = (("G", 0, 0.0), ("S", 1, -30.0), ("M", 1, 0.0), ("N", 1, 30.0))
    sensors = tuple(Sensor(name, floor, position=(0.0, y)) for name, floor, y in places)
    building = Building("Shed", 1, sensors, (3.0,), drift_limit=(0.6 * true,))
    values = np.array([ground, walls, middle, walls]) + np.random.default_rng(0).normal(0, 1e-4, (4, len(ground)))
    assessment = afterquake.assess(building, sensor_record("shed", building, values, RATE))
    assert (assessment.verdict, assessment.drifts[0].peak) == ("inspect", pytest.approx(true, rel=0.05))


def test_a_sensor_lost_near_the_limit_leaves_the_drift_in_doubt(site):
    for drift, verdict in ((0.003, "inconclusive"), (0.001, CLEAR)):
        record = shaken(site, drift)[0]
        lacking = replace(record, channels=record.channels[:-1], values=record.values[:-1])
        assert afterquake.assess(site.baseline, lacking).verdict == verdict


@pytest.mark.filterwarnings("error")
@given(seeds, st.sampled_from([0.96, 1.04]), st.integers(0, 2), st.floats(0, 0.02), st.floats(1.5, 30))
def test_a_wandering_tone_beside_a_mode_breaks_no_step(site, seed, ratio, mode, wander, times):
    rng, structure = np.random.default_rng(seed), site.structure
    force = tone(rng, 120, ratio * structure.modes()[0][mode] / (2 * np.pi), wander)
    assert afterquake.assess(site.baseline, pushed(structure, 120, rng, 4, force, times)).failure is None


def test_with_no_baseline_a_fall_too_far_to_follow_is_not_cleared(site):
    for seed in range(6):
        peak = shaken(site, seed=seed)[1]
        for loss in (0.3, 0.92, 0.97):
            record = shaken(site, 0.0003, seed, losses=[(peak - 1, {1: loss, 2: loss})])[0]
            assert afterquake.assess(site.structure.building, record).verdict != CLEAR


def test_a_fragment_at_the_end_of_a_file_is_no_sign_of_damage(site):
    record = shaken(site)[0]
    verdicts = {afterquake.assess(site.baseline, between(record, 0, QUIET + t)).verdict for t in np.arange(1, 8, 0.5)}
    assert verdicts <= {"inconclusive", "inspect"}


def test_a_loss_after_the_floors_peak_in_an_aftershock_shows_in_its_coda(data):
    # The aftershock holds the building in both states, so that the ground explains only its coda.
    rng, motion = np.random.default_rng(2082), next(islice(motions(), 82, None))
    site = Site.drawn(rng)
    record = dict(spoilt_records(site, rng, motion))["a loss in an aftershock"]
    assert afterquake.assess(site.baseline, record).verdict == "damaged"
