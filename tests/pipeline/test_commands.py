"""Learning and assessing as a user does: through files and the command line."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import afterquake
from afterquake.errors import InputError
from tests.kit.plane import Truth, shear_building

BUILDING = """
name = "Block <b>A</b>"
storey_heights = [3.5, 3.5, 3.5, 3.5]
sensors = [
    { channel = "F1", floor = 1, direction = "x" },
    { channel = "F2", floor = 2, direction = "-x" },
    { channel = "F3", floor = 3, direction = "x" },
    { channel = "F4", floor = 4, direction = "x" },
]
[records]
units = "mg"
sample_rate = 50
"""
TRUTH = Truth.drawn(shear_building(4), np.random.default_rng(20))


def milli_g(seconds, seed, losses=None):
    values = TRUTH.damaged(losses or {}).ambient(seconds, np.random.default_rng(seed)).values
    return values.T * [1, -1, 1, 1] / 9.80665e-3


def saved(path, values, header="F1,F2,F3,F4"):
    np.savetxt(path, values, "%.5g", ",", header=header, comments="")
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("block")
    (folder / "block.toml").write_text(BUILDING)
    saved(folder / "healthy.csv", milli_g(600, 0))
    saved(folder / "later.csv", milli_g(200, 1))
    saved(folder / "after.csv", milli_g(200, 2, {2: 0.25}))
    assert cli("learn", "block.toml", "healthy.csv", "--out", "block.aq", cwd=folder).returncode == 0
    return folder


def test_a_batch_goes_on_past_a_bad_file(folder, cli):
    (folder / "bad.csv").write_text("nothing to see")
    run = cli("assess", "block.aq", "later.csv", "bad.csv", "after.csv", "--json", "--report", "r.html", cwd=folder)
    results = {result["record"]: result for result in map(json.loads, run.stdout.splitlines())}
    assert run.returncode == 2
    assert "bad.csv" in run.stderr
    assert results["later.csv"]["verdict"] == "no-damage-found"
    assert f"{results['later.csv']['detectable_loss']:.0%}" in results["later.csv"]["reason"]
    after = results["after.csv"]
    assert (after["verdict"], after["level"], after["start"], after["end"]) == ("damaged", "storey", 0, 200)
    assert [storey["loss"] for storey in after["storeys"]] == pytest.approx([0, 0.25, 0, 0], abs=0.02)
    assert "<b>A</b>" not in (folder / "r.html").read_text()


def test_a_missing_channel_and_a_gap_are_named_and_worked_around(folder):
    values = milli_g(300, 3, {2: 0.25})
    values[4000:5000, 0] = np.nan
    assessment = afterquake.assess(folder / "block.aq", saved(folder / "gap.csv", values[:, :3], "F1,F2,F3"))
    assert {(each.channel, each.problem) for each in assessment.sensors} == {("F4", "missing"), ("F1", "gapped")}
    assert [storey.storey for storey in assessment.storeys if storey.damaged] == [2]


def test_too_few_sensors_clear_nothing(folder):
    assessment = afterquake.assess(folder / "block.aq", saved(folder / "one.csv", milli_g(300, 4)[:, 3], "F4"))
    assert assessment.verdict == "inconclusive"
    assert "Too few good sensors" in assessment.reason


def test_sliding_windows_say_when_it_happened(folder):
    record = np.vstack([milli_g(400, 5), milli_g(410, 6, {3: 0.3})])
    windows = list(afterquake.assess_all(folder / "block.aq", record, 100, 50))
    assert [window.start for window in windows] == [*range(0, 701, 50)]
    assert all(window.verdict == "no-damage-found" for window in windows if window.end <= 400)
    assert all(window.verdict == "damaged" for window in windows if window.start >= 400)
    assert 300 <= windows[-1].changed_between[0] <= 400 <= windows[-1].changed_between[1] <= 500


def test_damage_after_the_last_whole_window_is_not_missed(folder):
    record = np.vstack([milli_g(200, 5), milli_g(90, 6, {3: 0.3})])
    windows = list(afterquake.assess_all(folder / "block.aq", record, 100))
    assert [(window.start, window.verdict == "damaged") for window in windows] == [
        (0, False),
        (100, False),
        (190, True),
    ]


@pytest.mark.parametrize(
    ("building", "samples", "cause"),
    [
        (BUILDING, 100, "too short"),
        (BUILDING.replace('units = "mg"', ""), 5000, "units"),
        (BUILDING.replace("storey_heights", "story_heights"), 5000, "story_heights"),
    ],
    ids=["short", "units", "key"],
)
def test_a_failed_learn_names_the_cause_and_keeps_the_baseline(folder, tmp_path, building, samples, cause):
    (tmp_path / "b.toml").write_text(building)
    before = (folder / "block.aq").read_bytes()
    with pytest.raises(InputError, match=cause):
        afterquake.learn(
            tmp_path / "b.toml", saved(tmp_path / "h.csv", milli_g(100, 7)[:samples]), out=folder / "block.aq"
        )
    assert (folder / "block.aq").read_bytes() == before


@pytest.mark.parametrize("harm", ["cut", "flipped", "head", "empty"])
def test_a_damaged_baseline_is_refused(folder, tmp_path, harm):
    data = bytearray((folder / "block.aq").read_bytes())
    data[data.index(b"observations/spread.npy") + 400] ^= harm == "flipped"
    (tmp_path / "b.aq").write_bytes(
        {"cut": data[:-300], "flipped": data, "head": b"\0" * 9 + data[9:], "empty": b""}[harm]
    )
    with pytest.raises(InputError, match="damaged"):
        afterquake.assess(tmp_path / "b.aq", folder / "later.csv")


def test_a_newer_baseline_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "b.aq", "w") as archive:
        archive.writestr("baseline.json", '{"format": "afterquake-baseline", "version": 99}')
    with pytest.raises(InputError, match="newer"):
        afterquake.load_baseline(tmp_path / "b.aq")


def test_a_baseline_is_extended_once_by_each_record(folder, caplog):
    extended = afterquake.learn(folder / "block.aq", [folder / "later.csv", folder / "healthy.csv"])
    assert extended.seconds == 800
    assert "in the baseline already" in caplog.text


def test_learn_warns_of_a_step_and_leaves_out_a_faulty_record(folder, caplog):
    records = [milli_g(100, 10 + n, dict.fromkeys((1, 2, 3, 4), 0.052) if n >= 5 else None) for n in range(9)]
    records[2][:, 1] *= -1
    assert len(afterquake.learn(folder / "block.toml", records).observations) == 8
    assert "F2 points the other way" in caplog.text
    assert "lasting step" in caplog.text


def test_a_stricter_rate_raises_the_threshold(folder):
    usual, strict = (
        afterquake.assess(folder / "block.aq", folder / "later.csv", false_alarm_rate=rate) for rate in (0.002, 1e-6)
    )
    assert strict.threshold > usual.threshold
    assert strict.detectable_loss > usual.detectable_loss


def test_a_plan_places_what_was_asked_and_more_sensors_see_more(folder):
    one, four = (afterquake.plan(folder / "block.toml", count) for count in (1, 4))
    assert [sensor.floor for sensor in one.building.sensors] == [4]
    assert len(four.building.sensors) == 4
    assert sum(each.smallest_loss for each in four.storeys) < sum(each.smallest_loss for each in one.storeys)


def test_the_default_assessment_loads_no_heavy_library(folder):
    command = [sys.executable, "-X", "importtime", "-m", "afterquake", "assess", "block.aq", "after.csv"]
    loaded = set(subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr.split())
    assert "numpy" in loaded
    assert not {"numba", "jax", "sklearn", "pandas", "pydantic", "rich"} & loaded
    assert not {"scipy.optimize", "scipy.signal", "scipy.stats"} & loaded
