"""Weighing one window."""

from dataclasses import replace

import numpy as np

from afterquake.errors import CannotSay
from afterquake.locate.losses import losses_of
from afterquake.methods.modal.comparison import compare
from afterquake.methods.modal.explaining import explained
from afterquake.methods.modal.fitting import unpacked
from afterquake.methods.modal.reading import Reading, readings_of
from afterquake.nouns.arrays import Floats
from afterquake.nouns.baseline import Baseline
from afterquake.nouns.evidence import Evidence, Observation
from afterquake.novelty.threshold import alarm_threshold

FEWEST_SCORES, MANY_SCORES = 8, 50
LOOSENESS = 0.1
# Short of an alarm, a score that few healthy records reach and that favours damage ten to one clears nothing.
DOUBT_RATE, LEAST_DOUBT = 0.05, 4.6
LOWEST_SCORE = -4.0  # below this, scores differ only in how sure they are of health
ENOUGH_READINGS = 5  # to compare like with like, though more was learnt in the other condition
UNEXPLAINED_MISFIT = 5.0
STIFFER = 3.0  # times the allowance for weather
WIDESPREAD_PARTS = 6
AGREEMENT = 3.0  # standard deviations


def weigh(observation: Observation, baseline: Baseline, false_alarm_rate: float) -> Evidence:
    threshold = threshold_of(baseline.fit.held_out_scores, false_alarm_rate)
    latest, *earlier = readings_of(observation)
    evidence = _weighed(latest, baseline, threshold)
    # The earthquake itself shows the modes more sharply. It counts where the calm after it bears it out.
    if earlier and not evidence.changed and _agree(latest, earlier[0]):
        sharper = _weighed(earlier[0], baseline, threshold)
        if sharper.changed and sharper.storeys:
            return replace(sharper, detectable_loss=evidence.detectable_loss or sharper.detectable_loss)
    doubtful = threshold_of(baseline.fit.held_out_scores, DOUBT_RATE)
    if not evidence.changed and not evidence.cannot_say and (evidence.score or 0) > max(doubtful, LEAST_DOUBT):
        return replace(
            evidence, cannot_say="There is a sign of damage, too weak to be sure of. A longer record would settle it."
        )
    return evidence


def threshold_of(held_out_scores: Floats, false_alarm_rate: float) -> float:
    """The score is twice the log odds of damage, and healthy odds pass 1 / rate at most at that rate (Markov).

    That bound is loose. Many held-out scores may lower it somewhat, and a few may raise it without limit.
    """
    count = len(held_out_scores)
    bound = 2 * float(np.log((1 if count < MANY_SCORES else LOOSENESS) / false_alarm_rate))
    if count < FEWEST_SCORES:
        return bound
    return max(bound, 0.0, alarm_threshold(np.maximum(held_out_scores, LOWEST_SCORE), false_alarm_rate))


def _agree(calm: Reading, shaken: Reading) -> bool:
    differences = (calm.table - shaken.table)[:, 0] / np.sqrt(
        calm.frequency_variances + shaken.frequency_variances + 1e-30
    )
    differences = differences[np.isfinite(differences)]
    excess = (differences**2).sum() - len(differences)
    return bool(len(differences) and excess < AGREEMENT * np.sqrt(2 * len(differences)))


def _weighed(reading: Reading, baseline: Baseline, threshold: float) -> Evidence:
    solver, conditions = unpacked(baseline.building, baseline.fit)
    condition = max(
        conditions, key=lambda each: (min(float(each.healthy.count), ENOUGH_READINGS), each.shaken == reading.shaken)
    )
    comparison = compare(reading, condition.healthy, condition.shaken, condition.inflation)
    if comparison is None:
        raise CannotSay("None of the modes that were learnt shows in this record. A longer one would settle it.")
    explanation, problems, stiffer = explained(comparison, solver, condition.scatter, baseline.building.sensors)
    odds = float(np.logaddexp(comparison.frequency_odds(), explanation.damage_odds if explanation else -np.inf))
    if odds > 0 and comparison.crowded:
        # With few sensors a higher mode may be a blend of two, so the case must stand without any one of them.
        for row in range(2, len(comparison.modes)):
            rest = comparison.without(row)
            change, places = rest.change(solver, condition.scatter)
            damage = solver.explain(change, places, refine=False).damage_odds if len(places) else -np.inf
            odds = min(odds, max(float(np.logaddexp(rest.frequency_odds(), damage)), min(odds, LEAST_DOUBT)))
    changed = 2 * odds > threshold
    sides = np.where(solver.tuned.places < 0, -1, solver.tuned.places % 2)
    learnt = set(sides[condition.healthy.reliable]) - {-1} or {-1}
    seen = [modes for side in learnt if (modes := sides[comparison.modes] == side).any()]
    detectable = (
        max(comparison.detectable_loss(threshold, modes) for modes in seen) if len(seen) == len(learnt) else 1.0
    )
    evidence = Evidence(2 * odds, threshold, detectable, sensors=problems)
    if not changed and comparison.modes[0] > condition.healthy.reliable.argmax():
        return replace(
            evidence,
            cannot_say="The building's lowest mode does not show in this record, and it may have moved far. "
            "A longer record, or an inspection, would settle it.",
        )
    if explanation is None:
        return evidence

    if changed and explanation.loaded_floor:
        place = baseline.building.floor_name(explanation.loaded_floor)
        caution = f"No damage of the building's model explains the change. A change of mass ({place}) would."
        return replace(evidence, provisional=caution, confirmable=True)
    unexplained = explanation.misfit > UNEXPLAINED_MISFIT
    # Damage lowers frequencies. Shapes that changed strangely without that are more likely the sensors' doing.
    if unexplained and not (changed and comparison.has_fallen()):
        return replace(
            evidence,
            score=min(2 * comparison.frequency_odds(), threshold) if changed else evidence.score,
            cannot_say="The mode shapes have changed in a way that neither damage nor a known sensor fault explains. "
            "Check that no sensor was moved or rewired and that no heavy load was added; else have it inspected.",
        )
    if changed and explanation.damage_odds < 0:
        return replace(evidence, notes=("No damage of the building's model explains the change, so it is not placed.",))
    faulty = {problem.channel for problem in problems}
    shown = np.asarray(comparison.used.any(0))
    sensors = [
        sensor
        for sensor, used in zip(baseline.building.sensors, shown, strict=True)
        if (used or sensor.floor == 0) and sensor.channel not in faulty
    ]
    storeys, members = losses_of(explanation, odds, solver.intact.model, sensors)
    best = explanation.hypotheses[0]
    notes = [f"{stiffer} stiffer than was learnt, as after frost or a repair."] if stiffer else []
    if not (changed or stiffer) and comparison.risen > STIFFER * comparison.allowances.common:
        notes.append(
            f"The frequencies are {np.expm1(comparison.risen):.0%} higher than was learnt, as in frost, which could "
            "hide as much loss again."
        )
    if changed and unexplained:
        notes.append("No damage of the building's model explains the change in full, so take the losses as rough.")
    if (
        changed
        and members
        and (best.widespread or (best.log_losses(explanation.candidates) > 0).sum() > WIDESPREAD_PARTS)
    ):
        notes.append("The damage is widespread: rely on the storeys' losses more than on single members'.")
    storeys = tuple(replace(storey, damaged=storey.damaged and changed) for storey in storeys)
    return replace(evidence, storeys=storeys, members=members, notes=tuple(notes))
