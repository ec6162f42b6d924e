"""Drift in plan: corners and lines, floors that bend, a base that rocks, and isolators."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Building, Isolation, LateralLine, Sensor
from afterquake.core.record import sensor_record
from tests import kit
from tests.demands import Compared, linear_case, shaking_of, true_drifts
from tests.kit.histories import earthquake, linear


def test_drift_is_that_of_the_outlines_worst_corner_and_names_its_side():
    response, instruments, record = linear_case(2001, kind="core", storeys=6)
    outline, wall = np.multiply(response.structure.corners(), 1.5), LateralLine("Grid B", "wall", "y", 5.0, (2, 4))
    told = instruments.telling(outline=tuple(map(tuple, outline)), lateral=(wall,))
    shaking = shaking_of(record, told.building)
    assert Compared.of(true_drifts(response, told), shaking.drifts).errors.mean() < 0.03
    west, east = (response.peak_drifts("y", [(x, 0)]) for x in (outline[0, 0], outline[1, 0]))
    assert abs(east[-1] / west[-1] - 1) > 0.1
    assert shaking.drifts[-1].side == ("+x" if east[-1] > west[-1] else "-x")
    lines = {line.name: line.peaks for line in shaking.lines if line.direction == "y"}
    assert lines["+x edge"] == pytest.approx(east, rel=0.06)
    assert lines["Grid B"] == pytest.approx(response.peak_drifts("y", [(5.0, 0)])[1:4], abs=0.04 * east.max())


def test_an_outline_with_no_measured_twist_widens_the_interval():
    response, instruments, record = linear_case(2001, storeys=5, layout={"pattern": "xy"})
    shaking = shaking_of(record, instruments.telling(outline=response.structure.corners()).building)
    assert all(drift.upper > 1.25 * drift.peak for drift in shaking.drifts)
    assert any("twist was not measured" in note for note in shaking.notes)


def flexible_roof(offsets, placed=True):
    """A roof that sags as a parabola between two stiff walls 60 m apart, and the drift at its middle."""
    roof = linear(earthquake(3, 3.0), 100.0, 1, 1.8)
    ground, sway = roof.acceleration[0], roof.acceleration[1] - roof.acceleration[0]
    sensors = [Sensor(f"R{y}", 1, position=(0.0, y) if placed else None) for y in offsets]
    building = Building("Warehouse", 1, (Sensor("G", 0, position=(0.0, 0.0)), *sensors), (3.5,))
    values = np.array([ground, *(ground + sway * (1.01 - (y / 30) ** 2) for y in offsets)])
    values += np.random.default_rng(0).normal(0, 1e-4, values.shape)
    return shaking_of(sensor_record("roof", building, values, 100.0), building), roof.drifts[0]


@pytest.mark.parametrize("inner", [0.0, 12.0])
def test_a_floor_that_bends_is_judged_at_its_worst_point(inner):
    shaking, middle = flexible_roof([-30.0, inner, 30.0])
    assert shaking.drifts[0].peak == pytest.approx(1.01 * middle, rel=0.03)
    (roof,) = shaking.diaphragms
    assert (roof.floor, roof.offset, roof.span) == (1, 0, 60)
    assert roof.deformation == pytest.approx(3.5 * middle, rel=0.03)


def test_sensors_with_no_position_that_disagree_are_not_averaged():
    shaking, middle = flexible_roof([-30.0, 0.0, 30.0], placed=False)
    assert shaking.drifts[0].peak == pytest.approx(1.01 * middle, rel=0.03)
    assert any("did not move alike" in note for note in shaking.notes)


def test_a_rigid_floor_is_not_said_to_bend():
    response, instruments, _ = linear_case(2001, kind="core", storeys=5)
    sensors = (*instruments.sensors, Sensor("middle", 5, "y", position=(2.0, 0.0)))
    more = replace(instruments.telling(sensors=sensors), sensors=sensors, gains=np.append(instruments.gains, 1.01))
    assert not shaking_of(response.record(more, np.random.default_rng(0)), more.building).diaphragms


@pytest.mark.parametrize("floors", ["every", "agency"])
def test_a_wall_that_only_rocks_is_judged_by_its_net_drift(floors):
    rng, structure = np.random.default_rng(0), kit.draw(2000, "walls", 8, soil=True)
    structure = replace(structure, soil=structure.soil * [1, 1, 1, 0.02, 0.02])
    instruments = kit.instrument(structure, rng, floors, vertical=True)
    response = kit.earthquake(structure, kit.real_motion(2), drift=0.006)
    shaking = shaking_of(response.record(instruments, rng), instruments.building)
    net = true_drifts(response, instruments, net=True)
    assert net.max() < 0.0025
    assert max(drift.peak for drift in shaking.drifts) == pytest.approx(0.006, rel=0.06)
    assert max(drift.net for drift in shaking.drifts) == pytest.approx(net.max(), rel=0.1)
    assert np.abs([drift.net for drift in shaking.drifts] - net).mean() < 1e-4
    assert not shaking.exceeded


@pytest.mark.parametrize("floors", ["agency", [3, 6]])
def test_isolators_are_judged_by_their_travel(floors):
    response, instruments, record = linear_case(2002, 0.15, {"floors": floors}, storeys=6, feature="isolation")
    corners, structure = response.structure.corners(), response.structure
    travel = max(np.hypot(*(response.displacement(axis, at)[1] for axis in "xy")).max() for at in corners)
    limits = (0.02,) * structure.storeys
    for share, passed in ((1.3, False), (0.9, True)):
        told = instruments.telling(outline=corners, isolation=Isolation(1, share * travel), drift_limit=limits)
        shaking = shaking_of(record, told.building)
        assert shaking.travel.peak == pytest.approx(travel, rel=0.05)
        assert any("isolators" in sentence for sentence in shaking.exceeded) == bool(shaking.exceeded) == passed


def test_the_tilt_up_warehouse(data):
    folder = data.parent / "cases" / "tilt-up"
    if not folder.exists():
        pytest.skip("The tilt-up case is not beside the published data.")
    answer = afterquake.assess(folder / "building.toml", folder / "earthquake.npz")
    assert answer.drifts[0].displacement == pytest.approx(0.068, rel=0.1)
    assert answer.verdict in ("inspect", "damaged")
