"""The KDME density against its rivals, and the false alarms and detection of `--method kdme`."""

from collections import Counter
from functools import partial

import numpy as np
from scipy import stats

import afterquake
from afterquake.novelty.marginal import fit_marginal
from afterquake.parallel import ordered_map
from benchmarks.measure import Figure
from tests.kit.ground_and_roof import Truth, random_colour

LAWS = {"Gumbel": stats.gumbel_r(), "lognormal": stats.lognorm(0.5), "Student 5": stats.t(5), "normal": stats.norm()}
BUILDINGS, RECORDS = 12, 10


def run():
    yield from densities()
    yield from promises()
    yield from promises(wind=4.0)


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
