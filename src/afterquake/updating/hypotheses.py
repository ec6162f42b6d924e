"""Rival explanations of a linear problem, each with its probability.

The unknowns measure the candidates' losses.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import log_ndtr

from afterquake.core.arrays import Floats, Integers
from afterquake.updating.candidates import Candidates
from afterquake.updating.change import Regression

LOG_LOSS_SD = 0.5  # of the half-normal prior on a damaged part
ONE_MORE = 0.5  # the prior odds of one more piece of damage
MOST_PIECES = 8
NEGLIGIBLE, WORTH_VISITING = 9.0, 4.0  # log odds below the best
MOST_VISITED, MOST_ADDED, MOST_KEPT = 6, 40, 150
WIDESPREAD_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Hypothesis:
    pieces: Integers  # the candidates that it takes as damaged
    log_odds: float  # against no damage
    regression: Regression
    prior_sds: Floats | float
    widespread: bool = False

    @cached_property
    def covariance(self) -> Floats:
        columns = self.regression.columns[self.pieces]
        return np.linalg.inv(columns @ columns.T + np.eye(len(columns)) / self.prior_sds**2)

    @cached_property
    def mean(self) -> Floats:
        return self.covariance @ self.regression.gradient[self.pieces]

    def log_losses(self, candidates: Candidates) -> Floats:
        return candidates.parts[:, self.pieces] @ candidates.log_losses(self.mean, self.pieces)

    def spread_out(self, size: int) -> Floats:
        """Its best values, among zeros for all the other unknowns."""
        values = np.zeros(size)
        values[self.pieces] = self.mean if self.widespread else np.maximum(self.mean, 0)
        return values


def weigh_hypotheses(
    regression: Regression,
    shares: Floats,
    start: tuple[int, ...] = (),
    size: float = LOG_LOSS_SD,
    limits: Floats | float = np.inf,
) -> list[Hypothesis]:
    """Every sparse explanation worth keeping, the best first: a search by adding, dropping and swapping pieces.

    A piece's unknown has a half-normal prior with the standard deviation `size`, and hardly passes its limit.
    """
    odds: dict[tuple[int, ...], float] = {}
    grown: set[tuple[int, ...]] = set()
    waiting, best, limits = {(), start}, -np.inf, np.broadcast_to(limits, len(shares))
    for _ in range(2 * MOST_PIECES):
        for _, bases in groupby(sorted(waiting, key=lambda base: (-len(base), base)), len):
            odds |= _with_one_more(np.array(list(bases), int), regression, shares, size, limits, best - NEGLIGIBLE)
            best = max(odds.values())
        grown |= waiting
        ranked = sorted(odds, key=odds.__getitem__, reverse=True)
        leaders = [pieces for pieces in ranked[:MOST_VISITED] if odds[pieces] > best - WORTH_VISITING]
        waiting = {fewer for pieces in leaders for fewer in combinations(pieces, len(pieces) - 1)}
        waiting = (waiting | {pieces for pieces in leaders if len(pieces) < MOST_PIECES}) - grown
        if not waiting or best < -1:
            break
    kept = [pieces for pieces in ranked[:MOST_KEPT] if odds[pieces] > best - NEGLIGIBLE]
    return [Hypothesis(np.array(pieces), odds[pieces], regression, size) for pieces in kept]


def best_alone(
    regression: Regression, shares: Floats, size: float = LOG_LOSS_SD, limits: Floats | float = np.inf
) -> Hypothesis:
    """The best explanation by one piece."""
    odds = _with_one_more(
        np.zeros((1, 0), int), regression, shares, size, np.broadcast_to(limits, len(shares)), -np.inf
    )
    pieces = max(odds, key=odds.__getitem__)
    return Hypothesis(np.array(pieces), odds[pieces], regression, size)


def _with_one_more(
    bases: Integers, regression: Regression, shares: Floats, size: float, limits: Floats, least: float
) -> dict[tuple[int, ...], float]:
    """The log odds of each base (a row), and of it plus each other candidate: at once, through the Schur complement.

    Sets whose odds are below `least`, or far below the best, are left out.
    """
    (count, length), gradient = bases.shape, regression.gradient
    pieces, where = np.unique(bases, return_inverse=True)
    rows, each = regression.overlaps(pieces)[where.reshape(bases.shape)], np.arange(count)[:, None]
    inverse = np.linalg.inv(np.take_along_axis(rows, bases[:, None], 2) + np.eye(length) / size**2)
    sharing, base_mean = inverse @ rows, np.vecdot(inverse, gradient[bases][:, None])
    variances = inverse.diagonal(0, 1, 2)
    # A piece's prior: the odds of one more, the orders it could come in, its share, and its size being positive.
    prices, log_shares = np.log(np.arange(1, length + 2) * ONE_MORE * 2 / size), np.log(shares)
    base_odds = (np.vecdot(base_mean, gradient[bases]) + np.linalg.slogdet(inverse)[1]) / 2 + log_shares[bases].sum(1)
    base_odds += prices[:-1].sum() + np.log((1 - ONE_MORE) / ONE_MORE)
    base_odds -= (np.maximum(base_mean - limits[bases], 0) ** 2 / variances).sum(1) / 2

    own = np.maximum(regression.strengths - (rows * sharing).sum(1), 0) + size**-2
    mean = (gradient - (base_mean[:, None] @ rows)[:, 0]) / own
    odds = ((mean * abs(mean) - np.maximum(mean - limits, 0) ** 2) * own - np.log(own)) / 2 + log_shares
    odds[each, bases] = -np.inf
    added = np.argpartition(-odds, min(MOST_ADDED, len(shares)) - 1)[:, :MOST_ADDED]
    own, mean, sharing = own[each, added], mean[each, added], sharing[each, :, added]
    others = (base_mean[:, None] - sharing * mean[..., None]) / np.sqrt(
        variances[:, None] + sharing**2 / own[..., None]
    )
    odds = odds[each, added] + base_odds[:, None] + prices[-1] + np.minimum(mean, 0) ** 2 * own
    odds += log_ndtr(mean * np.sqrt(own)) + log_ndtr(others).sum(2)
    base, column = np.nonzero(odds > max(least, odds.max() - NEGLIGIBLE))
    sets = np.sort(np.column_stack([bases[base], added[base, column]]))
    found = dict(zip(map(tuple, sets.tolist()), odds[base, column].tolist(), strict=True))
    if length:
        base_odds += log_ndtr(base_mean / np.sqrt(variances)).sum(1)
        found.update(zip(map(tuple, bases.tolist()), base_odds.tolist(), strict=True))
    return found


def widespread_hypotheses(regression: Regression, candidates: Candidates) -> list[Hypothesis]:
    """Every part has lost something of its own: along one direction, or in the whole building."""
    pieces = np.flatnonzero(candidates.spread_sds)
    columns, along = regression.columns[pieces], candidates.directions[pieces]
    gram, directions = columns @ columns.T, np.unique(along[along != ""])
    scopes = [np.flatnonzero(along == each) for each in directions if len(directions) > 1]
    found = [_widespread(regression, candidates, pieces[scope], gram[scope][:, scope]) for scope in scopes]
    return [*found, _widespread(regression, candidates, pieces, gram)]


def _widespread(regression: Regression, candidates: Candidates, pieces: Integers, gram: Floats) -> Hypothesis:
    sds, parts, gradient = candidates.spread_sds[pieces], candidates.parts, regression.gradient[pieces]
    factor = cho_factor(gram + np.diag(sds**-2.0), check_finite=False)
    total = candidates.sizes[pieces]
    mean, by_total = cho_solve(factor, np.column_stack([gradient, total]), check_finite=False).T
    # Gains of stiffness are not damage, so the losses must add up to a clear one.
    losses = parts @ np.bincount(pieces, mean, parts.shape[1])
    lost = log_ndtr(total @ mean / np.sqrt(total @ by_total) - 2)
    mostly_losses = -np.minimum(losses, 0).sum() < 0.5 * np.maximum(losses, 0).sum()
    fit = mean @ gradient / 2 - np.log(factor[0].diagonal() * sds).sum()
    odds = fit + lost + np.log(2 * WIDESPREAD_SHARE) if mostly_losses else -np.inf
    return Hypothesis(pieces, float(odds), regression, sds, widespread=True)
