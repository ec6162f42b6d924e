"""Small versions of the benchmarks."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Sensor
from tests import trials
from tests.kit.plane import Truth, frame_building, shear_building, synthetic_motion, twisting_truth


@pytest.mark.parametrize(("seed", "minutes"), [(500, 20), (505, 20), (509, 20), (502, 1)])
def test_a_storey_is_named_and_measured(seed, minutes):
    outcomes = trials.storey_trial(seed, healthy=3, damaged=2, minutes=minutes)
    assert all(outcome.cleared for outcome in outcomes[:3])
    assert all(outcome.storey_named and outcome.storey_error < 0.03 for outcome in outcomes[3:])


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(510)
    truth = Truth.drawn(frame_building(), rng)
    return truth, trials.learnt(truth, rng, minutes=40)


@pytest.mark.parametrize("losses", [{"C3-1": 0.5}, {"C1-1": 0.5, "C3-3": 0.5, "C5-5": 0.5}, {"B2-2": 0.4}])
def test_members_are_named_and_measured(frame, losses):
    truth, baseline = frame
    outcome = trials.outcome(baseline, truth, 328, np.random.default_rng(1), losses)
    assert outcome.members_on_top
    assert outcome.member_error("CB") < 0.007
    assert all(member.probability > 0.9 for member, loss in outcome.members() if loss)


def test_a_slight_loss_that_only_the_high_modes_show_is_found_where_every_joint_is_watched(frame):
    (truth, baseline), rng = frame, np.random.default_rng(5)
    assert all(trials.outcome(baseline, truth, 328, rng, {name: 0.2}).damaged for name in ("C2-2", "C5-3"))


def test_other_loads_raise_no_alarm_where_every_joint_is_watched(frame):
    (truth, baseline), rng = frame, np.random.default_rng(6)
    for count in range(1, 7):
        record = replace(truth, loaded=rng.choice(30, count, replace=False)).ambient(328, rng)
        assert afterquake.assess(baseline, record).verdict != "damaged"


def test_a_third_mode_that_few_sensors_part_from_its_neighbours_may_carry_an_alarm():
    outcomes = trials.member_trial(4, damaged=10, sensors=5, minutes=30)
    assert sum(outcome.damaged for outcome in outcomes) >= 4


def test_damage_done_by_an_earthquake_is_placed_with_no_ground_sensor(frame):
    (truth, baseline), rng = frame, np.random.default_rng(2)
    record = truth.earthquake(synthetic_motion(rng, truth.rate, 0.3), rng, quiet=140, damage={"C4-2": 0.5})
    assert trials.Outcome(afterquake.assess(baseline, record), {"C4-2": 0.5}).members_on_top


def test_widespread_damage_is_said_so_and_its_storeys_are_right(frame):
    (truth, baseline), rng = frame, np.random.default_rng(3)
    losses = {f"C{line}-{storey}": rng.uniform(0.1, 0.4) for line in range(1, 7) for storey in (1, 2)}
    assessment = trials.outcome(baseline, truth, 328, rng, losses).assessment
    expected = [np.mean([losses.get(f"C{line}-{storey}", 0) for line in range(1, 7)]) for storey in range(1, 6)]
    assert "widespread" in assessment.reason
    assert [storey.loss for storey in assessment.storeys] == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize(("floor", "factor"), [(5, 1.2), (3, 1.5)])
def test_added_mass_is_not_passed_off_as_damage_to_members(frame, floor, factor):
    truth, baseline = frame
    loaded = replace(truth, model=truth.model.scaled(masses=np.where(truth.model.floors == floor, factor, 1)))
    assert (
        "No damage of the building's model explains"
        in afterquake.assess(baseline, loaded.ambient(328, np.random.default_rng(4))).reason
    )


def test_a_sensor_a_floor_names_the_columns_it_cannot_tell_apart():
    rng, building = np.random.default_rng(511), frame_building()
    truth = Truth.drawn(replace(building, sensors=tuple(s for s in building.sensors if s.line == 1)), rng)
    outcome = trials.outcome(trials.learnt(truth, rng, 30), truth, 600, rng, {"C3-1": 0.6})
    assert outcome.members_grouped
    first, second = outcome.assessment.members[:2]
    assert second.name in first.alike
    assert first.probability < 0.95


def test_storeys_between_sensors_are_judged_together():
    rng = np.random.default_rng(512)
    truth = Truth.drawn(shear_building(10, [3, 7, 10]), rng, error=0.02)
    storeys = trials.outcome(trials.learnt(truth, rng, 20), truth, 600, rng, {5: 0.4}).assessment.storeys
    assert [(s.storey, s.through, s.damaged) for s in storeys] == [(1, 3, False), (4, 7, True), (8, 10, False)]
    assert storeys[1].loss == pytest.approx(1 - 4 / (3 + 1 / 0.6), abs=0.03)


def test_a_twisting_building_is_judged_by_direction():
    rng = np.random.default_rng(513)
    truth = twisting_truth(3, rng)
    baseline = trials.learnt(truth, rng, 20)
    assert trials.outcome(baseline, truth, 600, rng, {}).cleared
    for losses, expected in (({"W2-2": 0.3, "W3-2": 0.3}, (2, "y")), ({"W0-1": 0.5}, (1, "x"))):
        assessment = trials.outcome(baseline, truth, 600, rng, losses).assessment
        assert [(s.storey, s.direction) for s in assessment.storeys if s.damaged] == [expected]
        assert not assessment.sensors


@pytest.mark.parametrize(("frame", "softening"), [(False, 0.15), (True, 0.0)])
def test_earthquakes_alone_teach_the_building(frame, softening):
    rng = np.random.default_rng(514)
    healthy, stronger = (
        [synthetic_motion(rng, 50, peak * rng.uniform(0.5, 2)) for _ in range(n)] for peak, n in ((0.3, 10), (1.2, 2))
    )
    outcomes = trials.earthquake_trial(511, healthy, stronger, (0, 0.25), softening, frame)
    assert all(outcome.cleared for outcome in outcomes[:2])
    assert all(outcome.storey_named for outcome in outcomes[2:])


def test_each_sensor_fault_is_named_and_worked_around():
    for fault, channels, outcome in trials.fault_trial(515, minutes=20):
        assert {(p.channel, p.problem) for p in outcome.assessment.sensors} == {(name, fault) for name in channels}
        assert outcome.storey_named if outcome.losses else outcome.cleared, fault


def test_the_ncree_frame(data):
    folder = data / "damage" / "ncree-frame"
    building = afterquake.read_building("examples/ncree-frame.toml")
    intact = afterquake.read(folder / "Case1.xlsx", building)
    cut = afterquake.assess(afterquake.learn(building, intact), folder / "Case8.xlsx")
    assert cut.verdict == "damaged"
    assert {storey.storey for storey in sorted(cut.storeys, key=lambda storey: -storey.loss)[:2]} == {1, 2}
    halves = [replace(intact, values=half) for half in np.split(intact.values, 2, axis=1)]
    for one, other in (halves, halves[::-1]):
        assert afterquake.assess(afterquake.learn(building, one), other).verdict == "no-damage-found"


def test_few_sensors_raise_no_alarm_when_the_load_changes():
    rng = np.random.default_rng(516)
    truth = Truth.drawn(shear_building(12, [4, 8, 12]), rng)
    baseline = trials.learnt(truth, rng, 20)
    for loaded, by_ground in ((truth.loaded, True), (truth.loaded[-1:], False), (truth.loaded[:1], False)):
        for _ in range(3):
            record = replace(truth, loaded=loaded).ambient(600, rng, by_ground=by_ground)
            assert afterquake.assess(baseline, record).verdict != "damaged"


@pytest.mark.parametrize(("losses", "damaged"), [({1: -0.15}, []), ({1: -0.15, 4: 0.25}, [4]), ({6: 0.8}, [6])])
def test_a_stiffer_storey_is_no_loss_in_the_others_and_a_ruined_one_is_no_mass(losses, damaged):
    rng = np.random.default_rng(517)
    truth = Truth.drawn(shear_building(6), rng)
    assessment = trials.outcome(trials.learnt(truth, rng, 10), truth, 600, rng, losses).assessment
    assert assessment.verdict == ("damaged" if damaged else "no-damage-found")
    assert [storey.storey for storey in assessment.storeys if storey.damaged] == damaged


def test_an_isolated_building_with_few_sensors():
    rng = np.random.default_rng(518)
    truth = Truth.drawn(shear_building(6, [1, 3, 6]), rng).damaged({1: 0.97})
    baseline = trials.learnt(truth, rng, 20)
    assert trials.outcome(baseline, truth, 600, rng, {2: 0.3}).storey_named
    assert trials.outcome(baseline, truth, 600, rng, {1: 0.7}).storey_named


def test_a_direction_whose_sensors_are_dead_is_neither_cleared_nor_condemned():
    rng = np.random.default_rng(519)
    truth = twisting_truth(3, rng)
    record = truth.ambient(300, rng)
    record.values[2::3] = 0
    assert afterquake.assess(trials.learnt(truth, rng, 10), record).verdict == "inconclusive"


def test_a_roof_sensor_each_way_finds_a_loss_though_the_directions_share_their_peaks():
    rng = np.random.default_rng(520)
    truth = replace(Truth.drawn(shear_building(4, [4]), rng), damping=0.05)
    building = replace(truth.building, sensors=(Sensor("x", 4), Sensor("y", 4, "y")))

    def both_ways(seconds, losses):
        return np.vstack([truth.damaged(losses, overall).ambient(seconds, rng).values for overall in (1.0, 1.03)]).T

    baseline = afterquake.learn(replace(building, units="m/s2", sample_rate=50), both_ways(1200, {}))
    assert afterquake.assess(baseline, both_ways(600, {})).verdict == "no-damage-found"
    assert afterquake.assess(baseline, both_ways(600, {1: 0.4})).verdict == "damaged"


def test_heavy_losses_in_beams_blame_no_other_member_though_the_high_modes_coincide():
    for outcome in trials.member_trial(1020, damaged=6, kind="beam"):
        assert [member.name for member, loss in outcome.members() if member.probability >= 0.9 and not loss] == []
