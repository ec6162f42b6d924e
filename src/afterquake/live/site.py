"""One watched building, whatever its source: what follows from examining a record, and its signs of life."""

import hashlib
import logging
import math
import time

import numpy as np

from afterquake.api.inputs import as_reference
from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.core.baseline import Baseline, building_of
from afterquake.core.hazus import GRAVITY
from afterquake.core.record import Record
from afterquake.core.shaking import Shaking
from afterquake.errors import InputError
from afterquake.live import messages, subjects
from afterquake.live.faults import Wanted
from afterquake.live.latency import Latency
from afterquake.live.ledger import Ledger, Quake, Result
from afterquake.live.policy import Occasion, Test, needs_confirming
from afterquake.pipeline.examination import Examination
from afterquake.report.page import render_report
from afterquake.report.templating import duration
from afterquake.store.contents import pack_record, pack_text
from afterquake.store.database import Store

log = logging.getLogger("afterquake")

MOST_WARNINGS = 100
LATE_SECONDS = 120.0
DAMAGING_GROUND = 0.2 * GRAVITY  # a peak that ranks with a drift at its limit


def is_earthquake(shaking: Shaking | None) -> bool:
    return shaking is not None and not shaking.event.steady


def demand_of(shaking: Shaking | None) -> float:
    """How hard a building was shaken, to tell which comes first. About 1 where damage begins."""
    if shaking is None:
        return 0.0
    floors = [one for one in shaking.accelerations if one.floor == 0] or shaking.accelerations
    ratios = [drift.peak / drift.limit for drift in shaking.drifts] + [one.peak / DAMAGING_GROUND for one in floors]
    return max(ratios, default=0.0)


def digest_of(record: Record) -> str:
    return hashlib.sha256(np.ascontiguousarray(record.values).data).hexdigest()[:12]


class Site:
    def __init__(self, subject: subjects.Subject, store: Store) -> None:
        self.reference, self.store = as_reference(subject.reference), store
        self.building, self.calibration, self.folders = subject.building, subject.calibration, subject.folders
        if building_of(self.reference).sensors != self.building.sensors:
            raise InputError(f"{subject.reference}: its sensors have changed since the watch began. Start it again.")
        self.baseline = self.reference if isinstance(self.reference, Baseline) else None
        row = store.building(self.building.name)
        self.ledger = Ledger(store, row["id"], subjects.digest_of(self.reference))
        self._source, self._stale_after, self._added_at = row["source"], row["stale_after"], row["added_at"]
        # By the wall clock, and by a stream's own time.
        self.heard_at, through, usual = store.row(
            "SELECT heard_at, heard_through, latency FROM heartbeats WHERE building = ?", row["id"]
        )
        self.latency = Latency(usual, max(self._stale_after, LATE_SECONDS))
        self.heard_through: float = -math.inf if through is None else through
        self.unstored_gap = math.inf  # where one begins: until it is stored, what follows must not count as heard
        was_stale = store.row("SELECT 1 FROM faults WHERE building = ? AND kind = 'stale'", row["id"])
        self.listening_since = -math.inf if was_stale else time.time()
        self._warned: set[str] = set()

    def warn(self, text: str) -> None:
        """Once, however many windows have the same fault."""
        if text not in self._warned and len(self._warned) < MOST_WARNINGS:
            self._warned.add(text)
            log.warning("%s", messages.plain(f"{self.building.name}: {text}"))

    def result(
        self, examined: Examination, occasion: Occasion, test: Test, span: tuple[float, float], digest: str,
        quake: Quake | None, sparse: bool = False,
    ) -> Result:  # fmt: skip
        """All the slow work, done before the store is locked."""
        strict = assessment = examined.at(DEFAULT_FALSE_ALARM_RATE)
        if needs_confirming(occasion, assessment):
            strict = examined.at(test.strict)
        event, attachments = self.ledger.event(quake) if quake else None, {}
        if quake and (occasion != "interim" or event is None or event["verdict"] != strict.verdict):
            attachments["waveforms"] = pack_record(examined.record)
            try:
                attachments["report"] = pack_text(render_report([strict]))
            except Exception as error:  # the verdict matters more than its page
                self.warn(f"the report could not be drawn ({error!r}).")
        return Result(occasion, assessment, strict, test.needed, *span, digest, quake, attachments, sparse)

    def beat(self, now: float, faults: dict[str, str | None]) -> Wanted:
        """Record that the building is watched. Gives its source's `faults`, with those of silence and delay."""
        sure = min(self.heard_through, self.unstored_gap)
        through = sure if math.isfinite(sure) else None
        streams = not self.folders and through is not None and self.heard_at
        is_late = streams and self.latency.is_late(now, self.heard_at, self.heard_through)
        sql = "UPDATE heartbeats SET watched_at = ?, heard_at = ?, heard_through = ?, latency = ? WHERE building = ?"
        self.store.execute(sql, now, self.heard_at, through, self.latency.usual, self.ledger.number)
        stale = None
        if now - max(self.heard_at or self._added_at, self.listening_since) > self._stale_after:
            stale = (
                f"No usable data have come from {self._source} for over {duration(self._stale_after)}. "
                "An earthquake now would not be seen."
            )
        elif is_late and not faults.get("waiting"):
            faults = faults | {"waiting": messages.CATCHING_UP}
        faults = {"stale": stale} | self.latency.faults() | faults
        return {(self.ledger.number, kind): reason for kind, reason in faults.items()}
