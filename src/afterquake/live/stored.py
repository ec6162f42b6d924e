"""What an operator asks of a store, and the one change that they make to it."""

import time
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from afterquake.core.assessment import Verdict
from afterquake.errors import InputError
from afterquake.live.messages import moment
from afterquake.store import queries
from afterquake.store.contents import Json
from afterquake.store.database import Store
from afterquake.store.entries import BuildingStatus, SkippedFile, StoredEvent

StorePath = str | PathLike[str]


def history(store: StorePath, building: str | None = None, last: int | None = None) -> Iterator[Json]:
    """Stored assessments, oldest first, each as `assess --json` gives it with its place in the store."""
    with Store(Path(store)) as opened:
        yield from queries.assessments(opened, _number(opened, building), last)


def status(store: StorePath, building: str | None = None) -> list[BuildingStatus]:
    """Each building's verdict, worst first."""
    with Store(Path(store)) as opened:
        return queries.statuses(opened, _number(opened, building))


def events(store: StorePath, building: str | None = None, last: int | None = None) -> list[StoredEvent]:
    """Earthquakes, oldest first."""
    with Store(Path(store)) as opened:
        return queries.events(opened, _number(opened, building), last or -1)[::-1]


def skipped(store: StorePath, building: str | None = None, last: int | None = None) -> list[SkippedFile]:
    """Dropped files that could not be used, oldest first."""
    with Store(Path(store)) as opened:
        return queries.skipped_files(opened, _number(opened, building), last or -1)[::-1]


def clear(store: StorePath, building: str, note: str) -> Verdict | None:
    """Lift a building's standing verdict, and give what it was. The note is kept with it."""
    if not note.strip():
        raise InputError("The note is empty. Say who inspected the building, and what they found.")
    note, now = note.encode(errors="replace").decode(), time.time()
    with Store(Path(store)) as opened, opened.transaction():
        row = opened.building(building)
        opened.insert("clearances", building=row["id"], cleared_at=now, verdict=row["standing"], note=note)
        opened.update(
            "buildings", row["id"], standing=None, standing_reason=None, standing_at=None, standing_assessment=None,
            current=None, current_reason=f"Cleared at {moment(now)}: {note}", changed_windows=0,
        )  # fmt: skip
    return row["standing"]


def _number(store: Store, building: str | None) -> int | None:
    return None if building is None else store.building(building)["id"]
