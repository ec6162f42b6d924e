"""The keys that describe the building in plan, its limits and its components."""

import numpy as np
import pytest

import afterquake
from afterquake import InputError
from afterquake.core.building import Component, Isolation, LateralLine
from afterquake.readers.building_file import parse_building, read_building
from tests.building_text import building_text
from tests.readers.writers import save

TEXT = """storey_heights = [4, 3, 3]
x_azimuth = -30
outline = [[-20, -11], [20, -11], [20, 11], [-20, 11]]
design_level = "High-code"
isolation = { storey = 1, travel_limit = 0.45 }
severe_drift = 0.02
residual_limit = 0.005
drift_limit = { x = 0.005, y = [0.3, 0.004, 0.006] }
[records]
synchronised = true
[[sensors]]
channel = "A"
floor = 3
direction = 345
[[lateral]]
name = "Grid A"
kind = "wall"
direction = "x"
offset = -11.0
storeys = [1, 2]
[[lateral]]
kind = "Frame"
direction = "Y"
offset = 20
[[components]]
id = "C.10.11.001a"
[[components]]
name = "Racks"
demand = "drift"
medians = [0.005, 0.01]
dispersion = 0.4
storeys = 2
"""


def test_every_key_is_read_and_written_back():
    building = parse_building(TEXT)
    assert building.outline == ((-20, -11), (20, -11), (20, 11), (-20, 11))
    assert (building.x_azimuth, building.design_level, building.synchronised) == (330, "high", True)
    assert (building.isolation, building.residual_limit) == (Isolation(1, 0.45), 0.005)
    assert [building.drift_limit_along(axis) for axis in "xy"] == [(0.005,) * 3, (0.3, 0.004, 0.006)]
    assert [building.severe_drift_along(axis) for axis in "xy"] == [(0.02,) * 3] * 2
    assert building.lateral == (
        LateralLine("Grid A", "wall", "x", -11, (1, 2)),
        LateralLine("Line 2", "frame", "y", 20, (1, 3)),
    )
    assert building.components == (
        Component("C.10.11.001a", (1, 3), "C.10.11.001a"),
        Component("Racks", (2, 2), None, "drift", (0.005, 0.01), (0.4, 0.4)),
    )
    assert parse_building(building_text(building)) == building


def test_a_limit_for_both_directions_or_for_one():
    both, one = (
        parse_building(TEXT.replace("{ x = 0.005, y = [0.3, 0.004, 0.006] }", new)) for new in ("0.01", "{ y = 0.01 }")
    )
    assert both.drift_limit == both.drift_limit_along("x") == both.drift_limit_along("y") == (0.01,) * 3
    assert (one.drift_limit_along("x"), one.drift_limit_along("y")) == (None, (0.01,) * 3)
    assert [parse_building(building_text(each)) for each in (both, one)] == [both, one]


def test_a_frame_cannot_stand_on_isolators():
    frame = "[frame]\nbay_widths = [6]\nelastic_modulus = 2e11\ncolumns = {0}\nbeams = {0}\n"
    with pytest.raises(InputError, match="cannot have isolation"):
        parse_building(TEXT + frame.format("{ area = 0.02, inertia = 4e-4 }"))


