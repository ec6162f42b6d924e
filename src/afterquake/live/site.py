"""One watched building, whatever its source: assessing a record, and storing what follows."""

import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.core.shaking import Shaking
from afterquake.live import messages
from afterquake.live.ledger import Ledger, Quake, Result
from afterquake.live.policy import Occasion, Test, needs_confirming
from afterquake.pipeline.assess import examine
from afterquake.pipeline.examination import Examination
from afterquake.pipeline.respond import ALONE, Context
from afterquake.report.page import render_report
from afterquake.store.contents import pack_record, pack_text
from afterquake.store.database import Store

log = logging.getLogger("afterquake")

MOST_WARNINGS = 100


@dataclass(frozen=True)
class Subject:
    """A baseline, or only a building, whose earthquakes are then judged on their own."""

    reference: Baseline | Building
    folders: tuple[Path, ...] = ()

    @property
    def building(self) -> Building:
        return building_of(self.reference)


def is_earthquake(shaking: Shaking | None) -> bool:
    return shaking is not None and not shaking.event.steady


class Site:
    def __init__(self, subject: Subject, store: Store, alerting: bool) -> None:
        self.reference, self.building, self.store = subject.reference, subject.building, store
        self.baseline = subject.reference if isinstance(subject.reference, Baseline) else None
        number = store.building(self.building.name)["id"]
        self.ledger = Ledger(store, number, self.building.name, self.baseline is not None, alerting)
        self.heard_at: float | None = None  # by the wall clock, in this run
        self.heard_through: float = self.ledger.row()["heard_through"] or -math.inf  # by a stream's own time
        self.listening_since = time.time()
        self._warned: set[str] = set()

    def warn(self, text: str) -> None:
        """Once, however many windows have the same fault."""
        if text not in self._warned and len(self._warned) < MOST_WARNINGS:
            self._warned.add(text)
            log.warning("%s", messages.plain(f"{self.building.name}: {text}"))

    def examine(self, record: Record, context: Context = ALONE) -> Examination:
        return examine(record, self.reference, context)

    def result(
        self, examined: Examination, occasion: Occasion, test: Test, span: tuple[float, float], quake: Quake | None
    ) -> Result:
        """All the slow work, done before the store is locked."""
        strict = assessment = examined.at(DEFAULT_FALSE_ALARM_RATE)
        event = self.ledger.event(quake.key) if quake else None
        standing = (event and event["latched"]) if quake else self.ledger.row()["standing"]
        if needs_confirming(occasion, assessment) and standing != "damaged":
            strict = examined.at(test.strict)
        attachments = {}
        if quake and (occasion != "interim" or event is None or event["verdict"] != strict.verdict):
            attachments["waveforms"] = pack_record(examined.record)
            try:
                attachments["report"] = pack_text(render_report([strict]))
            except Exception as error:  # the verdict matters more than its page
                self.warn(f"the report could not be drawn ({error!r}).")
        return Result(occasion, assessment, strict, test.needed, *span, quake, attachments)

    def beat(self, now: float) -> messages.Message | None:
        """Record that the building is watched, and raise one alert each time that its data go stale."""
        row = self.ledger.row()
        heard_at = self.heard_at or row["heard_at"]
        silent = now - max(heard_at or 0, self.listening_since)
        alerted = bool(row["stale_alerted"]) and heard_at == row["heard_at"]
        message = None
        if silent > row["stale_after"] and not alerted:
            message = messages.of_silence(self.building.name, row["source"], now - (heard_at or self.listening_since))
            self.ledger.alert(message)
        self.store.update(
            "buildings", row["id"], watched_at=now, heard_at=heard_at, stale_alerted=alerted or message is not None,
            heard_through=self.heard_through if math.isfinite(self.heard_through) else None,
        )  # fmt: skip
        return message


def announce(message: messages.Message | None) -> None:
    if message:
        with suppress(OSError):  # a log on a full disk must not stop the watch
            print(f"{message.title}. {message.body.splitlines()[0]}", flush=True)
