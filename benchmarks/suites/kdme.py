"""The KDME density against its rivals, the kdme method's promises, and the concrete frame's study at full size.

The study's 100 nonlinear runs take about half an hour of CPU time; they are kept in $AFTERQUAKE_STUDY.
"""

import os
from collections import Counter
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy import stats

import afterquake
from afterquake.novelty.detector import fit_detector
from afterquake.novelty.marginal import fit_marginal
from afterquake.parallel import ordered_map
from afterquake.studies.eltouny_liang.detection import PAPERS_BEST, compare, judge
from afterquake.studies.eltouny_liang.earthquake import Earthquake, cached_response
from afterquake.studies.eltouny_liang.records import ambient_record, healthy_record, study_building
from afterquake.studies.eltouny_liang.running import prepare
from benchmarks.measure import DATA, ROOT, Figure
from tests.kit.ground_and_roof import Truth, random_colour

STUDY = Path(os.environ.get("AFTERQUAKE_STUDY", ROOT / "study-eltouny-liang"))
LAWS = {"Gumbel": stats.gumbel_r(), "lognormal": stats.lognorm(0.5), "Student 5": stats.t(5), "normal": stats.norm()}
PYOD = ("COPOD", "ECOD", "GMM", "HBOS", "IForest", "KNN", "LODA", "LOF", "MCD", "OCSVM")
BUILDINGS, RECORDS = 12, 10


def experiment():
    weather = DATA / "weather" / "san-diego-daily-2015-2018.csv"
    return prepare(STUDY, False, DATA / "ground-motions" / "nga-west2-pairs", weather)


def run():
    yield from densities()
    yield from promises()
    yield from promises(wind=4.0)
    if DATA.is_dir():
        setting = experiment()
        yield from study(setting)
        yield from default_on_the_frame(setting)
        yield from abridgement(setting)


def densities():
    for name, law in LAWS.items():
        body, tail = law.ppf((np.arange(2000) + 0.5) / 2000), law.isf(np.geomspace(1e-2, 1e-5, 50))
        errors = []
        for seed in range(10, 15):
            sample = law.rvs(2880, random_state=seed)
            fits = {
                "KDME": fit_marginal(sample, np.random.default_rng(seed)).log_density,
                "SciPy KDE": stats.gaussian_kde(sample).logpdf,
                "Gaussian": stats.norm(sample.mean(), sample.std()).logpdf,
            }
            errors.append(
                [
                    (np.mean(law.logpdf(body) - fit(body)), np.abs(law.logpdf(tail) - fit(tail)).mean())
                    for fit in fits.values()
                ]
            )
        for fit, (divergence, error) in zip(fits, np.median(errors, axis=0), strict=True):
            yield Figure(f"{name}, {fit}: KL divergence", divergence)
            yield Figure(f"{name}, {fit}: error of ln density in the tail", error)


def promises(wind=0.0):
    """`wind` is always there, in the healthy records too."""
    driver = "wind-driven" if wind else "ground-driven"
    outcomes = list(ordered_map(partial(_one_building, wind), range(BUILDINGS), "Buildings"))
    counts, total = sum((counts for counts, _ in outcomes), Counter()), BUILDINGS * RECORDS
    bounds = {
        ("level", "no-damage-found"): {"at_least": 0.9},
        ("35% drop", "damaged"): {"at_least": 0.9},
        ("stated limit", "damaged"): {"at_least": 0.95},
    } | {(name, "damaged"): {"at_most": 0.01} for name in ("level", "level and colour", "wind", "damping", "noise")}
    for name in dict.fromkeys(name for name, _ in bounds):
        for verdict in ("damaged", "no-damage-found"):
            share = counts[name, verdict] / total
            yield Figure(f"{driver}, {name}: share {verdict} of {total}", share, **bounds.get((name, verdict), {}))
    limits = [limit for _, limit in outcomes]
    yield Figure(f"{driver}: detectable loss from half an hour, median", np.median(limits))
    yield Figure(f"{driver}: detectable loss from half an hour, worst", max(limits), at_most=0.5)


