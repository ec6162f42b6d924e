"""The all-clear, on freshly drawn buildings under real ground motions (PEER NGA-West2)."""

import csv
from collections import defaultdict

import numpy as np
from scipy.signal import resample_poly

import afterquake
from benchmarks.measure import DATA, Figure, gathered, percent
from tests.kit.cantilevers import RATE
from tests.ordeals import LIMIT, Site, disturbed_records, spoilt_records, three_dimensional_records, whole_records

FOLDER = DATA / "ground-motions"
# The rules were developed on seeds below 1000.
SEEDS = range(4600, 4700)
CLEAR = "no-damage-found"


def motions():
    with (FOLDER / "nga-west2-pairs.csv").open() as listing:
        for row in csv.DictReader(listing):
            pair = [
                np.loadtxt(FOLDER / "nga-west2-pairs" / row[file], delimiter=",")[:, 1] for file in ("file1", "file2")
            ]
            pair = np.array([each[: min(map(len, pair))] for each in pair])
            yield resample_poly(pair, round(RATE), round(1 / float(row["dt"])), axis=1)


def trial(task):
    """(group, case, verdict, whether a step failed) of each assessment."""
    seed, motion = task
    rng = np.random.default_rng(seed)
    site, outcomes = Site.drawn(rng), []

    def note(group, case, assessment):
        outcomes.append((group, case, assessment.verdict, bool(assessment.failure)))

    for group, records in (("spoilt", spoilt_records), ("whole", whole_records)):
        for case, record in records(site, rng, motion):
            note(group, case, afterquake.assess(site.baseline, record))
            if case != "ambient" and not case.startswith("a loss"):
                note(group, f"{case}, with no baseline", afterquake.assess(site.structure.building, record))
    record = site.earthquake(rng, motion, LIMIT * rng.uniform(0.05, 0.5), before=150, after=150)
    for window in afterquake.assess_all(site.baseline, record, 120, 30):
        if not 150 < window.end < 150 + motion.shape[1] / RATE:
            note("whole", "sliding windows that do not end in the earthquake", window)
    for each in (site, Site.drawn(rng, ground=False)):
        for case, record in disturbed_records(each, rng):
            note("disturbed", case, afterquake.assess(each.baseline, record))
    if seed % 4 == 0:
        baseline, records = three_dimensional_records(seed)
        for group, case, record in records:
            note(group, case, afterquake.assess(baseline, record))
            if "ambient" not in case:
                note(group, f"{case}, with no baseline", afterquake.assess(baseline.building, record))
    return outcomes


def run():
    if not FOLDER.exists():
        print(f"skipped: no {FOLDER}")
        return
    outcomes = gathered(trial, list(zip(SEEDS, motions(), strict=True)), "Buildings")
    verdicts = defaultdict(lambda: defaultdict(list))
    for group, case, verdict, _ in outcomes:
        verdicts[group]["in all"].append(verdict)
        verdicts[group][case].append(verdict)
    yield Figure(
        f"Steps that failed, in {len(outcomes)} assessments", sum(failed for *_, failed in outcomes), at_most=0
    )
    for case, given in verdicts["spoilt"].items():
        yield Figure(f"Wrongly cleared, of {len(given)}: {case}", given.count(CLEAR), at_most=0)
    for case, given in verdicts["whole"].items():
        cleared = percent(each == CLEAR for each in given)
        yield Figure(f"Healthy and whole, % of {len(given)} cleared: {case}", cleared, 95 if case == "in all" else None)
        yield Figure("  % inconclusive", percent(each == "inconclusive" for each in given))
        yield Figure("  % damaged", percent(each == "damaged" for each in given))
    for case, given in verdicts["disturbed"].items():
        alarms = percent(each in ("damaged", "inspect") for each in given)
        yield Figure(
            f"Healthy and disturbed, % of {len(given)} alarms: {case}", alarms, at_most=1 if case == "in all" else None
        )
        yield Figure("  % cleared", percent(each == CLEAR for each in given))
