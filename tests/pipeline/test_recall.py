"""Looks at one earthquake share their work, and answer as if each stood alone."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.pipeline import assess, respond, stretches
from afterquake.pipeline.cache import MOST_KEPT, Recall
from tests.kit.plane import Truth, shear_building, synthetic_motion


@pytest.fixture(scope="module")
def shaken():
    rng = np.random.default_rng(41)
    truth = Truth.drawn(shear_building(4, range(5)), rng)
    baseline = afterquake.learn(truth.building, truth.ambient(600, rng))
    return baseline, truth.earthquake(synthetic_motion(rng, truth.rate, 1.0), rng, quiet=150, damage={2: 0.3})


def look(record, seconds):
    first = round(100 * record.sample_rate)
    return replace(record, values=record.values[:, first : first + round(seconds * record.sample_rate)])


def count_calls(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or original(*arguments))
    return calls


def test_a_later_look_does_not_work_on_the_shaking_again(shaken, monkeypatch):
    baseline, record = shaken
    recall = Recall()
    assess.assessor(look(record, 120), baseline, recall)(0.002)
    alone = assess.assess_record(look(record, 180), baseline)
    tracked, measured = (
        count_calls(monkeypatch, stretches, "track_modes"),
        count_calls(monkeypatch, respond, "measure_shaking"),
    )
    recalled = assess.assessor(look(record, 180), baseline, recall)(0.002)
    assert (len(tracked), len(measured)) == (1, 0)  # the calm alone
    assert recalled.verdict == "damaged"
    assert recalled.to_dict() == alone.to_dict()


def test_a_late_packet_inside_the_shaking_is_not_missed(shaken):
    baseline, record = shaken
    whole, recall = look(record, 200), Recall()
    gapped = replace(whole, values=whole.values.copy())
    peak = abs(whole.values[-1]).argmax()
    gapped.values[-1, peak - 10 : peak + 10] = np.nan
    first, second = (assess.assessor(each, baseline, recall)(0.002).to_dict() for each in (gapped, whole))
    assert first != second == assess.assess_record(whole, baseline).to_dict()


def test_only_the_latest_results_are_kept(shaken):
    baseline, record = shaken
    part, recall = respond.screen(look(record, 10), baseline.building).measurement, Recall()
    for question in range(MOST_KEPT + 1):
        recall.result(question, part, lambda: "first")
    assert [recall.result(question, part, lambda: "again") for question in (MOST_KEPT, 0)] == ["first", "again"]
