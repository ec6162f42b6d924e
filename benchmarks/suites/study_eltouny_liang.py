"""Eltouny & Liang's study at full size, and other detectors and `--method kdme` on its concrete frame.

The 100 nonlinear runs take about half an hour of processor time. They are kept in build/, under a name from the code
that makes them.
"""

from collections import Counter
from importlib import import_module
from inspect import getsource

import numpy as np

import afterquake
from afterquake.novelty.detector import fit_detector
from afterquake.stages import stage_folder
from afterquake.studies import eltouny_liang
from afterquake.studies.eltouny_liang import earthquake, frame, sections
from afterquake.studies.eltouny_liang.detection import PAPERS_BEST, judge
from afterquake.studies.eltouny_liang.earthquake import Earthquake, cached_response
from afterquake.studies.eltouny_liang.records import ambient_record, healthy_record, study_building
from afterquake.studies.eltouny_liang.running import prepare
from benchmarks.measure import DATA, ROOT, Figure

STUDY = stage_folder(ROOT / "build", "study-eltouny-liang", *map(getsource, (earthquake, frame, sections)))
RECORDS = DATA / "ground-motions" / "nga-west2-pairs"
SETTINGS = STUDY, False, RECORDS, DATA / "weather" / "san-diego-daily-2015-2018.csv"
PYOD = ("COPOD", "ECOD", "GMM", "HBOS", "IForest", "KNN", "LODA", "LOF", "MCD", "OCSVM")


def experiment():
    return prepare(*SETTINGS)


def run():
    results = eltouny_liang.run(*SETTINGS)
    print(results.text())
    damaged = results.damaged
    yield Figure("Cases on the scarcer side of the label", min(damaged.sum(), (~damaged).sum()), at_least=15)
    yield from figures(results.headline, damaged, accuracy=0.88, auc=0.95)
    setting = experiment()
    yield from default_on_the_frame(setting)
    yield from abridgement(setting)
    yield from rivals(setting, damaged)


def figures(outcome, damaged, **floors):
    for name in ("accuracy", "recall", "precision", "f1", "auc"):
        value = getattr(outcome.metrics(damaged), name)
        yield Figure(f"{outcome.detector}: {name}", np.nan if value is None else value, at_least=floors.get(name))


def rivals(setting, damaged):
    """Other draws of the ambient vibration, and PyOD's detectors on the same principal components."""
    healthy = setting.healthy_features()
    detector = fit_detector(healthy, PAPERS_BEST)
    redrawn = [judge("KDME", PAPERS_BEST, detector.score, healthy, setting.case_features(draw)) for draw in range(1, 5)]
    accuracies = [outcome.metrics(damaged).accuracy for outcome in redrawn]
    yield Figure("KDME: lowest accuracy of 4 other ambient draws", min(accuracies))
    yield Figure("KDME: highest accuracy of 4 other ambient draws", max(accuracies))
    sources = detector.sources(healthy), detector.sources(setting.case_features())
    for name in PYOD:
        peer = getattr(import_module(f"pyod.models.{name.lower()}"), name)()
        if "random_state" in peer.get_params():
            peer.set_params(random_state=0)
        outcome = judge(f"PyOD {name}", PAPERS_BEST, peer.fit(sources[0]).decision_function, *sources)
        yield from figures(outcome, damaged)


def default_on_the_frame(setting):
    """Every case has softened, whatever its label, so the default should call nearly all of them damaged."""
    building = study_building()
    healthy = list(enumerate(setting.healthy_temperatures))
    baseline = afterquake.learn(building, [healthy_record(building, *one) for one in healthy[::24]], method="kdme")
    groups = {
        "unshaken": (healthy_record(building, *one) for one in healthy[1::3]),
        "labelled undamaged": (ambient_record(building, case) for case in setting.cases if not case.damaged),
        "labelled damaged": (ambient_record(building, case) for case in setting.cases if case.damaged),
    }
    for name, records in groups.items():
        verdicts = Counter(afterquake.assess(baseline, record).verdict for record in records)
        for verdict in ("damaged", "no-damage-found"):
            share = verdicts[verdict] / verdicts.total()
            yield Figure(f"frame, default features, {verdicts.total()} {name}: share {verdict}", share)


def abridgement(setting):
    """One run of the whole record against the study's, which is cut to its strong part."""
    case = next(case for case in setting.cases if case.name == "RSN57")
    paths = sorted(RECORDS.glob("RSN57_*"))
    ground = case.scale * np.vstack([afterquake.read(path, units="g").values for path in paths])
    whole = cached_response(Earthquake(case.name, ground, case.temperature), STUDY / "whole")
    drifts = case.response.drifts / whole.drifts
    frequencies = case.response.modes.sway_frequencies / whole.modes.sway_frequencies
    yield Figure("cut record: largest relative error of a storey's drift", abs(drifts - 1).max(), at_most=0.02)
    yield Figure("cut record: largest relative error of a frequency afterwards", abs(frequencies - 1).max())
