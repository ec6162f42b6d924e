"""Records that are given as healthy, and are not."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Isolation
from tests import kit
from tests.kit.cantilevers import RATE, Structure
from tests.kit.plane import synthetic_motion


def records(site, seed, *states):
    """Named by their place. A state is the losses by storey, or a factor on all stiffness."""
    rng = np.random.default_rng(seed)
    settings = [{"losses": [(0, state)]} if isinstance(state, dict) else {"weather": state} for state in states]
    return [replace(site.structure.record(600, rng, **each), name=f"file{n}") for n, each in enumerate(settings)]


@pytest.mark.parametrize("method", ["modal", "kdme"])
@pytest.mark.parametrize(("place", "state"), [(0, {2: 0.15}), (2, {1: 0.5}), (3, {4: 0.3}), (1, 0.6)])
def test_one_damaged_record_among_healthy_ones_is_left_out_and_named(site, method, place, state, caplog):
    states = [0.99, 1.0, 1.01]
    states.insert(place, state)
    baseline = afterquake.learn(site.structure.building, records(site, 60, *states), method=method)
    assert baseline.seconds == 1800
    assert f"file{place} was left out" in caplog.text
    assert method != "modal" or afterquake.assess(baseline, *records(site, 61, state)).verdict != "no-damage-found"


@pytest.mark.parametrize(
    "states", [({}, {2: 0.3}), ({2: 0.3}, {}, {}, {2: 0.3}), ({}, *[{2: 0.3}] * 3), (1.0, 0.7, 0.7), (1.0, 1.44, 1.0)]
)
def test_with_no_clear_healthy_majority_nothing_is_learnt(site, states):
    with pytest.raises(afterquake.InputError, match="no clear majority"):
        afterquake.learn(site.structure.building, records(site, 62, *states))


@pytest.mark.parametrize("states", [(1.0, 1.0, 1.18, 1.0), np.linspace(1.1, 0.9, 8)], ids=["frost", "seasons"])
def test_weather_is_learnt(site, states, caplog):
    assert afterquake.learn(site.structure.building, records(site, 63, *states)).seconds == 600 * len(states)
    assert "left out" not in caplog.text


def test_the_scatter_of_the_isolators_modes_is_no_disagreement():
    structure, rng = kit.draw(191, feature="isolation"), np.random.default_rng([191, 2])
    instruments = kit.instrument(structure, rng).telling(isolation=Isolation(1))

    def record():
        state = structure.damaged(weather=rng.uniform(0.98, 1.02))
        return kit.ambient(state, instruments, 600, rng, rate=50, level=1e-3 * 3 ** rng.uniform(-1, 1))

    assert afterquake.learn(instruments.building, [record(), record()]).seconds == 1200


@pytest.mark.parametrize("method", ["modal", "cvae", "kdme"])
def test_a_damaged_record_does_not_extend_a_baseline(site, references, method, tmp_path, caplog):
    afterquake.save_baseline(references[method], path := tmp_path / "baseline")
    healthy, damaged, before = *records(site, 64, {}, {1: 0.6}), path.read_bytes()
    with pytest.raises(afterquake.InputError, match=r"file1 differs from the baseline.*nothing was added"):
        afterquake.learn(path, damaged, out=path)
    assert path.read_bytes() == before
    assert afterquake.learn(path, [healthy, damaged]).seconds == pytest.approx(references[method].seconds + 600)
    assert "file1 was left out" in caplog.text


def test_learn_says_when_a_baseline_cannot_clear_its_own_records(site, caplog):
    afterquake.learn(site.structure.building, records(site, 65, 1.0, 1.0))
    assert not caplog.text
    # One earthquake at one sensor, with the ground's motion unknown, leaves the frequency too unsure.
    tower, rng = (
        replace(Structure.drawn(np.random.default_rng(66), "frame", 8, 1.2, [8]), damping=0.1),
        np.random.default_rng(67),
    )
    afterquake.learn(tower.building, tower.record(40, rng, ground=synthetic_motion(rng, RATE)))
    assert "This baseline does not clear" in caplog.text


def test_a_small_loss_is_left_out_with_one_sensor():
    rng = np.random.default_rng(200)
    structure = Structure.drawn(rng, "frame", 3, 3.3, [3])
    given = [structure.record(600, rng, losses=[(0, {1: loss})]) for loss in (0, 0, 0.15, 0)]
    assert afterquake.learn(structure.building, given).seconds == 1800
