"""1,000 buildings at the pace of life: in quiet, and then all shaken at once. It takes 10 minutes and both cores.

`python -m benchmarks.suites.live_crowd COUNT` tries another number, and 0 only prepares the buildings.
"""

import sys
import time

import numpy as np
import psutil

from afterquake.live.policy import YEAR
from benchmarks.live_city import MOTION, ONSET, STRUCTURES, city, prepare
from benchmarks.measure import Figure
from tests.live.ordeal import ask
from tests.live.rehearsal import T0

BACKLOG, WINDOW = 230, 300  # seconds
ROW_BYTES = 230  # beside a quiet window's body, with its indexes and its share of unused space

# Times count from when the sample that ended the shaking was recorded, so they include its packet's way to the watcher.
DELAYS = """
SELECT events.stored_at - ended, min(alerts.raised_at) - ended, events.stored_at - recognised_at,
    json_extract(shaking, '$.peak_drift'), json_extract(shaking, '$.peak_ground_acceleration')
FROM events JOIN (SELECT event, min(ended) + {} AS ended FROM assessments GROUP BY event) ON event = events.id
JOIN alerts ON alerts.building = events.building AND alerts.kind = 'event'
WHERE onset = (SELECT min(onset) FROM events AS own WHERE own.building = events.building) GROUP BY events.id
"""


def run(count=1000, structures=STRUCTURES):
    with city(count, BACKLOG, structures) as watched:
        parent = psutil.Process(watched.watcher.pid)

        def used(until):
            """The processor's seconds and the wall's by then, in seconds into the stream; and the most memory."""
            most = 0
            while True:
                processes = [parent, *parent.children()]
                most = max(most, sum(one.memory_info().rss for one in processes))
                if time.time() >= watched.started + until:
                    return np.array([sum(sum(one.cpu_times()[:2]) for one in processes), time.time()]), most
                time.sleep(0.5)

        behind = f"watched_at - {watched.started} - (heard_through - {T0})"
        lag = f"SELECT {count} = count(*) FROM heartbeats WHERE {behind} < 12"
        yield Figure("caught up with the backlog in time", watched.wait_for(lag, WINDOW - 15), at_least=1)
        (start, _), (before, _), (after, memory) = used(0), used(WINDOW), used(ONSET)
        windows = watched.figure("SELECT count(DISTINCT building) FROM assessments")
        yield Figure("buildings whose quiet window was judged before the earthquake", windows, at_least=count)
        reading = np.divide(*(before - start))
        yield Figure("cores in use between quiet windows", reading)
        busy, seconds = after - before
        yield Figure(
            "cores in use in quiet, over a window's time", reading + (busy - reading * seconds) / WINDOW, at_most=1
        )
        yield Figure("resident GB in quiet, at the most", memory / 1e9, at_most=4)
        body = watched.figure("SELECT max(length(body)) FROM assessments WHERE verdict = 'no-damage-found'")
        yield Figure("MB a year in the store, of the most", (body + ROW_BYTES) * YEAR / WINDOW / 1e6, at_most=150)

        answered = f"SELECT count(DISTINCT building) = {count} FROM alerts WHERE kind = 'event'"
        watched.wait_for(answered, ONSET + MOTION + 330)
        last, memory = used(0)
        yield Figure(
            "processor seconds a building, from the onset to the last first verdict", (last - after)[0] / count
        )
        yield Figure("resident GB then", memory / 1e9)
        drifts, verdicts, queued, *hardness = np.array(ask(watched.store, DELAYS.format(watched.started - T0))).T
        yield Figure("buildings with a first verdict", len(verdicts), at_least=count)
        yield Figure("seconds from the end of shaking to stored drifts, slowest", drifts.max(), at_most=15)
        yield Figure("of them after the watcher had recognised it", queued.max())
        yield Figure("seconds to the first verdict, its report and its alert, slowest", verdicts.max(), at_most=300)
        for name, measure in zip(("drift", "acceleration at the base"), hardness, strict=True):
            hardest = np.argsort(-measure)[: max(1, count // 10)]
            yield Figure(f"the same, of the hardest shaken tenth by {name}", verdicts[hardest].max(), at_most=60)
        yield Figure(
            "alerts of faults",
            watched.figure("SELECT count(*) FROM alerts WHERE kind NOT IN ('event', 'verdict')"),
            at_most=0,
        )


if __name__ == "__main__":
    for figure in run(*map(int, sys.argv[1:])) if int(sys.argv[1]) else prepare() or ():
        print(figure, flush=True)
