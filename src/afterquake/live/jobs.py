"""Taking one look at a stream, and storing what it shows together with the stream's position."""

import math
from dataclasses import dataclass

import numpy as np

from afterquake.core.record import Record
from afterquake.core.shaking import Shaking
from afterquake.errors import InputError, failure_of
from afterquake.live.blind_times import Blindness, blind_times
from afterquake.live.buffer import Buffer
from afterquake.live.calibration import NAME
from afterquake.live.faults import reconcile
from afterquake.live.gaps import note_blind_time, note_gap
from afterquake.live.ledger import Quake, Result
from afterquake.live.messages import moment
from afterquake.live.policy import Occasion, Test, is_unjudged
from afterquake.live.schedule import CHECK_SECONDS, STEP_SECONDS, Look, Schedule
from afterquake.live.seed_names import Form
from afterquake.live.settings import Settings
from afterquake.live.site import Site, digest_of, is_earthquake
from afterquake.live.windows import traces
from afterquake.methods import method_named
from afterquake.pipeline.assess import examine, measure_record
from afterquake.pipeline.examination import Examination
from afterquake.pipeline.match import match_channels
from afterquake.pipeline.respond import Context
from afterquake.store.queries import dated

CODA_SECONDS = 60  # followed after an earthquake where there is no baseline
RAGGED_SECONDS = 2.0  # a record that starts or ends further inside its window lacks data there
MOST_UNDECIDED = 3  # window lengths in which all are inconclusive, that make a fault
DEAF = "Its sensors have stopped showing the building's motion, and send only noise. Check them and their power."


@dataclass(frozen=True)
class Job:
    look: Look
    buffer: Buffer
    position: str | None  # the schedule after it
    recognised_at: float

    @property
    def quake(self) -> Quake:
        assert self.look.onset is not None
        return Quake(str(self.look.onset), self.look.onset, self.recognised_at)


