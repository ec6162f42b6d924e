"""How soon one building's peaks, drifts and first verdict are stored. `live_crowd` does the same for 1,000."""

from benchmarks.live_city import ONSET, city
from benchmarks.measure import Figure
from tests.live.ordeal import ask


def run():
    with city(1, ONSET, workers=1) as watched:
        watched.wait_for("SELECT count(*) FROM alerts", ONSET + 300)
        delays = "SELECT stored_at - recognised_at, raised_at - recognised_at FROM events JOIN alerts USING (building)"
        drifts, verdict = ask(watched.store, delays)[0]
    yield Figure("seconds from the end of shaking to stored drifts", drifts, at_most=2.0)
    yield Figure("seconds to the first verdict and its alert", verdict)
