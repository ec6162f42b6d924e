"""Drift fitted to inertial force in sliding windows, within one band of frequencies.

Near the first mode, each floor's displacement past the base is a flexibility times the floors' absolute acceleration,
which is the storey shear over the mass. That holds whatever the ground does, from the first cycle on, and survives any
filter that both sides share.
"""

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.response.sway_motions import Motions
from afterquake.signals.causal_band import CausalBand

BAND = (0.5, 1.45)  # as shares of its centre
OFF_CENTRE = 0.2  # in log frequency: further off, the next band reads it better
WINDOW, FILTER_DELAY, FILTER_MEMORY = 4.0, 0.7, 2.0  # in cycles of the centre
NOISE_MISFIT = 0.25  # the share of noise's displacement that a fit leaves unexplained
LEAST_FREEDOM = 2.5  # of a window's residual
FAINT = 0.03  # of the strongest motion: in fainter windows, noise would set what all windows share
RIDGE = 1.0  # on the factors that all windows share
# Derivatives of the ground's acceleration: two for the higher modes that it drives, and two for differences of delay
# and of gain between the sensors.
GROUND_ORDERS = [2, 0, -1, -2]


class BandFit:
    """The windows of one band. Time is counted in radians of its centre, so a flexibility of 1 resonates there."""

    def __init__(self, motions: Motions, centre: float, times: Floats) -> None:
        self._motions, self._centre = motions, centre
        inertia = motions.weights @ motions.floors
        # The shear and its rate; the ground; and the floors' mean displacement and the lowest one's, past the ground.
        rows = [inertia, inertia, motions.base, inertia - motions.base, motions.floors[0] - motions.base]
        self._few, rate = self._filtered(np.array(rows), [0, 1, 0, -2, -2])
        self._cycle = rate / centre
        ends = times + (FILTER_DELAY + WINDOW / 2) / centre
        self._ends = np.minimum(np.round(ends * rate).astype(int), self._few.shape[1])
        spoilt = np.cumsum(np.append(0, ~motions.usable))
        first, last = (
            np.clip(each * motions.sample_rate, 0, len(spoilt) - 1).astype(int)
            for each in (ends - (WINDOW + FILTER_MEMORY) / centre, ends - FILTER_DELAY / centre)
        )
        self._whole = (spoilt[first] == spoilt[last]) & (ends * rate < self._few.shape[1] + self._cycle / 2)

    def merits(self) -> tuple[Floats, Floats]:
        """From 0 to 1, how clearly each window shows a first mode near the centre; and its displacement."""
        windows = self._windows(self._few, slice(None))
        products, freedom = windows @ windows.mT, self._freedom(windows)
        # The ground's term is small, and is held so where the window cannot tell it from the shear.
        products[:, 2, 2] += 0.01 * products[:, 0, 0] + 1e-100
        slopes, left = _regressed(products, 3)
        misfits = left[:, 0, 0] / (products[:, 3, 3] + 1e-200) * (1 + 3 / freedom)
        near = abs(np.log(_stiffness(slopes[:, :2, 0]))) < 2 * OFF_CENTRE
        one_way = slopes[:, 0, 1] * np.sign(slopes[:, 0, 0]) > -0.1 * abs(slopes[:, 0, 0])
        merits = np.log(NOISE_MISFIT / (misfits + 1e-9)).clip(0, 2) / 2 * (near & one_way & self._whole)
        return merits, np.sqrt(products[:, 3, 3] / windows.shape[2]) / self._centre**2

    def fitted(self, chosen: Booleans, usual: Floats | None = None) -> tuple[Floats, Floats]:
        """For each chosen window: sway, misfit, frequency, shape and variances, as in `ModeHistory`.

        Also the coupled motions that usually go with the shear, unless they are given. Only what departs from those
        is taken out, so that the frequency stays that of a mode.
        """
        motions = self._motions
        runs = np.diff(motions.floors, axis=0, prepend=motions.base[None])
        ground, count = [motions.base] * len(GROUND_ORDERS), len(GROUND_ORDERS) + len(motions.coupled)
        orders = [0] * len(motions.coupled) + GROUND_ORDERS + [-2] * len(runs)
        rest = self._filtered(np.vstack([motions.coupled, ground, runs]), orders)[0]
        windows = self._windows(np.vstack([self._few[:2], rest[:count], self._few[3], rest[count:]]), chosen)
        products, freedom = windows @ windows.mT, self._freedom(windows)
        power = products[:, 0, 0] + 1e-200
        slopes, left = _regressed(products, 2)
        weights = self._whole[chosen] / (power + FAINT**2 * power.max())
        if usual is None:
            usual = np.average(slopes[:, :, : len(motions.coupled)], axis=0, weights=weights * power + 1e-300)
        slopes[:, :, : len(motions.coupled)] -= usual
        slopes, left = _without_nuisance(slopes, left, count, power, weights)
        left = left / power[:, None, None]
        flexibility = np.minimum(slopes[:, 0, 0], -1e-3)
        shapes, own = slopes[:, 0, 1:] / flexibility[:, None], left.diagonal(axis1=1, axis2=2)
        scatter = np.column_stack([own[:, 0] / 4, own[:, 1:] - 2 * shapes * left[:, 0, 1:] + shapes**2 * own[:, :1]])
        misfits = own[:, 0] / ((slopes[:, :, 0] ** 2).sum(axis=1) + own[:, 0] + 1e-200) * (1 + 2 / freedom)
        amplitudes = np.sqrt((windows[:, 0] ** 2 + windows[:, 1] ** 2).max(axis=1)) * (-flexibility).clip(0.5, 2)
        return np.column_stack([
            amplitudes / (2 * np.pi * self._centre) ** 2,
            np.where(self._whole[chosen] & (power > 1e-100), misfits, 1.0),
            self._centre * np.sqrt(_stiffness(slopes[:, :, 0])),
            shapes,
            abs(scatter) / (freedom * flexibility**2)[:, None],
        ]), usual  # fmt: skip

    def _filtered(self, rows: Floats, orders: list[int]) -> tuple[Floats, float]:
        band = CausalBand.of(rows, self._motions.sample_rate, BAND[0] * self._centre, BAND[1] * self._centre)
        return band.derivative(np.array(orders)[:, None], self._centre), band.sample_rate

    def _windows(self, signals: Floats, chosen: Booleans | slice) -> Floats:
        length = round(WINDOW * self._cycle)
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(signals, ((0, 0), (length, 0))), length, axis=1)
        return windows.swapaxes(0, 1)[self._ends[chosen]]

    def _freedom(self, windows: Floats) -> Floats:
        """A band holds about two independent values a cycle, and motion that grows fast has few cycles that count."""
        energy = windows[:, 0] ** 2 + windows[:, 1] ** 2
        cycles = energy.sum(axis=1) ** 2 / ((energy**2).sum(axis=1) + 1e-200) / self._cycle
        return np.maximum(2 * cycles - 2, LEAST_FREEDOM)


