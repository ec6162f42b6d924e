"""On soil a building has two sets of modes, which must not be set against each other as they are.

Ambient vibration shows those of the building on its swaying footing. With the base's motion as input, an earthquake
shows those that it would have if the footing could not sway (Stewart and Fenves 1998). The first modes of the two sets
differ by a share that the footing's motion tells. The higher ones may have nothing in common.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.building import Sensor
from afterquake.core.mode import FUNDAMENTALS, Mode, TrackedMode

ON_ROCK, UNLIKE, IMPLAUSIBLE = 0.02, 0.08, 0.35  # the footing's sway, as a share of a shape's largest entry
# Holding the footing raises a first frequency by that share times half its participation factor (Rayleigh).
RISE, RISE_SD, SHAPE_SD = 0.55, 0.25, 0.25


def like_for_like(
    found: Sequence[TrackedMode | None], known: Sequence[Mode], sensors: Sequence[Sensor]
) -> tuple[TrackedMode | None, ...]:
    """The modes that were found, each carried over to the set of its known mode, or left out where it cannot be."""
    modes: list[TrackedMode | None] = []
    axes = np.array([[sensor.axis == axis for sensor in sensors] for axis in "xy"])
    parted, size = False, 0.0
    for row, (mode, before) in enumerate(zip(found, known, strict=True)):
        if mode is None or mode.sways or mode.from_ground == before.from_ground:
            size = sway_of(before, sensors) if mode and mode.sways else size
            modes.append(mode)
            continue
        sway = _sway(mode if before.from_ground else before, sensors)
        # A known mode may lack the footing's entries, and then it is taken to sway more than those below it.
        size = 2 * size if sway is None else float(np.linalg.norm(sway))
        parted = row >= FUNDAMENTALS and (parted or size > UNLIKE)
        if ON_ROCK <= size < IMPLAUSIBLE and not parted:
            carried = None if sway is None or row >= FUNDAMENTALS else sway @ axes
            mode = _carried_over(mode, before, size, carried)
        modes.append(None if parted else mode)
    return tuple(modes)


def swaying(known: Sequence[Mode], floors: int) -> Booleans:
    """Which are modes of the building on a footing that sways. A shape's entries after `floors` are the footing's."""
    return np.array([not mode.from_ground and (abs(mode.shape[floors:]) > ON_ROCK).any() for mode in known])


def sway_of(mode: Mode, sensors: Sequence[Sensor]) -> float:
    """The footing's, as a share of the shape's largest entry; zero unless it was measured beyond its own error."""
    sway = _sway(mode, sensors)
    return 0.0 if sway is None else float(np.linalg.norm(sway))


def _sway(mode: Mode, sensors: Sequence[Sensor]) -> Floats | None:
    """The footing's, along x and y, where it is beyond its own error. None if it was not measured."""
    base = np.array([[sensor.axis == axis and not sensor.floor for sensor in sensors] for axis in "xy"])
    if not (base := base & np.isfinite(mode.shape)).any():
        return None
    weights = base / np.maximum(base.sum(1, keepdims=True), 1)
    error = np.linalg.norm(weights @ mode.spread[1:]) if isinstance(mode, TrackedMode) else 0.0
    sway = weights @ np.nan_to_num(mode.shape)
    return sway * (np.linalg.norm(sway) > 2 * error)


def _carried_over(mode: TrackedMode, before: Mode, size: float, carried: Floats | None) -> TrackedMode:
    """`carried` is what the footing's sway adds to each entry of a first mode's shape."""
    frequency = float(mode.frequency * np.exp(RISE * size * (-1 if mode.from_ground else 1)))
    spread = mode.spread.copy()
    spread[0, 0] = np.hypot(spread[0, 0], size * (RISE if carried is None else RISE_SD))
    if carried is None:
        shape = mode.shape * np.nan
    elif mode.from_ground:
        shape = mode.shape * np.sign(np.nansum(mode.shape * before.shape)) * (1 - size) + carried
    else:
        shape = (mode.shape - carried) / (1 - size)
    return replace(
        mode,
        frequency=frequency,
        frequency_sd=frequency * float(spread[0, 0]),
        shape=shape,
        quadrature=None,
        spread=spread,
        shape_sd=float(np.hypot(mode.shape_sd, SHAPE_SD * size)),
        from_ground=before.from_ground,
    )
