"""Drift and the default method's verdicts on the yielding concrete frame of the Eltouny & Liang study."""

from collections import Counter
from dataclasses import replace

import numpy as np

import afterquake
from afterquake.studies.eltouny_liang.records import healthy_record, study_building
from benchmarks.concrete_frame import earthquake_record
from benchmarks.measure import Figure
from benchmarks.suites.study_eltouny_liang import experiment

NOISE = 1e-4  # m/s2 RMS: a tenth of the study's ambient ground motion
HEALTHY_STEP = 6  # one ten-minute record from each healthy hour


def run():
    setting = experiment()
    cases = setting.cases
    damaged = np.array([case.damaged for case in cases])
    yield Figure("cases above 0.5% drift", damaged.sum())

    answers = _assessed(setting, every_floor=True)
    peaks = np.array([max(drift.peak for drift in answer.drifts) for answer in answers])
    errors = np.abs(peaks / [case.drift for case in cases] - 1)
    yield Figure("every floor: peak drift, median error", np.median(errors))
    yield Figure("every floor: peak drift, largest error", errors.max(), at_most=0.15)
    yield Figure("every floor: share on the right side of 0.5%", np.mean((peaks > 0.005) == damaged), at_least=0.97)
    yield from _verdicts("every floor", answers, damaged)
    yield from _verdicts("four channels", _assessed(setting, every_floor=False), damaged)

    building = study_building()
    alone = [afterquake.assess(building, _noisy(earthquake_record(building, case), case.number)) for case in cases]
    yield from _verdicts("four channels, no baseline", alone, damaged)


def _assessed(setting, every_floor):
    building = study_building((0, 1, 2, 3) if every_floor else (0, 3))
    temperatures = list(enumerate(setting.healthy_temperatures))[::HEALTHY_STEP]
    healthy = [_noisy(healthy_record(building, number, degrees), 1000 + number) for number, degrees in temperatures]
    baseline = afterquake.learn(building, healthy)
    return [
        afterquake.assess(baseline, _noisy(earthquake_record(building, case), case.number)) for case in setting.cases
    ]


def _noisy(record, seed):
    return replace(record, values=record.values + np.random.default_rng(seed).normal(0, NOISE, record.values.shape))


def _verdicts(layout, answers, damaged):
    verdicts = np.array([answer.verdict for answer in answers])
    for side, chosen in (("above", damaged), ("below", ~damaged)):
        print(f"{layout}, {side} 0.5%: {dict(Counter(verdicts[chosen].tolist()))}")
    flagged = np.isin(verdicts[damaged], ["damaged", "inspect"]).mean()
    yield Figure(f"{layout}: share above 0.5% called damaged or inspect", flagged, at_least=0.98)
    yield Figure(f"{layout}: records with a sensor named", sum(bool(answer.sensors) for answer in answers), at_most=0)
