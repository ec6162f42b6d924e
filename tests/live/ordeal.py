"""A watcher that is killed, cut off and starved of disk, against one that is left in peace."""

import random
import sqlite3
import time
from contextlib import closing

import afterquake
from afterquake.live.replaying import replay_server
from afterquake.store.contents import pack_record
from tests.live.rehearsal import WINDOW, Process, free_port, reached, stored, watching
from tests.live.webhook import until


def last_window(record):
    return (record.duration - 5) // 20 * 20


def in_peace(baseline, record, store, step=20):
    with (
        replay_server(record, speed=float("inf")).running() as address,
        watching(baseline, store=store, seedlink=address, window=WINDOW, step=step) as wait_until,
    ):
        wait_until(lambda: reached(store, last_window(record)))
    return store


def in_trouble(baseline, record, folder, hook, kill_at, cut_at, fill_at, speed, seed=0):
    """Each trouble strikes at a random moment after the store has reached its time, in seconds into the record."""
    store, port, draw = folder / "troubled.db", free_port(), random.Random(seed)
    afterquake.save_baseline(baseline, folder / "baseline")
    (folder / "record").write_bytes(pack_record(record))
    options = (
        "--seedlink",
        f"127.0.0.1:{port}",
        "--store",
        store,
        "--window",
        WINDOW,
        "--step",
        20,
        "--alert",
        hook.url,
    )
    with (
        Process("tests.live.rehearsal", folder / "record", port, speed) as server,
        Process("afterquake", "watch", folder / "baseline", *options) as watcher,
    ):

        def fill_the_disk():
            import resource  # Windows has none

            told, newest = len(hook.received), stored(store, last=1)
            until(lambda: stored(store, last=1) != newest)  # one that is still starting would only refuse to
            before = resource.prlimit(watcher.running.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(watcher.running.pid, resource.RLIMIT_FSIZE, (1, before[1]))
            until(lambda: "Afterquake cannot write its store" in hook.titles()[told:])
            resource.prlimit(watcher.running.pid, resource.RLIMIT_FSIZE, before)

        plan = ((kill_at, watcher.restart), (cut_at, server.restart), (fill_at, fill_the_disk))
        for seconds, strike in sorted(((at, strike) for times, strike in plan for at in times), key=lambda one: one[0]):
            until(lambda seconds=seconds: reached(store, seconds))
            time.sleep(draw.uniform(0, 20 / speed))
            seen = stored(store)
            strike()
            assert [one for one in stored(store) if one in seen] == seen
        until(lambda: reached(store, last_window(record)))
        until(lambda: not ask(store, "SELECT 1 FROM alerts WHERE state = 'waiting'"))
    assert ask(store, "PRAGMA integrity_check") == [("ok",)]
    return store


def ask(store, sql):
    with closing(sqlite3.connect(store)) as connection:
        return connection.execute(sql).fetchall()
