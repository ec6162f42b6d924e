"""What was due from a building and has not been judged. Each fault withholds the all-clear, and raises one alert."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from afterquake.live import messages
from afterquake.live.ledger import raise_alert
from afterquake.store.database import Store

MOST_ALERTS = 5  # at once of one kind; more buildings than this share an alert


class Kind(NamedTuple):
    title: str
    patience: float = 0.0  # seconds for which it may pass by itself, before the alert
    clearable: bool = False  # `clear` accepts it, until its reason changes


KINDS = {
    "stale": Kind("data are stale"),
    "channel": Kind("a channel sends nothing", clearable=True),
    "window": Kind("its data cannot be assessed"),
    "file": Kind("a file could not be read", clearable=True),
    "upload": Kind("a file has stopped arriving", clearable=True),
    "stray": Kind("a file is in no building's folder", clearable=True),
    "renamed": Kind("it may be a building whose verdict stands", clearable=True),
    "neighbours": Kind("others were shaken, and it sent nothing", 60.0, clearable=True),
    "gap": Kind("some of its data are lost", 60.0),  # `gaps.vouch` lifts it
    "deaf": Kind("", math.inf, clearable=True),  # its gap has the alert
    "misdated": Kind("a record is dated before its last clearance", clearable=True),
    "backdated": Kind("a record that was not cleared may be its newest", clearable=True),
    "late": Kind("its data keep coming late", clearable=True),
    "upgraded": Kind("", math.inf, clearable=True),  # the watcher settles it as it starts
    "remeasured": Kind("an earlier earthquake was not cleared by today's rules", clearable=True),
    "waiting": Kind("its data wait to be assessed", 900.0),
    "earthquake": Kind("an earthquake has not been assessed", 900.0),
    "resumed": Kind("", math.inf),  # the silence before it had the alert
    "unwatched": Kind("it is not being watched"),
}
UNTOLD = """
SELECT faults.*, name, stale_after, id IN (SELECT building FROM faults WHERE kind = 'waiting') AS waiting
FROM faults JOIN buildings ON id = building WHERE NOT alerted AND NOT cleared AND watched ORDER BY name
"""
Wanted = Mapping[tuple[int, str], str | None]  # by building and kind: the reason, or None if there is no such fault


def reconcile(store: Store, wanted: Wanted) -> None:
    """Open, reword or lift these faults, and leave the others. The caller holds the transaction."""
    held = {(row["building"], row["kind"]): row for row in store.rows("SELECT * FROM faults")}
    for (building, kind), reason in wanted.items():
        row, reason = held.get((building, kind)), reason and messages.plain(reason)
        if reason is None:
            if row:
                store.execute("DELETE FROM faults WHERE building = ? AND kind = ?", building, kind)
        elif row is None or (row["cleared"] and row["reason"] != reason):
            store.insert("faults", building=building, kind=kind, since=time.time(), reason=reason)
        elif row["reason"] != reason:
            store.execute("UPDATE faults SET reason = ? WHERE building = ? AND kind = ?", reason, building, kind)


def alert_of_faults(store: Store) -> None:
    """Raise the alert of each fault that has outlasted its patience. The caller holds the transaction."""
    near = defaultdict(list)  # by kind: those that are due or soon will be, as one cause strikes not all at once
    for fault in store.rows(UNTOLD):
        patience = KINDS[fault["kind"]].patience
        if fault["kind"] == "neighbours":  # its record may be among those that wait
            patience = math.inf if fault["waiting"] else min(patience, fault["stale_after"])
        if (waited := time.time() - fault["since"]) >= patience / 2:
            near[fault["kind"]].append((fault, waited >= patience))
    for kind, faults in near.items():
        groups = [[fault] for fault, is_due in faults if is_due]
        if groups and (kind == "stray" or len(faults) > MOST_ALERTS):
            groups = [[fault for fault, _ in faults]]
        for group in groups:
            for fault in group:
                store.execute("UPDATE faults SET alerted = 1 WHERE building = ? AND kind = ?", *fault[:2])
            message = messages.of_fault({fault["name"]: fault["reason"] for fault in group}, kind, KINDS[kind].title)
            raise_alert(store, group[0]["building"], message, "" if len(group) > 1 else None)


def accept_faults(store: Store, building: int) -> None:
    """What `clear` does to them."""
    for kind, about in KINDS.items():
        if about.clearable:
            store.execute("UPDATE faults SET cleared = 1 WHERE building = ? AND kind = ?", building, kind)


def cleared_at(store: Store, building: int) -> float:
    return store.row("SELECT max(cleared_at) FROM clearances WHERE building = ?", building)[0] or 0.0
