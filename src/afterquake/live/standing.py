"""A building's verdicts and events, as a function of its stored assessments and clearances alone.

They are taken in order of the data's time, so the order in which they came makes no difference. That time is an
assessment's `moment`: its earthquake's onset, or else its end. A stream whose clock is set back starts a new `era`.
The caller holds the transaction.
"""

from collections.abc import Iterable
from functools import reduce

from afterquake.core.assessment import VERDICTS_WORST_FIRST
from afterquake.live import messages
from afterquake.live.changes import event_change, is_comparable
from afterquake.live.policy import YEAR, is_worse
from afterquake.store.contents import Json, json_text, shaking_summary, unpack_json
from afterquake.store.database import Row, Store

LOOKED_BACK = 50  # assessments searched for one to compare an earthquake with
NEWEST_FIRST = "ORDER BY era DESC, moment DESC, ended DESC, digest DESC"
STANDS = "building = ? AND finding = ? AND lasting AND cleared IS NULL"


def gravest(rows: Iterable[Row]) -> Row | None:
    """Of assessments that stand, the one whose reason is shown. A later one must be clearly worse to take over."""
    ordered = sorted(rows, key=_in_time)
    return reduce(lambda held, later: later if _takes_over(later, held) else held, ordered) if ordered else None


def _in_time(row: Row) -> tuple[int, float, bool, float, str, int]:
    return row["era"], row["moment"], *_in_event(row)


def _in_event(row: Row) -> tuple[bool, float, str, int]:
    return row["kind"] == "final", row["ended"], row["digest"], row["id"]


def _takes_over(later: Row, held: Row) -> bool:
    if later["finding"] != held["finding"]:
        return is_worse(later["finding"], held["finding"])
    if later["event"] and later["event"] == held["event"]:
        return True
    if later["least_loss"] > held["loss"]:
        return bool(held["loss"] or later["grade"] >= held["grade"])
    harder = (later["grade"], later["demand"]) > (held["grade"], held["demand"])
    return harder and later["loss"] >= held["least_loss"]


def reason_of(row: Row) -> str:
    return str(row["reason"] or unpack_json(row["body"])["reason"])


def apply_clearances(store: Store, building: int, assessment: int | None = None) -> None:
    """An inspection settles what came before it, unless that proves worse than the verdict which was lifted.

    A file that comes after it is not known to be from before it if it has no date, or one that is a year too early.
    """
    which, values = ("id = ?", assessment) if assessment else ("building = ?", building)
    for clearance in store.rows("SELECT * FROM clearances WHERE building = ? AND verdict IS NOT NULL", building):
        through = clearance["through"]
        store.execute(
            f"UPDATE assessments SET cleared = ? WHERE {which} AND lasting AND cleared IS NULL "
            "AND (era, moment) <= (?, ?) AND (began < ended AND moment > ? - ? OR stored_at <= ?) "
            "AND instr(?, finding)",
            *(clearance["id"], values, clearance["era"], through, through, YEAR, clearance["cleared_at"]),
            " ".join(verdict for verdict in VERDICTS_WORST_FIRST if not is_worse(verdict, clearance["verdict"])),
        )


def settle_event(store: Store, event: Row) -> None:
    """Its verdict is the worse of its last look's, and any alarm that an earlier look made stand."""
    *earlier, last = sorted(store.rows("SELECT * FROM assessments WHERE event = ?", event["id"]), key=_in_event)
    alarms = [row for row in earlier if row["finding"] != "inconclusive"]
    latched = gravest(row for row in (*alarms, last) if row["lasting"])
    shown = latched if latched and is_worse(latched["finding"], last["finding"]) else last
    printed = unpack_json(last["body"])
    change = event_change(_before(store, last), printed, last["baseline"] is not None)
    store.update(
        "events", event["id"], onset=last["moment"], stage="final" if event["stage"] == "final" else last["kind"],
        verdict=shown["finding"], reason=reason_of(shown), latched=latched and latched["finding"],
        assessment=last["id"], change=json_text(change), **(peaks_of(printed) if printed["shaking"] else {}),
    )  # fmt: skip


