"""Taking one look at a stream, and storing what it shows together with the stream's position."""

import json
from dataclasses import dataclass

from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE, Assessment
from afterquake.errors import InputError, failure_of
from afterquake.live.ledger import Quake
from afterquake.live.policy import Occasion, Test
from afterquake.live.schedule import Look
from afterquake.live.site import Site, announce, is_earthquake
from afterquake.live.windows import Windows
from afterquake.pipeline.assess import measure_record
from afterquake.pipeline.examination import Examination
from afterquake.pipeline.respond import Context
from afterquake.store.contents import shaking_summary


@dataclass(frozen=True)
class Job:
    look: Look
    position: str | None  # the schedule after it
    recognised_at: float


@dataclass(frozen=True)
class Assessor:
    site: Site
    windows: Windows
    test: Test

    def do(self, job: Job) -> None:
        if job.look.kind == "shaking":
            self._measure(job)
        else:
            self._assess(job)

    def _measure(self, job: Job) -> None:
        try:
            record = self.windows.converted(self.windows.raw(job.look.first, job.look.last))
            shaking = measure_record(record, self.site.reference, _context(job.look))
        except Exception as error:  # the assessment that follows stores the fault
            self.site.warn(str(error) if isinstance(error, InputError) else f"Measuring the shaking failed: {error!r}.")
            return
        if shaking and is_earthquake(shaking):
            with self.site.store.transaction():
                self.site.ledger.note_shaking(self._quake(job), shaking)

    def _assess(self, job: Job) -> None:
        site, look, result = self.site, job.look, None
        wanted = look.kind != "mark" and (site.baseline or look.kind != "sliding") and look.last > look.first
        if wanted and not site.ledger.holds(look.kind, look.first, look.last):
            record = self.windows.raw(look.first, look.last)
            try:
                record = self.windows.converted(record)
                examined = site.examine(record, _context(look))
            except Exception as error:  # a window that cannot be used is an answer too
                reason = str(error) if isinstance(error, InputError) else failure_of("assessing the data", error)
                site.warn(reason)
                examined = Examination(record, site.reference, failures=(reason,))
            quake = self._quake(job) if self._sees_earthquake(look, examined.at(DEFAULT_FALSE_ALARM_RATE)) else None
            occasion: Occasion = look.kind if quake else "sliding"  # type: ignore[assignment]
            result = site.result(examined, occasion, self.test, (look.first, look.last), quake)
        with site.store.transaction():
            message = site.ledger.note(result)[1] if result else None
            if look.kind == "final" and (event := site.ledger.event(str(look.onset))):
                site.store.update("events", event["id"], stage="final")
            if job.position:
                site.store.update("buildings", site.ledger.number, position=job.position)
        announce(message)

    def _sees_earthquake(self, look: Look, assessment: Assessment) -> bool:
        """After a restart, the server may have lost what an earlier look saw. Then that look stays the event's."""
        if look.onset is None:
            return False
        event, shaking = self.site.ledger.event(str(look.onset)), assessment.shaking
        if assessment.failure and shaking is None:
            return True  # the trigger's word stands until the data say otherwise
        if event is None or event["verdict"] is None:
            return event is not None or is_earthquake(shaking)
        peak = shaking_summary(shaking)["peak_acceleration"] if shaking else 0.0
        return peak >= json.loads(event["shaking"])["peak_acceleration"] / 2

    def _quake(self, job: Job) -> Quake:
        assert job.look.onset is not None
        return Quake(str(job.look.onset), job.look.onset, job.recognised_at)


def _context(look: Look) -> Context:
    """Earlier shaking needs no carrying along: the standing verdict holds it."""
    return Context(None, look.judged_before, look.judged_after)
