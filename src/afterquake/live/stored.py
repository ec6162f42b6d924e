"""What an operator asks of a store, and the changes that they make to it."""

import getpass
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from os import PathLike
from pathlib import Path

from afterquake.core.assessment import Verdict
from afterquake.errors import InputError
from afterquake.live import messages, standing
from afterquake.live.faults import accept_faults
from afterquake.live.gaps import vouch
from afterquake.live.ledger import raise_alert
from afterquake.live.settings import posix_time
from afterquake.store import pruning, queries
from afterquake.store.contents import Json
from afterquake.store.database import Store, Watched, locked
from afterquake.store.entries import BuildingStatus, Clearance, SkippedFile, StoredEvent
from afterquake.store.statuses import statuses

StorePath = str | PathLike[str]


def history(store: StorePath, building: str | None = None, last: int | None = None) -> Iterator[Json]:
    """The stored assessments, in order of their data's time.

    Parameters
    ----------
    store : path
        The file that `watch` writes.
    building : str, optional
        Only the building of this name.
    last : int, optional
        Only the newest so many.

    Yields
    ------
    dict
        As `assess --json` gives it, with `id`, `kind`, `event`, `began`, `ended`, `stored_at` and `standing`.
    """
    with Store(Path(store)) as opened:
        yield from queries.history(opened, _number(opened, building), last)


def status(store: StorePath, building: str | None = None) -> list[BuildingStatus]:
    """Each building's verdict, the worst first. A retired one must be named. The parameters are those of `history`."""
    with Store(Path(store)) as opened:
        return statuses(opened, _number(opened, building))


def events(store: StorePath, building: str | None = None, last: int | None = None) -> list[StoredEvent]:
    """Earthquakes, the oldest first, with accelerations in m/s2. The parameters are those of `history`."""
    with Store(Path(store)) as opened:
        return queries.events(opened, _number(opened, building), last or -1)[::-1]


def skipped(store: StorePath, building: str | None = None, last: int | None = None) -> list[SkippedFile]:
    """Dropped files that could not be used, the oldest first. The parameters are those of `history`."""
    with Store(Path(store)) as opened:
        return queries.skipped_files(opened, _number(opened, building), last or -1)[::-1]


def clearances(store: StorePath, building: str | None = None, last: int | None = None) -> list[Clearance]:
    """Who lifted which verdict and when, the oldest first. The parameters are those of `history`."""
    with Store(Path(store)) as opened:
        return queries.clearances(opened, _number(opened, building), last or -1)[::-1]


def clear(store: StorePath, building: str, note: str, by: str | None = None) -> Verdict | None:
    """Lift a building's standing verdict after an inspection, and accept the faults that cannot be mended.

    Parameters
    ----------
    store : path
    building : str
        Its name.
    note : str
        What the inspection found.
    by : str, optional
        Who answers for it. By default, the name of the user's account.

    Returns
    -------
    str or None
        The verdict that stood.
    """
    (note, by), now = _signed(note, by), time.time()
    with Store(Path(store)) as opened, opened.transaction():
        row = opened.building(building)
        number, newest = (
            row["id"],
            opened.row(f"SELECT * FROM assessments WHERE building = ? {standing.NEWEST_FIRST}", row["id"]),
        )
        opened.insert(
            "clearances", building=number, cleared_at=now, cleared_by=by, verdict=row["standing"], note=note,
            **({"era": newest["era"], "through": newest["moment"]} if newest else {}),
        )  # fmt: skip
        opened.update("buildings", number, changed_windows=0)
        standing.apply_clearances(opened, number)
        standing.settle_building(opened, number)
        accept_faults(opened, number)
        vouch(opened, number, words := messages.cleared(now, by, note))
        raise_alert(opened, number, messages.of_clearance(building, row["standing"], words))
    return row["standing"]


def clear_gaps(store: StorePath, note: str, by: str | None = None) -> list[str]:
    """Say that no earthquake lay in any building's gaps so far. No verdict and no other fault is lifted.

    Parameters
    ----------
    store : path
    note : str
        How that is known.
    by : str, optional
        Who answers for it. By default, the name of the user's account.

    Returns
    -------
    list of str
        The names of the buildings that had such gaps.
    """
    note, by = _signed(note, by)
    with Store(Path(store)) as opened, opened.transaction():
        words = messages.cleared(time.time(), by, note)
        rows = opened.rows("SELECT id, name FROM buildings JOIN faults ON building = id AND kind = 'gap' ORDER BY name")
        for row in rows:
            vouch(opened, row["id"], words)
        if names := [row["name"] for row in rows]:
            raise_alert(opened, rows[0]["id"], messages.of_vouching(names, words), "")
    return names


def retire(store: StorePath, building: str) -> Verdict | None:
    """Take a building that is no longer watched off the overview. Nothing is deleted, and watching it brings it back.

    Parameters
    ----------
    store : path
    building : str
        Its name.

    Returns
    -------
    str or None
        Its standing verdict, which stays.
    """
    with Store(Path(store)) as opened:
        row = opened.building(building)
        try:
            if row["watched"]:
                with locked(opened.path):
                    pass
        except Watched as error:
            raise InputError(
                f"{building} is being watched. Start the watcher without it, and then retire it."
            ) from error
        with opened.transaction():
            opened.update("buildings", row["id"], retired_at=row["retired_at"] or time.time(), watched=False)
    return row["standing"]


def prune(store: StorePath, before: datetime | date | str) -> int:
    """Thin old quiet windows to one a day. Earthquakes, and windows that showed anything but no damage, are kept.

    Parameters
    ----------
    store : path
    before : datetime, date or str
        Windows that ended before this are thinned. ISO 8601, and in UTC unless it says otherwise.

    Returns
    -------
    int
        The number of assessments deleted.
    """
    with Store(Path(store)) as opened:
        return pruning.thin(opened, posix_time(before))


def _signed(note: str, by: str | None) -> tuple[str, str | None]:
    if not note.strip() or (by is not None and not by.strip()):
        raise InputError("The note or the name is empty. Say who inspected the building, and what they found.")
    with suppress(OSError, KeyError, ImportError):  # an account may have no name
        by = by or getpass.getuser()
    return _storable(note), by and _storable(by)


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _number(store: Store, building: str | None) -> int | None:
    return None if building is None else store.building(building)["id"]
