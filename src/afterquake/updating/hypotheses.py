"""Rival explanations of a linear problem, each with its probability.

The unknowns measure the candidates' losses.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from heapq import heappop, heappush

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
EXPANSIONS, MOST_ADDED, MOST_KEPT = 10, 40, 150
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
    regression: Regression, shares: Floats, start: tuple[int, ...] = (), size: float = LOG_LOSS_SD
) -> list[Hypothesis]:
    """Every sparse explanation worth keeping, the best first: a search by adding, dropping and swapping pieces.

    A piece's unknown has a half-normal prior with the standard deviation `size`.
    """
    gradient, diagonal = regression.gradient, regression.strengths + size**-2

    @cache
    def precision_row(piece: int) -> Floats:
        row = regression.columns @ regression.columns[piece]
        row[piece] = diagonal[piece]
        return row

    odds: dict[tuple[int, ...], float] = {}
    grown: set[tuple[int, ...]] = set()
    unvisited: list[tuple[float, tuple[int, ...]]] = []  # a heap, the best first
    waiting, best = {(), start}, -np.inf
    for _ in range(EXPANSIONS + MOST_PIECES):
        for base in sorted(waiting - grown):
            rows = np.reshape([precision_row(piece) for piece in base], (len(base), len(gradient)))
            for pieces, found in _with_one_more(base, rows, diagonal, gradient, shares, size).items():
                if pieces not in odds and found > best - NEGLIGIBLE:
                    odds[pieces], best = found, max(best, found)
                    heappush(unvisited, (-found, pieces))
        grown |= waiting
        if not unvisited or -unvisited[0][0] < best - WORTH_VISITING or best < -1:
            break
        fresh = heappop(unvisited)[1]
        waiting = {fresh[:n] + fresh[n + 1 :] for n in range(len(fresh))}
        waiting |= {fresh} if len(fresh) < MOST_PIECES else set()
    kept = sorted((pieces for pieces in odds if odds[pieces] > best - NEGLIGIBLE), key=odds.__getitem__)[::-1][
        :MOST_KEPT
    ]
    return [Hypothesis(np.array(pieces), odds[pieces], regression, size) for pieces in kept]


def _with_one_more(
    base: tuple[int, ...], rows: Floats, diagonal: Floats, gradient: Floats, shares: Floats, size: float
) -> dict[tuple[int, ...], float]:
    """The log odds of `base`, and of `base` plus each other candidate: all at once, through the Schur complement."""
    index = np.array(base, int)
    inverse = np.linalg.inv(rows[:, index])
    sharing, base_mean = inverse @ rows, inverse @ gradient[index]
    # A piece's prior: the odds of one more, the orders it could come in, its share, and its size being positive.
    prices = np.log(np.arange(1, len(base) + 2) * ONE_MORE * 2 / size)
    base_odds = (base_mean @ gradient[index] + np.linalg.slogdet(inverse)[1]) / 2 + np.log(shares[index]).sum()
    base_odds += prices[:-1].sum() + np.log((1 - ONE_MORE) / ONE_MORE)

    own = np.maximum(diagonal - (rows * sharing).sum(0), size**-2)
    mean = (gradient - base_mean @ rows) / own
    odds = base_odds + (mean * abs(mean) * own - np.log(own)) / 2 + prices[-1] + np.log(shares)
    odds[index] = -np.inf
    best = np.argsort(-odds)[: min(MOST_ADDED, len(odds) - len(base))]
    own, mean, sharing = own[best], mean[best], sharing[:, best]
    others = (base_mean[:, None] - sharing * mean) / np.sqrt(inverse.diagonal()[:, None] + sharing**2 / own)
    odds = odds[best] + np.minimum(mean, 0) ** 2 * own + log_ndtr(mean * np.sqrt(own)) + log_ndtr(others).sum(0)
    kept = odds > odds.max(initial=-np.inf) - NEGLIGIBLE
    found = {tuple(sorted((*base, n))): each for n, each in zip(best[kept].tolist(), odds[kept].tolist(), strict=True)}
    if base:
        found[base] = float(base_odds + log_ndtr(base_mean / np.sqrt(inverse.diagonal())).sum())
    return found


def widespread_hypotheses(regression: Regression, candidates: Candidates) -> list[Hypothesis]:
    """Every part has lost something of its own: along one direction, or in the whole building."""
    pieces = np.flatnonzero(candidates.spread_sds)
    columns, along = regression.columns[pieces], candidates.directions[pieces]
    gram, directions = columns @ columns.T, np.unique(along[along != ""])
    scopes = [np.flatnonzero(along == each) for each in directions if len(directions) > 1]
    found = [_widespread(regression, candidates, pieces[scope], gram[scope[:, None], scope]) for scope in scopes]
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
