"""Sensors that have changed since the baseline: reversed, swapped, late, or of another gain.

Damage changes every sensor's share of a mode, differently in each mode, and lowers the frequencies. A faulty
sensor changes its own share, in the same way in every mode, so that one correction restores all the healthy shapes.
"""

from collections.abc import Sequence

import numpy as np

from afterquake.nouns.arrays import Complexes, Floats
from afterquake.nouns.building import Sensor
from afterquake.nouns.mode import Mode, TrackedMode
from afterquake.nouns.problem import SensorProblem

GAINS = np.exp(np.concatenate([-np.geomspace(4, 0.1, 60), [0], np.geomspace(0.1, 4, 60)]))
DELAYS = np.concatenate([-np.geomspace(1.5, 0.003, 200), np.geomspace(0.003, 1.5, 200)])
LEAST_ALLOWANCE = 0.015  # of a shape's length
DAMAGE_ALLOWANCE = 0.8  # times the frequencies' change, and the mode's rank
WORTH_NAMING = 12.0  # the least fall of the misfit
MOST_LEFT = 0.4  # of the misfit


def check_shapes(
    sensors: Sequence[Sensor], healthy: Sequence[Mode], found: Sequence[TrackedMode | None]
) -> tuple[SensorProblem, ...]:
    """The one fault that best restores the healthy shapes, if any does. Shapes follow `sensors`."""
    pairs = [(old, new) for old, new in zip(healthy, found, strict=True) if new and new.shape_error < 0.3]
    if not pairs:
        return ()
    before, now = (np.array([_complex(mode) for mode in modes]) for modes in zip(*pairs, strict=True))
    used = np.isfinite(before + now)
    before, now = (np.where(used, shapes, 0) for shapes in (before, now))
    if used.any(0).sum() < 2 or not (before.any(1) & now.any(1)).all():
        return ()
    before, now = (shapes / np.linalg.norm(shapes, axis=1, keepdims=True) for shapes in (before, now))
    frequencies = np.array([new.frequency for _, new in pairs])
    changes = np.log(frequencies / [old.frequency for old, _ in pairs])
    sds = np.array([new.frequency_sd for _, new in pairs]) / frequencies
    # Weather and strong shaking move all the frequencies together, and leave the shapes alone.
    uneven = np.maximum(abs(changes - np.median(changes) * (len(pairs) > 2)) - 1.5 * sds, 0).max()
    allowance = np.minimum(LEAST_ALLOWANCE + DAMAGE_ALLOWANCE * uneven * np.arange(1, len(pairs) + 1), 0.4)
    weights = 1 / (allowance**2 + np.array([new.shape_error for _, new in pairs]) ** 2)
    overlap = (before.conj() * now).sum(1)
    misfit = weights @ (1 - abs(overlap) ** 2)
    if misfit < WORTH_NAMING:
        return ()

    def corrected(factors: Complexes | Floats) -> Floats:
        """The misfit with each sensor in turn multiplied by each factor (modes by factors)."""
        moved = overlap[:, None, None] + (before.conj() * now)[:, :, None] * (factors[:, None] - 1)
        lengths = 1 + abs(now[:, :, None]) ** 2 * (abs(factors[:, None]) ** 2 - 1)
        return np.tensordot(weights, 1 - abs(moved) ** 2 / np.maximum(lengths, 1e-12), 1)

    steps = before.conj()[:, :, None] - before.conj()[:, None]
    exchanged = overlap[:, None, None] - steps * (now[:, :, None] - now[:, None])
    trials = {
        "reversed": corrected(-np.ones((1, 1))) - 3,  # of two corrections that do as well, the simpler wins
        "swapped": np.tensordot(weights, 1 - abs(exchanged) ** 2, 1) - 2,
        "gain": corrected(1 / np.concatenate([GAINS, -GAINS])[None]),
        "late": corrected(np.exp(2j * np.pi * frequencies[:, None] * DELAYS)),
    }
    kind = min(trials, key=lambda name: trials[name].min())
    left = trials[kind].min()
    if left > MOST_LEFT * misfit or misfit - left < WORTH_NAMING + 3:
        return ()
    row, column = np.unravel_index(trials[kind].argmin(), trials[kind].shape)
    return _named(kind, sensors, int(row), int(column))


def _named(kind: str, sensors: Sequence[Sensor], row: int, column: int) -> tuple[SensorProblem, ...]:
    channel = sensors[row].channel
    if kind == "swapped":
        pair = channel, sensors[column].channel
        detail = f"{pair[0]} and {pair[1]} seem to have been swapped, and both were left out."
        return tuple(SensorProblem(name, "swapped", detail) for name in pair)
    if kind == "late":
        side = "behind" if DELAYS[column] > 0 else "ahead of"
        detail = f"{channel} runs about {abs(DELAYS[column]):.2g} s {side} the other sensors, and was left out."
        return (SensorProblem(channel, "late", detail),)
    if kind == "gain" and column < len(GAINS):
        detail = f"{channel} reads about {GAINS[column]:.2g} times what it did, and was left out."
        return (SensorProblem(channel, "gain", detail),)
    return (SensorProblem(channel, "reversed", f"{channel} points the other way than it did, and was left out."),)


def _complex(mode: Mode) -> Complexes:
    return mode.shape + 1j * (0 if mode.quadrature is None else mode.quadrature)
