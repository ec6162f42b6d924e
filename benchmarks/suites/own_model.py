"""Drifts and places with the engineer's model, with none, and with a wrong one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.measure import Figure, gathered
from benchmarks.placing import loss_figures, share
from tests import own_model
from tests.placing import Outcome, drawn_damages

SEEDS, LOSSES = range(4500, 4520), 3


@dataclass(frozen=True)
class Trial:
    feature: str
    notes: dict[str, str]  # why each model was set aside
    drifts: dict[str, tuple[np.ndarray, np.ndarray]]
    outcomes: dict[str, list[Outcome]]


def trial(seed: int) -> list[Trial]:
    site = own_model.irregular_site(seed)
    right, wrong = own_model.engineers(site, seed), own_model.of_another_building(site, seed)
    none = site.learnt(np.random.default_rng([seed, 3]))
    models = {"right": right, "wrong": wrong, "exchanged": right.turned(90)}
    baselines = {name: own_model.with_model(none, model) for name, model in models.items()}
    references = {"none": none, "right": baselines["right"], "wrong": baselines["wrong"]}
    references |= {f"{name}, no baseline": one.building for name, one in references.items()}
    outcomes: dict[str, list[Outcome]] = {"none": [], "right": []}
    for number, case in enumerate(["healthy"] + ["half"] * LOSSES):
        for name, own in outcomes.items():
            rng = np.random.default_rng([seed, 4, number])
            own.append(site.outcome(references[name], rng, case, *drawn_damages(site.structure, case, rng)))
    drifts = dict(zip(references, own_model.drift_errors(site, references.values(), seed), strict=True))
    notes = {name: baseline.fit.models[0].remark for name, baseline in baselines.items()}
    return [Trial(site.structure.feature, notes, drifts, outcomes)]


def figures(trials: list[Trial]) -> Iterator[Figure]:
    def error(name: str, feature: str | None = None) -> float:
        return 100 * np.mean([one.drifts[name][0].mean() for one in trials if feature in (None, one.feature)])

    for name in trials[0].drifts:
        yield Figure(f"Model {name}: mean error of each storey's drift, %", error(name))
        yield share("  intervals that hold the truth", np.concatenate([one.drifts[name][1] for one in trials]))
    for way in ("", ", no baseline"):
        yield Figure(
            f"Error with the model over that with none{way}", error(f"right{way}") / error(f"none{way}"), at_most=0.5
        )
        yield Figure(
            f"Error with a wrong model over that with none{way}",
            error(f"wrong{way}") / error(f"none{way}"),
            at_most=1.05,
        )
    for feature in dict.fromkeys(one.feature for one in trials):
        yield Figure(f"With the model over with none, {feature}", error("right", feature) / error("none", feature))
    yield share("The right model is used", (not one.notes["right"] for one in trials), at_least=95)
    yield share("A wrong one is set aside", (bool(one.notes["wrong"]) for one in trials), at_least=95)
    yield share("x and y exchanged is said", ("exchanged" in one.notes["exchanged"] for one in trials))
    for name in ("none", "right"):
        outcomes = [outcome for one in trials for outcome in one.outcomes[name]]
        yield from loss_figures(
            f"Model {name}, half lost", [one for one in outcomes if one.damages], *[name == "right"] * 2
        )
        yield share("  healthy called damaged", (one.found for one in outcomes if not one.damages), at_most=1)


def run() -> Iterator[Figure]:
    yield from figures(gathered(trial, SEEDS, "Irregular buildings"))
