"""One building's entries in the store. The caller holds the transaction, so a result, its alert and the position
in its source are stored together or not at all."""

import json
import time
from dataclasses import dataclass, field

from afterquake.core.assessment import Assessment
from afterquake.core.serialisation import to_plain
from afterquake.core.shaking import Event, Shaking
from afterquake.live import messages, standing
from afterquake.live.policy import ALARMING, SUSPECTED, Finding, Occasion, is_worse, judge
from afterquake.live.trigger import SPAN
from afterquake.store.contents import gravity, json_text, pack_quiet, pack_text
from afterquake.store.database import Row, Store


@dataclass(frozen=True)
class Quake:
    key: str  # the same whenever the same data are met again
    onset: float
    recognised_at: float  # by the wall clock
    dated: bool = True  # by its own data, so that any other record of that moment is of the same earthquake


@dataclass(frozen=True)
class Result:
    occasion: Occasion
    assessment: Assessment
    strict: Assessment
    needed: int
    began: float
    ended: float
    digest: str  # of the samples
    quake: Quake | None = None
    attachments: dict[str, bytes] = field(default_factory=dict)
    sparse: bool = False  # one of a stream's routine windows, which must take little room


def raise_alert(store: Store, building: int, message: messages.Message, page: str | None = None) -> None:
    """Store an alert for delivery, with a link to `page` of the dashboard: by default, the building's."""
    addressed, url = store.row("SELECT addressed, public_url FROM alerting")
    link = f"\n{url}/{f'buildings/{building}' if page is None else page}" if url else ""
    columns = message._replace(body=message.body + link)._asdict()
    state = "waiting" if addressed else "unaddressed"
    store.insert("alerts", building=building, raised_at=time.time(), state=state, **columns)


