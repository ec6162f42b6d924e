"""How soon peaks and drifts are stored, and how many buildings two processes can hold."""

from benchmarks.live_city import city, tower_record
from benchmarks.measure import Figure
from tests.live.ordeal import ask
from tests.live.rehearsal import T0

CROWD, FEW = 200, 4


def run():
    for count in (1, CROWD):
        # The first seconds come at once, and the rest at the pace of life.
        with city(count, tower_record(20, 5), speed=1.0, backlog=20 if count > 1 else 40) as watched:
            watched.wait_for(f"SELECT count(*) = {count} FROM events")
            delays = "SELECT avg(stored_at - recognised_at), max(stored_at - recognised_at) FROM events"
            mean, most = ask(watched.store, delays)[0]
        if count > 1:
            yield Figure(f"seconds from the end of shaking to stored drifts, mean of {count} at once", mean)
        yield Figure(f"seconds from the end of shaking to stored drifts, slowest of {count}", most, at_most=2.0)

    # Unpaced, a few buildings do the work of many: the time that a stretch of data takes gives the number held.
    with city(FEW, tower_record(700, 360), speed=float("inf")) as watched:
        watched.wait_for(f"SELECT count(*) = {FEW} FROM events WHERE stage = 'final'")
        for name, first, last in (("in quiet times", 320, 680), ("all shaken at once", 680, 1040)):
            when = "SELECT avg(stored_at) FROM assessments WHERE ended = {}"
            began, ended = (ask(watched.store, when.format(T0 + at))[0][0] for at in (first, last))
            yield Figure(f"buildings held, {name}", FEW * (last - first) / (ended - began), at_least=CROWD)
