"""Where band-limited loading ends. A model can only follow such a step by putting false poles beside it."""

import numpy as np

from afterquake.core.arrays import Floats

BAND_WIDTH, BINS_A_BAND = 0.015, 16
PLATEAU = 5  # bands: wider than a resonance that could fall as steeply
STEP_TO_A_FLOOR, STEP_ALONE = 3.5, 30.0
NEAR, BEYOND, LEVEL = 3, 10, 1.3  # bands after a step, and the most that the power of a floor falls between them


def band_edges(power: Floats) -> list[float]:
    """The bins beyond which, upwards or downwards, the power drops at once and never comes back."""
    edges = [1]
    while (following := edges[-1] + max(BINS_A_BAND, round(BAND_WIDTH * edges[-1]))) <= len(power):
        edges.append(following)
    if len(edges) < 2 * PLATEAU + 4:
        return []
    counts, starts = np.diff(edges), np.array(edges[:-1])
    # A geometric mean passes over the single lines of tones.
    levels = np.exp(np.add.reduceat(np.log(power[: edges[-1]] + 1e-30), starts) / counts)
    centres = starts + counts / 2
    return [*centres[_drops(levels)], *centres[::-1][_drops(levels[::-1])]]


def _drops(levels: Floats) -> list[int]:
    windows = np.lib.stride_tricks.sliding_window_view(levels, PLATEAU)
    band = np.arange(PLATEAU, len(levels) - PLATEAU - 2)
    step = windows.min(axis=1)[band - PLATEAU] / np.maximum.accumulate(levels[::-1])[::-1][band + 1]
    steep = step > STEP_TO_A_FLOOR
    return [
        int(at)
        for at, size in zip(band[steep], step[steep], strict=True)
        if size > STEP_ALONE or _is_floor(levels[at + 1 :])
    ]


def _is_floor(levels: Floats) -> bool:
    """Beyond a filter's edge there is only noise, which is level. The flank of a resonance goes on falling."""
    logs = np.log(levels[: NEAR + BEYOND])
    return bool(logs[:NEAR].mean() - logs[NEAR:].mean() < np.log(LEVEL))
