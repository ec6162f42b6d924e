"""The Imperial County Services Building in 1979 (California Geological Survey), from its one record."""

from dataclasses import replace

import numpy as np

import afterquake
from benchmarks.measure import DATA, ROOT, Figure

FOLDER = DATA / "damage" / "imperial-county"
BUILDING = afterquake.read_building(ROOT / "examples" / "imperial-county.toml")
GROUND, FLOOR_1, FLOOR_3 = "chan_13", "chan_6", "chan_5"


def published(channel, folder=FOLDER):
    """The agency's displacement past the ground, east-west, in metres."""
    own, ground = (np.loadtxt(folder / "displacement" / f"{name}.txt")[:5800] / 100 for name in (channel, GROUND))
    return own - ground


def keeping(wanted):
    return replace(BUILDING, sensors=tuple(filter(wanted, BUILDING.sensors)))


def run():
    answer = afterquake.assess(BUILDING, FOLDER)
    east_west = afterquake.assess(keeping(lambda sensor: sensor.axis == "x"), FOLDER)
    yield Figure("damaged, from all channels", answer.verdict == "damaged", at_least=1)
    yield Figure("damaged, from the east-west ones alone", east_west.verdict == "damaged", at_least=1)
    worst, theirs = max(answer.drifts, key=lambda drift: drift.peak), np.abs(published(FLOOR_1)).max()
    yield Figure("the storey that drifted most", worst.storey, at_least=1, at_most=1)
    yield Figure("  its drift, %", 100 * worst.peak)
    yield Figure("  over the published drift", worst.displacement / theirs, at_least=0.9, at_most=1.1)
    (track,) = (track for track in answer.frequency_tracks if track.direction == "x")
    yield Figure("the fall of the east-west frequency, %", 100 * (1 - track.coda / track.before), 40, 52)
    across = max((drift for drift in answer.drifts if drift.direction == "y"), key=lambda drift: drift.peak)
    yield Figure(
        "the north-south drift is worst in storey 1, at the east end", (across.storey, across.side) == (1, "+x"), 1
    )

    withheld = afterquake.assess(keeping(lambda sensor: sensor.channel != FLOOR_3), FOLDER).shaking
    (history,) = (
        one for one in withheld.whole_histories if (one.quantity, one.direction, one.floor) == ("displacement", "x", 3)
    )
    truth = published(FLOOR_3)
    ours = np.interp(np.arange(len(truth)) / BUILDING.sample_rate, history.times, history.values)
    yield Figure("floor 3 withheld: its peak displacement over the published", np.abs(ours).max() / np.abs(truth).max())
    yield Figure("  half the width of its interval, %", 100 * history.margin)
    yield Figure("  RMS error over RMS displacement", np.linalg.norm(ours - truth) / np.linalg.norm(truth))
    for name, shaking in (("withheld", withheld), ("measured", answer.shaking)):
        (floor,) = (one for one in shaking.accelerations if (one.direction, one.floor) == ("x", 3))
        yield Figure(f"  its peak acceleration, {name}, m/s2", floor.peak)
