"""The part of a displacement that no linear building would have given.

In a linear building, every drift is a fixed sum of the floors' inertia forces, less what damping takes (Chopra 2012,
Dynamics of Structures, section 9.4). That holds through any filter that the channels share, so the misfit of such a sum
shows yielding even in a record that has lost its plastic drift to an agency's high-pass filter.
"""

import numpy as np
from scipy.fft import idst

from afterquake.core.arrays import Floats
from afterquake.signals.envelope import largest
from afterquake.signals.integration import SineSeries, high_pass

BAND = (0.2, 2.0)  # multiples of the fundamental
RIDGE = 1e-4  # of the channels' energy: fainter patterns among them would fit anything


def nonlinear_displacement(
    relative: SineSeries, channels: SineSeries, shared: SineSeries, fundamental: float, corner: float
) -> Floats:
    """The peak misfit of each row of `relative`, in metres. A share of each row of `shared` may leak into it."""
    frequencies, corner = relative.frequencies, max(corner, BAND[0] * fundamental)
    low_pass = 1 - high_pass(frequencies, BAND[1] * fundamental)
    displacements = SineSeries(np.vstack([shared.coefficients, relative.coefficients]) * low_pass, relative.sample_rate)
    window = _window(len(frequencies), relative.sample_rate / corner)
    leaking, moved = np.split(displacements.displacement(corner) * window, [len(shared.coefficients)])
    forces = idst(channels.coefficients * (low_pass * high_pass(frequencies, corner)), norm="ortho") * window
    regressors = np.vstack([each / (np.linalg.norm(each) + 1e-30) for each in (forces, leaking)])
    solver = np.linalg.solve(regressors @ regressors.T + RIDGE * np.eye(len(regressors)), regressors)
    targets = np.array([moved, np.gradient(moved, axis=1)])
    misfit, velocity = targets - targets @ solver.T @ regressors
    damping = np.vecdot(misfit, velocity) / (np.vecdot(velocity, velocity) + 1e-100)
    return largest(misfit - damping[:, None] * velocity)


def _window(count: int, period: float) -> Floats:
    """The filter's own transients at the record's ends are no misfit."""
    distance = np.minimum(np.arange(count), np.arange(count)[::-1])
    return np.minimum(distance / (period / 2), 1) ** 2
