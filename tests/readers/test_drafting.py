"""From an agency's download to a building file."""

import numpy as np
import pytest

import afterquake
from afterquake import InputError
from afterquake.readers.building_file import parse_building
from tests.readers import writers
from tests.readers.writers import SIGNAL, TIMES, save, table, zipped


def station(name, *channels):
    """A CSMIP download, of channels given as (direction, location)."""
    text = writers.csmip_v2([0]).replace("11111\n", f"11111\n{name:42}CGS\n")
    return zipped(
        {
            f"CHAN{number}.V2": text.replace("180 Deg  (Sta Chn:  7)", f"{pointing}  (Sta Chn: {number})").replace(
                "1st Floor: Center", where
            )
            for number, (pointing, where) in enumerate(channels, 1)
        }
    )


def test_a_download_that_states_everything_needs_no_editing(cli, tmp_path):
    path = save(
        tmp_path / "a.zip",
        station(
            "Anytown - 7-story Hospital",
            ("360 Deg", "Basement: Center"),
            ("360 Deg", "Third Floor: W. Wall"),
            ("180 Deg", "Roof: East End"),
            (" 90 Deg", "Roof: NW Corner"),
            (" Up", "1st Floor"),
            (" 90 Deg", "Free Field"),
        ),
    )
    building = afterquake.read_building(save(tmp_path / "a.toml", cli("init", path).stdout))
    assert building.storeys == 8
    assert [(one.floor, one.axis, one.angle, one.position) for one in building.sensors] == [
        (0, "x", 0, (0, 0)),
        (3, "x", 0, (0, 10)),
        (8, "x", 180, (0, -10)),
        (8, "y", 180, (10, 10)),
        (1, "z", 0, None),
    ]
    assert afterquake.read(path, building).values.shape == (5, writers.COUNT)


@pytest.mark.parametrize(
    ("name", "locations", "floors", "storeys"),
    [
        ("6-story Office", ["1st Floor", "4th Floor: Column B2", "Roof"], [0, 3, 6], 6),
        ("Office", ["Ground Floor", "2nd Floor", "9th Level (Roof)"], [0, 1, 8], 8),
        ("5-story Hotel", ["Level B3", "1st Basement", "Ground Level", "5th Floor: near roof stairs"], [0, 2, 3, 7], 8),
    ],
)
def test_floors_and_storeys_count_from_the_lowest_sensor(name, locations, floors, storeys, tmp_path):
    path = save(tmp_path / "a.zip", station(name, *(("Long", where) for where in locations)))
    building = parse_building(afterquake.init(path))
    assert ([one.floor for one in building.sensors], building.storeys) == (floors, storeys)


def test_a_count_of_storeys_that_a_sensor_contradicts_is_left_open(tmp_path):
    assert 'storeys = "?"' in afterquake.init(save(tmp_path / "a.zip", station("3-story Wing", ("N", "9th Floor"))))


def test_only_accelerometers_are_drafted(tmp_path):
    draft = afterquake.init(save(tmp_path / "a.mseed", writers.miniseed(code="EH") + writers.miniseed(code="EN")))
    assert [line for line in draft.splitlines() if line.startswith("channel")] == [
        f'channel = "XX.TALL..EN{letter}"' for letter in "EN"
    ]
    assert "# Left out: XX.TALL..EHE: its SEED instrument code" in draft
    with pytest.raises(InputError, match=r"no channel that a building can list.*geophone"):
        afterquake.init(save(tmp_path / "a.mseed", writers.miniseed(code="EH")))


@pytest.mark.parametrize(
    "names", [("chan_1.txt", "chan_2.txt"), ("base.dat", "roof.csv"), ("record.NS", "record.EW"), ("a.001", "a.002")]
)
@pytest.mark.parametrize("header", ["", "time (s),acceleration"])
def test_a_folder_of_one_channel_files_is_drafted_and_read_as_one_record(names, header, tmp_path):
    for name, row in zip(sorted(names), SIGNAL, strict=True):
        save(tmp_path / name, table(header, TIMES, row[None]))
    draft = afterquake.init(tmp_path)
    for key, value in {"storeys": 1, "floor": 1, "direction": '"x"', "units": '"m/s2"'}.items():
        draft = draft.replace(f'{key} = "?"', f"{key} = {value}")
    np.testing.assert_allclose(afterquake.read(tmp_path, parse_building(draft)).values, SIGNAL)
