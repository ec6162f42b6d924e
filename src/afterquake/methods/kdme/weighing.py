"""A novel record is evidence of damage only if the building has also softened; else the method cannot say."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from afterquake.core.arrays import Arrays, Integers
from afterquake.core.baseline import Baseline
from afterquake.core.evidence import Evidence, Observation, Scores
from afterquake.methods.kdme.fitting import LOSSES
from afterquake.methods.kdme.observing import directions
from afterquake.methods.kdme.resonance import GAIN_FREQUENCIES, PEAK_WIDTH
from afterquake.novelty.detector import Detector
from afterquake.novelty.threshold import alarm_threshold

HARMLESS_DROP = 0.05  # below the lowest healthy frequency: weather alone can do this much
DROP_A_DECADE = 0.1  # and more again in stronger motion than the baseline saw, which softens a sound building
VACATED = 0.7  # a gain below this share of the healthy peak shows that the resonance has left its old place
FREQUENCY_SCATTER = 0.01  # the least that is assumed of the resonance's estimate


@dataclass(frozen=True)
class Finding:
    axis: str
    score: float
    threshold: float
    detectable_loss: float
    change: float  # of the resonance's frequency
    softened: bool


def score(observation: Observation, baseline: Baseline) -> Scores:
    """Each direction's novelty: the median over its segments."""
    scores = {}
    for column, axis in enumerate(directions(baseline.building)):
        features = observation.features[:, column].astype(float)
        if f"{axis}_scores" in baseline.fit.state and (usable := np.isfinite(features[:, 0])).any():
            detector = Detector.from_arrays(baseline.fit.state, f"{axis}_")
            scores[axis] = float(np.median(detector.score(features[usable])))
    return Scores(partial(_evidence, scores, observation, baseline))


def _evidence(
    scores: dict[str, float], observation: Observation, baseline: Baseline, false_alarm_rate: float
) -> Evidence:
    state, axes = baseline.fit.state, directions(baseline.building)
    learnt = [column for column, axis in enumerate(axes) if f"{axis}_scores" in state]
    findings, problems = [], []
    for column in learnt:
        frequency = _frequency(observation, column, state.get(f"{axes[column]}_mode"))
        if np.isfinite(frequency):
            axis, rate = axes[column], false_alarm_rate / len(learnt)
            findings.append(_finding(observation, column, axis, scores[axis], frequency, state, rate))
        elif observation.details["problems"][column] or np.isfinite(observation.details["frequencies"][column]):
            problems.append(str(observation.details["problems"][column]) or _lost(axes[column]))
    novel = [finding for finding in findings if finding.score > finding.threshold]
    damaged = [finding for finding in novel if finding.softened]
    if not damaged and (novel or problems):
        return Evidence(cannot_say=_unexplained(novel[0]) if novel else problems[0])
    if not findings:
        return Evidence(
            cannot_say=f"The baseline knows only the {axes[learnt[0]]} direction, and this record has no working "
            "ground and roof sensors along it. Restore them, or use the modal method."
        )
    worst = max(damaged or findings, key=lambda finding: finding.score - finding.threshold)
    judged = {finding.axis for finding in findings}
    notes = [f"The main resonance along {one.axis} has fallen by {-one.change:.0%}." for one in damaged]
    unjudged = [
        f"Nothing is known along {axis}, for want of usable ground and roof records in that direction."
        for axis in axes
        if axis not in judged
    ]
    detectable_loss = max(finding.detectable_loss for finding in findings)
    cannot_say = unjudged[0] if unjudged else None
    return Evidence(worst.score, worst.threshold, detectable_loss, cannot_say=cannot_say, notes=(*notes, *unjudged))


def _frequency(observation: Observation, column: int, mode: Integers | None) -> float:
    """Read as the baseline's were: from the path through the ground, or from a tracked mode. NaN if it cannot be."""
    details = observation.details
    if np.isnan(details["frequencies"][column] if mode is not None else details["peak_gains"][column]):
        return np.nan
    return float(details["frequencies"][column] if mode is None else details["modes"][column, mode])


def _finding(
    observation: Observation, column: int, axis: str, novelty: float, frequency: float, state: Arrays, rate: float
) -> Finding:
    # A record's median is held to the limit for a single segment, which keeps the promise at any length of record.
    threshold = alarm_threshold(state[f"{axis}_scores"], rate)

    healthy = state[f"{axis}_frequencies"]
    usual = np.median(healthy)
    decades = max(np.log10(observation.details["levels"][column] / state[f"{axis}_levels"].max()), 0)
    lowest = np.quantile(healthy, 0.01) * (1 - HARMLESS_DROP) * (1 - DROP_A_DECADE) ** decades
    # A peak far below the healthy one may be another mode that the baseline's records did not excite.
    old_place = np.interp(usual, GAIN_FREQUENCIES, observation.details["gains"][column])
    same_mode = f"{axis}_mode" in state or frequency > (1 - PEAK_WIDTH) * usual
    moved = same_mode or old_place < VACATED * np.median(state[f"{axis}_peak_gains"])

    highest = max(np.quantile(healthy, 0.95), usual * (1 + 1.645 * FREQUENCY_SCATTER))
    missed = (state[f"{axis}_weakened_scores"] <= threshold) | (highest * np.sqrt(1 - LOSSES) >= lowest)
    detectable_loss = np.append(LOSSES, 1.0)[np.flatnonzero(missed).max(initial=-1) + 1]
    softened = bool(frequency < lowest and moved)
    return Finding(axis, novelty, threshold, float(detectable_loss), frequency / usual - 1, softened)


def _lost(axis: str) -> str:
    return f"Along {axis}, the healthy mode was not found. A longer record, or the modal method, would settle it."


def _unexplained(finding: Finding) -> str:
    return (
        f"Along {finding.axis}, the roof moves unlike in the healthy records, but the record does not prove that "
        f"the building has softened (its strongest resonance differs by {finding.change:+.1%}). Wind, people, sensor "
        "noise, weather or a change of damping can do this, and so can damage. A record from a calmer time, more "
        "healthy records from such conditions, or the modal method would settle it."
    )
