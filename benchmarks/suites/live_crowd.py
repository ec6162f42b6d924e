"""200 buildings at the pace of life, through an earthquake and its follow-up. It takes 8 minutes and both cores."""

import psutil

from benchmarks.live_city import city, tower_record
from benchmarks.measure import Figure
from tests.live.ordeal import ask
from tests.live.rehearsal import T0

COUNT, STEP = 200, 20


def run():
    with city(COUNT, tower_record(350, 380), speed=1.0, backlog=300) as watched:
        watched.wait_for(f"SELECT count(*) = {COUNT} FROM events WHERE stage = 'final'")
        children = psutil.Process(watched.watcher.pid).children()
        yield Figure("resident MB of the watching processes", sum(one.memory_info().rss for one in children) / 2**20)
        yield Figure("processor seconds that they used", sum(sum(one.cpu_times()[:2]) for one in children))

        def figure(sql):
            return ask(watched.store, sql)[0][0]

        late = f"SELECT max(stored_at - {watched.started} - (ended - {T0})) FROM assessments"
        yield Figure(
            "seconds from a quiet window's end to its assessment, slowest", figure(f"{late} WHERE event IS NULL")
        )
        yield Figure("the same for earthquake windows", figure(f"{late} WHERE event"))
        yield Figure("the same for the last look", figure(f"{late} WHERE kind = 'final'"), at_most=2 * STEP)
        yield Figure("seconds to stored drifts, slowest", figure("SELECT max(stored_at - recognised_at) FROM events"))
        first = "SELECT max(raised_at - recognised_at) FROM events JOIN alerts USING (building) WHERE kind = 'event'"
        yield Figure("seconds to the first verdict and its alert, slowest", figure(first))
        yield Figure(
            "buildings found damaged", figure("SELECT count(*) FROM buildings WHERE standing = 'damaged'"), COUNT
        )
