"""The online step: the nearest healthy reference in the latent space, then disassembly."""

from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from afterquake.core.arrays import Integers
from afterquake.core.baseline import Baseline
from afterquake.core.evidence import Evidence, Observation, Scores
from afterquake.errors import CannotSay
from afterquake.methods.cvae.calibration import TRIAL_LOSSES, Calibration
from afterquake.methods.cvae.campaign import WINDOW_SECONDS
from afterquake.methods.cvae.library import NEIGHBOURS, Layout, Library, by_column, nearest, under
from afterquake.methods.cvae.losses import listed_losses
from afterquake.methods.cvae.placing import (
    WORST_MISFIT,
    Residual,
    joined,
    modal_residual,
    placed,
    places_from,
    second_opinion,
)
from afterquake.methods.cvae.scatter import FEWEST_OWN_WINDOWS
from afterquake.methods.cvae.shapes import completed, partner
from afterquake.novelty.threshold import alarm_threshold
from afterquake.updating.disassembly.readings import JointReading, joint_reading, softening_score

BORNE_OUT_RATE = 0.05  # the false-alarm rate that is asked of the gauges where the modes show damage by themselves
DOUBTFUL_ODDS = 3.0  # logarithmic
DOUBT = "The modes show a sign of damage that disassembly is not sure of. The default method sees smaller losses."


class _Direction(NamedTuple):
    score: float
    readings: list[JointReading]
    residual: Residual
    calibration: Calibration
    precision: float


def score(observation: Observation, baseline: Baseline) -> Scores:
    """Score each direction on its own. The one furthest past its threshold gives the score.

    Parameters
    ----------
    observation : Observation
        It may lack some of the baseline's modes and sensors.
    baseline : Baseline
    """
    libraries, scored, unjudged = _libraries(baseline), [], []
    for axis in sorted({sensor.axis for sensor in baseline.building.sensors if sensor.floor} - {"z"}):
        if axis in libraries and (direction := _score_direction(observation, *libraries[axis])):
            scored.append(direction)
        else:
            unjudged.append(f"No mode could be compared along {axis}, so that direction was not judged.")
    if not scored:
        raise CannotSay("None of the lowest modes stood clear. Record five minutes or more, or use the default method.")
    residual = joined([direction.residual for direction in scored])
    places = cache(partial(places_from, residual, baseline))
    # Gauges can be blind to a loss between sensors, or on one side, that the modes behind them show plainly.
    checkable = all(_checkable(direction.calibration.library.layout, baseline) for direction in scored)
    odds, caution = second_opinion(residual, baseline) if checkable else (-np.inf, None)

    def evidence(rate: float) -> Evidence:
        gauge_rate = max(rate, BORNE_OUT_RATE) if odds > -2 * np.log(rate) else rate
        found = _combined([_evidence(direction, gauge_rate / len(libraries)) for direction in scored], unjudged)
        if not found.changed:
            return replace(found, cannot_say=found.cannot_say or DOUBT) if odds > DOUBTFUL_ODDS else found
        return placed(replace(found, provisional=found.provisional or caution), places(), baseline.fit.models[0].model)

    return Scores(evidence)


def _checkable(layout: Layout, baseline: Baseline) -> bool:
    """Whether the gauges are those of storeys, in the posterior's own model."""
    return layout.model is baseline.fit.models[0].model and not by_column(layout.building, layout.rows)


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
    residual = modal_residual(calibration, modes, picks, precision)
    return _Direction(softening_score(gauges, change, whitening), readings, residual, calibration, precision)


def _evidence(direction: _Direction, rate: float) -> Evidence:
    score, readings, _, calibration, precision = direction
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
