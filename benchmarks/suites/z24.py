"""The Z24 bridge (KU Leuven, SIMCES), through the default method and the live rule for windows in a row.

The data are four frequencies an hour, with no shapes. Each row is handed to the method as the modes tracked in one
window. The temperatures are not used.
"""

from datetime import UTC, datetime

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.io import loadmat

from afterquake.core.baseline import Baseline
from afterquake.core.building import Building, Sensor
from afterquake.core.measurement import Measurement
from afterquake.core.mode import TrackedMode
from afterquake.core.window import Segment, Window
from afterquake.live.policy import FALSE_ALARMS_PER_YEAR, Test
from afterquake.methods import modal
from benchmarks.measure import DATA, Figure

TRAINING, HEALTHY, DAMAGED = slice(3116), slice(3116, 3462), slice(3470, None)
HOUR, START = 3600.0, datetime(1997, 11, 11, tzinfo=UTC)
BRIDGE = Building("Z24", 1, (Sensor("deck", 1),))
FREQUENCY_SD, DAMPING, AMPLITUDE = 0.001, 0.01, 0.001  # the data state none
LIVE = Test.of_stream(HOUR, HOUR, FALSE_ALARMS_PER_YEAR)


def window(hour, frequencies):
    spread = np.array([[FREQUENCY_SD], [0.0]])
    modes = tuple(
        TrackedMode(frequency, FREQUENCY_SD * frequency, DAMPING, np.full(1, np.nan), spread, 0.0)
        for frequency in frequencies
    )
    measurement = Measurement(BRIDGE.sensors, np.zeros((1, 1)), 1 / HOUR, START, hour * HOUR, synchronised=False)
    return Window(BRIDGE, measurement, AMPLITUDE, None, (Segment(modes, AMPLITUDE, False),))


def scores(path):
    """Of the hours that follow the training rows, by their row."""
    table = loadmat(path)["data"]
    observations = [modal.observe(window(hour, row)) for hour, row in enumerate(table)]
    healthy, modes = observations[TRAINING], window(0, np.median(table[TRAINING], axis=0)).modes
    baseline = Baseline(BRIDGE, "modal", modes, healthy, modal.fit(BRIDGE, healthy, {}))
    return [None] * len(healthy) + [modal.score(each, baseline) for each in observations[len(healthy) :]]


def alarms(hourly, false_alarm_rate):
    """The hours that end a run of failed windows. Live, the first of them would stand until it was cleared."""
    failed = [bool(each and each.evidence(false_alarm_rate).changed) for each in hourly]
    return sliding_window_view(np.pad(failed, (LIVE.needed - 1, 0)), LIVE.needed).all(axis=1)


def run():
    if not (path := DATA / "damage" / "z24-bridge" / "Z24Full2.mat").exists():
        print(f"skipped: no {path}")
        return
    hourly = scores(path)
    raised = alarms(hourly, 0.01)
    yield Figure("Asking for 1% false alarms: damaged hours found, %", 100 * raised[DAMAGED].mean(), at_least=92)
    yield Figure("  false alarms on held-out healthy hours, %", 100 * raised[HEALTHY].mean(), at_most=1)
    for name, rate in (("assess's default rate", 0.002), ("watch's default rate", LIVE.strict)):
        raised = alarms(hourly, rate)
        yield Figure(f"At {name}: damaged hours found, %", 100 * raised[DAMAGED].mean())
        yield Figure("  false alarms, %", 100 * raised[HEALTHY].mean(), at_most=1)
        yield Figure("  damaged hours before the first alarm", np.append(raised[DAMAGED], True).argmax())
