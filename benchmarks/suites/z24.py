"""The Z24 bridge (KU Leuven, SIMCES), through the default method's density and threshold, with no temperature."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.io import loadmat

from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.novelty.density import fit_density
from afterquake.novelty.threshold import alarm_threshold, blocks
from benchmarks.measure import DATA, Figure

TRAINING, HEALTHY, DAMAGED = slice(3116), slice(3116, 3462), slice(3470, None)
HOURS = 5
FREQUENCY_SD = 0.001  # the data state none


def scores(training, rows):
    density = fit_density(training, np.full(training.shape, FREQUENCY_SD**2), np.empty((len(training), 0)), np.empty(0))
    return density.scores(rows, FREQUENCY_SD**2 * np.eye(rows.shape[1]), np.empty((len(rows), 0)))


def trailing(hourly):
    return np.median(sliding_window_view(np.pad(hourly, (HOURS - 1, 0), "edge"), HOURS), axis=1)


def alarms(path, false_alarm_rate=DEFAULT_FALSE_ALARM_RATE):
    table = np.log(loadmat(path)["data"])
    training = table[TRAINING]
    held_out = np.empty(len(training))
    for block in blocks(len(training)):
        held_out[block] = scores(np.delete(training, block, axis=0), training[block])
    return trailing(scores(training, table)) > alarm_threshold(trailing(held_out), false_alarm_rate)


def run():
    if not (path := DATA / "damage" / "z24-bridge" / "Z24Full2.mat").exists():
        print(f"skipped: no {path}")
        return
    raised = alarms(path)
    yield Figure("Damaged hours found, %", 100 * raised[DAMAGED].mean(), at_least=92)
    yield Figure("False alarms on held-out healthy hours, %", 100 * raised[HEALTHY].mean(), at_most=1)
    raised = alarms(path, 0.01)
    yield Figure("Aiming at 1 in 100 instead of the default: found, %", 100 * raised[DAMAGED].mean())
    yield Figure("  false alarms, %", 100 * raised[HEALTHY].mean())