def test_lengths_in_plan_may_be_in_feet():
    building = parse_building('length_units = "ft"\n' + TEXT)
    assert building.outline[2] == pytest.approx((6.096, 3.3528))
    assert (building.lateral[0].offset, building.isolation.travel_limit) == pytest.approx((-3.3528, 0.13716))
    assert building.components == parse_building(TEXT).components


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[-20, -11], [20, -11], [20, 11], [-20, 11]", "[0, 0], [40, 0], [40, 22], [0, 22]", "from the centre of mass"),
        ("[20, 11], [-20, 11]", "[-20, 11], [20, 11]", "outline encloses no area"),
        ("[20, 11], [-20, 11]", "", "outline: .*at least 3"),
        ("[20, 11]", "[20000, 11000]", "outline holds 20000.*metres"),
        ('"High-code"', '"special"', "design_level: should be 'pre', 'low', 'moderate' or 'high'"),
        ("storey = 1", "storey = 4", "isolation: there is no storey 4"),
        ("storey = 1, ", "", "isolation: storey is missing"),
        ("storey = 1", "storey = 2", "drift_limit holds 0.3.*a fraction"),
        ("0.45", "450", "travel_limit is 450.*metres"),
        ("= 0.02", "= 2", "severe_drift holds 2.*a fraction"),
        ("= 0.02", '= "2%"', "severe_drift, entry 1: should be a valid number; found '2%'.$"),
        ("= 0.02", "= 0.0055", "below drift_limit .0.006. in storey 3"),
        ("= 0.02", "= [0.02, 0.03]", "severe_drift has 2 entries for 3 storeys"),
        ("residual_limit = 0.005", "residual_limit = 0.5", "residual_limit holds 0.5"),
        ("x = 0.005", "z = 0.005", "drift_limit: unknown key 'z'"),
        ("synchronised", "synchronized", "Did you mean 'synchronised'"),
        ("true", '"yes"', "synchronised: should be a valid boolean"),
        ('"wall"', '"shear wall"', "line 'Grid A', kind: should be 'wall', 'braced' or 'frame'"),
        ("offset = 20", "", r"\[\[lateral]] entry 2: offset is missing"),
        ("offset = 20", "offset = 20\noutline = 1", "It belongs at the top"),
        ("[1, 2]", "[1, 4]", "line 'Grid A': storeys is .1, 4.*from 1 to 3"),
        ("[1, 2]", "[2, 1]", "the first and then the last"),
        ("[1, 2]", "[1, 2, 3]", "no run of storeys"),
        ('direction = "Y"', 'direction = "x"\nname = "Grid A"', "'Grid A' is listed twice in storey 1"),
        ('id = "C.10.11.001a"', 'name = "Walls"', "component 'Walls': demand is missing"),
        ("dispersion = 0.4", "", "component 'Racks': dispersion is missing"),
        ("dispersion = 0.4", "dispersion = 40", "logarithmic"),
        ("dispersion = 0.4", "dispersion = [0.4, 0.4, 0.4]", "dispersion has 3 entries"),
        ("[0.005, 0.01]", "[0.01, 0.005]", "medians must rise"),
        ("[0.005, 0.01]", "[0.5, 1]", "medians holds 1.*a fraction"),
    ],
)
def test_a_fault_is_named(old, new, message, tmp_path):
    assert old in TEXT
    with pytest.raises(InputError, match=rf"a\.toml: .*{message}"):
        read_building(save(tmp_path / "a.toml", TEXT.replace(old, new, 1)))


@pytest.mark.parametrize(
    ("stated", "extra", "synchronised"), [("true", 4, True), (None, 4, False), (None, 0, True), ("false", 0, False)]
)
def test_untimed_files_share_a_clock_if_the_building_file_says_so(stated, extra, synchronised, tmp_path):
    samples = np.random.default_rng(0).normal(size=(2, 504)).round(4)
    for folder, scale in (("acceleration", 1), ("displacement", 7)):
        (tmp_path / folder).mkdir()
        for name, row, count in zip(("chan_1", "chan_2"), samples, (500, 500 + extra), strict=True):
            np.savetxt(tmp_path / folder / f"{name}.txt", scale * row[:count])
    sensors = [f'[[sensors]]\nchannel = "chan_{floor + 1}"\nfloor = {floor}\ndirection = "x"' for floor in (0, 1)]
    lines = [
        "storeys = 1",
        "[records]",
        'units = "m/s2"',
        "sample_rate = 100",
        f"synchronised = {stated}" * bool(stated),
    ]
    record = afterquake.read(tmp_path, parse_building("\n".join(lines + sensors)))
    np.testing.assert_array_equal(record.values, samples[:, :500])
    assert (record.synchronised, bool(record.warnings)) == (synchronised, not synchronised)
    assert any("synchronised = true" in one for one in record.warnings) == (stated is None and extra > 0)
