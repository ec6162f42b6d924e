import json
import tomllib
from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Building, Sensor
from afterquake.errors import InputError
from afterquake.simulation.building import simulated_model
from afterquake.structure.spots import sensor_rows, spots_along
from afterquake.updating.sensor_placement import best_sensors
from tests.kit import draw
from tests.kit.plane import Truth, frame_building, shear_building

UNBUILT = """
length_units = "ft"
storey_heights = [13, 12, 12, 12, 12]
system = "C2"
outline = [[-60, -30], [70, -30], [70, 30], [-60, 30]]
"""


def losses(plan):
    return np.array([each.smallest_loss for each in plan.storeys])


def test_a_building_with_no_sensors_gets_a_layout_that_its_file_takes(cli, tmp_path):
    path = tmp_path / "unbuilt.toml"
    path.write_text(UNBUILT)
    with pytest.raises(InputError, match="--sensors N"):
        afterquake.plan(path)
    layout = cli("plan", path, "--sensors", 9).stdout.partition("\n\n")[0]
    sensors = tomllib.loads(layout)["sensors"]
    assert {(each["floor"], each["direction"]) for each in sensors} >= {(0, "x"), (0, "y"), (5, "x"), (5, "y")}
    assert {tuple(each["position"]) for each in sensors if each["floor"]} <= {(-60, 0), (70, 0), (5, 30), (5, -30)}

    path.write_text(UNBUILT + layout)
    plan = json.loads(json.dumps(afterquake.plan(path).to_dict()))
    assert len(plan["sensors"]) == 9
    assert plan["next_sensor"]["channel"] not in {each["channel"] for each in sensors}
    assert all(0 < each["smallest_side_loss"] <= 1 for each in plan["storeys"])


def test_the_next_sensor_is_a_missing_base_and_then_one_in_the_widest_gap():
    building = shear_building(12, [10, 11, 12])
    assert afterquake.plan(building).next_sensor.floor == 0
    building = replace(building, sensors=(Sensor("base", 0), *building.sensors))
    before = afterquake.plan(building)
    assert 1 <= before.next_sensor.floor <= 7
    after = afterquake.plan(replace(building, sensors=(*building.sensors, before.next_sensor)))
    assert losses(after).max() < losses(before).max()


def test_a_sensor_beside_one_that_stands_is_not_chosen():
    building = Building("Tower", 9, (Sensor("top", 9), Sensor("middle", 4)))
    model, spots = simulated_model(building), spots_along(building, "x", in_plan=False)
    model = replace(model, sensor_map=np.vstack([model.sensor_map, sensor_rows(model, spots)]))
    floors = [spots[row - 2].floor for row in best_sensors(model, 2)]
    assert sorted(floors) == list(range(1, 10))
    assert not {9, 4} & set(floors[:4])


def test_a_spot_reads_what_a_sensor_built_there_does():
    walls = Building("Walls", 3, (), system="C2", outline=((-9, -5), (12, -5), (12, 5), (-9, 5)))
    for building in (walls, frame_building(3, 2)):
        spots = [spot for axis in ("x", "y") for spot in spots_along(building, axis, not building.frame)]
        model = simulated_model(replace(building, sensors=tuple(spots)))
        assert sensor_rows(model, spots) == pytest.approx(model.sensor_map)


def test_a_baseline_brings_its_own_noise():
    def planned(noise):
        random = np.random.default_rng(0)
        truth = replace(Truth.drawn(shear_building(5, [0, 2, 4, 5]), random), noise=noise)
        baseline = afterquake.learn(truth.building, truth.ambient(1500, random))
        return afterquake.plan(baseline), baseline

    (quiet, baseline), (noisy, _) = planned(0.02), planned(1.0)
    assert losses(noisy).mean() > 1.3 * losses(quiet).mean()
    assert quiet.next_sensor.floor in (1, 3)
    assert losses(afterquake.plan(baseline, 6)).max() < losses(afterquake.plan(baseline, 2)).max()


def test_an_imported_model_is_planned_and_simulated_before_any_sensor_exists(tmp_path):
    structure = draw(0, "walls", 6, soil=False)
    structure.write_modes(tmp_path / "modes.csv")
    (tmp_path / "new.toml").write_text(f'storey_heights = {structure.heights.tolist()}\nmodel = "modes.csv"')
    plan = afterquake.plan(tmp_path / "new.toml", 8)
    assert sum(sensor.position is not None for sensor in plan.building.sensors) == 6
    assert "period is taken" not in plan.assumptions
    frequencies = np.sqrt(simulated_model(plan.building).modes()[0][:3]) / (2 * np.pi)
    assert frequencies == pytest.approx(structure.modes.frequencies[:3], rel=0.03)
    assert afterquake.simulate(plan.building, damage="S2y+x=0.5", duration=10).values.std(axis=1).all()