class Assessor:
    def __init__(self, site: Site, settings: Settings) -> None:
        usual = method_named(site.baseline.method).HEALTHY_WINDOW_SECONDS if site.baseline else CODA_SECONDS
        self.site, self.window, self.sparse = site, settings.window or round(usual), settings.step is None
        self.test = Test.of_stream(self.window, settings.step or STEP_SECONDS, settings.false_alarms_per_year)
        self.forms: dict[str, Form] = {}  # what each channel's samples are
        self.faults: dict[str, str | None] = {}  # of the newest sliding window
        self._judged_through = site.ledger.judged_through()
        self._undecided = math.inf  # since when every sliding window has been inconclusive
        self._has_verdict = site.ledger.row()["latest_assessment"] is not None

    def wants(self, look: Look) -> bool:
        """Unless a step was given, sliding windows overlap only while a change is suspected."""
        if look.kind != "sliding":
            return True
        is_due = not self.sparse or look.first >= self._judged_through
        return bool(self.site.baseline) and (is_due or self.site.ledger.suspects_change())

    def resumed(self, schedule: Schedule | None) -> str | None:
        """The verdict from before a long gap says nothing of the building after it."""
        anew = schedule and not schedule.after_shaking and schedule.origin > self._judged_through
        if schedule and anew and self.site.baseline and self._has_verdict:
            return f"Its data began again at {moment(schedule.origin)}, and their first window is not yet judged."
        return None

    def measure(self, job: Job) -> Shaking | None:
        """The peaks and drifts of an earthquake, if it is one."""
        try:
            record = self._record(job)
            shaking = measure_record(record, self.site.reference, _context(job.look, record))
        except Exception as error:  # the assessment that follows stores the fault
            self.site.warn(str(error) if isinstance(error, InputError) else f"Measuring the shaking failed: {error!r}.")
            return None
        return shaking if is_earthquake(shaking) else None

    def assess(self, job: Job) -> None:
        store, ledger, look = self.site.store, self.site.ledger, job.look
        assessed = look.onset is not None or look.kind == "sliding"
        result = self._result(job) if assessed and look.last > look.first else None
        blindness = self._check(job) if look.kind == "check" else None
        with store.transaction():
            if result:
                ledger.note(result)
            if look.kind == "final":
                ledger.close_event(job.quake)
            if look.kind in ("gap", "rewind"):
                note_gap(store, ledger.number, look.first, look.last)
            if blindness:
                for began, ended in blindness.spans:
                    note_blind_time(store, ledger.number, round(began), round(ended))
                reconcile(store, {(ledger.number, "deaf"): DEAF if blindness.goes_on else None})
            if look.kind == "rewind":
                store.execute("UPDATE buildings SET era = era + 1, changed_windows = 0 WHERE id = ?", ledger.number)
            if job.position:
                store.update("buildings", ledger.number, position=job.position)
        self._has_verdict = self._has_verdict or result is not None
        if look.kind in ("sliding", "rewind"):
            self._judged_through = look.last if look.kind == "sliding" else -math.inf
        if result and look.kind == "sliding":
            found = result.assessment
            self._undecided = min(self._undecided, look.first) if found.verdict == "inconclusive" else math.inf
            lasts = look.last - self._undecided >= MOST_UNDECIDED * self.window
            self.faults["window"] = found.reason if is_unjudged(found) or lasts else None

    def _check(self, job: Job) -> Blindness:
        """With its spans in POSIX seconds."""
        site, look = self.site, job.look
        sql = "SELECT 1 FROM faults WHERE building = ? AND kind = 'deaf' AND NOT cleared"
        was_deaf = bool(site.store.row(sql, site.ledger.number))
        try:
            measured = match_channels(self._record(job), site.building)
            found = blind_times(measured, site.building, look.judged_after, was_deaf or bool(site.baseline))
        except Exception as error:  # what cannot be checked is a gap
            site.warn(str(error) if isinstance(error, InputError) else f"Checking the sensors failed: {error!r}.")
            return Blindness([(max(look.first, look.last - CHECK_SECONDS), look.last)], was_deaf)
        start = measured.time.timestamp() if measured.time else look.first
        return found._replace(spans=[(start + began, start + ended) for began, ended in found.spans])

    def _record(self, job: Job) -> Record:
        held = list(traces(job.buffer, job.look.first, job.look.last))
        if not any(trace.name in job.buffer.awaited for trace in held):
            raise InputError("No data came in this window. Check the logger and the link.")
        return self.site.calibration.record(held, self.forms)

    def _result(self, job: Job) -> Result | None:
        site, look = self.site, job.look
        record = Record(NAME, (), np.empty((0, look.last - look.first)), 1.0, dated(look.first))
        try:
            record = self._record(job)
            if site.ledger.holds(look.kind, look.first, look.last, digest := digest_of(record)):
                return None
            examined = examine(record, site.reference, _context(look, record))
        except Exception as error:  # a window that cannot be used is an answer too
            reason = str(error) if isinstance(error, InputError) else failure_of("assessing the data", error)
            site.warn(reason)
            if site.ledger.holds(look.kind, look.first, look.last, digest := digest_of(record)):
                return None
            examined = Examination(record, site.reference, failures=(reason,))
        quake = job.quake if look.onset is not None and self._sees_earthquake(job, examined) else None
        occasion: Occasion = look.kind if quake else "sliding"  # type: ignore[assignment]
        sparse = self.sparse and look.kind == "sliding"
        return site.result(examined, occasion, self.test, (look.first, look.last), digest, quake, sparse)

    def _sees_earthquake(self, job: Job, examined: Examination) -> bool:
        """After a restart, the server may have lost what an earlier look saw. Then that look stays the event's."""
        event, shaking = self.site.ledger.event(job.quake), examined.shaking
        if examined.failures and shaking is None:
            return True  # the trigger's word stands until the data say otherwise
        if event is None or event["verdict"] is None:
            return event is not None or is_earthquake(shaking)
        peak = max((floor.peak for floor in shaking.accelerations), default=0.0) if shaking else 0.0
        return bool(peak >= event["peak"] / 2)


def _context(look: Look, record: Record) -> Context:
    """Earlier shaking needs no carrying along: the standing verdict holds it. No look has judged what lies in a gap."""
    start = record.time.timestamp() if record.time else look.first
    before, after = start - look.first <= RAGGED_SECONDS, look.last - start - record.duration <= RAGGED_SECONDS
    return Context(None, look.judged_before and before, look.judged_after and after)
