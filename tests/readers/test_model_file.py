"""The engineer's model comes back as it was written, or with word of what is wrong."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import afterquake
from afterquake import InputError, read_building, read_model
from afterquake.core.building import Building
from afterquake.core.serialisation import from_plain, to_plain
from tests.readers.model_writers import (
    AMERICAN,
    HEIGHTS,
    INERTIAS,
    KIP_INCH,
    MASSES,
    METRIC,
    NAMES,
    PERIODS,
    RATIOS,
    SHAPES,
    TONNES_FORCE,
    etabs_tables,
    folder,
    plain_table,
    workbook,
)  # fmt: skip
from tests.readers.writers import save, table

DIAPHRAGMS, JOINTS = "Diaphragm Center Of Mass Displacements", "Joint Displacements"
SENSOR = '\n[[sensors]]\nchannel = "A"\nfloor = 3\ndirection = "x"\n'


def assert_is_the_model(model, shapes=SHAPES):
    np.testing.assert_allclose([mode.period for mode in model.modes], PERIODS, 1e-6)
    np.testing.assert_allclose([mode.shape for mode in model.modes], shapes, 1e-5, 1e-11)
    np.testing.assert_allclose([mode.mass_ratios for mode in model.modes], RATIOS, atol=1e-5)
    np.testing.assert_allclose([model.masses, model.inertias], [MASSES, INERTIAS], 1e-5)


def without(tables, *titles):
    return {title: rows for title, rows in tables.items() if title not in titles}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace(",", ";").replace("0.", "0,"),
        lambda text: "Modes of the tower, run 3\n\n" + text.upper().replace(",", "\t") + "\nChecked\n",
        lambda text: "\n".join([text.split("\n")[0], *sorted(text.split("\n")[1:], reverse=True)]),
        lambda text: text.replace("mass", "Mass (t)").replace("00000,", "00,"),
        lambda text: text + "".join(f"{mode},{period},0,0,0,0,0,0\n" for mode, period in enumerate(PERIODS, 1)),
    ],
)
def test_the_plain_table_as_people_save_it(change, tmp_path):
    model = read_model(save(tmp_path / "modes.csv", change(plain_table())))
    assert_is_the_model(model)
    assert not model.notes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rotation", "rotaton", "no column 'rotation'"),
        (",2,600000,", ",2,6OOOOO,", "line 3: mass is '6OOOOO'"),
        (",2,600000,", ",2,60000,", "line 6: the mass of floor 2 is 600000, but line 3 gave 60000"),
        (",2,600000,", ",3,600000,", "mode 1 has no rows for floor 2"),
        (",2,600000,", ",2,600,000,", "line 3 has 9 values, not 8"),
        ("mass", "mass (kN)", "mass in 'kN'"),
        ("inertia", "inertia (kg-mm2)", "radius of gyration"),
        ("mode,period,floor,mass,inertia", "a,b,c,d,e", "holds no model"),
    ],
)
def test_a_wrong_table_is_refused_by_name(old, new, message, tmp_path):
    with pytest.raises(InputError, match=f"modes.csv: .*{message}"):
        read_model(save(tmp_path / "modes.csv", plain_table().replace(old, new, 1)))


def test_shapes_that_are_no_modes_are_not_used(tmp_path):
    spoilt = SHAPES.copy()
    spoilt[3, 1] *= -3
    model = read_model(save(tmp_path / "a.csv", plain_table(spoilt)))
    assert [mode.number for mode in model.modes if not mode.shape] == [4] and "modes 4 are" in model.notes[0]
    in_degrees = read_model(save(tmp_path / "a.csv", plain_table(SHAPES * [1, 1, 57.3])))
    assert not any(mode.shape for mode in in_degrees.modes) and "units of the rotations" in in_degrees.notes[0]


@pytest.mark.parametrize("absent", [JOINTS, DIAPHRAGMS])
@pytest.mark.parametrize(("units", "old"), [(METRIC, False), (AMERICAN, False), (TONNES_FORCE, True)])
def test_etabs_workbooks(units, old, absent, tmp_path):
    model = read_model(workbook(tmp_path / "a.xlsx", without(etabs_tables(units, old), absent)))
    assert_is_the_model(model)
    np.testing.assert_allclose(model.heights, HEIGHTS)
    assert (model.floor_names, model.notes) == (NAMES, ())


@pytest.mark.parametrize(("units", "words"), [(TONNES_FORCE, "tonf and m"), (KIP_INCH, "kip and in")])
def test_tables_with_no_units_are_told_by_their_sizes(units, words, tmp_path):
    model = read_model(folder(tmp_path, without(etabs_tables(units), "Story Definitions")))
    assert_is_the_model(model)
    np.testing.assert_allclose(model.heights, HEIGHTS)
    assert words in model.notes[0]


def test_inertia_that_is_not_exported_comes_from_the_modal_masses(tmp_path):
    tables = etabs_tables()
    tables["Mass Summary by Diaphragm"] = [row[:3] + row[4:] for row in tables["Mass Summary by Diaphragm"]]
    np.testing.assert_allclose(read_model(workbook(tmp_path / "a.xlsx", tables)).inertias, INERTIAS, 0.11)


@pytest.mark.parametrize(
    "titles",
    [
        (DIAPHRAGMS, JOINTS),
        ("Point Object Connectivity", DIAPHRAGMS),
        ("Mass Summary by Diaphragm",),
        ("Modal Periods And Frequencies", "Modal Participating Mass Ratios"),
    ],
)
def test_a_missing_table_is_named_by_its_title(titles, tmp_path):
    (note,) = read_model(workbook(tmp_path / "a.xlsx", without(etabs_tables(), *titles))).notes
    assert f'"{titles[0]}"' in note


def test_shapes_that_contradict_the_mass_ratios_are_not_used(tmp_path):
    tables = etabs_tables()
    tables[DIAPHRAGMS][1][6:8] = "m", "m"
    model = read_model(workbook(tmp_path / "a.xlsx", tables))
    assert not any(mode.shape for mode in model.modes) and "only its periods and masses" in model.notes[0]
    np.testing.assert_allclose([mode.mass_ratios for mode in model.modes], RATIOS)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@settings(max_examples=150)
@given(data=st.data(), kind=st.sampled_from(["plain", "folder"]), junk=st.none() | st.binary(max_size=3))
def test_a_cut_or_garbled_table_gives_a_model_or_a_clear_error(data, kind, junk, scratch):
    if kind == "plain":
        path = file = save(scratch / "modes.csv", plain_table())
    else:
        path = folder(
            scratch / "tables", without(etabs_tables(TONNES_FORCE), data.draw(st.sampled_from([JOINTS, DIAPHRAGMS])))
        )
        file = data.draw(st.sampled_from(sorted(path.iterdir())))
    sound = file.read_bytes()
    place = int(data.draw(st.integers(0, 9999)) * 0.6180339887 % 1 * len(sound))
    file.write_bytes(sound[:place] + (b"" if junk is None else junk + sound[place + len(junk) :]))
    try:
        json.dumps(to_plain(model := read_model(path)), allow_nan=False)
    except InputError as error:
        assert "fault in Afterquake" not in str(error) and "\n" not in str(error)
    else:
        assert all(len(mode.shape) in (0, model.storeys) for mode in model.modes)


def test_a_cut_workbook_is_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", etabs_tables())
    with pytest.raises(InputError, match="cut short"):
        read_model(save(path, path.read_bytes()[:-300]))


def test_the_building_holds_its_model_and_takes_what_it_lacks(tmp_path):
    workbook(tmp_path / "a.xlsx", etabs_tables())
    building = read_building(save(tmp_path / "b.toml", 'model = "a.xlsx"' + SENSOR))
    assert_is_the_model(building.model)
    assert building.storey_heights == pytest.approx(HEIGHTS) and building.floor_names == ("Base", *NAMES)
    assert from_plain(Building, json.loads(json.dumps(to_plain(building)))) == building


def test_a_model_is_turned_to_the_buildings_axes(tmp_path):
    save(tmp_path / "a.csv", plain_table(SHAPES[:, :, [1, 0, 2]] * [1, -1, 1]))  # its x is the building's y
    assert_is_the_model(read_building(save(tmp_path / "b.toml", 'model = "a.csv"\nmodel_angle = 90' + SENSOR)).model)


@pytest.mark.parametrize(
    ("line", "words", "used"),
    [
        ("storeys = 4", "It has 3 storeys and the building file has 4", False),
        ('floor_names = ["L2", "L3", "Roof", "Plant"]', "a storey out", False),
        ("storey_heights = [3.6, 3.6, 3.6]", "storey 1 is 4.5 m high, but the building file's is 3.6", True),
    ],
)
def test_other_storeys_are_said(line, words, used, tmp_path, caplog):
    workbook(tmp_path / "a.xlsx", etabs_tables())
    building = read_building(save(tmp_path / "b.toml", f'model = "a.xlsx"\n{line}' + SENSOR))
    assert words in caplog.text and bool(building.model.modes) == used


def test_a_model_with_no_periods_is_refused(tmp_path):
    workbook(tmp_path / "a.xlsx", {title: etabs_tables()[title] for title in (DIAPHRAGMS,)})
    with pytest.raises(InputError, match="Modal Periods And Frequencies"):
        read_building(save(tmp_path / "b.toml", 'model = "a.xlsx"' + SENSOR))


def test_init_fills_in_from_the_model_and_passes_over_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workbook(tmp_path / "a.xlsx", etabs_tables())
    save(tmp_path / "modes.csv", plain_table())
    folder(tmp_path / "tables", without(etabs_tables(), "Story Definitions", "Point Object Connectivity"))
    save(tmp_path / "record.csv", table())
    assert afterquake.info(tmp_path).record == "record.csv"
    building = read_building(save(tmp_path / "b.toml", afterquake.init("record.csv", "a.xlsx")), unfinished=True)
    assert (building.storey_heights, building.floor_masses) == (tuple(HEIGHTS), tuple(MASSES))
    assert building.floor_names == ("Base", *NAMES) and building.model.source == "a.xlsx"
