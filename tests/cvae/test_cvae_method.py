from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.errors import InputError
from tests.kit.plane import Truth, frame_building, shear_building

SMALL = {"method": "cvae", "simulations": 50, "epochs": 3}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setattr("platformdirs.user_cache_path", lambda name: folder)
        yield folder


@pytest.fixture(scope="module")
def frame(cache):
    """A small frame, 5% off its model, learnt from two healthy hours and read back from its file."""
    random = np.random.default_rng(0)
    truth = replace(Truth.drawn(frame_building(3, 2), random), noise=0.02)
    healthy = [truth.ambient(656, random) for _ in range(11)]
    afterquake.learn(truth.building, healthy, out=cache.parent / "frame.baseline", **SMALL)
    return truth, afterquake.load_baseline(cache.parent / "frame.baseline")


def test_a_damaged_column_is_found(frame, cache):
    truth, baseline = frame
    found = afterquake.assess(baseline, truth.damaged({"C2-1": 0.5}).ambient(600, np.random.default_rng(1)))
    assert (found.verdict, found.level, found.members[0].name) == ("damaged", "member", "C2-1")
    assert found.members[0].loss == pytest.approx(0.5, abs=0.1)
    assert [storey.storey for storey in found.storeys if storey.damaged] == [1]
    assert not list(cache.iterdir())


def test_healthy_records_pass_and_short_ones_see_less(frame):
    (truth, baseline), random = frame, np.random.default_rng(2)
    found = [afterquake.assess(baseline, truth.ambient(seconds, random)) for seconds in (600, 600, 330, 100)]
    assert {one.verdict for one in found} == {"no-damage-found"}
    assert found[-1].detectable_loss > 1.2 * found[0].detectable_loss


def test_a_dead_channel_is_worked_around(frame):
    (truth, baseline), random = frame, np.random.default_rng(3)
    for losses, verdict in (({}, "no-damage-found"), ({"C2-1": 0.5}, "damaged")):
        record = truth.damaged(losses).ambient(600, random)
        record.values[5] = 0
        assert afterquake.assess(baseline, record).verdict == verdict


def test_with_no_records_it_goes_no_higher_than_inspect(cache):
    building = frame_building(3, 2)
    baseline = afterquake.learn(building, [], **SMALL)
    found = afterquake.assess(baseline, afterquake.simulate(building, damage="C2-1=0.5", seed=0))
    assert (found.verdict, found.members[0].name) == ("inspect", "C2-1")
    assert "model only" in found.reason


def test_with_a_sensor_a_floor_it_names_the_storey(cache):
    random = np.random.default_rng(4)
    truth = Truth.drawn(shear_building(5), random)
    baseline = afterquake.learn(truth.building, [truth.ambient(656, random) for _ in range(8)], **SMALL)
    found = afterquake.assess(baseline, truth.damaged({3: 0.3}).ambient(600, random))
    assert (found.verdict, found.level) == ("damaged", "storey")
    assert {one.storey: one.loss for one in found.storeys if one.damaged} == pytest.approx({3: 0.3}, abs=0.05)


def test_what_it_cannot_learn_from_is_named():
    with pytest.raises(InputError, match=r"healthy records, or a \[frame\]"):
        afterquake.learn(shear_building(3), [], **SMALL)
    with pytest.raises(InputError, match="--simulations"):
        afterquake.learn(frame_building(3, 2), [], method="cvae", simulations=3)


def test_a_steady_baseline_still_allows_for_the_weather(cache):
    random = np.random.default_rng(5)
    truth = replace(Truth.drawn(shear_building(5), random), damping=0.01)
    baseline = afterquake.learn(truth.building, truth.ambient(100, random), **SMALL)
    assert afterquake.assess(baseline, truth.damaged({}, 0.98).ambient(600, random)).verdict == "no-damage-found"
    assert afterquake.assess(baseline, truth.damaged({1: 0.4}).ambient(600, random)).verdict == "damaged"