@dataclass
class Ledger:
    store: Store
    number: int
    baseline: str | None  # its digest

    def row(self) -> Row:
        return self.store.row("SELECT * FROM buildings WHERE id = ?", self.number)

    def event(self, quake: Quake) -> Row | None:
        near = SPAN if quake.dated else 0  # no two of a stream's earthquakes start so close together
        return self.store.row(
            "SELECT * FROM events WHERE building = ?1 AND (key = ?2 OR onset > ?3 - ?4 AND onset < ?3 + ?4)",
            *(self.number, quake.key, quake.onset, near),
        )

    def holds(self, kind: str, began: float, ended: float, digest: str) -> bool:
        """Whether these very samples have been judged in this way."""
        sql = "SELECT kind FROM assessments WHERE building = ? AND ended = ? AND began = ? AND digest = ?"
        return any(row["kind"] in (kind, "sliding") for row in self.store.rows(sql, self.number, ended, began, digest))

    def judged_through(self) -> float:
        """The end of the stream's newest sliding window."""
        row = self.store.row(
            "SELECT ended FROM assessments WHERE building = ?1 AND era = (SELECT era FROM buildings WHERE id = ?1) "
            "AND kind = 'sliding' ORDER BY moment DESC",
            self.number,
        )
        return row[0] if row else -float("inf")

    def suspects_change(self) -> bool:
        """Whether windows have begun to fail the strict test, and more of them could raise an alarm."""
        sql = "SELECT changed_windows AND current_reason = ? AND standing IS NOT 'damaged' FROM buildings WHERE id = ?"
        return bool(self.store.row(sql, SUSPECTED, self.number)[0])

    def note_shaking(self, quake: Quake, shaking: Shaking | None) -> Row:
        """Store an earthquake's peaks and drifts, ahead of any verdict."""
        shaking = shaking or Shaking(Event(0.0, 0.0, 0.0), unmeasured="The shaking could not be measured.")
        measured = {"accelerations": to_plain(shaking.accelerations), "drifts": shaking.drift_rows()}
        peaks = standing.peaks_of(measured | {"shaking": vars(shaking)})
        if (event := self.event(quake)) is None:
            self.store.insert(
                "events", building=self.number, key=quake.key, onset=quake.onset, stage="shaking",
                recognised_at=quake.recognised_at, stored_at=time.time(), **peaks,
            )  # fmt: skip
            standing.settle_building(self.store, self.number)
        elif event["stage"] != "final":
            self.store.update("events", event["id"], **peaks)
        return self.event(quake)  # type: ignore[return-value]

    def note(self, result: Result, replaces: frozenset[int] = frozenset()) -> int:
        """Store an assessment and all that follows from it, and give its number.

        It `replaces` those of a part of the same file, unless they raised an alarm that it does not bear out.
        """
        store, before, quake = self.store, self.row(), result.quake
        event = (self.event(quake) or self.note_shaking(quake, result.assessment.shaking)) if quake else None
        finding = judge(result.occasion, result.assessment, result.strict, result.needed, before["changed_windows"])
        number = self._insert(result, finding, event, before["era"])
        for part in replaces:
            row = store.row("SELECT finding, event FROM assessments WHERE id = ?", part)
            worse = row and row["finding"] in ALARMING and is_worse(row["finding"], finding.verdict)
            if row and not worse and row["event"] in (None, event and event["id"]):
                store.execute("DELETE FROM assessments WHERE id = ?", part)
        standing.apply_clearances(store, self.number, number)
        # Data that come late are the state which later earthquakes met.
        moment = quake.onset - SPAN if quake else result.ended
        sql = "SELECT * FROM events WHERE building = ? AND (onset >= ? AND verdict IS NOT NULL OR id IS ?)"
        for touched in store.rows(sql, self.number, moment, event and event["id"]):
            standing.settle_event(store, touched)
        standing.settle_building(store, self.number)
        store.update("buildings", self.number, changed_windows=finding.changed_windows)
        after = self.row()
        store.update("assessments", number, standing=after["standing"])

        told = result.strict if finding.lasting else result.assessment
        settled = self.event(quake) if quake else None
        if settled and settled["assessment"] == number:
            for kind, content in result.attachments.items():
                store.insert("attachments", event=settled["id"], kind=kind, content=content)
        if event and settled and event["verdict"] is None:
            cleared = bool(store.row("SELECT cleared FROM assessments WHERE id = ?", number)[0])
            raise_alert(store, self.number, messages.of_event(settled, finding, told, after["standing"], cleared))
        elif is_worse(after["standing"], before["standing"]):
            raise_alert(store, self.number, messages.of_worsening(result.ended, finding, told))
        return number

    def close_event(self, quake: Quake) -> None:
        """No more looks will come. If the last could not measure the shaking, no quiet window can settle it."""
        event = self.event(quake)
        if event is None or event["stage"] == "final" or event["verdict"] is None:
            return
        self.store.update("events", event["id"], stage="final")
        if event["verdict"] == "inconclusive" and json.loads(event["shaking"])["unmeasured"]:
            self.store.update("assessments", event["assessment"], lasting=True)
            standing.apply_clearances(self.store, self.number, event["assessment"])
        standing.settle_event(self.store, self.event(quake) or event)
        standing.settle_building(self.store, self.number)

    def _insert(self, result: Result, finding: Finding, event: Row | None, era: int) -> int:
        assessment, printed = result.assessment, result.assessment.to_dict()
        quiet = result.sparse and assessment.verdict not in ALARMING
        grave = gravity(result.strict)
        return self.store.insert(
            "assessments", building=self.number, kind=result.occasion, event=event and event["id"], era=era,
            moment=result.quake.onset if result.quake else result.ended, began=result.began, ended=result.ended,
            stored_at=time.time(), baseline=self.baseline, digest=result.digest, verdict=assessment.verdict,
            finding=finding.verdict, reason=None if finding.reason == assessment.reason else finding.reason,
            lasting=finding.lasting, **(grave._asdict() if finding.lasting else {}),
            body=pack_quiet(printed) if quiet else pack_text(json_text(printed)),
        )  # fmt: skip
