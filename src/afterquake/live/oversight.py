"""What no one building can see, and the alerts of every fault. It runs beside the watching processes."""

import threading
import time
from contextlib import suppress

from afterquake.live import faults, messages
from afterquake.live.neighbours import Neighbours, vouch_for_gaps
from afterquake.live.settings import Settings
from afterquake.live.strays import Strays
from afterquake.store.database import CannotWrite, Store

ROUND_SECONDS = 1.0
HUNG_SECONDS = 300.0  # with no sign of life from a watching process; one long file may take minutes
HUNG = "The process that watches it has stopped answering, so an earthquake now would not be seen. See the log."


def oversee(settings: Settings, strays: Strays | None, printed: int, stop: threading.Event) -> None:
    """Until `stop` is set. Alerts after number `printed` are also printed."""
    with Store(settings.store) as store:
        neighbours, last_round = Neighbours(store, settings.neighbours), False
        while not last_round:
            last_round = stop.wait(ROUND_SECONDS)
            wanted = {**neighbours.faults(), **_hung(store), **(strays.faults() if strays else {})}
            with suppress(CannotWrite), store.transaction():  # the watching processes tell of a full disk
                faults.reconcile(store, wanted)
                if settings.neighbours:
                    vouch_for_gaps(store)
                faults.alert_of_faults(store)
            for number, title, body in store.rows("SELECT id, title, body FROM alerts WHERE id > ?", printed):
                printed = number
                with suppress(OSError):  # a log on a full disk must not stop the watch
                    print(f"{title}. {body.splitlines()[0]}", flush=True)


def _hung(store: Store) -> faults.Wanted:
    """A process that has stopped, or an earthquake whose data were lost between its peaks and its verdict."""
    wanted: dict[tuple[int, str], str | None] = {}
    for number, watched_at, onset in store.rows(
        "SELECT buildings.id, watched_at, onset FROM buildings JOIN heartbeats ON heartbeats.building = buildings.id "
        "LEFT JOIN events ON events.id = unfinished AND verdict IS NULL WHERE watched"
    ):
        wanted[number, "unwatched"] = HUNG if time.time() - watched_at > HUNG_SECONDS else None
        wanted[number, "earthquake"] = onset and messages.being_assessed(onset)
    return wanted
