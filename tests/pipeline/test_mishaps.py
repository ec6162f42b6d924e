"""Records that a logger or a spreadsheet spoilt, and what an all-clear says of the faults that leave no sign."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import afterquake
from afterquake.core.building import Isolation, Sensor
from afterquake.core.evidence import Evidence, Scores
from afterquake.core.hazus import GRAVITY
from afterquake.core.record import sensor_record
from afterquake.pipeline.assess import examine
from afterquake.pipeline.screen import screen
from tests import kit
from tests.kit.cantilevers import RATE, Structure
from tests.mishaps import overflowed, turned, without_rows
from tests.ordeals import LIMIT, QUIET, Site, strong_part
from tests.pipeline.test_all_clear import CLEAR, any_site, motion_of, seeds, shaken, shares, sites


def spoilt(record, change):
    return replace(record, values=change(record.values.copy()))


@pytest.mark.parametrize("learnt", [True, False])
@pytest.mark.parametrize("first", [QUIET - 10, QUIET + 1.5])
def test_rows_deleted_from_the_shaking_are_a_gap(site, learnt, first):
    record = without_rows(shaken(site)[0], first, QUIET + strong_part(motion_of(0))[2] + 2)
    assessment = afterquake.assess(site.references()[not learnt], record)
    assert (assessment.verdict, "a gap in the shaking" in assessment.reason) == ("inconclusive", True)
    assert f"F0 jumps at {first:.1f} s" in assessment.sensors[0].detail


@given(sites, seeds, st.booleans(), shares, shares)
def test_deleting_the_strong_motion_never_clears_it(site, seed, learnt, one, other):
    """The cut starts in the quiet or as the shaking builds, and the floors are still ringing where it ends."""
    motion = kit.real_motion(seed)
    _, first, last, _ = QUIET + np.array(strong_part(motion))
    record = site.earthquake(np.random.default_rng(seed), motion, 2 * LIMIT)
    assessment = afterquake.assess(
        site.references()[not learnt], without_rows(record, first - 10 * one, last + 8 * other)
    )
    assert (assessment.verdict != CLEAR, assessment.failure) == (True, None)


def test_floors_that_ring_with_no_cause_are_not_taken_for_a_blow(site):
    motion = motion_of(0)[:, : round(8 * RATE)]
    record = site.earthquake(np.random.default_rng(0), motion, 2 * LIMIT)
    assessment = afterquake.assess(site.baseline, without_rows(record, QUIET - 1, QUIET + 10))
    assert (assessment.verdict, "a gap in the shaking" in assessment.reason) == ("inconclusive", True)


@pytest.mark.parametrize("end", np.arange(10, 10.5, 0.1))
def test_ringing_with_no_cause_shows_in_a_wall_whose_first_floor_hardly_moves(end):
    rng = np.random.default_rng(17)
    site = Site(Structure.drawn(rng, "wall", 12, 0.9, [0, 1, 6, 12]), None)
    record = site.earthquake(rng, motion_of(0)[:, : round(8 * RATE)], LIMIT)
    assert screen(without_rows(record, QUIET - 1, QUIET + end), site.structure.building).splices


@pytest.mark.parametrize("seed", range(4))
def test_a_knock_or_a_sudden_loss_in_the_shaking_is_no_deleted_row(site, seed):
    knocked, peak = shaken(site, seed=seed)
    knocked.values[-1, round(peak * RATE) :][:4] += 20, -15, 10, -5
    for record in (knocked, shaken(site, seed=seed, losses=[(peak, {2: 0.5})])[0]):
        assert not screen(record, site.structure.building).splices


@pytest.mark.parametrize("share", [0.9, 0.6, 0.3])
def test_a_sensor_that_overflowed_is_left_out(site, share):
    whole = site.earthquake(np.random.default_rng(0), kit.real_motion(5), 0.0015)
    record = overflowed(whole, share)
    assessment = afterquake.assess(site.baseline, record)
    wrapped = {f"F{floor}" for floor in np.flatnonzero(np.ptp(record.values - whole.values, axis=1) > 0.1)}
    assert {one.channel for one in assessment.sensors if "overflowed" in one.detail} == wrapped != set()
    assert assessment.verdict in (CLEAR, "inconclusive")


@pytest.mark.parametrize(("floor", "degrees"), [(0, 30), (2, -15), (4, 90)])
@pytest.mark.parametrize("late", [True, False])
def test_a_sensor_that_turned_is_left_out(floor, degrees, late):
    rng, motion = np.random.default_rng(89), kit.real_motion(7)
    structure = kit.draw(89, "frames", 4, soil=False)
    instruments = kit.instrument(structure, rng, "every", pattern="xy")
    whole = kit.earthquake(structure, motion, drift=0.0015).record(instruments, rng, quiet=10)
    record = turned(whole, [2 * floor, 2 * floor + 1], 10 + strong_part(motion)[-1] if late else -1, degrees)
    assessment = afterquake.assess(instruments.building, record)
    assert assessment.verdict in (CLEAR, "inconclusive")
    if late:
        assert {one.channel for one in assessment.sensors} == {f"F{floor}x", f"F{floor}y"}


def test_an_isolated_building_under_a_jolt_is_cleared():
    rng = np.random.default_rng(141)
    structure = kit.draw(141, storeys=6, feature="isolation")
    instruments = kit.instrument(structure, rng, pattern="x").telling(isolation=Isolation(1))
    baseline = afterquake.learn(instruments.building, [kit.ambient(structure, instruments, 600, rng) for _ in range(2)])
    response = kit.earthquake(structure, kit.real_motion(41), drift=0.001)
    for quiet in (0, 40):
        assert afterquake.assess(baseline, response.record(instruments, rng, quiet=quiet)).verdict == CLEAR


def test_a_jolt_in_a_real_ground_motion_is_no_deleted_row():
    rng = np.random.default_rng(88)
    structure = kit.draw(141, storeys=6, feature="isolation")
    for floors, pattern in (("agency", "x"), ([6], "x")):
        instruments = kit.instrument(structure, rng, floors, pattern=pattern, base="xyy")
        record = kit.earthquake(structure, kit.real_motion(41), drift=0.001).record(instruments, rng)
        assert "gapped" not in {one.problem for one in screen(record, instruments.building).problems}


def test_rows_deleted_from_the_quiet_cost_nothing(site):
    assert afterquake.assess(site.baseline, without_rows(shaken(site, 0.001)[0], 10, 20)).verdict == CLEAR


@pytest.mark.parametrize("learnt", [True, False])
def test_a_filter_that_removed_the_first_mode_is_named(site, learnt):
    healthy = site.structure.record(900, np.random.default_rng(87))
    reference = afterquake.learn(site.structure.building, healthy) if learnt else site.structure.building

    def high_passed(corner, drift):
        sections = signal.butter(4, corner, "highpass", fs=RATE, output="sos")
        record = spoilt(shaken(site, drift)[0], lambda values: signal.sosfiltfilt(sections, values))
        return afterquake.assess(reference, record)

    assert (high_passed(3.0, 0.008).verdict, high_passed(0.3, 0.002).verdict) == ("inconclusive", CLEAR)
    assert "a filter has probably removed" in high_passed(3.0, 0.008).reason


def test_floors_that_share_a_wrong_scale_do_not_outvote_the_ground(site):
    scales = np.array([[1, *[1 / GRAVITY] * 4]]).T
    strong, weak = (spoilt(shaken(site, drift)[0], lambda values: scales * values) for drift in (0.008, 0.001))
    assessment = afterquake.assess(site.baseline, strong)
    assert (assessment.verdict, "F0 and the floors disagree" in assessment.reason) == ("inconclusive", True)
    assert afterquake.assess(site.baseline, weak).verdict == CLEAR


@pytest.mark.parametrize("rows", [[4, 4, 4, 4, 4], [0, 1, 2, 3, 3]])
def test_one_sensor_under_two_names_is_left_out(site, rows):
    assessment = afterquake.assess(site.baseline, spoilt(shaken(site)[0], lambda values: values[rows]))
    assert assessment.verdict != CLEAR
    copies = {f"F{floor}": "copied" for floor, row in enumerate(rows) if row == rows[-1]}
    assert {one.channel: one.problem for one in assessment.sensors} == copies


def test_gravity_on_a_vertical_sensor_gives_away_a_file_in_g(site):
    building = replace(site.structure.building, sensors=(*site.structure.building.sensors, Sensor("Z", 0, "z")))
    for scale, verdict in ((1 / GRAVITY, "inconclusive"), (1.0, "inspect")):
        values = shaken(site)[0].values
        values = np.vstack([values, GRAVITY + 0.3 * values[0, ::-1]]) * scale
        assessment = afterquake.assess(building, sensor_record("record", building, values, RATE))
        assert (assessment.verdict, "probably in g" in assessment.reason) == (verdict, scale < 1)


def test_an_all_clear_states_the_units_and_the_rate_that_it_took_on_trust(site):
    building = replace(site.structure.building, units="m/s2", sample_rate=RATE)
    record = shaken(site, 0.002)[0]
    reason = afterquake.assess(building, record.values.T).reason
    assert "read as accelerations in m/s2; if it is in g, the shaking passed a limit." in reason
    assert "read at 100 Hz; if the rate is half that, the drift passed its limit." in reason
    assert afterquake.assess(replace(building, units="g"), record.values.T).verdict != CLEAR
    assert afterquake.assess(replace(building, sample_rate=RATE / 2), record.values.T).verdict != CLEAR
    assert "; if" not in afterquake.assess(building, record.values.T / 8).reason
    assert "The file states no" not in afterquake.assess(building, record).reason


def test_a_loss_after_the_shaking_is_seen_with_no_baseline_but_for_the_stated_seconds(site):
    building = site.structure.building
    for seed in range(4):
        record = shaken(site, 0.001, seed, after=120)[0]
        late = float(re.search(r"in its last (\d+) s", afterquake.assess(building, record).reason)[1])
        losses = [(record.duration - late, dict.fromkeys(range(1, 5), 0.17))]
        assert afterquake.assess(building, shaken(site, 0.001, seed, after=120, losses=losses)[0]).verdict != CLEAR


def test_an_all_clear_with_no_baseline_owns_to_the_fall_that_it_allowed(site):
    losses = [(shaken(site)[1], dict.fromkeys(range(1, 5), 0.1))]
    assessment = afterquake.assess(site.structure.building, shaken(site, 0.001, losses=losses)[0])
    assert (assessment.verdict, "frequency fell by 5%" in assessment.reason) == (CLEAR, True)


@pytest.mark.parametrize(("kind", "floors"), [("frame", [6]), ("wall", [0, 6])])
def test_the_loss_in_one_storey_that_an_all_clear_admits_is_not_cleared(kind, floors):
    rng = np.random.default_rng(85)
    structure = Structure.drawn(rng, kind, 6, 1.8, floors)
    baseline = afterquake.learn(structure.building, structure.record(1200, rng))
    admitted = int(re.search(r"up to (\d+)% of its", afterquake.assess(baseline, structure.record(300, rng)).reason)[1])
    for storey in (1, 2):
        record = structure.record(300, rng, losses=[(0, {storey: admitted / 100})])
        assert afterquake.assess(baseline, record).verdict != CLEAR


def test_an_all_clear_says_why_one_storey_shows_sooner_than_all(site):
    reason = afterquake.assess(site.baseline, site.structure.record(300, np.random.default_rng(0))).reason
    one, every = re.search(r"up to (\d+)% of its .* harder to tell from weather: (\d+)% would", reason).groups()
    assert int(one) <= int(every)


def test_the_record_s_own_start_does_not_overrule_shapes_that_changed():
    site = any_site(0)
    examination = examine(shaken(site, 0.001)[0], site.baseline)
    for changed, verdict in ((False, CLEAR), (True, "inconclusive")):
        evidence = Evidence(0.0, 10.0, 0.1, cannot_say="It cannot say.", shapes_changed=changed)
        assert replace(examination, scores=Scores(lambda _, given=evidence: given)).at(0.002).verdict == verdict


def test_only_the_isolators_own_modes_may_fall():
    rng = np.random.default_rng(86)
    structure = kit.draw(86, "frames", 6, soil=False, feature="isolation")
    instruments = kit.instrument(structure, rng, pattern="x").telling(isolation=Isolation(1))
    baseline = afterquake.learn(instruments.building, [kit.ambient(structure, instruments, 600, rng) for _ in range(2)])

    def doubt(*storeys):
        state = structure.damaged(*(kit.Damage(storey, "x", None, 0.4) for storey in storeys))
        return examine(kit.ambient(state, instruments, 600, rng), baseline).doubts.unexplained

    assert doubt(1) is None
    assert f"at {baseline.modes[1].frequency:.3g} Hz" in doubt(2, 3, 4)
