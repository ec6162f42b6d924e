"""One record in, one assessment out: for every method, batch and live."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from afterquake.errors import CannotSay, InputError
from afterquake.methods import method_named
from afterquake.nouns.assessment import DEFAULT_FALSE_ALARM_RATE, Assessment, ModeChange
from afterquake.nouns.baseline import Baseline, building_of
from afterquake.nouns.building import Building
from afterquake.nouns.evidence import Evidence, Observation
from afterquake.nouns.measurement import Measurement
from afterquake.nouns.mode import Mode
from afterquake.nouns.problem import SensorProblem
from afterquake.nouns.record import Record
from afterquake.nouns.shaking import Event, Shaking
from afterquake.nouns.window import Window
from afterquake.parallel import one_blas_thread
from afterquake.pipeline.match import oblique_warnings
from afterquake.pipeline.recall import Recall
from afterquake.pipeline.screen import screen, window_of
from afterquake.pipeline.spectrum import spectrum_of
from afterquake.pipeline.unlearnt import evidence_from_tracks
from afterquake.pipeline.verdict import NEXT_STEPS, decide
from afterquake.pipeline.wording import unseen
from afterquake.shaking.frequency import track_frequencies
from afterquake.shaking.measure import measure_shaking
from afterquake.shaking.usable import MARGIN

SHORTEST_SECONDS = 5.0


def measure_record(record: Record, building: Building) -> Shaking | None:
    """The quick first answer: peak motion and drift, if the record holds an earthquake."""
    with one_blas_thread():
        screened = screen(record, building)
        return measure_shaking(screened.measurement, building, screened.event, urgent=True) if screened.event else None


def assess_record(
    record: Record, reference: Baseline | Building, false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE
) -> Assessment:
    """With a building in place of a baseline, the record's start is the reference and its coda is tested."""
    return assessor(record, reference)(false_alarm_rate)


def assessor(
    record: Record, reference: Baseline | Building, recall: Recall | None = None
) -> Callable[[float], Assessment]:
    """The record, taken as far as it can be without the false-alarm rate, so that several rates cost little more."""
    if record.duration < SHORTEST_SECONDS:
        raise InputError(
            f"{record.name}: too short, at {record.duration:.3g} s. Give a minute or more, or a whole earthquake; "
            "if it is longer than that, check the sample rate."
        )
    baseline = reference if isinstance(reference, Baseline) else None
    building, recall = building_of(reference), recall or Recall()
    healthy = baseline.modes if baseline else ()
    with one_blas_thread():
        screened, window = window_of(screen(record, building), building, healthy, recall)
        observation = _observed(window, baseline) if baseline else ""
        event, spectrum = screened.event, spectrum_of(window)
        tracks = track_frequencies(screened.measurement, building, event) if event and not event.steady else ()

    @cache
    def shaking_without(faults: tuple[SensorProblem, ...]) -> Shaking | None:
        return _shaking(screened.besides(faults).measurement, building, event, recall) if event else None

    def assessed(false_alarm_rate: float) -> Assessment:
        with one_blas_thread():
            evidence = _weighed(observation, baseline, false_alarm_rate) if baseline else None
            # Where the baseline's method cannot say, the record may still speak for itself.
            if evidence is None or (evidence.cannot_say and any(track.lasting_drop for track in tracks)):
                evidence = evidence_from_tracks(tracks, event)
            shaking, problems = shaking_without(evidence.sensors), screened.besides(evidence.sensors).problems
        verdict, reason = decide(evidence, shaking, problems, building)
        return Assessment(
            building=building,
            record=record.name,
            start=record.start,
            end=record.start + record.duration,
            time=record.time,
            method=baseline.method if baseline else "modal",
            level=evidence.level,
            verdict=verdict,
            reason=reason,
            next_step=NEXT_STEPS[verdict],
            score=evidence.score,
            threshold=evidence.threshold,
            detectable_loss=evidence.detectable_loss,
            modes=_changes(window, healthy),
            storeys=evidence.storeys,
            members=evidence.members,
            sensors=problems,
            shaking=shaking,
            frequency_tracks=tracks,
            spectrum=spectrum,
            healthy_spectrum=baseline.spectrum if baseline else None,
            healthy_seconds=baseline.seconds if baseline else 0.0,
            unseen=(*unseen(evidence, building, problems, record.synchronised), *(shaking.notes if shaking else ())),
            warnings=(*record.warnings, *oblique_warnings(screened.measurement)),
        )

    return assessed


def _shaking(measurement: Measurement, building: Building, event: Event, recall: Recall) -> Shaking:
    part = measurement.between(0, event.end + MARGIN)
    return recall.result(("shaking", event, part.start), part, lambda: measure_shaking(part, building, event))


def _observed(window: Window, baseline: Baseline) -> Observation | str:
    """The observation, or why there is none."""
    if not window.sightings:
        return "No horizontal sensor above the ground is working. Mend them, and record again."
    try:
        return method_named(baseline.method).observe(window)
    except CannotSay as reason:
        return str(reason)


def _weighed(observation: Observation | str, baseline: Baseline, false_alarm_rate: float) -> Evidence:
    if isinstance(observation, str):
        return Evidence(cannot_say=observation)
    try:
        return method_named(baseline.method).weigh(observation, baseline, false_alarm_rate)
    except CannotSay as reason:
        return Evidence(cannot_say=str(reason))


def _changes(window: Window, healthy: Sequence[Mode]) -> tuple[ModeChange, ...]:
    return tuple(
        ModeChange(
            now.frequency,
            now.frequency_sd,
            now.damping,
            now.frequency / before.frequency - 1,
            now.shape * (-1 if np.nansum(now.shape * before.shape) < 0 else 1),
            before.shape,
        )
        for now, before in zip(window.modes, healthy, strict=False)
        if now
    )
