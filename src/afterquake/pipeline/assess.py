"""One record in, one assessment out: for every method, batch and live."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE, Assessment, ModeChange
from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building
from afterquake.core.evidence import Evidence, Observation
from afterquake.core.mode import Mode
from afterquake.core.problem import SensorProblem
from afterquake.core.record import Record
from afterquake.core.shaking import FrequencyTrack, Shaking
from afterquake.core.window import Window
from afterquake.errors import CannotSay, InputError, failure_of
from afterquake.methods import method_named
from afterquake.parallel import one_blas_thread
from afterquake.pipeline.cache import Recall
from afterquake.pipeline.doubts import Doubts, doubts_of
from afterquake.pipeline.match import oblique_warnings
from afterquake.pipeline.no_baseline import evidence_from_tracks
from afterquake.pipeline.respond import ALONE, Context, Survey, respond, survey
from afterquake.pipeline.screen import Screened, window_of
from afterquake.pipeline.spectrum import spectrum_of
from afterquake.pipeline.verdict import NEXT_STEPS, Findings, decide
from afterquake.pipeline.wording import unseen
from afterquake.response.frequency import track_frequencies

SHORTEST_SECONDS = 5.0

Result = TypeVar("Result")


@dataclass
class _Steps:
    """A step that fails costs the all-clear, and nothing that the others found."""

    failures: list[str] = field(default_factory=list)

    def run(self, doing: str, step: Callable[..., Result], *arguments: Any) -> Result | None:
        try:
            return step(*arguments)
        except Exception as error:
            self.failures.append(failure_of(doing, error))
            return None


def measure_record(record: Record, reference: Baseline | Building, context: Context = ALONE) -> Shaking | None:
    """The quick first answer: peak motion and drift, if the record holds an earthquake."""
    with one_blas_thread():
        return respond(survey(record, reference, context), reference, Recall(), urgent=True)[0]


def assess_record(
    record: Record,
    reference: Baseline | Building,
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE,
    context: Context = ALONE,
) -> Assessment:
    """With a building in place of a baseline, the record's start is the reference and its coda is tested."""
    return assessor(record, reference, context=context)(false_alarm_rate)


def assessor(
    record: Record, reference: Baseline | Building, recall: Recall | None = None, context: Context = ALONE
) -> Callable[[float], Assessment]:
    """The record, taken as far as it can be without the false-alarm rate, so that several rates cost little more."""
    if record.duration < SHORTEST_SECONDS:
        raise InputError(
            f"{record.name}: too short, at {record.duration:.3g} s. Give a minute or more, or a whole earthquake; "
            "if it is longer than that, check the sample rate."
        )
    try:
        with one_blas_thread():
            found = survey(record, reference, context)
    except InputError:
        raise
    except Exception as error:
        failed = unassessed(record, reference, failure_of("checking the sensors", error))
        return lambda _: failed
    return _assessor(record, found, reference, recall or Recall(), context.earlier)


def unassessed(record: Record, reference: Baseline | Building, failure: str) -> Assessment:
    """The answer for a record on which no step could be run."""
    building, method = building_of(reference), reference.method if isinstance(reference, Baseline) else "modal"
    verdict, reason = decide(Findings(Evidence(), None, None, (), None, None, None, failure), building)
    span = record.start, record.start + record.duration
    return Assessment(
        building, record.name, *span, record.time, method, "building", verdict, reason, NEXT_STEPS[verdict],
        failure=failure,
    )  # fmt: skip


def _assessor(
    record: Record, found: Survey, reference: Baseline | Building, recall: Recall, earlier: Shaking | None
) -> Callable[[float], Assessment]:
    baseline = reference if isinstance(reference, Baseline) else None
    building, healthy = building_of(reference), baseline.modes if baseline else ()
    steps, event = _Steps(), found.screened.event
    with one_blas_thread():
        first = steps.run("measuring the shaking", respond, found, reference, recall) or (None, found.implausible)
        tracked = steps.run("tracking the modes", window_of, found.screened, building, healthy, recall)
        screened, window = tracked or (found.screened, Window(building, found.screened.measurement, 0.0, event))
        observation = baseline and tracked and steps.run("reading the modes", _observed, window, baseline)
        spectrum = steps.run("finding the spectrum", spectrum_of, window)
        tracks = steps.run("following the frequency", _tracks, screened, building) or ()
        doubts = (
            steps.run("checking the frequencies", doubts_of, window, baseline, tracks, first[0], record.rate_assumed)
            or Doubts()
        )

    @cache
    def without(faults: tuple[SensorProblem, ...]) -> tuple[Shaking | None, str | None]:
        """Measured again only if a later step has set a sensor aside."""
        sound = screened.besides(faults)
        if sound.measurement is found.screened.measurement:
            return first
        return steps.run("measuring the shaking", respond, replace(found, screened=sound), reference, recall) or first

    def assessed(false_alarm_rate: float) -> Assessment:
        with one_blas_thread():
            evidence = None
            if baseline and observation:
                evidence = steps.run("weighing the change", weighed, observation, baseline, false_alarm_rate)
            # Where the baseline's method cannot say, the record may still speak for itself.
            if not baseline or ((not evidence or evidence.cannot_say) and any(each.lasting_drop for each in tracks)):
                evidence = steps.run("weighing the change", evidence_from_tracks, tracks, event, not found.lapses)
            evidence = evidence or Evidence()
            (shaking, implausible), problems = without(evidence.sensors), screened.besides(evidence.sensors).problems
        unbelievable = implausible or doubts.foreign
        evidence = Evidence() if unbelievable else replace(evidence, notes=evidence.notes + doubts.notes)
        failure = " ".join(dict.fromkeys(steps.failures)) or None
        findings = Findings(
            evidence,
            shaking,
            earlier,
            problems,
            doubts.outdated,
            unbelievable or found.wild,
            doubts.unexplained,
            failure,
            believable=not unbelievable,
        )
        verdict, reason = decide(findings, building)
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
            failure=failure,
        )

    return assessed


def _tracks(screened: Screened, building: Building) -> tuple[FrequencyTrack, ...]:
    event = screened.event
    return track_frequencies(screened.measurement, building, event) if event and not event.steady else ()


def _observed(window: Window, baseline: Baseline) -> Observation | str:
    """The observation, or why there is none."""
    if not window.sightings:
        return "No horizontal sensor above the ground is working. Mend them, and record again."
    try:
        return method_named(baseline.method).observe(window)
    except CannotSay as reason:
        return str(reason)


def weighed(observation: Observation | str, baseline: Baseline, false_alarm_rate: float) -> Evidence:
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
