"""The record as its own baseline."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import afterquake
from benchmarks.suites.painter_street import BRIDGE
from tests.demands import linear_case
from tests.kit.cantilevers import RATE, Structure
from tests.kit.plane import synthetic_motion
from tests.mishaps import starting_at
from tests.own_records import own_trial, tower_record

FRAME = Structure.drawn(np.random.default_rng(95))
STRUCK = 5.0  # seconds into the earthquake


def shaken(losses, drift=0.003, quiet=60.0, after=60.0, structure=FRAME, at=STRUCK):
    rng = np.random.default_rng(96)
    ground = starting_at(structure.drifting(synthetic_motion(rng, RATE), drift), quiet)
    return structure.record(quiet + 40 + after, rng, ground=ground, losses=[(quiet + at, losses)])


@pytest.mark.parametrize(("quiet", "after"), [(60, 60), (0, 0)])
def test_a_storey_is_placed_sized_and_dated(quiet, after):
    assessment = afterquake.assess(FRAME.building, shaken({2: 0.4}, quiet=quiet, after=after))
    assert (assessment.verdict, [place.storey for place in assessment.places]) == ("damaged", [2])
    assert [storey.loss for storey in assessment.storeys] == pytest.approx([0, 0.4, 0, 0], abs=0.04)
    assert [bool(run.lost_between) for run in assessment.stiffness] == [False, True, False, False]
    assert assessment.stiffness[1].lost_between == pytest.approx((quiet + STRUCK,) * 2, abs=2)


def test_a_frequency_that_halves_gives_every_storey_its_loss():
    assessment = afterquake.assess(FRAME.building, shaken(dict.fromkeys(range(1, 5), 0.75)))
    assert (assessment.verdict, len(assessment.places)) == ("damaged", 4)
    assert [storey.loss for storey in assessment.storeys] == pytest.approx([0.75] * 4, abs=0.03)
    assert assessment.frequency_tracks[0].drop == pytest.approx(0.5, abs=0.02)


def test_the_loops_have_the_storeys_stiffness_as_their_slope():
    runs = afterquake.assess(FRAME.building, shaken({})).stiffness
    true = FRAME.lines[0].shear * 3.5 / (FRAME.masses.sum() * 9.80665)
    assert [np.polyfit(run.drift, run.shear, 1)[0] for run in runs] == pytest.approx(true, rel=0.2)


def test_an_even_softening_of_a_tenth_is_inspected_and_no_more():
    record = shaken(dict.fromkeys(range(1, 5), 0.19), drift=0.002)
    assert afterquake.assess(FRAME.building, record).verdict == "inspect"


def test_a_hinge_in_a_wall_is_not_blamed_on_the_storeys_that_it_tilts():
    wall = Structure.drawn(np.random.default_rng(97), "wall", 10, 1.4, [0, 1, 4, 7, 10])
    assessment = afterquake.assess(wall.building, shaken({3: 0.7}, 0.006, structure=wall))
    assert assessment.verdict == "damaged"
    assert [(each.storey, each.through) for each in assessment.storeys if each.damaged] == [(2, 4)]


@pytest.mark.parametrize("losses", [{}, {1: 0.5}])
def test_zeros_padded_onto_the_end_change_nothing(losses):
    record = shaken(losses, after=0)
    padded = replace(record, values=np.pad(record.values, ((0, 0), (0, 4000))))
    plain, other = (afterquake.assess(FRAME.building, each) for each in (record, padded))
    assert other.verdict == plain.verdict == ("damaged" if losses else "no-damage-found")
    assert other.frequency_tracks[0].coda == pytest.approx(plain.frequency_tracks[0].coda, rel=0.005)


def test_a_fall_long_after_the_shaking_is_not_cleared():
    record = shaken(dict.fromkeys(range(1, 5), 0.2), 0.002, after=140, at=165)
    assert afterquake.assess(FRAME.building, record).verdict in ("inconclusive", "inspect")


@pytest.mark.parametrize(("seed", "design"), [(6, {"feature": "podium"}), (37, {}), (46, {})])
def test_coupled_modes_and_sudden_starts_are_no_loss(seed, design):
    _, instruments, record = linear_case(seed, **design)
    assert afterquake.assess(instruments.building, record).verdict == "no-damage-found"


@pytest.mark.parametrize(("seed", "heavy"), [(1, True), (8, True), (2, False)])
def test_yielding_buildings(seed, heavy):
    (outcome,) = own_trial(seed)
    assert (outcome.assessment.changed, outcome.heavy_run_first) == (heavy, heavy)


@pytest.mark.parametrize("axes", ["xyz", "x"])
def test_imperial_county(data, axes):
    building = afterquake.read_building(Path(__file__).parents[2] / "examples" / "imperial-county.toml")
    building = replace(building, sensors=tuple(sensor for sensor in building.sensors if sensor.axis in axes))
    assessment = afterquake.assess(building, data / "damage" / "imperial-county")
    assert (assessment.verdict, assessment.changed, assessment.places[0].storey) == ("damaged", True, 1)
    assert assessment.frequency_tracks[0].drop == pytest.approx(0.46, abs=0.05)


@pytest.mark.parametrize("weak_ones", [("nc73351710", "nc73666231", "nc73943821"), "petroliaaftershock2"])
def test_a_baseline_of_scattered_earthquakes_clears_what_the_record_alone_does(data, weak_ones):
    paths = sorted((data / "structures" / "painter-street-bridge").glob("*.zip"))
    weak = [path for path in paths if path.name.startswith(weak_ones)]
    baseline = afterquake.learn(BRIDGE, [path for path in paths if path not in weak and "1980" not in path.name])
    verdicts = {afterquake.assess(reference, path).verdict for path in weak for reference in (BRIDGE, baseline)}
    assert verdicts == {"no-damage-found"}


@pytest.mark.parametrize("motion", [38, 40])
def test_a_tower_whose_first_mode_peaks_after_the_shaking_is_followed(motion):
    assert afterquake.assess(*tower_record(motion, 0.003)).verdict == "no-damage-found"


@pytest.mark.parametrize(("seed", "floors"), [(1411, "9 and 13"), (4291, "5 and 8")])
def test_a_hinge_that_barely_shows_within_the_drift_limit_is_not_cleared(seed, floors):
    (outcome,) = own_trial(seed)
    assert outcome.greatest_loss > 0.4
    assert outcome.assessment.verdict == "inconclusive"
    assert f"Along x, the building seems softer between floors {floors}" in outcome.assessment.reason


def test_an_all_clear_admits_what_a_hinge_high_in_a_wall_can_hide():
    _, instruments, record = linear_case(3000, kind="walls", storeys=12, soil=False)
    answer = afterquake.assess(instruments.building, record)
    assert answer.verdict == "no-damage-found"
    assert "One storey alone could have lost most of its" in answer.reason


def test_a_slight_uneven_loss_is_damage_well_past_the_limit():
    (outcome,) = own_trial(4171)
    assert outcome.damaged_by_a_change
    assert outcome.heavy_run_first


def test_a_lesser_loss_counts_for_more_as_the_drift_nears_its_limit():
    verdicts = [afterquake.assess(FRAME.building, shaken({2: 0.12}, drift)).verdict for drift in (0.001, 0.0042)]
    assert verdicts == ["no-damage-found", "inspect"]


@pytest.mark.parametrize("seed", [1351, 2123])
def test_a_hinge_just_under_a_sensor_is_placed_in_its_own_run(seed):
    (outcome,) = own_trial(seed)
    assert outcome.damaged_by_a_change
    assert outcome.right_run_first


def test_the_reason_names_a_run_that_lost_more_than_the_surest_storey():
    (outcome,) = own_trial(1033)
    assert outcome.losses["y"].argmax() + 1 == 2
    assert "Storeys 2 to 4 have surely lost stiffness along y" in outcome.assessment.reason
