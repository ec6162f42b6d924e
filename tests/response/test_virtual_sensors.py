"""The floors between sensors, against true buildings that differ from the product's models in form."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.building import LateralLine
from afterquake.pipeline.assess import measure_record
from afterquake.response.kriging import krige
from tests import kit
from tests.demands import LIMIT, Compared, linear_case, shaking_of, spline_drifts, true_accelerations, true_drifts
from tests.kit.cantilevers import Structure
from tests.own_records import tower_record


def compared(response, instruments, record):
    return Compared.of(true_drifts(response, instruments), shaking_of(record, instruments.building).drifts)


def test_kriging_is_the_gaussian_conditional():
    rng = np.random.default_rng(0)
    root, operator = rng.standard_normal((6, 6)), rng.standard_normal((3, 6))
    truth = (root @ rng.standard_normal((3, 6, 40000))).astype(np.float32)
    kriged = krige(np.broadcast_to(root @ root.T, (1, 1, 3, 6, 6)), np.ones(1), operator, (operator @ truth)[None])
    missed = truth.sum(axis=0) - kriged.histories[0]
    assert np.abs(operator @ missed).max() < 1e-3
    assert missed.var(axis=1) == pytest.approx(kriged.error[0].sum(axis=0), rel=0.05)


def test_drift_between_sensors_beats_a_spline_and_its_intervals_hold():
    cases = [linear_case(seed, storeys=12) for seed in range(2000, 2010)]
    ours = [compared(*case) for case in cases]
    errors = np.mean([one.errors for one in ours])
    splines = [spline_drifts(record, instruments.building) for _, instruments, record in cases]
    assert errors < min(0.03, np.abs(np.divide(splines, [one.truth for one in ours]) - 1).mean())
    assert 0.85 < np.mean([one.held for one in ours]) < 1
    assert max(one.intervals.max() / one.truth.max() for one in ours) < 1.25


def test_every_floor_has_an_acceleration_and_histories_that_follow_the_truth():
    response, instruments, record = linear_case(2003, kind="frames", storeys=9)
    shaking = shaking_of(record, instruments.building)
    floors = Compared.of(true_accelerations(response, instruments), shaking.accelerations)
    assert floors.errors.mean() < 0.06
    assert sum(one.interpolated for one in shaking.accelerations) == 10
    times = np.arange(record.values.shape[1]) / record.sample_rate
    for history in shaking.whole_histories:
        if history.quantity == "displacement":
            truth = np.interp(history.times, times, response.displacement(history.direction)[history.floor])
            assert np.abs(history.values - truth).max() < 0.08 * np.abs(truth).max()
    for drawn, whole in zip(shaking.histories, shaking.whole_histories, strict=True):
        assert len(drawn.values) <= 602
        assert np.abs(drawn.values).max() == np.abs(whole.values).max()


def test_the_first_drifts_are_those_of_the_whole_assessment():
    _, instruments, record = linear_case(2001, storeys=8)
    assert measure_record(record, instruments.building).drifts == shaking_of(record, instruments.building).drifts


@pytest.mark.parametrize(("seed", "feature"), [(2000, "podium"), (2004, "stopped-wall")])
def test_the_engineers_model_halves_the_error_of_an_irregular_building(seed, feature, tmp_path):
    response, instruments, record = linear_case(seed, storeys=14, feature=feature)
    table = response.structure.engineers_model(np.random.default_rng(0)).write_modes(tmp_path / "modes.csv")
    told = instruments.telling(model=afterquake.read_model(table))
    assert compared(response, told, record).errors.mean() < compared(response, instruments, record).errors.mean() / 2


@pytest.mark.parametrize(("seed", "feature"), [(333, "soft-storey"), (368, "soft-storey"), (372, "stopped-wall")])
def test_an_irregular_storey_a_fifth_past_the_limit_between_sensors_is_not_cleared(seed, feature):
    _, instruments, record = linear_case(seed, 1.2 * LIMIT, feature=feature)
    assert afterquake.assess(instruments.building, record).verdict == "inspect"


@pytest.mark.parametrize("seed", [179, 196, 238])
def test_higher_modes_that_the_roof_hardly_shows_are_not_cleared(seed):
    layout = {"floors": [kit.draw(seed).storeys]}
    _, instruments, record = linear_case(seed, 1.2 * LIMIT, layout)
    assert shaking_of(record, instruments.building).exceeded


@pytest.mark.parametrize(("kind", "seed"), [("walls", 2001), ("frames", 2003), ("dual", 2004)])
def test_the_second_frequency_tells_a_frame_from_a_wall_with_the_base_and_roof_alone(kind, seed):
    response, instruments, record = linear_case(seed, layout={"floors": [12]}, kind=kind, storeys=12, soil=False)
    assert compared(response, instruments, record).errors.mean() < 0.15
    if kind != "frames":
        assert afterquake.assess(instruments.building, record).verdict == "no-damage-found"


@pytest.mark.parametrize(("seed", "feature"), [(263, "soft-storey"), (385, "stopped-wall"), (412, "stopped-wall")])
def test_an_irregular_storey_past_the_limit_is_not_cleared_by_the_base_and_roof_alone(seed, feature):
    _, instruments, record = linear_case(seed, 1.2 * LIMIT, {"floors": [kit.draw(seed).storeys]}, feature=feature)
    assert shaking_of(record, instruments.building).exceeded


@pytest.mark.parametrize("motion", [2, 11, 20])
def test_a_tower_that_higher_modes_take_past_its_limit_is_not_cleared(motion):
    building, record = tower_record(motion, 1.4 * LIMIT, sharp=True)
    assert shaking_of(record, building).exceeded


def test_the_system_tells_a_frame_from_a_wall_where_the_sensors_cannot():
    for kind, system in (("frames", "S1"), ("walls", "C2")):
        response, instruments, record = linear_case(2000, layout={"floors": [7]}, kind=kind, storeys=8, soil=False)
        told, untold = (compared(response, each, record) for each in (instruments.telling(system=system), instruments))
        assert told.errors.mean() < 0.85 * untold.errors.mean()


def test_walls_that_the_building_file_says_stop_put_the_step_in_drift_there():
    errors = []
    for seed in range(2000, 2006):
        response, instruments, record = linear_case(seed, storeys=14, feature=("podium", "stopped-wall")[seed % 2])
        lateral = tuple(
            LateralLine(str(number), line.kind, line.direction, 0.0, (line.storeys[0], line.storeys[-1]))
            for number, line in enumerate(response.structure.lines)
        )
        told = instruments.telling(lateral=lateral)
        errors.append([compared(response, each, record).errors.mean() for each in (told, instruments)])
    listed, unlisted = np.mean(errors, axis=0)
    assert listed < 0.8 * unlisted


def test_an_open_ground_storey_under_listed_walls_is_not_cleared():
    rng, ground = np.random.default_rng(3), kit.real_motion(3)[0]
    frame = Structure.drawn(rng, "frame", 6, 3.0, [0, 6])
    (line,) = frame.lines
    opened = replace(frame, lines=(replace(line, shear=line.shear * [0.3, 1, 1, 1, 1, 1]),))
    record = opened.record(len(ground) / 100 + 20, rng, ground=opened.drifting(ground, 1.2 * LIMIT))
    building = replace(frame.building, lateral=(LateralLine("Wall", "wall", "x", 0.0, (2, 6)),))
    answer = afterquake.assess(building, record)
    assert (answer.verdict, max(answer.drifts, key=lambda drift: drift.peak).storey) == ("inspect", 1)


def test_another_buildings_model_does_little_harm(tmp_path):
    response, instruments, record = linear_case(2000, kind="walls", storeys=10)
    table = kit.draw(5, "frames", 10, feature="soft-storey").write_modes(tmp_path / "modes.csv")
    assert compared(response, instruments.telling(model=afterquake.read_model(table)), record).errors.mean() < 0.03


def test_displacement_needs_no_storey_heights():
    response, instruments, record = linear_case(2002, storeys=6, layout={"floors": "every"})
    building = replace(instruments.building, storey_heights=None)
    answer = afterquake.assess(building, record)
    printed, truth = answer.to_dict(), true_drifts(response, instruments) * np.tile(response.structure.heights, 2)
    assert [row["displacement"] for row in printed["drifts"]] == pytest.approx(truth, rel=0.06)
    assert {row["peak"] for row in printed["drifts"]} == {None}
    assert afterquake.Assessment.from_dict(printed, building).shaking.displacements == answer.shaking.displacements
