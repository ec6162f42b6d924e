import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import afterquake
from afterquake.cli import app
from tests.building_text import building_text
from tests.demands import linear_case
from tests.requirements import opensees

NAMES = ("=cmd|' /C calc'!A0", '+1, "one"', "-2", "@3", "屋上\n5")


@pytest.fixture(scope="module")
def case():
    response, instruments, record = linear_case(2003, storeys=4, layout={"floors": [2, 4]})
    return response, record, afterquake.assess(instruments.telling(floor_names=NAMES).building, record)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        heading, *rows = csv.reader(stream)
    return heading, np.array(rows, float).T


def test_histories_follow_the_truth_within_their_margins_and_keep_the_peaks(case, tmp_path):
    response, _, answer = case
    afterquake.write_export(answer, tmp_path)
    heading, (times, *columns) = table(tmp_path / "displacement.csv")
    values, margins = np.split(np.array(columns), 2)
    samples = np.round(times * response.rate).astype(int)
    truth = np.vstack([response.displacement(axis)[1:, samples] for axis in "xy"])
    strong = np.abs(truth) > 0.3 * np.abs(truth).max(axis=1, keepdims=True)
    assert np.mean((np.abs(values - truth) <= margins)[strong]) > 0.85
    assert (margins.max(axis=1) < 0.3 * np.abs(truth).max(axis=1)).all()
    drifts = table(tmp_path / "drift.csv")[1][1:9]
    assert np.abs(drifts).max(axis=1) == pytest.approx([drift.peak for drift in answer.drifts], rel=0.01)
    heading = table(tmp_path / "acceleration.csv")[0]
    assert all(name in cell and cell[0] == "x" for name, cell in zip(NAMES, heading[1:], strict=False))


def test_opensees_reads_the_base_motion(case, tmp_path):
    response, _, answer = case
    afterquake.write_export(answer, tmp_path)
    (about,), ops = json.loads((tmp_path / "export.json").read_text())["records"], opensees()
    ops.wipe()
    ops.model("basic", "-ndm", 1)
    ops.timeSeries("Path", 1, "-dt", about["time_step"], "-filePath", str(tmp_path / "base-x.txt"))
    ops.pattern("Plain", 1, 1)
    truth = response.acceleration("x")[0]
    ops.node(1, 0.0)
    ops.uniaxialMaterial("Elastic", 1, 1.0)
    ops.node(2, 0.0)
    ops.fix(1, 1)
    ops.element("zeroLength", 1, 1, 2, "-mat", 1, "-dir", 1)
    ops.load(2, 1.0)
    ops.integrator("LoadControl", np.abs(truth).argmax() / response.rate - about["start"])
    ops.analysis("Static", "-noWarnings")
    ops.analyze(1)
    assert ops.nodeDisp(2, 1) == pytest.approx(truth[np.abs(truth).argmax()], rel=0.04)


def test_the_demands_for_pelicun_are_spread_over_their_intervals(case, tmp_path):
    answer = case[2]
    afterquake.write_export(answer, tmp_path)
    names, units, first, *others = csv.reader((tmp_path / "demands.csv").read_text().splitlines())
    assert (names[1], units[1], names[-1], units[-1]) == ("1-PID-1-1", "rad", "1-PFA-4-2", "mps2")
    rows = (*answer.drifts, *answer.accelerations)
    assert np.array(first[1:], float) == pytest.approx([row.peak for row in rows], rel=1e-5)
    ends = np.quantile(np.array(others, float)[:, 1:], [0.05, 0.95], axis=0).T
    assert ends == pytest.approx(np.array([row.interval for row in rows]), rel=0.01)


def test_an_export_replaces_only_what_an_earlier_one_left(case, tmp_path):
    answer = case[2]
    (tmp_path / "drift.csv").write_text("mine")
    with pytest.raises(afterquake.InputError, match=r"drift\.csv.*--force"):
        afterquake.write_export(answer, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["drift.csv"]
    afterquake.write_export(answer, tmp_path, force=True)
    afterquake.write_export(answer, tmp_path)

    (tmp_path / "base-x.txt").write_text("edited")
    afterquake.write_export([answer, replace(answer, record="../../other.csv")], tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"1-record", "2-_other_csv", "base-x.txt", "export.json"}
    with pytest.raises(afterquake.InputError, match="nothing to export"):
        afterquake.write_export(replace(answer, shaking=None), tmp_path)


def test_the_command(case, tmp_path):
    _, record, answer = case
    building, values = tmp_path / "building.toml", tmp_path / "quake.npz"
    building.write_text(building_text(replace(answer.building, units="m/s2", sample_rate=100.0)))
    np.savez(values, **{channel.name: row for channel, row in zip(record.channels, record.values, strict=True)})
    arguments = ["assess", str(building), str(values), "--export"]
    assert CliRunner().invoke(app, [*arguments, str(tmp_path / "out")]).exit_code == 0
    assert (tmp_path / "out" / "drift.csv").exists()
    refused = CliRunner().invoke(app, [*arguments, str(building)])
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "it is a file" in refused.stderr
