"""A chart's axis: its range, and ticks at round values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import ArrayLike

from afterquake.core.arrays import Floats

MOST_TICKS = 6  # as many as fit across a phone
MINUTE, HOUR, DAY = 60, 3600, 86400
CLOCK_STEPS = (1, 5, 15, 30, *(n * MINUTE for n in (1, 2, 5, 10, 15, 30)), *(n * HOUR for n in (1, 2, 3, 6, 12)))


@dataclass(frozen=True)
class Axis:
    label: str = ""
    log: bool = False
    limits: tuple[float | None, float | None] = (None, None)  # None is taken from the data
    percent: bool = False  # the values are fractions
    dates: bool = False  # the values are POSIX seconds, shown in UTC
    ticks: Mapping[float, str] | None = None


class Scale:
    """An axis fitted to the values that it has to show."""

    def __init__(self, axis: Axis, values: Floats) -> None:
        self.axis = axis
        shown = self._straight(values)
        shown = shown[np.isfinite(shown)] if np.isfinite(shown).any() else np.array([0.0, 1.0])
        fixed = [None if limit is None else float(self._straight(limit)) for limit in axis.limits]
        low = shown.min() if fixed[0] is None else fixed[0]
        high = shown.max() if fixed[1] is None else fixed[1]
        margin = 0.04 * (high - low) if high > low else MINUTE if axis.dates else 0.1 * abs(low) or 1.0
        self.low = float(low if fixed[0] is not None and high >= low else min(low, high) - margin)
        self.high = float(high if fixed[1] is not None and high > low else max(low, high) + margin)

    def share(self, values: ArrayLike) -> Floats:
        """How far along the axis, from 0 to 1; NaN for what cannot be drawn."""
        straight = self._straight(values)
        return np.where(np.isfinite(straight), (straight - self.low) / (self.high - self.low), np.nan)

    def ticks(self) -> list[tuple[float, str]]:
        """Each tick's share of the axis, and its text."""
        axis = self.axis
        if axis.ticks is not None:
            named = dict(axis.ticks)
        elif axis.dates:
            named = _dates(self.low, self.high)
        else:
            values = _decades(self.low, self.high) if axis.log else _multiples(self.low, self.high)
            named = {value: f"{100 * value:.6g}%" if axis.percent else _number(value) for value in values}
        placed = zip(self.share(list(named)).tolist(), named.values(), strict=True)
        return [(share, text) for share, text in placed if -1e-9 <= share <= 1 + 1e-9]

    def _straight(self, values: ArrayLike) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log10(np.asarray(values, float)) if self.axis.log else np.asarray(values, float)


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is no less than `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _number(value: float) -> str:
    digits, _, power = f"{value:.6g}".replace("-", "\N{MINUS SIGN}").partition("e")
    if not power:
        return digits
    raised = str(int(power.replace("\N{MINUS SIGN}", "-"))).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"10{raised}" if digits == "1" else f"{digits}·10{raised}"


def _multiples(low: float, high: float, step: float | None = None) -> list[float]:
    step = step or round_step((high - low) / MOST_TICKS)
    return [count * step for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _decades(low: float, high: float) -> list[float]:
    if high - low < 0.8:
        return _multiples(10**low, 10**high)
    if high - low < 2.4:
        return [factor * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for factor in (1, 2, 5)]
    return [10.0**power for power in _multiples(low, high, math.ceil((high - low) / MOST_TICKS))]


def _dates(low: float, high: float) -> dict[float, str]:
    least = (high - low) / 4
    step = next((step for step in CLOCK_STEPS if step >= least), None) or DAY * round_step(max(1, least / DAY))
    form = "%H:%M:%S" if step < MINUTE else "%H:%M" if step < 6 * HOUR else "%d %b %H:%M" if step < DAY else "%d %b %y"
    epoch = datetime.fromtimestamp(0, UTC)  # Windows has no timestamps before it
    return {value: (epoch + timedelta(seconds=value)).strftime(form) for value in _multiples(low, high, step)}
