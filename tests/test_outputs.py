"""Unless forced, an output replaces only an earlier one of its own kind."""

import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import afterquake
from afterquake.cli import app
from afterquake.core.hazus import GRAVITY
from afterquake.errors import InputError
from afterquake.report.templating import environment
from tests.report import samples

FIXTURES = Path(__file__).parent / "fixtures"
RELEASED_BASELINE, RELEASED_REPORT = FIXTURES / "baseline-1-modal.aq", FIXTURES / "report-1.html"
BASELINE = afterquake.load_baseline(RELEASED_BASELINE)
BUILDING = replace(BASELINE.building, units="g", sample_rate=50)
HALL = """name = "Hall"
storey_heights = [4.0, 3.5]
sensors = [{ channel = "F1", floor = 1, direction = "x" }, { channel = "F2", floor = 2, direction = "x" }]
"""
MEASURED = "time (s),F1 (g)\n0,0.1\n0.02,0.2\n"
WRITERS = {
    "report": lambda path, **options: afterquake.write_report(samples.bare(), path, **options),
    "baseline": lambda path, **options: afterquake.save_baseline(BASELINE, path, **options),
    "simulation": lambda path, **options: afterquake.simulate(BUILDING, duration=5, out=path, **options),
}
with_links = pytest.mark.skipif(os.name == "nt", reason="only administrators make links on Windows")
every_output = pytest.mark.parametrize("kind", WRITERS)


@pytest.fixture
def path(tmp_path):
    """A name that every output accepts."""
    return tmp_path / "out.csv"


def assert_refused_unless_forced(kind, path, cause):
    before, neighbours = path.read_bytes(), set(path.parent.iterdir())
    with pytest.raises(InputError, match=f"{path.name}: .*{cause}.*--force"):
        WRITERS[kind](path)
    assert (path.read_bytes(), set(path.parent.iterdir())) == (before, neighbours)
    WRITERS[kind](path, force=True)
    assert path.read_bytes() != before


def assert_replaced(kind, path):
    before = path.stat().st_ino
    WRITERS[kind](path)
    assert path.stat().st_ino != before


@every_output
@pytest.mark.parametrize(
    "text",
    [
        MEASURED,
        HALL,
        f"# Measured, not simulated by Afterquake\n{MEASURED}# Simulated by Afterquake.\n",
        '<!doctype html>\n<html lang="en">\n<head>\n<title>Afterquake</title></head><body>Afterquake report</html>',
        "PK\x03\x04",
    ],
    ids=["record", "building", "mention", "page", "broken-zip"],
)
def test_a_users_file_is_kept(kind, text, path):
    path.write_text(text)
    assert_refused_unless_forced(kind, path, "is not")


@every_output
@pytest.mark.parametrize("earlier", WRITERS)
def test_an_output_replaces_only_its_own_kind(kind, earlier, path):
    WRITERS[earlier](path)
    if kind == earlier:
        assert_replaced(kind, path)
    else:
        assert_refused_unless_forced(kind, path, "is not")


@every_output
def test_an_output_that_real_data_have_replaced_is_kept(kind, path):
    WRITERS[kind](path)
    path.write_text(MEASURED)
    assert_refused_unless_forced(kind, path, "is not")


@pytest.mark.parametrize("kind", ["report", "simulation"])
def test_an_output_with_real_data_added_is_kept(kind, path):
    WRITERS[kind](path)
    path.write_bytes(path.read_bytes() + MEASURED.encode())
    assert_refused_unless_forced(kind, path, "is not")


@every_output
def test_an_empty_file_is_replaced(kind, path):
    path.touch()
    assert_replaced(kind, path)


@every_output
@pytest.mark.parametrize("make", [os.mkdir, getattr(os, "mkfifo", os.mkdir)])
def test_what_is_not_a_file_is_refused_even_by_force(kind, make, path):
    make(path)
    with pytest.raises(InputError, match="folder or a device"):
        WRITERS[kind](path, force=True)


@every_output
@with_links
def test_a_link_is_judged_by_its_target_and_stays_a_link(kind, path):
    target = path.with_name("target")
    path.symlink_to(target)
    WRITERS[kind](path)
    assert_replaced(kind, path)
    target.write_text(MEASURED)
    assert_refused_unless_forced(kind, path, "is not")
    assert path.readlink() == target


@every_output
@with_links
def test_a_link_to_itself_is_refused(kind, path):
    path.symlink_to(path)
    with pytest.raises(InputError, match="cannot be written"):
        WRITERS[kind](path)


@pytest.mark.parametrize(("kind", "released"), [("report", RELEASED_REPORT), ("baseline", RELEASED_BASELINE)])
def test_what_the_first_release_wrote_is_ours(kind, released, path):
    shutil.copy(released, path)
    assert_replaced(kind, path)


def test_a_studys_page_is_ours(path):
    path.write_text(environment().get_template("base.html").render(), "utf-8")
    assert_replaced("report", path)


def test_a_page_that_embeds_a_report_is_kept(path):
    path.write_bytes(b'<!doctype html>\n<html lang="en">\n<head>\n</head><body>Notes' + RELEASED_REPORT.read_bytes())
    assert_refused_unless_forced("report", path, "is not a report")


