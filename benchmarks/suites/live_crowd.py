"""200 buildings at the pace of life, through an earthquake and its follow-up. It takes 9 minutes and both cores.

`python -m benchmarks.suites.live_crowd COUNT` tries another number.
"""

import sys
import time

import psutil

from benchmarks.live_city import city, tower_record
from benchmarks.measure import Figure
from tests.live.ordeal import ask
from tests.live.rehearsal import T0

STEP = 20
BACKLOG, ONSET = 300, 410  # seconds: the first window's data come at once, and there is time to catch up with them


def run(count=200):
    with city(count, tower_record(ONSET, 380), speed=1.0, backlog=BACKLOG) as watched:
        processes = psutil.Process(watched.watcher.pid).children()

        def busy_and_elapsed():
            return sum(sum(one.cpu_times()[:2]) for one in processes), time.time()

        def figure(sql):
            return ask(watched.store, sql)[0][0]

        watched.wait_for("SELECT count(*) FROM events")
        busy, began = busy_and_elapsed()
        watched.wait_for(f"SELECT count(*) = {count} FROM events WHERE stage = 'final'")
        busier, ended = busy_and_elapsed()
        yield Figure("cores in use from the earthquake to the last look", (busier - busy) / (ended - began))
        yield Figure("resident MB of the watching processes", sum(one.memory_info().rss for one in processes) / 2**20)

        late = f"SELECT max(stored_at - {watched.started} - (ended - {T0})) FROM assessments"
        yield Figure(f"seconds from a window's end to its assessment, after {BACKLOG} s of backlog", figure(
            f"{late} WHERE event IS NULL"
        ))  # fmt: skip
        for name, which in (
            ("the last quiet window", f"event IS NULL AND ended >= {T0 + ONSET - STEP}"),
            ("earthquake windows", "event"),
            ("the last look", "kind = 'final'"),
        ):
            yield Figure(f"the same for {name}", figure(f"{late} WHERE {which}"), at_most=2 * STEP)
        drifts = "SELECT max(stored_at - recognised_at) FROM events"
        yield Figure("seconds to stored drifts, slowest", figure(drifts), at_most=2)
        first = "SELECT max(raised_at - recognised_at) FROM events JOIN alerts USING (building) WHERE kind = 'event'"
        yield Figure("seconds to the first verdict and its alert, slowest", figure(first))
        damaged = "SELECT count(*) FROM buildings WHERE standing = 'damaged'"
        yield Figure("buildings found damaged", figure(damaged), count)


if __name__ == "__main__":
    print(*run(int(sys.argv[1])), sep="\n")
