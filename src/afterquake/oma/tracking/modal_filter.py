"""Modal filters (Meirovitch and Baruh, 1982): weights on the channels that pass one mode and reject the others."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.mode import FUNDAMENTALS, Mode
from afterquake.oma.whittle import Pole

APART = 0.55  # the product of two unit shapes' sizes, sensor by sensor
COINCIDENT = 0.6  # the gap in log frequency, over the sum of two damping ratios


def modal_filters(shapes: Floats, poles: Sequence[Pole | Mode]) -> Floats:
    """Modes by channels, from shapes of unit length. With too few channels, the nearest modes are rejected first."""
    frequencies, damping = np.array([(pole.frequency, pole.damping) for pole in poles]).T
    nearness = 1 / (1 + (np.log(frequencies[:, None] / frequencies) / np.maximum(3 * damping[:, None], 0.15)) ** 2)
    system = shapes @ shapes.T + np.eye(len(poles)) * 0.002 / np.sqrt(nearness[:, None, :])
    filters = np.linalg.solve(system, np.eye(len(poles))[..., None])[..., 0] @ shapes
    return filters / np.maximum((filters * shapes).sum(1, keepdims=True), 1e-9)


def families_of(shapes: Floats) -> Integers:
    """For each mode, the lowest that moves the same sensors: x and y can change apart from each other.

    Parameters
    ----------
    shapes : array, (modes, channels)
        Of unit length, by rising frequency; zero where unknown.
    """
    sharing = (abs(shapes) @ abs(shapes).T > 0.3) | ~shapes.any(axis=1, keepdims=True)
    return sharing.argmax(axis=1)[sharing.argmax(axis=1)]


def under_one_peak(frequencies: Floats, damping: Floats, shapes: Floats, margin: float = 1.0) -> Booleans:
    """Modes by modes: which overlap in frequency and move different sensors, as two sways do, or all but coincide.

    How such modes mix cannot be measured, and says little of damage. `margin` widens the tests.
    """
    gaps = abs(np.log(frequencies[:, None] / frequencies)) / (damping[:, None] + damping) / margin
    sways, distinct = abs(shapes) @ abs(shapes).T < margin * APART, abs(shapes @ shapes.T) < margin * APART
    # Higher up, a frame's modes come in dense clusters, whose mixing is what shows a member's loss.
    low = np.arange(len(shapes)) < FUNDAMENTALS
    return ((gaps < 1) & sways | (gaps < COINCIDENT) & distinct & low & low[:, None]) & shapes.any(1)


def unit_length(shapes: Floats) -> Floats:
    """Each row scaled to a length of one, with zero in place of NaN."""
    shapes = np.nan_to_num(shapes)
    return shapes / np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), 1e-12)
