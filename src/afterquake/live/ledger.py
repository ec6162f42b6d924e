"""One building's entries in the store. The caller holds the transaction, so a result, its alert and the position
in its source are stored together or not at all."""

import json
import time
from dataclasses import dataclass, field

from afterquake.core.assessment import Assessment
from afterquake.core.building import Building
from afterquake.core.shaking import Event, Shaking
from afterquake.live import messages
from afterquake.live.changes import event_change, is_comparable
from afterquake.live.policy import Finding, Occasion, is_worse, judge
from afterquake.readers.building_file import building_text
from afterquake.store.contents import Json, json_text, pack_text, shaking_summary, unpack_text
from afterquake.store.database import Row, Store

LOOKED_BACK = 50  # assessments searched for one to compare an earthquake with


@dataclass(frozen=True)
class Quake:
    key: str  # the same whenever the same earthquake is met again
    onset: float
    recognised_at: float  # by the wall clock


@dataclass(frozen=True)
class Result:
    occasion: Occasion
    assessment: Assessment
    strict: Assessment
    needed: int
    began: float
    ended: float
    quake: Quake | None = None
    attachments: dict[str, bytes] = field(default_factory=dict)


def register(store: Store, building: Building, source: str, stale_after: float) -> None:
    about = {"description": building_text(building), "source": source, "stale_after": stale_after}
    if row := store.row("SELECT id FROM buildings WHERE name = ?", building.name):
        store.update("buildings", row["id"], watched_at=time.time(), **about)
    else:
        store.insert("buildings", name=building.name, watched_at=time.time(), **about)


@dataclass
class Ledger:
    store: Store
    number: int
    name: str
    has_baseline: bool
    alerting: bool

    def row(self) -> Row:
        return self.store.row("SELECT * FROM buildings WHERE id = ?", self.number)

    def event(self, key: str) -> Row | None:
        return self.store.row("SELECT * FROM events WHERE building = ? AND key = ?", self.number, key)

    def holds(self, kind: str, began: float, ended: float) -> bool:
        sql = "SELECT 1 FROM assessments WHERE building = ? AND ended = ? AND began = ? AND kind IN (?, 'sliding')"
        return self.store.row(sql, self.number, ended, began, kind) is not None

    def note_shaking(self, quake: Quake, shaking: Shaking) -> Row | None:
        summary = json_text(shaking_summary(shaking))
        if event := self.event(quake.key):
            self.store.update("events", event["id"], shaking=summary)
        else:
            self.store.insert(
                "events", building=self.number, key=quake.key, onset=quake.onset, stage="shaking", shaking=summary,
                recognised_at=quake.recognised_at, stored_at=time.time(),
            )  # fmt: skip
        return self.event(quake.key)

    def note(self, result: Result) -> tuple[int, messages.Message | None]:
        """Store an assessment and all that follows from it. Gives its number, and the alert that it raised."""
        building, assessment = self.row(), result.assessment
        event = self.event(result.quake.key) if result.quake else None
        if result.quake and (assessment.shaking or event is None):
            unknown = Shaking(Event(0.0, 0.0, 0.0), unmeasured=assessment.failure)
            event = self.note_shaking(result.quake, assessment.shaking or unknown)
        finding = judge(result.occasion, assessment, result.strict, result.needed, building["changed_windows"])
        if finding.verdict == "no-damage-found" and (unfinished := self._unfinished(event)):
            self.store.update("events", unfinished["id"], latched="inconclusive")
            finding = Finding("inconclusive", unfinished["reason"], True)
        # What an earthquake has already made stand may have been cleared since: it is not raised twice.
        news = finding.lasting and (event is None or is_worse(finding.verdict, event["latched"]))
        rises = news and is_worse(finding.verdict, building["standing"])
        standing = finding.verdict if rises else building["standing"]
        body = assessment.to_dict()
        number = self.store.insert(
            "assessments", building=self.number, kind=result.occasion, event=event and event["id"], began=result.began,
            ended=result.ended, stored_at=time.time(), verdict=assessment.verdict, standing=standing,
            body=pack_text(json_text(body)),
        )  # fmt: skip
        changes: dict[str, object] = {"latest_assessment": number, "changed_windows": finding.changed_windows}
        if news or standing or not finding.lasting:
            changes |= {"current": finding.verdict, "current_reason": finding.reason}
        if rises:
            changes |= {"standing": standing, "standing_at": result.ended}
        if finding.lasting and finding.verdict == standing:
            changes |= {"standing_reason": finding.reason, "standing_assessment": number}
        self.store.update("buildings", self.number, **changes)

        message = None
        if event:
            self._follow(event, result, finding, number, body)
        if event and event["verdict"] is None:
            shaking, final = json.loads(event["shaking"]), result.occasion == "final"
            message = messages.of_event(
                self.name, event["onset"], shaking, finding.verdict, finding.reason, standing, final
            )
        elif rises:
            message = messages.of_worsening(self.name, result.ended, finding.verdict, finding.reason)
        if message:
            self.alert(message)
        return number, message

    def alert(self, message: messages.Message) -> None:
        state = "waiting" if self.alerting else "unaddressed"
        self.store.insert("alerts", building=self.number, raised_at=time.time(), state=state, **message._asdict())

    def _follow(self, event: Row, result: Result, finding: Finding, number: int, body: Json) -> None:
        change = event_change(self._before(event), body, self.has_baseline)
        changes: dict[str, object] = {"stage": result.occasion, "assessment": number, "change": json_text(change)}
        if not is_worse(event["latched"], finding.verdict):
            changes |= {"verdict": finding.verdict, "reason": finding.reason}
            changes |= {"latched": finding.verdict} if finding.lasting else {}
        self.store.update("events", event["id"], **changes)
        for kind, content in result.attachments.items():
            self.store.insert("attachments", event=event["id"], kind=kind, content=content)

    def _unfinished(self, besides: Row | None) -> Row | None:
        """An earthquake whose data stopped before its shaking did, and never came."""
        return self.store.row(
            "SELECT * FROM events WHERE building = ? AND id IS NOT ? AND verdict = 'inconclusive' AND latched IS NULL "
            "AND json_extract(shaking, '$.unmeasured') IS NOT NULL",
            *(self.number, besides and besides["id"]),
        )

    def _before(self, event: Row) -> Json | None:
        rows = self.store.rows(
            "SELECT kind, body FROM assessments WHERE building = ? AND ended <= ? AND event IS NOT ? "
            "ORDER BY ended DESC LIMIT ?",
            *(self.number, event["onset"], event["id"], LOOKED_BACK),
        )
        for kind, content in rows:
            body = json.loads(unpack_text(content))
            # The last sliding window may have caught the first faint waves.
            if is_comparable(body) and not (kind == "sliding" and body["accelerations"]):
                return body
        return None
