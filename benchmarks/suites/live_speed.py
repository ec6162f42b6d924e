"""How soon one building's peaks, drifts and first verdict are stored. `live_crowd` does the same for 200."""

from benchmarks.live_city import city, tower_record
from benchmarks.measure import Figure
from tests.live.ordeal import ask


def run():
    with city(1, tower_record(20, 5), speed=1.0, backlog=40) as watched:
        watched.wait_for("SELECT count(*) FROM alerts")
        delays = "SELECT stored_at - recognised_at, raised_at - recognised_at FROM events JOIN alerts USING (building)"
        drifts, verdict = ask(watched.store, delays)[0]
    yield Figure("seconds from the end of shaking to stored drifts", drifts, at_most=2.0)
    yield Figure("seconds to the first verdict and its alert", verdict)
