"""One record in, one assessment out: screen, split, observe, score, respond, and then decide at a false-alarm rate."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE, Assessment
from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building
from afterquake.core.evidence import Evidence, Observation, Scores
from afterquake.core.record import Record
from afterquake.core.shaking import FrequencyTrack, Shaking
from afterquake.core.stiffness import StiffnessHistory
from afterquake.core.window import Window
from afterquake.errors import CannotSay, InputError, failure_of
from afterquake.methods import method_named
from afterquake.parallel import one_blas_thread
from afterquake.pipeline.doubts import Doubts, doubts_of
from afterquake.pipeline.examination import Examination
from afterquake.pipeline.histories import frequency_track, stiffness_histories
from afterquake.pipeline.own_baseline import own_scores
from afterquake.pipeline.respond import ALONE, Context, Survey, respond, survey
from afterquake.pipeline.screen import Screened, window_of
from afterquake.pipeline.spectrum import spectrum_of
from afterquake.response.stiffness import Softening, follow_stiffness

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
    """The quick first answer: peak motion and drift, if the record holds an earthquake. Parameters as `examine`'s."""
    with one_blas_thread():
        return respond(survey(record, reference, context), reference, urgent=True)


def assess_record(
    record: Record,
    reference: Baseline | Building,
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE,
    context: Context = ALONE,
) -> Assessment:
    """`examine` the record, and decide at one false-alarm rate."""
    return examine(record, reference, context).at(false_alarm_rate)


def examine(record: Record, reference: Baseline | Building, context: Context = ALONE) -> Examination:
    """Take a record through every step that needs no false-alarm rate.

    Parameters
    ----------
    record
        As read with the building, so that its names and units are the building's.
    reference
        The baseline. With a building in its place, the record's own start stands for the healthy building.
    context
        What lies around the record, where it is a window of a longer one.

    Returns
    -------
    Examination
        Its `at` gives the assessment at any rate.

    Raises
    ------
    InputError
        If the record is too short, or is not of this building's channels.
    """
    if record.duration < SHORTEST_SECONDS:
        raise InputError(
            f"{record.name}: too short, at {record.duration:.3g} s. Give a minute or more, or a whole earthquake; "
            "if it is longer than that, check the sample rate."
        )
    with one_blas_thread():
        try:
            found = survey(record, reference, context)
        except InputError:
            raise
        except Exception as error:
            return Examination(record, reference, failures=(failure_of("checking the sensors", error),))
        return _examined(record, found, reference, context.earlier)


def _examined(record: Record, found: Survey, reference: Baseline | Building, earlier: Shaking | None) -> Examination:
    baseline = reference if isinstance(reference, Baseline) else None
    building, steps, event = building_of(reference), _Steps(), found.screened.event
    tracked = steps.run("tracking the modes", window_of, found.screened, building, baseline.modes if baseline else ())
    screened, window = tracked or (found.screened, Window(building, found.screened.measurement, 0.0, event))
    scores = steps.run("weighing the change", _scores, window, baseline) if baseline and tracked else None
    # Drift is measured last, since each step before it may set a sensor aside.
    screened = screened.besides(scores.sensors if scores else ())
    shaking = steps.run("measuring the shaking", respond, replace(found, screened=screened), reference)
    softening, tracks, stiffness = steps.run("following the stiffness", _followed, screened, building) or ((), (), ())
    whole = all(lapse.is_brief for lapse in found.lapses)
    return Examination(
        record,
        reference,
        screened,
        window,
        scores,
        own_scores(softening, event, whole, shaking.drift_share if shaking else 0.0),
        shaking,
        earlier,
        tracks,
        stiffness,
        steps.run("finding the spectrum", spectrum_of, window),
        steps.run("checking the frequencies", doubts_of, window, baseline, softening, shaking, record.rate_assumed)
        or Doubts(),
        found.implausible,
        found.wild,
        tuple(steps.failures),
    )


def _followed(
    screened: Screened, building: Building
) -> tuple[tuple[Softening, ...], tuple[FrequencyTrack, ...], tuple[StiffnessHistory, ...]]:
    event = screened.event
    found = follow_stiffness(screened.measurement, building, event) if event and not event.steady else ()
    return found, tuple(map(frequency_track, found)), tuple(run for each in found for run in stiffness_histories(each))


def _scores(window: Window, baseline: Baseline) -> Scores:
    if not window.segments:
        return _unscored("No horizontal sensor above the ground is working. Mend them, and record again.")
    try:
        return scores_of(method_named(baseline.method).observe(window), baseline)
    except CannotSay as reason:
        return _unscored(str(reason))


def scores_of(observation: Observation, baseline: Baseline) -> Scores:
    """By the baseline's method. Where that cannot say, the evidence gives its reason at every rate."""
    try:
        return method_named(baseline.method).score(observation, baseline)
    except CannotSay as reason:
        return _unscored(str(reason))


def _unscored(reason: str) -> Scores:
    return Scores(lambda _: Evidence(cannot_say=reason))
