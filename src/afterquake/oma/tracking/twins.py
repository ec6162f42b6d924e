"""Twin modes: two sways at nearly one frequency, as in a square building.

Any two blends of them are as good as modes, and each record gives its own. So they are always taken along x and y,
which is also where a loss of stiffness would turn them.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.linalg import eigh

from afterquake.core.building import Sensor
from afterquake.core.mac import mac
from afterquake.core.mode import Mode

TWINS = 0.3  # their gap
ONE_SHAPE, BLEND = 0.9, 0.98  # MAC
PARTED = 0.5  # how much more of its motion is along y in one twin than in the other


def along_the_axes(modes: Sequence[Mode], sensors: Sequence[Sensor]) -> list[Mode]:
    """The same modes by rising frequency, with each pair of twins turned to lie as near to x and y as it can."""
    modes = _without_blends(modes)
    turned, along_y = dict[int, Mode](), np.array([sensor.axis == "y" for sensor in sensors])
    for rows in sorted(combinations(range(len(modes)), 2), key=lambda rows: _gap(*(modes[row] for row in rows))):
        one, other = (modes[row] for row in rows)
        if _gap(one, other) > TWINS or one.mac(other) > ONE_SHAPE or turned.keys() & rows:
            continue
        seen = np.isfinite(one.shape + other.shape)
        shapes = np.array([one.shape, other.shape])
        weighted = shapes[:, seen] / np.sqrt(np.bincount(along_y[seen])[1 * along_y[seen]])
        shares, blends = eigh(weighted * along_y[seen] @ weighted.T, weighted @ weighted.T)
        if np.ptp(shares) > PARTED:
            parts = abs(np.linalg.inv(blends) * blends.T)
            frequencies = parts @ [one.frequency, other.frequency] / parts.sum(1)
            for row, frequency, shape in zip(rows, frequencies.tolist(), blends.T @ shapes, strict=True):
                turned[row] = replace(modes[row], frequency=frequency, shape=shape / shape[np.nanargmax(abs(shape))])
    return sorted((turned.get(row, mode) for row, mode in enumerate(modes)), key=lambda mode: mode.frequency)


def _without_blends(modes: Sequence[Mode]) -> list[Mode]:
    """SSI can give a third pole between two twins, with a shape that is a blend of theirs. The surest are kept."""
    kept: list[Mode] = []
    for mode in sorted(modes, key=lambda mode: mode.frequency_sd):
        near = np.nan_to_num([other.shape for other in kept if _gap(mode, other) < 1])
        if len(near) < 2 or mac(mode.shape, np.nan_to_num(mode.shape) @ np.linalg.pinv(near) @ near) < BLEND:
            kept.append(mode)
    return kept


def _gap(one: Mode, other: Mode) -> float:
    """In log frequency, less what their errors could make, over the sum of the two damping ratios."""
    error = np.hypot(one.frequency_sd, other.frequency_sd) / one.frequency
    return float((abs(np.log(one.frequency / other.frequency)) - 2 * error) / (one.damping + other.damping))
