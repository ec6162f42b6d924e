"""Entering the buildings of a watch in its store."""

import json
import logging
import time
from collections.abc import Sequence
from typing import Any

from afterquake.core.building import Building
from afterquake.core.serialisation import to_plain
from afterquake.live import faults
from afterquake.live.messages import CATCHING_UP, plain
from afterquake.live.seed_names import SEED_NAME
from afterquake.live.settings import Settings
from afterquake.live.subjects import Subject
from afterquake.store.contents import described
from afterquake.store.database import Row, Store
from afterquake.store.statuses import UNWATCHED_SECONDS

log = logging.getLogger("afterquake")

OF_THE_SOURCE = ("stale", "channel", "deaf", "window", "stray", "upload", "waiting", "resumed", "late")  # faults


def register(store: Store, subjects: Sequence[Subject], settings: Settings) -> list[int]:
    """Make these the store's watched buildings, and give their ids. The caller holds the transaction."""
    store.execute("UPDATE alerting SET addressed = ?, public_url = ?", bool(settings.alerts), settings.link)
    store.execute("UPDATE buildings SET watched = 0")
    rows = {row["name"]: row for row in store.rows("SELECT * FROM buildings")}
    names = {subject.building.name for subject in subjects}
    absent = [(row, _layout(described(row["description"]))) for name, row in rows.items() if name not in names]
    new = [subject for subject in subjects if subject.building.name not in rows]
    numbers: list[int] = []
    wanted: dict[tuple[int, str], Any] = {}
    for subject in subjects:
        name, layout = subject.building.name, _layout(subject.building)
        alike = [row for row, other in absent if other == layout]
        row = rows.get(name) or _former_self(subject, alike, new)
        if row and row["name"] != name:
            log.warning("%s", plain(f"{row['name']!r} is now named {name!r}. It keeps its history and its verdict."))
            absent = [pair for pair in absent if pair[0] is not row]
        away = "SELECT 1 FROM heartbeats WHERE building = ? AND watched_at < ?"
        if row and store.row(away, row["id"], time.time() - UNWATCHED_SECONDS):  # until its first sign of life
            wanted[row["id"], "waiting"] = CATCHING_UP
        numbers.append(number := _enter(store, subject, row, settings))
        # One that was added beside the other is another building, however alike they are.
        doubted = row is None or store.row("SELECT 1 FROM faults WHERE building = ? AND kind = 'renamed'", number)
        standing = next((other for other in alike if doubted and other["standing"] and other is not row), None)
        wanted[number, "renamed"] = standing and (
            f"It has the same sensors as {standing['name']!r}, which is no longer watched and stands as "
            f"{standing['standing']}: {standing['standing_reason']} If it is that building, give it its old name. "
            "If it is another, run `afterquake clear` on it."
        )
    faults.reconcile(store, wanted)
    return numbers


def _layout(building: Building) -> tuple[int, frozenset[tuple[str, int]]]:
    return building.storeys, frozenset((sensor.channel, sensor.floor) for sensor in building.sensors)


def _former_self(subject: Subject, alike: Sequence[Row], new: Sequence[Subject]) -> Row | None:
    """The one building that this must be, by its baseline or by channel names that no other can have."""
    building = subject.building
    unique = all(SEED_NAME.fullmatch(sensor.channel) for sensor in building.sensors)
    same = [row for row in alike if unique or (subject.digest and row["baseline"] == subject.digest)]
    alone = len(same) == 1 and sum(_layout(one.building) == _layout(building) for one in new) == 1
    return same[0] if alone else None


def _enter(store: Store, subject: Subject, row: Row | None, settings: Settings) -> int:
    source, now = plain(subject.source(settings)), time.time()
    about = {"name": subject.building.name, "description": json.dumps(to_plain(subject.building)), "source": source}
    more = {"baseline": subject.digest, "stale_after": settings.stale_after, "watched": True, "retired_at": None}
    if row is None:
        number = store.insert("buildings", added_at=now, **about, **more)
    else:
        store.update("buildings", number := row["id"], **about, **more)
        if row["baseline"] != subject.digest:
            store.update("buildings", number, changed_windows=0)
        if row["source"].split()[0] != source.split()[0]:  # a stream's place and faults mean nothing to a folder
            store.update("buildings", number, position=None)
            store.execute(f"DELETE FROM faults WHERE building = ? AND kind IN {OF_THE_SOURCE}", number)
    store.execute("INSERT OR IGNORE INTO heartbeats (building) VALUES (?)", number)
    store.execute("UPDATE heartbeats SET watched_at = ? WHERE building = ?", now, number)
    return number
