"""The first mode before the strong motion and at the record's end, each pooled from many windows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.shaking import Event
from afterquake.response.first_mode import ModeHistory

FEWEST_WINDOWS = 3
LAST_WINDOWS = 14  # these stand for the end of a record that stops in strong motion
EARLY_SHARE = 0.3  # of the peak sway: later than this, the building may have been harmed
FADED_SHARE = 0.1  # likewise
LEAST_SCATTER = 0.004  # of one window's log frequency, and of each entry of its shape as a share
BRIEF_SD = 0.06  # of the lowest run's drift, in a state of a cycle or so: other modes have no time to average out
SYSTEMATIC = 0.1  # of one window's variance, which no pooling removes
PER_LOG_SWAY = 0.01  # sound buildings' log frequencies differ by about this for each e-fold of amplitude
LIKE_SWAY = 5.0  # a ratio
SHORTEST_STATE = 1.5  # independent windows
SURE_ENOUGH = 0.035  # the standard deviation of a log frequency
DROWNED = 3.0  # a state's standard deviation, over that of the one before
CLEAR_STEP = 4.0  # standard deviations


@dataclass(frozen=True, eq=False)
class State:
    windows: Integers
    sway: float  # metres
    values: Floats  # the log frequency, and then the shape
    sds: Floats

    @classmethod
    def of(cls, history: ModeHistory, windows: Integers, like: float | None = None) -> Self:
        """Weighted medians. Windows whose sway is `like` this one count for more."""
        values, variances = _table(history, windows)
        if like:
            variances = variances + (PER_LOG_SWAY * np.log(history.sways[windows, None] / like) * _scales(values)) ** 2
        weights = history.shares[windows, None] / variances
        middle = _weighted_median(values, weights)
        scatter = np.maximum(
            history.shares[windows].sum() / weights.sum(axis=0),
            1.5 * np.average(abs(values - middle), axis=0, weights=weights) ** 2,
        )
        count = history.shares[windows].sum()
        brief = BRIEF_SD * max(1 - count, 0) * np.append(0, middle[1:] / np.arange(1, len(middle)) ** 2)
        sds = np.sqrt(scatter * (1 / max(count, 1) + SYSTEMATIC) + brief**2)
        return cls(windows, float(_weighted_median(history.sways[windows, None], weights[:, :1])[0]), middle, sds)

    @property
    def frequency(self) -> float:
        return float(np.exp(self.values[0]))

    @property
    def shape(self) -> Floats:
        return self.values[1:]


def last_states(history: ModeHistory, event: Event) -> list[State]:
    """The steady states after the strong motion, in order: the building may recover, or soften again."""
    windows = np.flatnonzero(history.clear)
    windows = windows[history.times[windows] >= min(event.strong_end, history.times[-LAST_WINDOWS:][0])]
    states = []
    while len(windows) >= FEWEST_WINDOWS:
        step = _step(history, windows)
        states.append(State.of(history, windows[: step or None]))
        windows = windows[step or len(windows) :]
    while len(states) > 1 and _adds_nothing(*states[-2:]):
        states.pop()
    # The further the sway has died down, the less softening has yet to pass.
    if states and states[-1].sway > (faded := FADED_SHARE * history.sways.max()):
        last = states[-1].windows
        states[-1] = State.of(history, last, max(faded, history.sways[last].min()))
    return states


def _adds_nothing(earlier: State, later: State) -> bool:
    """A stretch that noise has nearly drowned must not stand for a clear coda, unless its frequency has fallen."""
    fall, sds = earlier.values[0] - later.values[0], (earlier.sds[0], later.sds[0])
    return bool(sds[1] > DROWNED * sds[0] and fall < 2 * np.hypot(*sds))


def first_state(history: ModeHistory, until: float, like: float, uncracked: float, harmless: float) -> State | None:
    """From the quiet start and the first weak cycles `until` this time, preferring those whose sway is `like` this one.

    All windows count until the sway passes `uncracked`. Later ones sharpen the answer but may be softer, so the
    stretch that is surest of a high frequency is kept. If none is sure, any sway up to `harmless` serves. In metres.
    """
    reached = np.maximum.accumulate(history.sways)
    windows = np.flatnonzero(history.clear & (history.times <= until))
    if len(windows) < 2:
        return None
    early = EARLY_SHARE * reached[-1]
    ends = np.searchsorted(reached[windows], [min(uncracked, early), early, min(harmless, 0.99 * reached[-1])]).clip(2)
    states = [
        _alike(history, windows[:end], like) for end in np.unique(np.geomspace(ends[0], ends[1], 6).round().astype(int))
    ]
    # A building does not stiffen as it sways harder: that is another mode, or noise.
    ceilings = np.minimum.accumulate([state.values[0] + 2 * state.sds[0] for state in states])
    states = [state for state, ceiling in zip(states, ceilings, strict=True) if state.values[0] <= ceiling]
    best = max(states, key=lambda state: state.values[0] - 2 * state.sds[0])
    if best.sds[0] > SURE_ENOUGH and ends[2] > ends[1]:
        best = min(best, _alike(history, windows[: ends[2]], like), key=lambda state: state.sds[0])
    return best


def _alike(history: ModeHistory, windows: Integers, like: float) -> State:
    """Without the windows of much less sway, in which a building is stiffer, unless that costs much precision."""
    sways = history.sways[windows]
    strong = windows[sways >= min(like, np.sort(sways)[-2]) / LIKE_SWAY]
    alike, whole = State.of(history, strong, like), State.of(history, windows, like)
    return alike if alike.sds[0] < max(2 * whole.sds[0], PER_LOG_SWAY) else whole


def _step(history: ModeHistory, windows: Integers) -> int:
    """The first window after the clearest step in frequency or shape, or 0 if there is none (a CUSUM test)."""
    values, variances = _table(history, windows)
    # Windows that do not overlap differ by 0.95 standard deviations at the median, whatever steps there are.
    lag = round(1 / history.shares[windows].mean())
    if len(windows) < 2 * SHORTEST_STATE * lag:
        return 0
    differences = abs(values[lag:] - values[:-lag]) / np.sqrt((variances[lag:] + variances[:-lag]) / 2)
    variances = variances * np.maximum(np.median(differences, axis=0) / 0.95, 0.5) ** 2
    weights = history.shares[windows, None] / variances
    totals, sums = np.cumsum([weights, weights * values], axis=1)
    cuts = np.arange(round(SHORTEST_STATE * lag), len(windows) - round(SHORTEST_STATE * lag) + 1)
    before, after = totals[cuts - 1], totals[-1] - totals[cuts - 1]
    steps = (sums[-1] - sums[cuts - 1]) / after - sums[cuts - 1] / before
    scores = abs(steps) / np.sqrt(1 / before + 1 / after)
    if not scores.size or scores.max() < CLEAR_STEP:
        return 0
    cut = int(cuts[scores.max(axis=1).argmax()])
    first, second = State.of(history, windows[:cut]), State.of(history, windows[cut:])
    return cut if (abs(first.values - second.values) > 2 * np.hypot(first.sds, second.sds)).any() else 0


def _table(history: ModeHistory, windows: Integers) -> tuple[Floats, Floats]:
    values = np.column_stack([np.log(history.frequencies[windows]), history.shapes[windows]])
    return values, history.variances[windows] + (LEAST_SCATTER * _scales(values)) ** 2


def _scales(values: Floats) -> Floats:
    """What a share of each column is: the frequency's is a logarithm already."""
    return np.append(1, abs(np.median(values[:, 1:], axis=0)) + 1e-6)


def _weighted_median(values: Floats, weights: Floats) -> Floats:
    """Of each column; between two values where the weights balance there."""
    order = np.argsort(values, axis=0)
    values, weights = (np.take_along_axis(each, order, axis=0).T for each in (values, weights))
    ranks = weights.cumsum(axis=1) - weights / 2
    return np.array([np.interp(w.sum() / 2, rank, v) for v, w, rank in zip(values, weights, ranks, strict=True)])
