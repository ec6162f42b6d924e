"""What people, machines and loggers do to the records of a healthy building."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from tests import kit
from tests.live.rehearsal import save_csv
from tests.mishaps import FILLS, blow, footfall, gapped, pushed, tone
from tests.ordeals import QUIET, strong_part
from tests.pipeline.test_all_clear import CLEAR, shaken
from tests.trials import member_trial


@pytest.mark.parametrize("bouts", [False, True])
def test_footfall_below_the_first_mode_is_no_damage_and_no_earthquake(site, bouts):
    rng, structure = np.random.default_rng(90), site.structure
    forces = [footfall(rng, 300, 0.8 * structure.frequency, bouts) for _ in range(20)]
    assessments = [afterquake.assess(site.baseline, pushed(structure, 300, rng, 3, force, 2)) for force in forces]
    assert {(one.verdict in ("damaged", "inspect"), one.shaking) for one in assessments} == {(False, None)}
    assert [one.verdict for one in assessments].count(CLEAR) >= 15


def test_footfall_hides_no_damage(site):
    rng, structure = np.random.default_rng(91), site.structure
    for pace in np.linspace(0.7, 1.05, 12) * structure.frequency:
        record = pushed(structure, 300, rng, 3, footfall(rng, 300, pace), 2, losses=[(0, {1: 0.4})])
        assert afterquake.assess(site.baseline, record).verdict != CLEAR


@pytest.mark.parametrize("floor", [1, 4])
@pytest.mark.parametrize("times", [3, 30, 300])
def test_one_blow_on_a_floor_is_no_earthquake(site, floor, times):
    record = pushed(site.structure, 200, np.random.default_rng(92), floor, blow(200, 90.4), times)
    assessment = afterquake.assess(site.baseline, record)
    assert (assessment.verdict, assessment.shaking, assessment.sensors) == (CLEAR, None, ())


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("rows", [[2], slice(None)], ids=["one", "all"])
def test_a_filled_gap_is_a_gap(site, fill, rows, tmp_path):
    record = shaken(site, 0.001)[0]
    record = replace(record, values=(record.values + 0.3).round(6))
    filled = gapped(record, QUIET + 45, QUIET + 45.5, fill, rows)
    filled = save_csv(replace(filled, values=filled.values.round(9)), tmp_path / "filled.csv")
    whole, assessment = (afterquake.assess(site.structure.building, each) for each in (record, filled))
    assert assessment.verdict == CLEAR
    assert [one.peak for one in assessment.drifts] == pytest.approx([one.peak for one in whole.drifts], rel=0.02)
    assert "F2 has a gap from 105.0 to 105.5 s; the rest of it was used." in [one.detail for one in assessment.sensors]


@pytest.mark.parametrize(("seed", "rows"), [(339, slice(None)), (342, [10]), (357, [14])])
def test_a_gap_in_the_coda_adds_no_drift(seed, rows):
    rng, motion = np.random.default_rng(seed), kit.real_motion(seed)
    structure = kit.draw(seed, storeys=8)
    instruments = kit.instrument(structure, rng)
    record = kit.earthquake(structure, motion, drift=0.0015).record(instruments, rng, quiet=10)
    second = 12 + strong_part(motion)[2]
    whole, filled = (
        afterquake.assess(instruments.building, each)
        for each in (record, gapped(record, second, second + 0.3, "zeros", rows))
    )
    assert filled.verdict == CLEAR
    assert max(one.peak for one in filled.drifts) == pytest.approx(max(one.peak for one in whole.drifts), rel=0.05)


def test_modes_are_found_past_a_sentinel(site, caplog):
    record = gapped(site.structure.record(200, np.random.default_rng(93)), 60, 60.5, -9999.0)
    found = [mode.frequency for mode in afterquake.modes(record)]
    assert found[:3] == pytest.approx(site.structure.modes()[0][:3] / (2 * np.pi), rel=0.02)
    assert "a gap from 60.0 to 60.5 s" in caplog.text


def test_modes_names_a_tone_that_may_hide_a_mode(site, caplog):
    rng = np.random.default_rng(94)
    afterquake.modes(site.structure.record(300, rng))
    assert not caplog.text
    found = afterquake.modes(pushed(site.structure, 300, rng, 4, tone(rng, 300, 2.54, 0), 10))
    assert "at 2.54 Hz" in caplog.text or found[0].frequency == pytest.approx(2.5, rel=0.01)


def test_a_few_equal_peaks_are_no_clipping(site):
    record = site.structure.record(300, np.random.default_rng(95), losses=[(0, {2: 0.2})])
    record.values[2, [5000, 12000, 20000, 26000]] = record.values[2].max()
    assessment = afterquake.assess(site.baseline, record)
    assert (assessment.verdict, assessment.sensors) == ("damaged", ())


def test_a_column_that_the_sensors_cannot_tell_from_others_is_named_with_them():
    assessments = [
        outcome.assessment for outcome in member_trial(2, damaged=10, sensors=5, minutes=30) if outcome.damaged
    ]
    doubtful = [(one.reason, member) for one in assessments for member in one.members if member.likely and member.alike]
    assert doubtful
    for reason, member in doubtful:
        assert f"olumn {member.name}" not in reason
        assert all(name in reason for name in (member.name, *member.alike))


def test_a_fan_that_starts_late_is_no_damage(site):
    rng, structure = np.random.default_rng(96), site.structure
    for ratio in (0.8, 0.85, 0.92):
        for left in (25, 50):
            force = tone(rng, 300, ratio * structure.frequency) * (np.arange(30000) > 100 * (300 - left))
            assert afterquake.assess(site.baseline, pushed(structure, 300, rng, 4, force, 1.5)).verdict != "damaged"


def test_a_tone_in_a_mode_s_old_place_hides_no_damage(site):
    rng, structure = np.random.default_rng(97), site.structure
    for ratio in np.linspace(0.9, 1.0, 6):
        record = pushed(structure, 300, rng, 4, tone(rng, 300, ratio * structure.frequency), 3, losses=[(0, {2: 0.4})])
        assert afterquake.assess(site.baseline, record).verdict != CLEAR


def test_a_lorry_at_the_end_of_a_file_is_no_earthquake(site):
    rng = np.random.default_rng(98)
    ground = np.pad(rng.normal(0, 0.003, 300), (29700, 0))
    assessment = afterquake.assess(site.baseline, site.structure.record(300, rng, ground=ground))
    assert (assessment.verdict, assessment.shaking.event.steady) == ("inconclusive", True)
