"""Placing damage in 3D buildings from ambient records, by kind of structure and layout; false alarms; softer soil."""

from benchmarks.measure import gathered
from benchmarks.placing import figures
from tests.placing import REPORTING, place_trial


def run():
    yield from figures(gathered(place_trial, REPORTING, "Buildings"))
