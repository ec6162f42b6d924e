"""Placing damage in 3D buildings with ambient baselines, from ambient records and from triggered ones."""

from functools import partial

from benchmarks.measure import gathered
from benchmarks.placing import figures
from tests.placing import REPORTING, place_trial

TRIGGERED = ("healthy",) * 3 + ("half",) * 3 + ("quarter", "soil")


def run():
    outcomes = gathered(partial(place_trial, triggered=TRIGGERED), REPORTING, "Buildings")
    yield from figures([outcome for outcome in outcomes if not outcome.site.earthquakes])
    print("The same baselines, with triggered records of small earthquakes:")
    yield from figures([outcome for outcome in outcomes if outcome.site.earthquakes], targets=False)
