import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import afterquake
from afterquake import InputError
from afterquake.readers.building_file import parse_building, read_building
from tests.building_text import building_text
from tests.readers import writers
from tests.readers.writers import COUNT, SIGNAL, save

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))
TEXT = """name = "Café tower"
storey_heights = [4.0, 3]
[records]
units = "g"
[[sensors]]
channel = "A"
floor = 1
direction = "x"
[[sensors]]
channel = 7
floor = "roof"
direction = "-Y"
line = 2
[frame]
bay_widths = [6.0]
elastic_modulus = 2e11
columns = [{ area = 0.02, inertia = 2e-3 }, { area = 0.02, inertia = 1e-3 }]
beams = { area = 0.01, inertia = 5e-4 }
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_building_file_as_editors_save_it(encoding, line_end, tmp_path):
    building = read_building(save(tmp_path / "a.toml", TEXT.replace("\n", line_end).encode(encoding)))
    assert (building.name, building.storeys, building.storey_heights) == ("Café tower", 2, (4.0, 3.0))
    assert [(one.channel, one.floor, one.axis, one.angle) for one in building.sensors] == [
        ("A", 1, "x", 0),
        ("7", 2, "y", 180),
    ]
    assert [section.inertia for section in building.frame.columns + building.frame.beams] == [2e-3, 1e-3, 5e-4, 5e-4]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_examples_read_and_write_back(path):
    building = read_building(path)
    assert parse_building(building_text(building)) == building


@pytest.mark.parametrize("azimuth", [171, 351, 81, 261, 0, 200, 126, 360, -30])
def test_an_azimuth_becomes_the_nearest_axis_and_the_angle_from_it(azimuth):
    building = parse_building("x_azimuth = 171\n" + TEXT.replace('"x"', str(azimuth)))
    sensor = building.sensors[0]
    # On a map, as east + i north.
    x, pointing = (1j * np.exp(-1j * np.radians(degrees)) for degrees in (171, azimuth))
    assert x * {"x": 1, "y": 1j}[sensor.axis] * np.exp(1j * np.radians(sensor.angle)) == pytest.approx(pointing)
    assert abs(np.cos(np.radians(sensor.angle))) > 0.7
    assert parse_building(building_text(building)) == building


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("storey_heights", "story_heights", "unknown key 'story_heights'. Did you mean 'storey_heights'"),
        ("line", "lien", "sensor 7: unknown key 'lien'. Did you mean 'line'"),
        ('units = "g"', "drift_limit = 0.01", "It belongs at the top"),
        ('"g"', '"volts"', "'volts' is no unit of acceleration"),
        ("floor = 1", "floor = 3", "floor 3 is above the roof"),
        ("floor = 1", "floor = -1", "-1 is no floor"),
        ("floor = 1", "floor = true", "True is no floor"),
        ("floor = 1", "", "sensor 'A': floor is missing"),
        ("floor = 1", 'floor = "?"', "floor of sensor 'A' is still"),
        ("line = 2", "line = 3", "no line 3"),
        ("line = 2", "scale = 0", "would erase"),
        ("line = 2", "position = [1]", "at least 2 items"),
        ('"A"', '"7"', "'7' is listed 2 times"),
        ('"x"', '"north"', "'north' is no direction"),
        ('"x"', "90", "needs x_azimuth"),
        ("4.0, 3", "4.0, nan", "storey_heights, entry 2: should be a finite number"),
        ("4.0, 3", "4.0, 0", "greater than 0"),
        ("4.0, 3", "4000, 3000", "metres"),
        ("4.0, 3", "15, 12.5", 'probably in feet. Add length_units = "ft"'),
        ("name", 'length_units = "in"\nname', "length_units: 'in' is not taken"),
        ("4.0, 3", "4, 3, 3", "columns has 2 entries for 3 storeys"),
        ("name", "floor_masses = [1e5]\nname", "floor_masses has 1 entries for 2 storeys"),
        ("name", "storeys = 3\nname", "storey_heights has 2 entries for 3 storeys"),
        ("name", "drift_limit = 0.5\nname", "a fraction"),
        ("name", 'system = "steel"\nname', "no Hazus building type"),
        ("storey_heights = [4.0, 3]", "", "storey_heights is missing"),
        ("storey_heights = [4.0, 3]", "storeys = 2", "needs storey_heights"),
        ("2e11", "200", "pascals"),
        ('"A"', "“A”", "not valid TOML.*line 6"),
    ],
)
def test_a_fault_is_named(old, new, message, tmp_path):
    with pytest.raises(InputError, match=rf"a\.toml: .*{message}"):
        read_building(save(tmp_path / "a.toml", TEXT.replace(old, new, 1)))


def test_init_fills_in_what_the_file_states(tmp_path):
    draft = afterquake.init(save(tmp_path / "a.v2", writers.csmip_v2()))
    with pytest.raises(InputError, match="storey_heights is missing"):
        parse_building(draft)
    building = parse_building(draft.replace('storeys = "?"', "storeys = 4"))
    assert [(one.channel, one.floor, one.axis, one.angle) for one in building.sensors] == [
        ("7", 0, "x", 180),
        ("8", 2, "x", 180),
    ]


def test_init_leaves_open_what_the_file_does_not_state(tmp_path):
    path = save(tmp_path / "a.csv", writers.table('"A ""1"" # \\",B (V)', None))
    draft = afterquake.init(path)
    with pytest.raises(InputError, match="is still"):
        parse_building(draft)
    for key, value in {
        "storeys": 1,
        "floor": 1,
        "direction": '"x"',
        "units": '"gal"',
        "sample_rate": 5,
        "scale": 2,
    }.items():
        assert f'\n{key} = "?"' in draft
        draft = draft.replace(f'{key} = "?"', f"{key} = {value}")
    np.testing.assert_allclose(afterquake.read(path, parse_building(draft)).values, SIGNAL * [[0.01], [0.02]])


def test_info_reports_each_file_and_carries_on_past_a_bad_one(cli, tmp_path):
    paths = save(tmp_path / "a.csv", ""), save(tmp_path / "b.csv", writers.table("A,B (g)", None))
    result = cli("info", *paths, "--json")
    assert (result.returncode, result.stderr) == (2, "error: a.csv: it is empty. Download or export it again.\n")
    channels = json.loads(result.stdout)["channels"]
    assert [(one["name"], one["samples"], one["sample_rate"], one["units"]) for one in channels] == [
        ("A", COUNT, None, None),
        ("B", COUNT, None, "m/s2"),
    ]
    assert channels[1]["peak"] == pytest.approx(writers.G * np.abs(SIGNAL[1] - SIGNAL[1].mean()).max())


def test_names_are_printed_whatever_the_locale(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert 'channel = "Süd"' in cli("init", save(tmp_path / "a.csv", writers.table("time (s),Süd (g),B (g)"))).stdout


def test_a_plain_table_is_read_without_heavy_imports(tmp_path):
    script = "import sys, afterquake; afterquake.read(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, save(tmp_path / "a.csv", writers.table())]
    modules = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "numpy" in modules
    assert not modules & {"polars", "scipy", "pydantic", "obspy", "pandas", "h5py", "pymseed"}


def test_every_length_may_be_in_feet(tmp_path):
    text = TEXT.replace("4.0, 3", "15, 10").replace("line = 2", "position = [10, -20]")
    building = read_building(save(tmp_path / "a.toml", 'length_units = "feet"\n' + text))
    assert building.storey_heights == pytest.approx((4.572, 3.048))
    assert building.sensors[1].position == pytest.approx((3.048, -6.096))
    assert building.frame.bay_widths == pytest.approx((1.8288,))
    beam = building.frame.beams[0]
    assert (beam.area, beam.inertia, building.frame.elastic_modulus) == pytest.approx((9.290304e-4, 4.315487e-6, 2e11))
    assert parse_building(building_text(building)) == building


def test_tall_storeys_are_believed_if_stated_or_if_one_is_usual(tmp_path):
    path, tall = tmp_path / "a.toml", TEXT.replace("4.0, 3", "15, 10")
    stated = read_building(save(path, 'length_units = "m"\n' + tall))
    assert stated.storey_heights == (15, 10)
    assert read_building(save(path, building_text(stated))) == parse_building(tall) == stated
    assert read_building(save(path, TEXT.replace("4.0, 3", "15, 4"))).storey_heights == (15, 4)
    hangar = 'storey_heights = [20]\n[[sensors]]\nchannel = "A"\nfloor = 1\ndirection = "x"'
    assert read_building(save(path, hangar)).storey_heights == (20,)


def test_a_baseline_of_tall_storeys_opens(tmp_path):
    baseline = afterquake.load_baseline(Path(__file__).parents[1] / "fixtures" / "baseline-1-modal.aq")
    tall = replace(baseline.building, storey_heights=(12.0,) * baseline.building.storeys)
    afterquake.save_baseline(replace(baseline, building=tall), tmp_path / "tall.baseline")
    assert afterquake.load_baseline(tmp_path / "tall.baseline").building == tall
