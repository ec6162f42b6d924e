"""What each building shows. An all-clear needs everything that was due from it to have been judged."""

import time
from collections import defaultdict
from typing import Any

from afterquake.core.assessment import VERDICTS_WORST_FIRST
from afterquake.store.database import Row, Store
from afterquake.store.entries import BuildingStatus, Health
from afterquake.store.queries import dated, of

UNWATCHED_SECONDS = 60.0  # with no sign of life from the watcher
ORDER = (*VERDICTS_WORST_FIRST[:-1], None, VERDICTS_WORST_FIRST[-1])
UNWATCHED = "No watcher is running for it, so an earthquake now would not be seen."
INHERITED = "Nothing has been judged since the store was upgraded, and the earlier Afterquake cleared more readily."
NO_BASELINE = "With no baseline, only earthquakes are judged, and a sensor that has died since may go unnoticed."
WAS_CLEAR = "The last data that were judged showed no damage."
COLUMNS = """
    id, name, source, baseline, retired_at, watched, standing, standing_reason, standing_at, standing_assessment,
    severity, loss, grade, demand, current, current_reason, latest_assessment, assessed_through, sensor_problems,
    unfinished, watched_at, heard_at,
    (SELECT max(onset) FROM events WHERE events.building = buildings.id) AS last_event,
    (SELECT baseline = 'unknown' FROM assessments WHERE assessments.id = latest_assessment) AS is_inherited,
    (SELECT min(ended, stored_at) FROM assessments WHERE assessments.id = latest_assessment) AS seen_through
"""


def statuses(store: Store, building: int | None = None) -> list[BuildingStatus]:
    """One building, or all that are not retired: by verdict, severity, loss and drift, the worst first."""
    return [status for _, status in _ranked(store, building)]


def health(store: Store) -> Health:
    ranked = _ranked(store, None)
    states = [status.data for _, status in ranked]
    stale, unwatched = states.count("stale"), states.count("unwatched")
    unsent = store.row("SELECT count(*) FROM alerts WHERE state = 'waiting'")[0]
    unjudged = sum(bool(one.faults or row["unfinished"] or one.standing == "inconclusive") for row, one in ranked)
    return Health(
        "degraded" if unwatched or unsent or unjudged else "ok", len(states), stale, unwatched, unsent, unjudged
    )


def _ranked(store: Store, building: int | None) -> list[tuple[Row, BuildingStatus]]:
    rows = store.rows(
        f"SELECT {COLUMNS} FROM buildings LEFT JOIN heartbeats ON building = id "
        f"WHERE {of('id', building)} AND (retired_at IS NULL OR ? IS NOT NULL)",
        *(building, building),
    )
    faults: dict[int, dict[str, str]] = defaultdict(dict)
    sql = f"SELECT * FROM faults WHERE NOT cleared AND {of('building', building)} ORDER BY kind"
    for fault in store.rows(sql, building):
        faults[fault["building"]][fault["kind"]] = fault["reason"]
    return sorted(((row, _status(row, faults[row["id"]])) for row in rows), key=lambda pair: _rank(*pair))


def _rank(row: Row, status: BuildingStatus) -> tuple[Any, ...]:
    gravity = -row["grade"], -(status.loss or 0), -(row["demand"] or 0)
    return ORDER.index(status.verdict), *gravity, not status.faults, status.data == "live", status.name.casefold()


def _data_state(row: Row, faults: dict[str, str]) -> Any:
    if row["retired_at"]:
        return "retired"
    if not row["watched"] or time.time() - (row["watched_at"] or 0) > UNWATCHED_SECONDS:
        return "unwatched"
    return "stale" if "stale" in faults else "live" if row["heard_at"] else "waiting"


def _status(row: Row, faults: dict[str, str]) -> BuildingStatus:
    standing, current, data = row["standing"], row["current"], _data_state(row, faults)
    stands = standing and (current is None or ORDER.index(standing) <= ORDER.index(current))
    verdict = standing if stands else current
    reason = row["standing_reason"] if stands else row["current_reason"] or "Nothing has been assessed yet."
    doubts = list(faults.values())
    if data in ("unwatched", "retired"):
        doubts = [UNWATCHED, *(text for kind, text in faults.items() if kind not in ("unwatched", "waiting"))]
    if row["is_inherited"] and verdict == "no-damage-found":
        doubts.append(INHERITED)
    if doubts and verdict == "no-damage-found":
        verdict, reason = "inconclusive", " ".join([*doubts, WAS_CLEAR])
    elif verdict is None and set(doubts) - {UNWATCHED}:
        verdict, reason = "inconclusive", " ".join(doubts)
    elif verdict == "no-damage-found" and not row["baseline"]:
        reason = f"{reason} {NO_BASELINE}"
    return BuildingStatus(
        **{name: row[name] for name in ("id", "name", "standing", "source", "sensor_problems", "severity", "loss")},
        **{name: dated(row[name]) for name in ("heard_at", "assessed_through", "last_event")},
        verdict=verdict,
        reason=reason,
        standing_since=dated(row["standing_at"]),
        data=data,
        assessment=row["standing_assessment"] if stands else row["latest_assessment"] if current else None,
        verdict_since=dated(row["standing_at"] if stands else row["seen_through"] if current else None),
        faults=doubts,
    )
