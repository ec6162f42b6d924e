from dataclasses import replace

import numpy as np
import pytest

from afterquake.structure.builder import building_model
from afterquake.studies.kim_song.paper import BUILDING, CASES
from afterquake.updating.disassembly.gauges import column_gauges, storey_gauges
from afterquake.updating.disassembly.readings import joint_reading, own_responses, separate_reading
from tests.kit.plane import shear_building

GAUGES = column_gauges(building_model(BUILDING), BUILDING.sensors, (0, 1, 2))


def flexibilities(gauges, losses=0.0):
    return gauges.flexibilities(gauges.model_modes(1 - losses))


def test_with_all_modes_a_storeys_gauge_is_its_flexibility():
    building = shear_building(4)
    model = building_model(building).scaled(np.array([1.0, 0.7, 0.9, 0.4]))
    gauges = storey_gauges(model, building.sensors, range(4))
    assert flexibilities(gauges) == pytest.approx(1 / model.spring_stiffness, rel=1e-9, abs=0)


def test_read_separately_a_column_drags_its_storey_along_as_in_the_paper():
    change = flexibilities(GAUGES, CASES[0].truth) - flexibilities(GAUGES)
    losses = separate_reading(change, own_responses(GAUGES))
    assert losses[:6] == pytest.approx([0.39, 0.42, 0.50, 0.44, 0.36, 0.33], abs=0.006)


@pytest.mark.parametrize("seed", range(3))
def test_read_together_any_losses_come_back(seed):
    random, losses = np.random.default_rng(seed), np.zeros(30)
    losses[random.choice(30, 4, replace=False)] = random.uniform(0.1, 0.8, 4)
    change = np.log(flexibilities(GAUGES, losses) / flexibilities(GAUGES))
    assert joint_reading(GAUGES, change, np.eye(30) / 1e-4).losses == pytest.approx(losses, abs=0.005)


def test_a_missing_joint_makes_its_two_columns_alike():
    model, rows = GAUGES.model, [row for row in range(30) if row != 8]
    sensors = [BUILDING.sensors[row] for row in rows]
    gauges = column_gauges(replace(model, sensor_map=model.sensor_map[rows]), sensors, (0, 1, 2))
    assert {one.column.name: one.alike for one in gauges.unknowns if one.alike} == {
        "C3-2": ("C3-3",),
        "C3-3": ("C3-2",),
    }


@pytest.mark.parametrize(("case", "error"), list(zip(CASES, (0.159, 0.131, 0.170, 0.156), strict=True)))
def test_the_papers_tables_are_copied_right(case, error):
    assert np.abs(case.published - case.truth).mean() == pytest.approx(error, abs=0.0005)
