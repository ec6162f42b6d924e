"""Reading a store."""

import json
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np

from afterquake.core.assessment import VERDICTS_WORST_FIRST
from afterquake.core.serialisation import to_plain
from afterquake.store.contents import Json, unpack_text
from afterquake.store.database import Row, Store
from afterquake.store.entries import BuildingStatus, Clearance, Health, SkippedFile, StoredEvent

UNWATCHED_SECONDS = 60.0  # with no sign of life from the watcher
PAGE = 500  # rows read at once: a long read would keep the log from being folded into the store
ORDER = (*VERDICTS_WORST_FIRST[:-1], None, VERDICTS_WORST_FIRST[-1])


def statuses(store: Store, building: int | None = None) -> list[BuildingStatus]:
    """Worst first. Of equals, one that is not being heard comes first."""
    rows = store.rows(f"SELECT * FROM buildings WHERE {_of('id', building)}", building)
    found = [_status(store, row) for row in rows]
    return sorted(found, key=lambda one: (ORDER.index(one.verdict), one.data == "live", one.name.casefold()))


def health(store: Store) -> Health:
    states = [
        _data_state(row) for row in store.rows("SELECT watched_at, heard_at, stale_after, stale_alerted FROM buildings")
    ]
    unsent = store.row("SELECT count(*) FROM alerts WHERE state = 'waiting'")[0]
    stale, unwatched = states.count("stale"), states.count("unwatched")
    return Health("degraded" if stale or unwatched or unsent else "ok", len(states), stale, unwatched, unsent)


def assessments(store: Store, building: int | None = None, last: int | None = None, after: int = 0) -> Iterator[Json]:
    """In the order in which they were stored: all after number `after`, or only the `last` few."""
    of_building = _of("building", building)
    if last is not None:
        sql = f"SELECT id FROM assessments WHERE {of_building} ORDER BY id DESC LIMIT 1 OFFSET ?"
        after = max(after, (store.row(sql, building, last) or [0])[0])
    while rows := store.rows(
        f"SELECT * FROM assessments WHERE {of_building} AND id > ? ORDER BY id LIMIT ?", building, after, PAGE
    ):
        yield from map(_assessment, rows)
        after = rows[-1]["id"]


def assessment(store: Store, number: int | None) -> Json | None:
    row = store.row("SELECT * FROM assessments WHERE id = ?", number)
    return row and _assessment(row)


def trend(store: Store, building: int, seconds: float | None, count: int) -> list[tuple[float, Json]]:
    """Up to `count` assessments by their end: spread over the last `seconds`, or with None the newest."""
    select = "SELECT ended, body FROM assessments WHERE building = ?"
    rows = store.rows(f"{select} ORDER BY ended DESC LIMIT ?", building, count + 1)[::-1]
    if rows and seconds is not None:
        newest = rows[-1]["ended"]
        oldest = max(newest - seconds, store.row(f"{select} ORDER BY ended LIMIT 1", building)["ended"])
        if len(rows) > count and rows[0]["ended"] > oldest:
            sql = f"{select} AND ended >= ? ORDER BY ended LIMIT 1"
            rows = list(
                dict.fromkeys(store.row(sql, building, at) for at in np.linspace(oldest, newest, count).tolist())
            )
        rows = [row for row in rows if row["ended"] >= oldest]
    return [(row["ended"], json.loads(unpack_text(row["body"]))) for row in rows[-count:]]


def events(store: Store, building: int | None = None, last: int = -1, number: int | None = None) -> list[StoredEvent]:
    """The newest first."""
    rows = store.rows(
        "SELECT events.*, name FROM events JOIN buildings ON buildings.id = building "
        f"WHERE {_of('building', building)} AND {_of('events.id', number)} ORDER BY onset DESC LIMIT ?",
        *(building, number, last),
    )
    return [_event(store, row) for row in rows]


def attachment(store: Store, event: int, kind: str) -> bytes | None:
    row = store.row("SELECT content FROM attachments WHERE event = ? AND kind = ?", event, kind)
    return row and row[0]


def skipped_files(store: Store, building: int | None = None, last: int = -1) -> list[SkippedFile]:
    rows = store.rows(
        "SELECT buildings.name, files.name, taken_at, error FROM files JOIN buildings ON id = building "
        f"WHERE error IS NOT NULL AND {_of('building', building)} ORDER BY taken_at DESC LIMIT ?",
        *(building, last),
    )
    return [SkippedFile(owner, name, _time(taken_at), error) for owner, name, taken_at, error in rows]


def clearances(store: Store, building: int) -> list[Clearance]:
    rows = store.rows(
        "SELECT name, cleared_at, verdict, note FROM clearances JOIN buildings ON buildings.id = building "
        "WHERE building = ? ORDER BY clearances.id DESC",
        building,
    )
    return [Clearance(name, _time(at), verdict, note) for name, at, verdict, note in rows]


def _of(column: str, value: int | None) -> str:
    """A condition with one parameter, which holds for every row if `value` is None."""
    return "? IS NULL" if value is None else f"{column} = ?"


def _time(seconds: Any) -> Any:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def _assessment(row: Row) -> Json:
    times = {name: to_plain(_time(row[name])) for name in ("began", "ended", "stored_at")}
    return (
        json.loads(unpack_text(row["body"])) | {name: row[name] for name in ("id", "kind", "event", "standing")} | times
    )


def _data_state(row: Row) -> Any:
    if time.time() - (row["watched_at"] or 0) > UNWATCHED_SECONDS:
        return "unwatched"
    if row["stale_alerted"] or time.time() - (row["heard_at"] or time.time()) > row["stale_after"]:
        return "stale"
    return "live" if row["heard_at"] else "waiting"


def _status(store: Store, row: Row) -> BuildingStatus:
    latest, standing, current = assessment(store, row["latest_assessment"]), row["standing"], row["current"]
    stands = standing and (current is None or ORDER.index(standing) <= ORDER.index(current))
    onset = store.row("SELECT max(onset) FROM events WHERE building = ?", row["id"])[0]
    return BuildingStatus(
        row["id"],
        row["name"],
        standing if stands else current,
        row["standing_reason"] if stands else row["current_reason"] or "Nothing has been assessed yet.",
        standing,
        _time(row["standing_at"]),
        row["source"],
        _data_state(row),
        _time(row["heard_at"]),
        datetime.fromisoformat(latest["ended"]) if latest else None,
        _time(onset),
        len(latest["sensors"]) if latest else 0,
        row["standing_assessment"] if stands else row["latest_assessment"] if current else None,
    )


def _event(store: Store, row: Row) -> StoredEvent:
    shaking = json.loads(row["shaking"])
    measured = ("peak_acceleration", "peak_ground_acceleration", "peak_drift", "accelerations", "drifts")
    return StoredEvent(
        building=row["name"],
        change=json.loads(row["change"] or "null"),
        attachments=[kind for (kind,) in store.rows("SELECT kind FROM attachments WHERE event = ?", row["id"])],
        **{name: row[name] for name in ("id", "stage", "verdict", "reason", "assessment")},
        **{name: _time(row[name]) for name in ("onset", "recognised_at", "stored_at")},
        **{name: shaking[name] for name in measured},
    )
