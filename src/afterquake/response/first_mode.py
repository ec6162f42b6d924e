"""The first mode's frequency and shape through a record. A bank of filters follows a frequency that falls far."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.response.shear_drift_fit import FAINT, OFF_CENTRE, WINDOW, BandFit
from afterquake.response.sway_motions import Motions
from afterquake.signals.envelope import running_mean

# The bands' centres, as shares of the frequency in the strongest motion.
CENTRES = 2 ** (np.arange(-5, 10) / 3)
HIGHEST_CENTRE = 3.3  # unless the quiet start points higher
BELOW_SECOND_MODE = 2.1  # the highest, where no shape tells the first mode from the second

CLEAR_MISFIT = 0.13  # the share of the displacement's power that is left unexplained
STEP = 1 / 3  # between windows, in cycles of the strongest motion
FINER = 3  # times, while the motion builds up
JUMP = 0.7  # the cost of moving to the next band, against at most 1 gained in a window


@dataclass(frozen=True, eq=False)
class ModeHistory:
    """A row for each window. A run is the storeys between two floors that have sensors."""

    times: Floats  # of the window's middle, in seconds after the first sample
    sways: Floats  # the floors' mean displacement amplitude, in metres
    frequencies: Floats  # Hz
    shapes: Floats  # each run's drift, as a share of that displacement
    variances: Floats  # of the log frequency, and then of each run's entry of the shape
    misfits: Floats
    shares: Floats  # of an independent window that each is worth, since they overlap
    clear: Booleans  # whether the first mode shows
    centres: Floats  # of the bands, in Hz
    merits: Floats  # windows by bands: from 0 to 1, how clearly a first mode shows there


def follow_first_mode(motions: Motions, near: float, at_first: float) -> ModeHistory:
    """Fit the first mode in overlapping windows.

    Parameters
    ----------
    motions
        Of one direction.
    near
        The first frequency in the strongest motion, roughly, in Hz.
    at_first
        The same in the record's quiet start, or zero.
    """
    times = _window_times(motions, near)
    highest = max(near * (HIGHEST_CENTRE if len(motions.floors) > 1 else BELOW_SECOND_MODE), 1.15 * at_first)
    highest = min(highest, motions.sample_rate / 4)
    centres = near * CENTRES[near * CENTRES <= max(highest, near)]
    bands = [BandFit(motions, centre, times) for centre in centres]
    merits, sways = np.array([band.merits() for band in bands]).swapaxes(0, 1)
    # Where several modes show, the first is the one that moves the building most.
    path = _best_path(merits * np.sqrt(sways / (np.where(merits > 0.5, sways, 0).max(axis=0) + 1e-30)).clip(0, 1))
    # A window that the coda's band reads well needs no other, so a neighbouring mode cannot draw it off.
    peak = (sways * merits).max(axis=0).argmax()
    main = np.bincount(path[peak:], merits[path, np.arange(len(path))][peak:] ** 2 + 1e-9).argmax()
    table, usual = bands[main].fitted(np.ones(len(path), bool))
    readings = np.log(table[:, 2])
    typical = np.median(readings[peak:][path[peak:] == main])
    path[(table[:, 1] < CLEAR_MISFIT) & (abs(readings - typical) < OFF_CENTRE)] = main
    for index in set(path) - {main}:
        table[path == index] = bands[index].fitted(path == index, usual)[0]
    sways, misfits, frequencies, *rest = table.T
    shapes, variances = np.split(np.transpose(rest), [len(motions.floors)], axis=1)
    # Noise looks like a mode for a window or so, but not for long.
    clear = misfits < CLEAR_MISFIT
    clear &= running_mean(clear.astype(float), round(2 * WINDOW / STEP) + 1) > 0.45
    clear &= abs(np.log(frequencies / centres[path])) < 2 * OFF_CENTRE
    shares = np.minimum(np.diff(times, prepend=-STEP / near) * centres[path] / WINDOW, 1)
    return ModeHistory(times, sways, frequencies, shapes, variances, misfits, shares, clear, centres, merits.T)


def _window_times(motions: Motions, near: float) -> Floats:
    """They are closer while the motion builds up, since the building can then change within a cycle."""
    times = np.arange(0, len(motions.base) / motions.sample_rate, STEP / near / FINER)
    reached = np.maximum.accumulate(abs(motions.floors[-1]))
    share = np.interp((times + 1 / near) * motions.sample_rate, np.arange(len(reached)), reached) / (
        reached[-1] + 1e-30
    )
    return times[(np.arange(len(times)) % FINER == 0) | ((share > FAINT) & (share < 0.9))]


def _best_path(merits: Floats) -> Integers:
    """The band of each window that gains most merit, less the cost of its jumps (Viterbi 1967)."""
    bands = np.arange(len(merits))
    costs, totals, origins = JUMP * abs(bands - bands[:, None]), np.zeros(len(bands)), []
    for column in merits.T:
        offers = totals - costs
        origins.append(offers.argmax(axis=1))
        totals = offers[bands, origins[-1]] + column
    path = [totals.argmax()]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    return np.array(path[::-1])
