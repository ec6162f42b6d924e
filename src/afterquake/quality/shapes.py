"""Sensors that have changed since the baseline: reversed, swapped, late, or of another gain.

Damage changes every sensor's share of a mode, differently in each mode, and lowers the frequencies. A faulty
sensor changes its own share, in the same way in every mode, so that one correction restores all the healthy shapes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Complexes, Floats, Integers
from afterquake.core.building import Sensor
from afterquake.core.mode import Mode, TrackedMode
from afterquake.core.problem import SensorProblem

GAINS = np.outer([1, -1], np.exp(np.outer([1, -1], np.geomspace(0.1, 4, 60)))).ravel()
DELAYS = np.concatenate([-np.geomspace(1.5, 0.003, 200), np.geomspace(0.003, 1.5, 200)])
SHIFTS = np.linspace(-0.2, 0.1, 61)
LEAST_ALLOWANCE = 0.015  # of a shape's length
DAMAGE_ALLOWANCE = 0.8  # times the frequencies' change, and the mode's rank
WORST_SHAPE_ERROR = 0.3
MIXING = 0.15  # close modes take in one another: this much, times their damping over their spacing
WORTH_NAMING = 12.0  # the least fall of the misfit
# The share of the misfit that a correction may leave, by the count of modes. With many, some always misfit for reasons
# of their own, and damage can hardly pass for one sensor's fault in them all.
MODE_COUNTS, MOST_LEFT = (5, 12), (0.4, 0.6)


def check_shapes(
    sensors: Sequence[Sensor], healthy: Sequence[Mode], found: Sequence[TrackedMode | None]
) -> tuple[SensorProblem, ...]:
    """Name the one sensor fault whose correction best restores the MAC with the healthy shapes, if any does.

    Parameters
    ----------
    sensors : sequence of Sensor
        The shapes follow them.
    healthy : sequence of Mode
    found : sequence of TrackedMode or None
        The same modes in this window.
    """
    pairs = _pairs(healthy, [mode for mode in found if mode and mode.shape_error < WORST_SHAPE_ERROR])
    if pairs is None or (misfit := float(pairs.misfit(abs(pairs.overlap) ** 2))) < WORTH_NAMING:
        return ()
    # Of two corrections that do as well, the simpler wins.
    trials = {
        "reversed": pairs.with_factors(-np.ones((1, 1))) - 3,
        "swapped": pairs.with_swaps() - 2,
        "gain": pairs.with_factors(1 / GAINS[None]),
        "late": pairs.with_factors(np.exp(2j * np.pi * pairs.frequencies[:, None] * DELAYS)),
    }
    # A sensor with no other along its axis has none to be compared with.
    axes = np.array([sensor.axis for sensor in sensors])
    peers = (axes == axes[:, None]) & pairs.now.any(0)
    for name in ("reversed", "gain", "late"):
        trials[name][peers.sum(1) < 2] = np.inf
    kind = min(trials, key=lambda name: trials[name].min())
    left = trials[kind].min()
    if left > np.interp(len(pairs.firsts), MODE_COUNTS, MOST_LEFT) * misfit or misfit - left < WORTH_NAMING + 3:
        return ()
    row, column = np.unravel_index(trials[kind].argmin(), trials[kind].shape)
    problems = _named(kind, sensors, int(row), int(column))
    if kind == "swapped" or peers[row].sum() > 2:
        return problems
    pair = [sensors[n].channel for n in np.flatnonzero(peers[row]).tolist()]
    detail = f"One of {' and '.join(pair)} has changed against the other ({kind}), so only frequencies were compared."
    return tuple(SensorProblem(name, problems[0].problem, detail, excluded=False) for name in pair)


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Each mode that was found, with each healthy mode that it may be: a fault can make one look like another."""

    before: Complexes
    now: Complexes
    frequencies: Floats
    weights: Floats
    prices: Floats  # of taking the one for the other, by their frequencies
    firsts: Integers  # where each found mode's pairs start

    @property
    def overlap(self) -> Complexes:
        return (self.before.conj() * self.now).sum(1)

    def misfit(self, macs: Floats) -> Floats:
        costs = (self.weights * (1 - macs.T) + self.prices).T
        return (
            np.minimum.reduceat(costs, self.firsts, axis=0).sum(0) - np.minimum.reduceat(self.prices, self.firsts).sum()
        )

    def with_factors(self, factors: Complexes | Floats) -> Floats:
        """The misfit with each sensor in turn multiplied by each factor (pairs by factors)."""
        own = self.before.conj() * self.now
        rest, sizes = self.overlap[:, None] - own, abs(self.now) ** 2
        # The square of rest + own * factor, as a product of matrices.
        cross = 2 * rest.conj() * own
        terms = np.stack([factors.real, -factors.imag, abs(factors) ** 2, np.ones(factors.shape)], 1)
        squares = np.dstack([cross.real, cross.imag, abs(own) ** 2, abs(rest) ** 2]) @ terms
        return self.misfit(squares / np.maximum(np.dstack([sizes, 1 - sizes]) @ terms[:, 2:], 1e-12))

    def with_swaps(self) -> Floats:
        before, now = (shapes[:, :, None] - shapes[:, None] for shapes in (self.before.conj(), self.now))
        return self.misfit(abs(self.overlap[:, None, None] - before * now) ** 2)