def _one_building(wind, seed):
    """Half an hour of a random building under white ground motion of one level, then everything else."""
    rng = np.random.default_rng([7, seed])
    storeys = int(rng.integers(2, 21))
    frequency = rng.uniform(7, 13) / storeys
    truth = Truth(storeys, frequency, rng.uniform(0.01, 0.06), ("x", "xy")[seed % 2], rng.uniform(0.01, 0.1))

    def record(**condition):
        return truth.record(truth.values(rng, **{"wind": wind} | condition))

    baseline = afterquake.learn(truth.building, [record() for _ in range(3)], method="kdme")
    assess = partial(afterquake.assess, baseline)
    limit = next(filter(None, (assess(record()).detectable_loss for _ in range(5))), 1.0)
    counts = Counter()
    for level in np.geomspace(1 / 3, 3, RECORDS):
        conditions = {
            "level": {"level": level},
            "level and colour": {"level": level, "colour": random_colour(rng)},
            "35% drop": {"level": level, "colour": random_colour(rng), "drop": 0.35},
            "stated limit": {"drop": 1 - np.sqrt(1 - min(limit, 0.9))},
            "wind": {"wind": 10 ** rng.uniform(-0.5, 1)},
            "damping": {"damping": 2.5 ** rng.uniform(-1, 1)},
            "noise": {"level": truth.noise * 10 ** rng.uniform(-0.5, 0.7), "colour": random_colour(rng)},
        }
        for name, condition in conditions.items():
            counts[name, assess(record(**condition)).verdict] += 1
    return counts, limit


def study(setting):
    healthy, cases = setting.healthy_features(), setting.case_features()
    damaged = np.array([case.damaged for case in setting.cases])
    yield Figure("study: cases on the scarcer side of the label", min(damaged.sum(), (~damaged).sum()), at_least=15)
    outcomes = compare(PAPERS_BEST, healthy, cases)
    detector = fit_detector(healthy, PAPERS_BEST)
    sources = detector.sources(healthy), detector.sources(cases)
    for name in PYOD:
        peer = getattr(import_module(f"pyod.models.{name.lower()}"), name)()
        if "random_state" in peer.get_params():
            peer.set_params(random_state=0)
        outcomes.append(judge(f"PyOD {name}", PAPERS_BEST, peer.fit(sources[0]).decision_function, *sources))
    for outcome in outcomes:
        metrics, ours = outcome.metrics(damaged), outcome.detector == "KDME"
        for name, floor in {"accuracy": 0.88, "recall": None, "precision": None, "f1": None, "auc": 0.95}.items():
            value = getattr(metrics, name)
            yield Figure(
                f"study, {outcome.detector}: {name}", np.nan if value is None else value, floor if ours else None
            )
    redrawn = [judge("KDME", PAPERS_BEST, detector.score, healthy, setting.case_features(draw)) for draw in range(1, 5)]
    accuracies = [outcome.metrics(damaged).accuracy for outcome in redrawn]
    yield Figure("study, KDME: lowest accuracy of 4 other ambient draws", min(accuracies))
    yield Figure("study, KDME: highest accuracy of 4 other ambient draws", max(accuracies))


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
    paths = sorted((DATA / "ground-motions" / "nga-west2-pairs").glob("RSN57_*"))
    ground = case.scale * np.vstack([afterquake.read(path, units="g").values for path in paths])
    whole = cached_response(Earthquake(case.name, ground, case.temperature), STUDY / "whole")
    drifts = case.response.drifts / whole.drifts
    frequencies = case.response.modes.sway_frequencies / whole.modes.sway_frequencies
    yield Figure("cut record: largest relative error of a storey's drift", abs(drifts - 1).max(), at_most=0.02)
    yield Figure("cut record: largest relative error of a frequency afterwards", abs(frequencies - 1).max())