def peaks_of(printed: Json) -> Json:
    """An event's columns for its shaking."""
    summary = shaking_summary(printed)
    return {"peak": summary["peak_acceleration"], "shaking": json_text(summary)}


def _before(store: Store, look: Row) -> Json | None:
    """The state that an earthquake met. None is taken from under another baseline, whose zero is not the same."""
    rows = store.rows(
        "SELECT kind, baseline, body FROM assessments WHERE building = ? AND (era, moment) <= (?, ?) "
        f"AND event IS NOT ? {NEWEST_FIRST}, id DESC LIMIT ?",
        *(look["building"], look["era"], look["moment"], look["event"], LOOKED_BACK),
    )
    for kind, baseline, body in rows:
        if baseline != look["baseline"]:
            break
        # The last sliding window may have caught the first faint waves.
        if is_comparable(printed := unpack_json(body)) and not (kind == "sliding" and printed["accelerations"]):
            return printed
    return None


def newest(store: Store, building: int) -> Row | None:
    row = store.row(f"SELECT * FROM assessments WHERE building = ? {NEWEST_FIRST}", building)
    of_event = "SELECT assessments.* FROM events JOIN assessments ON assessments.id = assessment WHERE events.id = ?"
    return (row and row["event"] and store.row(of_event, row["event"])) or row


def settle_building(store: Store, building: int) -> None:
    """Work out its standing verdict, and what its newest data show."""
    store.update("buildings", building, **_standing(store, building), **_current(store, building))


def _standing(store: Store, building: int) -> Json:
    rows: list[Row] = []
    for verdict in VERDICTS_WORST_FIRST[:-1]:
        # A damaged building adds a window every few minutes, of which only the surest loss can matter.
        sql = f"SELECT * FROM assessments WHERE {STANDS} AND event IS NULL ORDER BY least_loss DESC, era, ended LIMIT 1"
        rows += store.rows(sql, building, verdict)
        # A fuller record of an earthquake settles what a part of it left open.
        rows += store.rows(
            f"SELECT * FROM assessments AS look WHERE {STANDS} AND event IS NOT NULL "
            "AND (finding != 'inconclusive' OR id = (SELECT assessment FROM events WHERE id = look.event))",
            *(building, verdict),
        )
    held, graded = gravest(rows), max(rows, key=lambda row: (row["grade"], bool(row["severity"])), default=None)
    since = held and store.row(f"SELECT min(ended) FROM assessments WHERE {STANDS}", building, held["finding"])[0]
    return {
        "standing": held and held["finding"],
        "standing_reason": held and reason_of(held),
        "standing_at": since,
        "standing_assessment": held and held["id"],
        "severity": graded and graded["severity"],
        "grade": graded["grade"] if graded else 0,
        "loss": held and (held["loss"] or None),
        "demand": max((row["demand"] for row in rows), default=None),
    }


def _current(store: Store, building: int) -> Json:
    latest = newest(store, building)
    cleared = store.row("SELECT * FROM clearances WHERE building = ? ORDER BY id DESC", building)
    verdict, reason = (latest["finding"], reason_of(latest)) if latest else (None, None)
    through = cleared and cleared["through"] is not None and (cleared["era"], cleared["through"])
    if cleared and (latest is None or latest["cleared"] or (through and _in_time(latest)[:2] <= through)):
        verdict, reason = None, messages.cleared(cleared["cleared_at"], cleared["cleared_by"], cleared["note"])
    unfinished = store.row(
        "SELECT id, onset, reason FROM events WHERE building = ? AND stage != 'final' AND stored_at > ? "
        "AND coalesce(verdict, 'inconclusive') = 'inconclusive' ORDER BY onset DESC",
        *(building, cleared["cleared_at"] if cleared else 0),
    )
    if unfinished and is_worse("inconclusive", verdict):
        verdict, reason = "inconclusive", unfinished["reason"] or messages.being_assessed(unfinished["onset"])
    return {
        "current": verdict,
        "current_reason": reason,
        "latest_assessment": latest and latest["id"],
        "assessed_through": latest and latest["ended"],
        "sensor_problems": len(unpack_json(latest["body"])["sensors"]) if latest else 0,
        "unfinished": unfinished and unfinished["id"],
    }
