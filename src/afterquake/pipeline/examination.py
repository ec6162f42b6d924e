"""All that a record showed, and the assessment that follows from it at a false-alarm rate."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from afterquake.core.assessment import Assessment, ModeChange
from afterquake.core.baseline import Baseline, Spectrum, building_of
from afterquake.core.building import Building
from afterquake.core.evidence import Evidence, Scores
from afterquake.core.mode import Mode
from afterquake.core.record import Record
from afterquake.core.shaking import FrequencyTrack, Shaking
from afterquake.core.stiffness import StiffnessHistory
from afterquake.core.window import Window
from afterquake.errors import failure_of
from afterquake.parallel import one_blas_thread
from afterquake.pipeline.doubts import Doubts
from afterquake.pipeline.match import oblique_warnings
from afterquake.pipeline.scope import assumptions
from afterquake.pipeline.screen import Screened
from afterquake.pipeline.verdict import Findings, decide, why_blind
from afterquake.pipeline.wording import unseen

NO_BASELINE = "With no baseline, the record's end was compared with its own start, so earlier damage would not show."
BASELINE_SAYS_LESS = (
    "The record's end was compared with its own start, since the baseline could show less, so earlier damage might not "
    "show."
)
SIGN_OF_DAMAGE = 1 / 3  # of the threshold


@dataclass(frozen=True, eq=False)
class Examination:
    """Each step's result; None where it had nothing to work on, or failed."""

    record: Record
    reference: Baseline | Building
    screened: Screened | None = None
    window: Window | None = None
    scores: Scores | None = None  # against the baseline
    own_scores: Scores | None = None  # against the record's own start
    shaking: Shaking | None = None
    earlier: Shaking | None = None  # before this window of a longer record
    tracks: tuple[FrequencyTrack, ...] = ()
    stiffness: tuple[StiffnessHistory, ...] = ()
    spectrum: Spectrum | None = None
    doubts: Doubts = field(default_factory=Doubts)
    implausible: str | None = None  # why the sensors that passed their checks cannot be believed
    wild: str | None = None  # the same, of one that was left out
    failures: tuple[str, ...] = ()

    def at(self, false_alarm_rate: float) -> Assessment:
        """Set the scores against their thresholds, and decide.

        Parameters
        ----------
        false_alarm_rate
            The share of healthy records that may be called damaged.
        """
        record, building, doubts, shaking = self.record, building_of(self.reference), self.doubts, self.shaking
        baseline = self.reference if isinstance(self.reference, Baseline) else None
        try:
            evidence, failures = self._evidence(false_alarm_rate), self.failures
        except Exception as error:
            evidence, failures = Evidence(), (*self.failures, failure_of("weighing the change", error))
        unbelievable = self.implausible or doubts.foreign
        evidence = Evidence() if unbelievable else replace(evidence, notes=evidence.notes + doubts.notes)
        problems, failure = self.screened.problems if self.screened else (), " ".join(dict.fromkeys(failures)) or None
        findings = Findings(
            evidence,
            shaking,
            self.earlier,
            problems,
            doubts.outdated,
            unbelievable or self.wild,
            doubts.unexplained,
            failure,
            doubts.ground_lost,
            believable=not unbelievable,
            assumptions=tuple(assumptions(record, self.reference, shaking, self.tracks)),
        )
        decision = decide(findings, building)
        return Assessment(
            building=building,
            record=record.name,
            start=record.start,
            end=record.start + record.duration,
            time=record.time,
            method=baseline.method if baseline else "modal",
            level=evidence.level,
            **vars(decision),
            score=evidence.score,
            threshold=evidence.threshold,
            detectable_loss=evidence.detectable_loss,
            modes=_changes(self.window, baseline.modes) if baseline and self.window else (),
            storeys=evidence.storeys,
            members=evidence.members,
            places=evidence.places,
            sensors=problems,
            shaking=shaking,
            frequency_tracks=self.tracks,
            stiffness=self.stiffness,
            spectrum=self.spectrum,
            healthy_spectrum=baseline.spectrum if baseline else None,
            model=baseline.model_fit if baseline else None,
            imported=baseline.imported if baseline else None,
            healthy_seconds=baseline.seconds if baseline else 0.0,
            unseen=(*unseen(evidence, building, problems, record.synchronised), *(shaking.notes if shaking else ())),
            warnings=(*record.warnings, *(oblique_warnings(self.screened.measurement) if self.screened else ())),
            failure=failure,
            false_alarm_rate=false_alarm_rate,
            sample_rate=record.sample_rate,
            channel_peaks=self.screened.matched.peaks if self.screened and shaking else {},
        )

    def _evidence(self, false_alarm_rate: float) -> Evidence:
        own = self.own_scores.evidence(false_alarm_rate) if self.own_scores else Evidence()
        if not isinstance(self.reference, Baseline):
            return replace(own, notes=(*own.notes, NO_BASELINE)) if own.score is not None else own
        with one_blas_thread():
            evidence = self.scores.evidence(false_alarm_rate) if self.scores else Evidence()
        if evidence.changed:
            return evidence
        # A baseline must not make the answer worse, so the record still speaks for itself where that says more.
        blind = why_blind(evidence)
        borne_out = not own.provisional or (own.confirmable and self.shaking and self.shaking.drift_past_limit)
        suspect = evidence.shapes_changed or (evidence.score or 0) > SIGN_OF_DAMAGE * (evidence.threshold or 0)
        clears = blind and not (suspect or why_blind(own)) and self.doubts.starts_healthy
        if (own.changed and (blind or borne_out)) or clears:
            return replace(own, notes=(*own.notes, BASELINE_SAYS_LESS))
        return evidence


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