def _regressed(products: Floats, count: int) -> tuple[Floats, Floats]:
    """From each window's products of signals: the slopes of the rest on the first `count`, and their residuals'."""
    normal = products[:, :count, :count]
    slopes = np.linalg.solve(normal + np.eye(count) * (1e-9 * normal + 1e-200), products[:, :count, count:])
    return slopes, products[:, count:, count:] - products[:, count:, :count] @ slopes


def _without_nuisance(
    slopes: Floats, left: Floats, count: int, power: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Take the first `count` signals out of the rest, by factors that all windows share (Frisch & Waugh 1933)."""
    outputs = left.shape[1] - count
    mixing = np.vstack([np.zeros((count, outputs)), np.eye(outputs)])
    for _ in range(3):
        misfits = (mixing * (left @ mixing)).sum(axis=1) / power[:, None]
        # Windows that fit badly, as while the building yields, count for less.
        trust = weights[:, None] / (misfits + 1e-3 * np.median(slopes[:, 0, count:] ** 2, axis=0) + 1e-12)
        pooled = np.tensordot(trust.T, left[:, :count], 1)
        crossed = pooled[np.arange(outputs), :, count + np.arange(outputs), None]
        mixing[:count] = -np.linalg.solve(pooled[..., :count] + RIDGE * np.eye(count), crossed)[..., 0].T
    return slopes @ mixing, mixing.T @ left @ mixing


def _stiffness(flexibility: Floats) -> Floats:
    """The real part of the inverse of each window's flexibility, given in phase with the shear and with its rate."""
    return (-flexibility[:, 0] / ((flexibility**2).sum(axis=1) + 1e-200)).clip(1e-3)
