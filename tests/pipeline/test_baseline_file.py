"""What a baseline file keeps, and the migration of those that the first release wrote."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import afterquake
from afterquake.methods import METHODS
from tests.readers import writers
from tests.test_method_contract import TRUTH, record

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Storey 2's loss in percent, on each side of the threshold at which the first release called it damaged.
RELEASED = {"modal": ((0, 2), (4, 50)), "kdme": ((0, 12), (25, 50)), "cvae": ((0, 3), (4, 50))}


def verdict(baseline, percent):
    damaged = TRUTH.damaged({2: percent / 100}).ambient(600, np.random.default_rng(percent), by_ground=True)
    return afterquake.assess(baseline, damaged).verdict


@pytest.mark.parametrize("method", METHODS)
def test_format_1_opens_whole_and_gives_the_verdicts_that_it_gave(method):
    old = afterquake.load_baseline(FIXTURES / f"baseline-1-{method}.aq")
    assert (old.method, old.building, len(old.sources)) == (method, TRUTH.building, len(old.observations))
    assert old.seconds == pytest.approx(3600)
    assert np.sqrt(old.fit.models[0].model.modes()[0]).min() == pytest.approx(TRUTH.modes()[0][0], rel=0.02)
    for losses, expected in zip(RELEASED[method], ("no-damage-found", "damaged"), strict=True):
        assert [verdict(old, percent) for percent in losses] == [expected] * 2


@pytest.mark.parametrize("method", METHODS)
def test_format_1_is_converted_and_extended(method, tmp_path):
    path = shutil.copy(FIXTURES / f"baseline-1-{method}.aq", tmp_path / "b.aq")
    score = afterquake.assess(path, record(600, 1)).score
    afterquake.learn(path, out=path)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("baseline.json"))["version"] == 2
    assert afterquake.assess(path, record(600, 1)).score == score
    extended = afterquake.learn(FIXTURES / f"baseline-1-{method}.aq", record(600, 3))
    assert extended.seconds == pytest.approx(4200)
    assert (verdict(extended, 0), verdict(extended, 50)) == ("no-damage-found", "damaged")


def test_the_sensitivities_of_stationxml_are_kept(tmp_path):
    counts = np.rint(record(120, 8).values[[2, 3]] * writers.COUNTS_IN_ONE * 10)
    writers.save(tmp_path / "a.mseed", writers.miniseed(dict(zip("EN", counts, strict=True)), rate=TRUTH.rate))
    writers.save(tmp_path / "a.xml", writers.stationxml())
    names = "XX.TALL..HNE", "XX.TALL..HNN"
    afterquake.learn(writers.building(*names), tmp_path / "a.mseed", out=tmp_path / "b.aq")
    kept = afterquake.load_baseline(tmp_path / "b.aq")
    assert kept.sensitivities == dict.fromkeys(names, pytest.approx(1 / writers.COUNTS_IN_ONE))
