"""The part of a displacement that no linear building would have given.

In a linear building, every drift is a fixed sum of the floors' inertia forces, less what damping takes. That holds
through any filter that the channels share, so the misfit of such a sum shows yielding even in a record that has lost
its plastic drift to an agency's high-pass filter.
"""

import numpy as np
from scipy.fft import idst

from afterquake.core.arrays import Floats
from afterquake.signals.envelope import largest
from afterquake.signals.integration import SineSeries, high_pass

CORNER = 0.25  # of the fundamental
# Where the band ends, in multiples of that, and how steeply. One run cannot account for a second mode.
BAND_END, ONE_RUN_BAND_END = (2.5, 4), (1.5, 12)
RIDGE = 3e-4  # of the channels' energy: fainter patterns among them would fit anything
LINEAR_MISFIT = 0.02  # of a linear building, as a share of its peak
LIKE_NEIGHBOUR = 1.5  # the most that a run's share of misfit may exceed its neighbour's, and have the same cause


def nonlinear_displacement(
    relative: SineSeries, channels: SineSeries, shared: SineSeries, fundamental: float, runs: int
) -> Floats:
    """The misfit of each row of `relative` through time, in metres. The rows of `shared` may leak into it."""
    frequencies, corner = relative.frequencies, CORNER * fundamental
    end, order = BAND_END if runs > 1 else ONE_RUN_BAND_END
    low_pass = 1 / (1 + (frequencies / (end * fundamental)) ** order)
    displacements = SineSeries(np.vstack([shared.coefficients, relative.coefficients]) * low_pass, relative.sample_rate)
    window = _window(len(frequencies), relative.sample_rate / corner)
    leaking, moved = np.split(displacements.displacement(corner) * window, [len(shared.coefficients)])
    forces = idst(channels.coefficients * (low_pass * high_pass(frequencies, corner)), norm="ortho") * window
    regressors = np.vstack([each / (np.linalg.norm(each) + 1e-30) for each in (forces, leaking)])
    solver = np.linalg.solve(regressors @ regressors.T + RIDGE * np.eye(len(regressors)), regressors)
    targets = np.array([moved, np.gradient(moved, axis=1)])
    misfit, velocity = targets - targets @ solver.T @ regressors
    damping = np.vecdot(misfit, velocity) / (np.vecdot(velocity, velocity) + 1e-100)
    return misfit - damping[:, None] * velocity


def own_misfit(misfits: Floats) -> Floats:
    """The peak of each run's misfit that neither neighbour has in step with it. `misfits` is lines by runs by samples.

    A wall's hinge turns all the runs above it alike, and soil or partitions soften them all. What is a run's own is
    the yielding of a storey in it.
    """
    own = largest(misfits)
    for run, neighbour in ((np.s_[:, 1:], np.s_[:, :-1]), (np.s_[:, :-1], np.s_[:, 1:])):
        mine, theirs = misfits[run], misfits[neighbour]
        shared = np.clip(np.vecdot(mine, theirs) / (np.vecdot(theirs, theirs) + 1e-100), 0, LIKE_NEIGHBOUR)
        own[run] = np.minimum(own[run], largest(mine - shared[..., None] * theirs))
    return own


def _window(count: int, period: float) -> Floats:
    """The filter's own transients at the record's ends are no misfit."""
    distance = np.minimum(np.arange(count), np.arange(count)[::-1])
    return np.minimum(distance / (period / 2), 1) ** 2
