"""Thinning a store's old quiet windows."""

import sqlite3
from contextlib import suppress

from afterquake.progress import track
from afterquake.store.database import Store, Watched, locked

ROWS_AT_ONCE = 10_000  # in one transaction, so that a watcher is not kept waiting

# Kept are each day's last, the last before each earthquake, and the one that the building shows.
THINNED = """
SELECT id FROM assessments WHERE building = :building AND ended < :before AND event IS NULL
    AND verdict = 'no-damage-found' AND finding = verdict
EXCEPT SELECT id FROM (
    SELECT id, max(ended) FROM assessments WHERE building = :building GROUP BY CAST(ended / 86400 AS INTEGER)
)
EXCEPT SELECT (SELECT id FROM assessments WHERE building = :building AND ended <= onset ORDER BY ended DESC)
    FROM events WHERE building = :building
EXCEPT SELECT latest_assessment FROM buildings WHERE id = :building
"""


def thin(store: Store, before: float) -> int:
    """Delete quiet windows that ended `before` this POSIX second, and give their number."""
    count = 0
    for (building,) in track(store.rows("SELECT id FROM buildings"), "Pruning"):
        numbers = [tuple(row) for row in store.connection.execute(THINNED, {"building": building, "before": before})]
        for first in range(0, len(numbers), ROWS_AT_ONCE):
            with store.transaction():
                store.connection.executemany(
                    "DELETE FROM assessments WHERE id = ?", numbers[first : first + ROWS_AT_ONCE]
                )
        count += len(numbers)
    # The file shrinks only if nobody watches and there is room for a copy. Else new rows take the space.
    with suppress(Watched, sqlite3.OperationalError):
        if count:
            with locked(store.path):
                store.execute("VACUUM")
    return count
