"""What every method owes the pipeline."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.methods import METHODS
from tests.kit.plane import Truth, shear_building

TRUTH = replace(Truth.drawn(shear_building(3, range(4)), np.random.default_rng(40)), damping=0.04)
OPTIONS = {"cvae": {"simulations": 20, "epochs": 2}}


def record(seconds, seed, overall=1.0):
    return TRUTH.damaged({}, overall).ambient(seconds, np.random.default_rng(seed), by_ground=True)


@pytest.fixture(scope="module", params=METHODS)
def baseline(request):
    return afterquake.learn(TRUTH.building, record(3600, 0), method=request.param, **OPTIONS.get(request.param, {}))


def test_a_healthy_building_is_cleared_and_a_ruined_one_is_not(baseline):
    healthy, ruined = (afterquake.assess(baseline, record(600, 1, overall)) for overall in (1.0, 0.4))
    assert (healthy.verdict, ruined.verdict) == ("no-damage-found", "damaged")
    assert healthy.score <= healthy.threshold < ruined.score
    assert 0 < healthy.detectable_loss <= 0.5
    assert all(0 <= s.interval[0] <= s.loss <= s.interval[1] <= 1 for s in (*healthy.storeys, *ruined.storeys))


def test_the_saved_baseline_gives_the_same_answer_and_can_be_extended(baseline, tmp_path):
    afterquake.save_baseline(baseline, tmp_path / "b")
    loaded = afterquake.load_baseline(tmp_path / "b")
    assert afterquake.assess(loaded, record(600, 2)).to_dict() == afterquake.assess(baseline, record(600, 2)).to_dict()
    saved, opened = (each.fit.models[0] for each in (baseline, loaded))
    assert (opened.labels, opened.model.dofs, opened.model.parts) == (saved.labels, saved.model.dofs, saved.model.parts)
    np.testing.assert_array_equal(opened.model.stiffness(), saved.model.stiffness())
    assert afterquake.learn(loaded, record(600, 3)).seconds == pytest.approx(baseline.seconds + 600)


def test_the_rate_moves_only_the_threshold(baseline):
    loose, strict = (afterquake.assess(baseline, record(600, 4), false_alarm_rate=rate) for rate in (0.05, 1e-4))
    assert loose.score == strict.score
    assert loose.threshold < strict.threshold


def test_a_lost_channel_or_little_data_raises_no_alarm(baseline):
    whole = record(600, 5)
    for poor in (replace(whole, channels=whole.channels[:-1], values=whole.values[:-1]), record(12, 6)):
        assert afterquake.assess(baseline, poor).verdict in ("no-damage-found", "inconclusive")
