"""The online step: the nearest healthy reference in the latent space, then disassembly."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from afterquake.core.arrays import Integers
from afterquake.core.baseline import Baseline
from afterquake.core.evidence import Evidence, Observation, Scores
from afterquake.errors import CannotSay
from afterquake.methods import modal
from afterquake.methods.cvae.calibration import TRIAL_LOSSES, Calibration
from afterquake.methods.cvae.campaign import WINDOW_SECONDS
from afterquake.methods.cvae.cross_check import cross_checked, unchecked
from afterquake.methods.cvae.library import NEIGHBOURS, Library, nearest, under
from afterquake.methods.cvae.losses import listed_losses
from afterquake.methods.cvae.scatter import FEWEST_OWN_WINDOWS
from afterquake.methods.cvae.shapes import completed, partner
from afterquake.methods.cvae.tracked import tracked_baseline, tracked_observation
from afterquake.novelty.threshold import alarm_threshold
from afterquake.updating.disassembly.readings import JointReading, joint_reading, softening_score

WORST_MISFIT = 3.0


class _Direction(NamedTuple):
    score: float
    readings: list[JointReading]
    calibration: Calibration
    precision: float


def score(observation: Observation, baseline: Baseline) -> Scores:
    """Disassemble the change of flexibility, and check that against the default method's scores.

    Parameters
    ----------
    observation : Observation
        It may lack some of the baseline's modes and sensors.
    baseline : Baseline
    """
    reference, observed = tracked_baseline(baseline), tracked_observation(observation)
    if not (reference and observed):
        if not (alone := _disassembled(observation, baseline)):
            raise CannotSay("None of the lowest modes stood clear. Record five minutes or more.")
        return Scores(lambda rate: unchecked(alone.evidence(rate), baseline))
    tracked = modal.score(observed, reference)
    faulty = {problem.channel for problem in tracked.sensors}
    left_out = [False, *(sensor.channel in faulty for sensor in baseline.building.sensors)]
    gauges = _disassembled(replace(observation, features=np.where(left_out, np.nan, observation.features)), baseline)
    return Scores(partial(cross_checked, gauges, tracked), tracked.sensors)


def _disassembled(observation: Observation, baseline: Baseline) -> Scores | None:
    """Each direction is scored on its own. The one furthest past its threshold gives the score."""
    libraries, scored, unjudged = _libraries(baseline), [], []
    for axis in sorted({sensor.axis for sensor in baseline.building.sensors if sensor.floor} - {"z"}):
        if axis in libraries and (direction := _score_direction(observation, *libraries[axis])):
            scored.append(direction)
        else:
            unjudged.append(f"No mode could be compared along {axis}, so that direction was not disassembled.")
    if not scored:
        return None
    return Scores(lambda rate: _combined([_evidence(each, rate / len(libraries)) for each in scored], unjudged))


def _combined(found: list[Evidence], unjudged: list[str]) -> Evidence:
    return replace(
        max(found, key=lambda evidence: (evidence.score or 0) / (evidence.threshold or np.inf)),
        detectable_loss=max(evidence.detectable_loss or 0 for evidence in found),
        storeys=tuple(storey for evidence in found for storey in evidence.storeys),
        members=tuple(member for evidence in found for member in evidence.members),
        notes=(*dict.fromkeys(note for evidence in found for note in evidence.notes), *unjudged),
        cannot_say=unjudged[0] if unjudged else None,
    )


def _score_direction(observation: Observation, library: Library, picks: Integers) -> _Direction | None:
    references, columns = library.references, np.r_[0, 1 + library.layout.rows]
    modes = np.where(picks[:, None] < 0, np.nan, observation.features[picks][:, columns])
    present = np.isfinite(modes[:, 1:]).sum(axis=1) > 0
    sensors = np.isnan(modes[present, 1:]).sum(axis=0) == 0
    if not (present.any() and sensors.any()):
        return None
    calibration = _calibration(library, tuple(present), tuple(sensors), bool(observation.details["shaken"]))
    gauges, logs = calibration.gauges, calibration.logs(modes)
    point = library.encode(completed(np.where(present[:, None], modes, np.nan), references.centre)[None])[0]
    near = nearest(references.latents, point, calibration.like, NEIGHBOURS)
    change = logs - calibration.healthy_logs[near].mean(axis=0)
    precision = _precision(calibration, float(observation.details["seconds"]))
    whitening = precision * calibration.whitening
    # The nearest references lean towards the damage, and so hide some. The intervals reach to what the mean shows.
    mean = calibration.healthy_logs[calibration.like].mean(axis=0)
    readings = [joint_reading(gauges, one, whitening) for one in (change, logs - mean)]
    return _Direction(softening_score(gauges, change, whitening), readings, calibration, precision)


def _evidence(direction: _Direction, rate: float) -> Evidence:
    score, readings, calibration, precision = direction
    gauges = calibration.gauges
    # Held-out windows know nothing of the drift allowed for, so the Gaussian limit stands as a floor.
    threshold = max(alarm_threshold(calibration.held_out_scores, rate), -float(ndtri(rate / len(gauges.unknowns))))
    storeys, members = listed_losses(gauges, readings, calibration.library.layout.axis, score > threshold)
    notes = ["This method looks at columns only: a damaged beam shows in the columns near it."] * bool(members)
    if members and readings[1].misfit > WORST_MISFIT:
        notes.append("No set of columns' losses explains the change well, so take them as rough.")
    return Evidence(
        score,
        threshold,
        _detectable_loss(calibration, precision, threshold),
        storeys,
        members,
        provisional=_provisional(calibration),
        notes=tuple(notes) if score > threshold else (),
    )


def _precision(calibration: Calibration, seconds: float) -> float:
    """Beside that of the held-out windows. A longer window is given no credit: the building itself drifts."""
    references = calibration.library.references
    usual, own = np.median(references.seconds[calibration.probes]), references.seconds[references.sources < 0].sum()
    # Simulated probes leave out the error of a centre that rests on a few windows.
    return float(max(1.0, float(usual) / seconds) + (usual / own if own and not calibration.measured else 0)) ** -0.5


def _detectable_loss(calibration: Calibration, precision: float, threshold: float) -> float:
    scores = calibration.trial_scores
    passed = np.maximum.accumulate(precision * scores.mean(axis=1) - 1.645 * scores.std(axis=1, ddof=1))
    return float(np.interp(threshold, passed, TRIAL_LOSSES, right=1.0))


def _provisional(calibration: Calibration) -> str | None:
    if calibration.library.references.sources.min() >= 0:
        return "The losses are against the model only, and no building equals its model. Learn from healthy records."
    if calibration.shaken:
        return "It was measured during the shaking, when a sound building softens too. Record five quiet minutes."
    if not calibration.measured:
        minutes = FEWEST_OWN_WINDOWS * WINDOW_SECONDS / 60
        return f"The baseline is too short to know the building's own scatter. Extend it to {minutes:.0f} minutes."
    return None


@lru_cache(maxsize=8)
def _libraries(baseline: Baseline) -> dict[str, tuple[Library, Integers]]:
    """Each direction's library, and which of the baseline's modes are its own; -1 for one that is not among them."""
    libraries = {}
    for axis in "xy":
        if arrays := under(axis, baseline.fit.state):
            library = Library.from_arrays(baseline.building, baseline.fit.models[int(arrays["peak"])].model, arrays)
            known = np.array([[mode.frequency, *mode.shape[library.layout.rows]] for mode in baseline.modes])
            rows = arrays["picks"].tolist() or [partner(mode, known) for mode in library.references.centre]
            libraries[axis] = library, np.array([-1 if row is None else row for row in rows])
    return libraries


@lru_cache(maxsize=32)
def _calibration(library: Library, modes: tuple[bool, ...], sensors: tuple[bool, ...], shaken: bool) -> Calibration:
    return Calibration(library, np.array(modes), np.array(sensors), shaken)