def _pairs(healthy: Sequence[Mode], found: Sequence[TrackedMode]) -> _Pairs | None:
    if not found:
        return None
    frequencies = np.array([mode.frequency for mode in found])
    changes = np.log(frequencies[:, None] / [mode.frequency for mode in healthy])
    # Weather and strong shaking move all the frequencies together, and leave the shapes alone.
    together = SHIFTS[(abs(changes[:, :, None] - SHIFTS).min(1).mean(0) + 0.2 * abs(SHIFTS)).argmin()]
    changes = abs(changes - together * (len(found) > 2))
    sds = np.array([mode.frequency_sd for mode in found]) / frequencies
    uneven = np.maximum(changes.min(1) - 1.5 * sds, 0).max()
    rows, ranks = np.nonzero(changes <= changes.min(1, keepdims=True) + 0.02 + 3 * uneven)
    before, now = (
        np.array([healthy[n].complex_shape for n in ranks.tolist()]),
        np.array([found[n].complex_shape for n in rows.tolist()]),
    )
    used = np.isfinite(before + now)
    before, now = (np.where(used, shapes, 0) for shapes in (before, now))
    if used.any(0).sum() < 2 or not (before.any(1) & now.any(1)).all():
        return None
    before, now = (shapes / np.linalg.norm(shapes, axis=1, keepdims=True) for shapes in (before, now))
    allowance = np.minimum(LEAST_ALLOWANCE + DAMAGE_ALLOWANCE * uneven * (changes.argmin(1) + 1), 0.4)
    if len(found) > 1:
        spacing = np.sort(abs(np.log(frequencies[:, None] / frequencies)), axis=1)[:, 1]
        allowance = np.hypot(allowance, MIXING * np.array([mode.damping for mode in found]) / np.maximum(spacing, 1e-3))
    weights = 1 / (allowance**2 + np.array([mode.shape_error for mode in found]) ** 2)
    prices = (changes[rows, ranks] / (0.02 + uneven)) ** 2
    return _Pairs(before, now, frequencies[rows], weights[rows], prices, np.flatnonzero(np.diff(rows, prepend=-1)))


def _named(kind: str, sensors: Sequence[Sensor], row: int, column: int) -> tuple[SensorProblem, ...]:
    channel = sensors[row].channel
    if kind == "swapped":
        return swap_problems(channel, sensors[column].channel)
    if kind == "late":
        side = "behind" if DELAYS[column] > 0 else "ahead of"
        detail = f"{channel} runs about {abs(DELAYS[column]):.2g} s {side} the other sensors, and was left out."
        return (SensorProblem(channel, "late", detail),)
    return (gain_problem(channel, GAINS[column] if kind == "gain" else -1),)


def swap_problems(*pair: str) -> tuple[SensorProblem, ...]:
    detail = f"{pair[0]} and {pair[1]} seem to have been swapped, and both were left out."
    return tuple(SensorProblem(name, "swapped", detail) for name in pair)


def gain_problem(channel: str, factor: float) -> SensorProblem:
    """The problem of a channel that reads `factor` times what it did; a negative factor is a reversal."""
    if factor < 0:
        return SensorProblem(channel, "reversed", f"{channel} points the other way than it did, and was left out.")
    return SensorProblem(channel, "gain", f"{channel} reads about {factor:.2g} times what it did, and was left out.")