def test_another_buildings_baseline_is_kept(path):
    afterquake.save_baseline(replace(BASELINE, building=replace(BUILDING, name="Annex")), path)
    assert_refused_unless_forced("baseline", path, "'Annex', not of 'Shear building'")


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("baseline.json", {"version": 99}, "newer"),
        ("baseline.json", {"format": "another"}, "not a baseline"),
        ("baseline.json", {"building": None}, "not a baseline"),
        ("notes.json", {}, "not a baseline"),
    ],
)
def test_a_zip_of_an_unknown_format_is_kept(member, change, cause, path):
    manifest = {"format": "afterquake-baseline", "version": 1, "building": {"name": BUILDING.name}}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(member, json.dumps(manifest | change))
    assert_refused_unless_forced("baseline", path, cause)


def test_a_baseline_that_was_cut_short_is_kept(path):
    path.write_bytes(RELEASED_BASELINE.read_bytes()[:-300])
    assert_refused_unless_forced("baseline", path, "too damaged")


@pytest.mark.parametrize("name", ["out.csv", "out.npy"])
def test_a_simulation_is_ours_until_its_numbers_change(name, tmp_path):
    WRITERS["simulation"](tmp_path / name)
    path = (tmp_path / name).rename(tmp_path / f"moved-{name}")
    assert_replaced("simulation", path)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    assert_refused_unless_forced("simulation", path, "not known to be an unchanged simulation")


def test_a_measured_array_is_kept(tmp_path):
    np.save(tmp_path / "out.npy", np.ones((250, 4)))
    assert_refused_unless_forced("simulation", tmp_path / "out.npy", "not known to be an unchanged simulation")


@pytest.mark.parametrize("channels", [1, 4])
@pytest.mark.parametrize(
    ("name", "load"),
    [("out.csv", lambda path: np.loadtxt(path, delimiter=",", skiprows=1, comments=None)), ("out.npy", np.load)],
)
def test_the_mark_does_not_change_the_reading(name, load, channels, tmp_path):
    building = replace(BUILDING, sensors=BUILDING.sensors[-channels:])
    record = afterquake.simulate(building, duration=200, seed=0, out=tmp_path / name)
    read = afterquake.read(tmp_path / name, building)
    assert (read.sample_rate, read.warnings) == (record.sample_rate, ())
    for values in (read.values, GRAVITY * load(tmp_path / name).T[-channels:]):
        np.testing.assert_allclose(values, record.values, rtol=1e-6)


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.fixture
def hall(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hall.toml").write_text(HALL)
    afterquake.simulate("hall.toml", duration=120, seed=0, out="healthy.csv")


class Started(Exception):
    pass


@pytest.mark.usefixtures("hall")
@pytest.mark.parametrize(
    ("command", "name", "work"),
    [
        ("simulate hall.toml --out a.csv", "a.csv", "api.simulating.simulated_model"),
        ("learn hall.toml healthy.csv --out a.aq", "a.aq", "api.learning.find_sources"),
        ("assess hall.toml healthy.csv --report a.html", "a.html", "api.assessing.assess_all"),
        ("demo", "afterquake-demo.html", "api.demonstration.demonstration"),
        ("study kim-song --out .", "kim-song.html", "studies.kim_song.running.build_database"),
        ("study eltouny-liang --out .", "eltouny-liang.html", "studies.eltouny_liang.running.prepare"),
    ],
)
def test_a_command_refuses_before_its_work_unless_forced(command, name, work, monkeypatch):
    def start(*_arguments, **_options):
        raise Started

    monkeypatch.setattr(f"afterquake.{work}", start)
    Path(name).write_text(MEASURED)
    refusal = run(command)
    assert (refusal.exit_code, Path(name).read_text()) == (2, MEASURED)
    assert refusal.stderr.startswith(f"error: {name}: is not")
    with pytest.raises(Started):
        run(f"{command} --force")


@pytest.mark.usefixtures("hall")
@pytest.mark.parametrize(
    "command",
    [
        "simulate hall.toml --duration 5 --out",
        "learn hall.toml healthy.csv --out",
        "assess hall.toml healthy.csv --report",
    ],
)
def test_a_command_writes_by_force_and_then_needs_no_flag(command, path):
    path.write_text(MEASURED)
    assert run(f"{command} {path.name} --force").exit_code == 0
    assert path.read_bytes() != MEASURED.encode()
    assert run(f"{command} {path.name}").exit_code == 0


@pytest.mark.usefixtures("hall")
def test_learn_keeps_another_buildings_baseline(path):
    shutil.copy(RELEASED_BASELINE, path)
    with pytest.raises(InputError, match="'Shear building', not of 'Hall'"):
        afterquake.learn("hall.toml", "healthy.csv", out=path)
    assert path.read_bytes() == RELEASED_BASELINE.read_bytes()


@pytest.mark.usefixtures("hall")
def test_a_file_that_appears_during_the_work_is_kept(path):
    def records():
        path.write_text(MEASURED)
        yield "healthy.csv"

    with pytest.raises(InputError, match="not a baseline"):
        afterquake.learn("hall.toml", records(), out=path)
    assert path.read_text() == MEASURED
