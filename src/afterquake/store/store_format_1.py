"""Bringing a store of schema 1 to today's, with every verdict as it was."""

import json
import re
import sqlite3
from dataclasses import replace

from afterquake.core.assessment import VERDICTS_WORST_FIRST, Assessment
from afterquake.core.building import Building
from afterquake.core.serialisation import to_plain
from afterquake.progress import track
from afterquake.readers.building_file import parse_building
from afterquake.store.contents import Json, gravity, json_text, pack_text, unpack_json, unpack_text
from afterquake.store.schema import STATEMENTS

# The tables that change, each with what fills its new columns. The others stay where they are.
REBUILT = {
    "buildings": {
        "added_at": "coalesce((SELECT min(stored_at) FROM old_assessments WHERE building = old.id), watched_at, 0)",
        "assessed_through": "(SELECT ended FROM old_assessments WHERE id = old.latest_assessment)",
    },
    "assessments": {
        "moment": "coalesce((SELECT onset FROM old_events WHERE id = old.event), ended)",
        "finding": "verdict",
        "baseline": "'unknown'",
    },
    "events": {"peak": "coalesce(json_extract(shaking, '$.peak_acceleration'), 0)"},
    "clearances": {
        "through": "(SELECT max(moment) FROM assessments WHERE building = old.building AND stored_at <= cleared_at)"
    },
    "alerts": {},
}
UNMEASURED = "An earlier Afterquake judged its earthquakes. The watcher measures them again when it starts."
MEMBER_NAME = re.compile(r"([CB])(\d+)-(\d+)")  # a column's line and storey, or a beam's bay and floor


def migrate(connection: sqlite3.Connection) -> None:
    """Rewrite the tables. The caller holds the one transaction, and the connection gives `sqlite3.Row`s."""
    run = connection.execute
    run("PRAGMA legacy_alter_table = ON")  # so that the tables which stay do not follow those that are renamed
    for (index,) in run("SELECT name FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL").fetchall():
        run(f'DROP INDEX "{index}"')
    for table in REBUILT:
        run(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in STATEMENTS:
        run(statement)
    for table, added in REBUILT.items():
        old, new = ({row["name"] for row in run(f"PRAGMA table_info({name})")} for name in (f"old_{table}", table))
        columns = {name: name for name in old & new} | added
        run(f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(columns.values())} FROM old_{table} AS old")
    run("INSERT INTO heartbeats SELECT id, NULL, heard_at, heard_through, NULL FROM old_buildings")
    run("UPDATE alerting SET addressed = coalesce((SELECT state != 'unaddressed' FROM alerts ORDER BY id DESC), 0)")
    for building in track(run("SELECT * FROM old_buildings").fetchall(), "Upgrading the store"):
        # Schema 1 did not keep the azimuth: its x_azimuth = 0 only stood in, so that oblique sensors could be written.
        described = replace(parse_building(building["description"]), x_azimuth=None)
        _describe(connection, building, described)
        _keep_verdicts(connection, building, described)
    for table in REBUILT:
        run(f"DROP TABLE old_{table}")


def _describe(connection: sqlite3.Connection, building: sqlite3.Row, described: Building) -> None:
    run, number = connection.execute, building["id"]
    position = building["position"] and building["position"].replace('"calm"', '"ambient_seconds"')
    changes = json.dumps(to_plain(described)), position, number
    run("UPDATE buildings SET description = ?, position = ? WHERE id = ?", changes)
    for row in run("SELECT id, body FROM old_assessments WHERE building = ?", (number,)):
        if '"members":[{' in (text := unpack_text(row["body"])):
            body = json.loads(text)
            body["members"] = [_placed(member) for member in body["members"]]
            run("UPDATE assessments SET body = ? WHERE id = ?", (pack_text(json_text(body)), row["id"]))
        if row["id"] == building["latest_assessment"]:
            run("UPDATE buildings SET sensor_problems = ? WHERE id = ?", (len(json.loads(text)["sensors"]), number))


def _placed(member: Json) -> Json:
    if not (match := MEMBER_NAME.fullmatch(member["name"])):
        return member
    line, is_beam = int(match[2]), match[1] == "B"
    return member | {"kind": "beam" if is_beam else "column", "storey": int(match[3]), "span": [line, line + is_beam]}


def _keep_verdicts(connection: sqlite3.Connection, building: sqlite3.Row, described: Building) -> None:
    """Schema 1 kept only what followed from its assessments. Mark those that give the same again."""
    run, number, standing = connection.execute, building["id"], building["standing"]

    def mark(assessment: int | None, finding: str, reason: str, lasting: bool) -> Json:
        row = run("SELECT body FROM assessments WHERE id = ?", (assessment,)).fetchone()
        grave = gravity(Assessment.from_dict(unpack_json(row["body"]), described))._asdict() if row else {}
        values = {"finding": finding, "reason": reason, "lasting": lasting} | grave
        settings = ", ".join(f"{name} = ?" for name in values)
        run(f"UPDATE assessments SET {settings} WHERE id = ?", (*values.values(), assessment))
        return grave

    if building["current"]:
        mark(building["latest_assessment"], building["current"], building["current_reason"], False)
    for event in run("SELECT * FROM events WHERE building = ? AND verdict IS NOT NULL", (number,)).fetchall():
        mark(event["assessment"], event["verdict"], event["reason"], event["latched"] == event["verdict"])
    worse = VERDICTS_WORST_FIRST[: VERDICTS_WORST_FIRST.index(standing) if standing else None]
    run(
        "UPDATE assessments SET cleared = (SELECT max(id) FROM clearances WHERE building = :number) "
        "WHERE building = :number AND lasting AND (instr(:worse, finding) "
        "OR stored_at <= (SELECT max(cleared_at) FROM clearances WHERE building = :number))",
        {"number": number, "worse": " ".join(worse)},
    )
    if standing:
        held = run("SELECT id FROM assessments WHERE id = ?", (building["standing_assessment"],)).fetchone()
        holder = held["id"] if held else building["latest_assessment"]
        grave = mark(holder, standing, building["standing_reason"], True)
        run("UPDATE assessments SET cleared = NULL WHERE id = ?", (holder,))
        run(
            "UPDATE buildings SET loss = ?, demand = ? WHERE id = ?",
            (grave.get("loss") or None, grave.get("demand"), number),
        )
    run(
        "INSERT INTO faults SELECT DISTINCT building, 'upgraded', 0, 1, 0, ? FROM events WHERE building = ?2 "
        "AND verdict IS NOT NULL AND latched IS NULL "
        "AND stored_at > (SELECT coalesce(max(cleared_at), 0) FROM clearances WHERE building = ?2)",
        (UNMEASURED, number),
    )
    if building["stale_alerted"]:
        since = building["heard_at"] or 0
        run("INSERT INTO faults VALUES (?, 'stale', ?, 1, 0, 'No usable data are coming.')", (number, since))
