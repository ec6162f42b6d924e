"""Reading a store."""

import json
import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from afterquake.core.serialisation import to_plain
from afterquake.store.contents import Json, unpack_json
from afterquake.store.database import Row, Store
from afterquake.store.entries import Clearance, SkippedFile, StoredEvent

PAGE = 500  # rows read at once: a long read would keep the log from being folded into the store
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Point(NamedTuple):
    ended: float
    baseline: str | None
    printed: Json


def history(store: Store, building: int | None = None, last: int | None = None) -> Iterator[Json]:
    """In order of the data's time: all, or only the `last` few."""
    select = f"SELECT * FROM assessments WHERE {of('building', building)}"
    row = last is not None and store.row(f"{select} ORDER BY ended DESC, id DESC LIMIT 1 OFFSET ?", building, last)
    after = (row["ended"], row["id"]) if row else (-math.inf, 0)
    while rows := store.rows(f"{select} AND (ended, id) > (?, ?) ORDER BY ended, id LIMIT ?", building, *after, PAGE):
        yield from map(_assessment, rows)
        after = rows[-1]["ended"], rows[-1]["id"]


def assessments(store: Store, building: int | None = None, last: int | None = None, after: int = 0) -> Iterator[Json]:
    """In the order in which they were stored: all after number `after`, or only the `last` few."""
    of_building = of("building", building)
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


def trend(store: Store, building: int, seconds: float | None, count: int) -> list[Point]:
    """Up to `count` assessments by their end: spread over the last `seconds`, or with None the newest."""
    select = "SELECT ended, baseline, body FROM assessments WHERE building = ?"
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
    return [Point(row["ended"], row["baseline"], unpack_json(row["body"])) for row in rows[-count:]]


def events(store: Store, building: int | None = None, last: int = -1, number: int | None = None) -> list[StoredEvent]:
    """The newest first."""
    rows = store.rows(
        "SELECT events.*, name FROM events JOIN buildings ON buildings.id = building "
        f"WHERE {of('building', building)} AND {of('events.id', number)} ORDER BY onset DESC LIMIT ?",
        *(building, number, last),
    )
    return [_event(store, row) for row in rows]


def attachment(store: Store, event: int, kind: str) -> bytes | None:
    row = store.row("SELECT content FROM attachments WHERE event = ? AND kind = ?", event, kind)
    return row and row[0]


def skipped_files(store: Store, building: int | None = None, last: int = -1) -> list[SkippedFile]:
    rows = store.rows(
        "SELECT buildings.name, files.name, taken_at, error FROM files JOIN buildings ON id = building "
        f"WHERE error IS NOT NULL AND {of('building', building)} ORDER BY taken_at DESC LIMIT ?",
        *(building, last),
    )
    return [SkippedFile(owner, name, dated(taken_at), error) for owner, name, taken_at, error in rows]


def clearances(store: Store, building: int | None = None, last: int = -1) -> list[Clearance]:
    """The newest first."""
    rows = store.rows(
        "SELECT name, cleared_at, cleared_by, verdict, note FROM clearances JOIN buildings ON buildings.id = building "
        f"WHERE {of('building', building)} ORDER BY clearances.id DESC LIMIT ?",
        *(building, last),
    )
    return [Clearance(name, dated(at), *rest) for name, at, *rest in rows]


def of(column: str, value: int | None) -> str:
    """A condition with one parameter, which holds for every row if `value` is None."""
    return "? IS NULL" if value is None else f"{column} = ?"


def dated(seconds: Any) -> Any:
    return None if seconds is None else EPOCH + timedelta(seconds=seconds)  # Windows has no timestamps before 1970


def _assessment(row: Row) -> Json:
    times = {name: to_plain(dated(row[name])) for name in ("began", "ended", "stored_at")}
    return unpack_json(row["body"]) | {name: row[name] for name in ("id", "kind", "event", "standing")} | times


def _event(store: Store, row: Row) -> StoredEvent:
    shaking = json.loads(row["shaking"])
    measured = ("peak_acceleration", "peak_ground_acceleration", "peak_drift", "accelerations", "drifts")
    return StoredEvent(
        building=row["name"],
        change=json.loads(row["change"] or "null"),
        attachments=[kind for (kind,) in store.rows("SELECT kind FROM attachments WHERE event = ?", row["id"])],
        **{name: row[name] for name in ("id", "stage", "verdict", "reason", "assessment")},
        **{name: dated(row[name]) for name in ("onset", "recognised_at", "stored_at")},
        **{name: shaking[name] for name in measured},
    )
