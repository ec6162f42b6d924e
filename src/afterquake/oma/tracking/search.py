"""Where the known modes have moved to: a coarse search that survives heavy damage."""

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers

LOG_STEP = 0.008  # of log frequency
LOWEST_SHIFT, HIGHEST_SHIFT = np.log(0.3), np.log(1.35)
SHOULDER = 0.2
COMMON_SHIFTS = np.arange(-1.0, 0.3, 0.025)
MOST_PEAKS = 16
FURTHEST = 3.0  # from the common shift, in widths that grow with it
ABSENT = 0.0  # the merit of no peak at all


def search(
    frequencies: Floats,
    power: Floats,
    along: Floats,
    total: Floats,
    ground: Floats | None,
    known: Floats,
    damping: Floats,
    families: Integers,
    taken: dict[int, float],
) -> Floats:
    """Each mode's likeliest frequency.

    `power` is that of each mode's coordinate, `along` that along its shape, and `total` that of all channels.
    A mode is a peak with the right shape, and the modes of a family move roughly together. `taken` gives some
    modes a peak, in Hz, that has proved to be another's.
    """
    lowest = np.log(known.min()) + LOWEST_SHIFT - 2 * SHOULDER
    grid = np.arange(lowest, min(np.log(known.max()) + 1, np.log(frequencies[-1])), LOG_STEP)
    resolution = frequencies[1] / np.exp(grid)
    widths = np.maximum(np.clip(0.7 * damping, LOG_STEP, 0.04)[:, None], 1.5 * resolution)

    def smoothed(rows: Floats, half_width: Floats) -> Floats:
        return _band_means(rows, np.exp(grid - half_width) / frequencies[1], np.exp(grid + half_width) / frequencies[1])

    everything = smoothed(total[None], widths)
    # A little of the total keeps the peak in sight when a faulty sensor spoils the shape.
    level = np.log(smoothed(power, widths) + 0.01 * everything)
    if ground is not None:
        # Halfway: the ground's peaks show in the response, and its troughs in their ratio, but a mode in both.
        level -= 0.5 * np.log(smoothed(ground[None], widths))
    cells, reach = np.arange(len(grid)), np.maximum(SHOULDER, 2 * widths) / LOG_STEP
    below, above = _band_means(level, cells - reach, cells + 0.0), _band_means(level, cells + 0.0, cells + reach)
    prominence = level - 0.5 * (np.maximum(below, above) + (below + above) / 2)
    merit = np.minimum(prominence, 1.0) + 0.3 * prominence + 1.5 * np.log(smoothed(along, widths) / everything + 0.1)

    for row, frequency in taken.items():
        merit[row, abs(grid - np.log(frequency)) < 3 * max(damping[row], LOG_STEP)] = -np.inf
    shift = grid - np.log(known)[:, None]
    chosen = np.zeros(len(known), int)
    for family in np.unique(families):
        rows = families == family
        chosen[rows] = _together(merit[rows], shift[rows], np.isin(np.flatnonzero(rows), list(taken)))
    return np.exp(grid[chosen])


def _together(merit: Floats, shift: Floats, displaced: Booleans) -> Integers:
    """The best place for each mode of one direction, the lowest first, given the shift that suits them all best."""
    # Only the highest peaks of each mode are worth weighing.
    peaks = (
        (merit >= np.roll(merit, 1, 1))
        & (merit >= np.roll(merit, -1, 1))
        & (shift > LOWEST_SHIFT)
        & (shift < HIGHEST_SHIFT)
    )
    places = np.argsort(np.where(peaks, -merit, np.inf), axis=1)[:, :MOST_PEAKS]
    merits = np.take_along_axis(np.where(peaks, merit, -np.inf), places, 1)
    shifts, common = np.take_along_axis(shift, places, 1), COMMON_SHIFTS[:, None, None]
    away = (shifts - common) / (0.04 + 0.35 * abs(common))
    within = abs(away) < FURTHEST
    within[:, 0] |= away[:, 0] < 0  # a soft ground storey lowers the first mode alone
    within |= displaced[:, None] & (away < 0)
    ranked = np.where(within, merits - 0.25 * np.log1p(away**2), -np.inf)
    # Whatever lowers the higher modes lowers the first as well.
    ranked[:, 0][(shifts[0] > 0.25 * common[:, 0] + 0.03) & (common[:, 0] < 0)] = -np.inf
    # A mode that does not show is no reason to move the others.
    votes = np.maximum(ranked.max(axis=2), ABSENT) @ (weights := (1.0 + np.arange(len(merit))) ** -0.5) / weights.sum()
    best = np.argmax(votes - 0.6 * abs(COMMON_SHIFTS))
    found = np.take_along_axis(places, ranked[best].argmax(axis=1)[:, None], 1)[:, 0]
    return np.where(np.isfinite(ranked[best].max(axis=1)), found, abs(shift - COMMON_SHIFTS[best]).argmin(axis=1))


def _band_means(rows: Floats, first: Floats, last: Floats) -> Floats:
    """Means over ranges of columns, each at least one column wide."""
    count = rows.shape[1]
    begin = np.clip(np.rint(first).astype(int), 0, count - 1)
    end = np.clip(np.rint(last).astype(int) + 1, begin + 1, count)
    sums = np.zeros((len(rows), count + 1))
    sums[:, 1:] = rows
    np.cumsum(sums, axis=1, out=sums)
    index = np.arange(len(rows))[:, None]
    means = (sums[index, end] - sums[index, begin]) / (end - begin)
    return np.where(means == 0, np.finfo(float).eps * sums[:, -1:], means)
