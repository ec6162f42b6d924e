"""Weighing one window."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from afterquake.core.arrays import Booleans
from afterquake.core.baseline import Baseline
from afterquake.core.evidence import Evidence, Observation, Scores
from afterquake.core.mode import FUNDAMENTALS, first_modes
from afterquake.core.model import UpdatedModel
from afterquake.core.shaking import FELT_RMS
from afterquake.errors import CannotSay
from afterquake.methods.modal.detectability import detectable_storeys
from afterquake.methods.modal.explaining import Explained, explained
from afterquake.methods.modal.fitting import Condition, unpacked
from afterquake.methods.modal.modal_residual import UNCONFIRMED_ODDS, Comparison, isolator_modes
from afterquake.methods.modal.placing import UNEXPLAINED_MISFIT, placed
from afterquake.methods.modal.reading import Reading, readings_of
from afterquake.methods.modal.residual_covariance import compare
from afterquake.methods.modal.threshold import doubtful_score, threshold_of
from afterquake.updating.damage_inference import Explanation, Solver, solver_of
from afterquake.updating.model_errors import can_place

POOR_FIT = "The change is not placed, since no model fits the healthy building well enough."
ENOUGH_READINGS = 5  # to compare like with like, though more was learnt in the other condition
AGREEMENT = 3.0  # standard deviations
WORSE_MISFIT = 3.0
VAGUE_SD = 0.04  # of a log frequency: a mode that is known no better may have been pulled anywhere already
FORCED_ERROR = 4.0  # times the stated errors
UNSEEN_SWAY = 0.06  # what the footing's sway on soil may do to a log frequency, and to each entry of a unit shape


@dataclass(frozen=True, eq=False)
class _Scored:
    condition: Condition
    comparison: Comparison
    explained: Explained
    score: float
    others: tuple[UpdatedModel, ...]  # the less probable peaks of the model's posterior

    @property
    def has_first_modes(self) -> bool:
        return bool(
            np.isin(np.flatnonzero(self.condition.healthy.reliable[:FUNDAMENTALS]), self.comparison.modes).all()
        )

    @cached_property
    def other_peaks(self) -> list[tuple[UpdatedModel, Explanation]]:
        """Those that explain the change as damage too."""
        peaks = []
        for solver in map(solver_of, self.others):
            change, labels = self.explained.trusted.change(solver, self.condition.scatter)
            if len(labels) and (explanation := solver.explain_as_damage(change, labels)).damage_odds > 0:
                peaks.append((solver.updated, explanation))
        return peaks


def score(observation: Observation, baseline: Baseline) -> Scores:
    solver, conditions = unpacked(baseline.fit)
    latest, *earlier = readings_of(observation)
    scored = [_scored(latest, baseline, solver, conditions)]
    # The earthquake itself shows the modes more sharply. It counts where the ambient vibration after it agrees.
    # So does all the ambient vibration if its end was read apart: less data must not hide what more data show.
    if earlier and (latest.after_fall or _agree(latest, earlier[0])):
        with suppress(CannotSay):
            scored.append(_scored(earlier[0], baseline, solver, conditions))
    return Scores(partial(_evidence, scored, baseline, solver), scored[0].explained.problems)


def _evidence(scored: list[_Scored], baseline: Baseline, solver: Solver, false_alarm_rate: float) -> Evidence:
    threshold = threshold_of(baseline.fit.held_out_scores, false_alarm_rate)
    evidence = _weighed(scored[0], baseline, solver, threshold)
    # A first mode that is missing may have moved furthest, so a stretch that has it tells more.
    if evidence.changed and scored[0].has_first_modes:
        return evidence
    for earlier in scored[1:]:
        if (
            earlier.score > threshold
            and (earlier.has_first_modes or not evidence.changed)
            and (sharper := _weighed(earlier, baseline, solver, threshold)).changed
            and sharper.storeys
        ):
            return replace(sharper, detectable_loss=evidence.detectable_loss)
    if not (evidence.changed or evidence.cannot_say) and (evidence.score or 0) > doubtful_score(
        baseline.fit.held_out_scores
    ):
        weak = "There is a sign of damage, too weak to be sure of. A longer record would settle it."
        return replace(evidence, cannot_say=weak)
    return evidence


def _agree(ambient: Reading, shaken: Reading) -> bool:
    differences = (ambient.table - shaken.table)[:, 0] / np.sqrt(
        ambient.frequency_variances + shaken.frequency_variances + 1e-30
    )
    differences = differences[np.isfinite(differences)]
    excess = (differences**2).sum() - len(differences)
    return bool(len(differences) and excess < AGREEMENT * np.sqrt(2 * len(differences)))


def _scored(reading: Reading, baseline: Baseline, solver: Solver, conditions: list[Condition]) -> _Scored:
    condition = max(
        conditions, key=lambda each: (min(float(each.healthy.count), ENOUGH_READINGS), each.shaken == reading.shaken)
    )
    comparison = compare(reading, condition.healthy, condition.shaken, condition.inflation)
    if comparison and baseline.building.isolation:
        comparison = comparison.above_isolators(solver)
    if comparison is None or not len(comparison.modes):
        raise CannotSay("None of the modes that were learnt shows in this record. A longer one would settle it.")
    found = explained(comparison, solver, condition.scatter, baseline.building.sensors)
    lost = _ground_lost(reading, baseline)[comparison.modes]
    odds = _odds(comparison, found.explanation, solver, condition, reading, lost)
    return _Scored(condition, comparison, found, 2 * odds, baseline.fit.models[1:])


def _weighed(scored: _Scored, baseline: Baseline, solver: Solver, threshold: float) -> Evidence:
    condition, comparison, found = scored.condition, scored.comparison, scored.explained
    # Each direction is judged by its own modes, whether or not the model has them.
    axes = np.array([mode.axis(baseline.building.sensors) for mode in baseline.modes])
    reliable = np.flatnonzero(condition.healthy.reliable & (np.arange(len(axes)) >= isolator_modes(solver)))
    lowest = reliable[first_modes([baseline.modes[row] for row in reliable], baseline.building.sensors)]
    seen = [axes[comparison.modes] == axes[mode] for mode in lowest]
    detectable = max(comparison.detectable_loss(threshold, modes) if modes.any() else 1.0 for modes in seen)
    evidence = Evidence(scored.score, threshold, detectable, sensors=found.problems)
    if not evidence.changed and any(mode not in comparison.modes for mode in lowest):
        return replace(
            evidence,
            cannot_say="The building's lowest mode does not show in this record, and it may have moved far. "
            "A longer record, or an inspection, would settle it.",
        )
    if found.explanation is None or not can_place(solver.updated):
        return replace(evidence, notes=(POOR_FIT,) * evidence.changed)
    if not evidence.changed:
        storeys = detectable_storeys(found.explanation.unrefined, solver, threshold)
        evidence = replace(evidence, detectable_storeys=storeys)
    peaks = [(solver.updated, found.explanation), *(scored.other_peaks if evidence.changed else ())]
    return placed(evidence, peaks, comparison, baseline.building, found.stiffer)


def _odds(
    comparison: Comparison,
    explanation: Explanation | None,
    solver: Solver,
    condition: Condition,
    reading: Reading,
    lost: Booleans,
) -> float:
    """An alarm must stand under each rival reading of the same modes. One that does not is still a doubt."""
    odds = comparison.odds(explanation, solver, condition.scatter)
    if odds <= UNCONFIRMED_ODDS:
        return odds
    # Footfall and machines pull hard at one mode, and a little at those near their harmonics.
    forced = _is_forced(reading, condition, comparison)
    rivals = [replace(comparison, covariance=FORCED_ERROR**2 * comparison.covariance)] if forced else []
    if forced or reading.after_fall:
        if len(comparison.modes) == 1:
            return UNCONFIRMED_ODDS
        rivals.append(comparison.without(int(abs(comparison.now - comparison.healthy)[:, 0].argmax())))
    if condition.shaken and lost.any():
        sway = UNSEEN_SWAY**2 * lost[:, None, None] * np.eye(comparison.covariance.shape[1])
        rivals.append(replace(comparison, covariance=comparison.covariance + sway))
    # A change that no damage explains must show in the lowest modes, since the higher ones are easily mistaken.
    unexplained = explanation is None or explanation.damage_odds < 0 or explanation.misfit > UNEXPLAINED_MISFIT
    if unexplained and len(comparison.modes) > 2 * FUNDAMENTALS:
        rivals.append(comparison.without(slice(2 * FUNDAMENTALS, None)))
    return min([odds, *(max(rival.first_odds(solver, condition.scatter), UNCONFIRMED_ODDS) for rival in rivals)])


def _ground_lost(reading: Reading, baseline: Baseline) -> Booleans:
    """The modes of a shaken reading along an axis whose ground sensors were all left out of it."""
    sensors, read = baseline.building.sensors, np.asarray(np.isfinite(reading.table[:, 1:]).any(0))
    lost = {sensor.axis for sensor in sensors if not sensor.floor and reading.shaken and read.any()}
    working = {sensor.axis for sensor, seen in zip(sensors, read, strict=True) if seen and not sensor.floor}
    return np.array([mode.axis(sensors) in lost - working for mode in baseline.modes])


def _is_forced(reading: Reading, condition: Condition, comparison: Comparison) -> bool:
    """Whether the spectrum is less like the building's resonances than it was when healthy."""
    if reading.shaken:
        # Faint shaking that the ground does not bear out may be people, too.
        return reading.amplitude < FELT_RMS and not reading.from_ground.any()
    modes, variances = comparison.modes[: 2 * FUNDAMENTALS], comparison.covariance[: 2 * FUNDAMENTALS, 0, 0]
    return bool(
        (reading.misfit >= WORSE_MISFIT * np.maximum(condition.misfit, 1))[modes[variances < VAGUE_SD**2]].any()
    )
