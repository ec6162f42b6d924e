"""Which few parts explain a change of modes?

The measured change is set against the model's change, which cancels most of the model's error. The problem is
linearised about the best explanation so far, solved, and linearised again until that explanation stands still.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from afterquake.locate.candidates import Candidates, candidates_of
from afterquake.locate.change import Change, LinearProblem
from afterquake.locate.hypotheses import Hypothesis, weigh_hypotheses
from afterquake.locate.sensitivity import Solution, pair, unit_rows
from afterquake.locate.tuning import TunedModel
from afterquake.nouns.arrays import Floats, Integers

MOST_ROUNDS = 12
LARGEST_LOG_LOSS = 4.0
WORTH_REFINING = 2.0  # log odds
# No redrawing of a model covers what its kind cannot represent: allow these shares of the predicted change.
SIZE_ERROR, PATTERN_ERROR = 0.015, 0.02


@dataclass(frozen=True, eq=False)
class Explanation:
    candidates: Candidates
    hypotheses: list[Hypothesis]  # the best first
    gram: Floats
    pull: Floats
    misfit: float  # of the typical mode under the best explanation; near 1 when that explains the change

    @property
    def log_odds(self) -> float:
        """Of any damage against none."""
        return float(logsumexp([hypothesis.log_odds for hypothesis in self.hypotheses]))


class Solver:
    """What does not depend on the record: the tuned model, solved intact."""

    def __init__(self, tuned: TunedModel) -> None:
        self.tuned = tuned
        self.candidates = candidates_of(tuned.start)
        self.intact = Solution.of(tuned.model)
        self._others: list[Solution] = []

    def explain(self, change: Change, places: Integers, refine: bool = True) -> tuple[Explanation, float]:
        """The explanation, and the log odds that there is damage at all."""
        losses, weights = np.zeros(len(self.candidates.shares)), np.ones(len(places))
        model_error = np.zeros((*change.now.shape, 0))
        problem, _, _ = self._linearised(change, places, losses, model_error)
        explanation, weights = self._solved(problem, change, weights, ())
        evidence = explanation.log_odds
        if evidence < WORTH_REFINING or not refine:
            return explanation, evidence
        redrawn_at = np.zeros(len(self.tuned.start.parts))
        for _ in range(MOST_ROUNDS):
            best = explanation.hypotheses[0]
            target = _spread_out(best, len(losses))
            step = self.candidates.parts @ (target - losses)
            if losses.any() and abs(step).max() < 0.02:
                break
            losses = losses + (target - losses) / max(1, abs(step).max() / 0.7)
            part_losses = self._part_losses(losses)
            if abs(part_losses - redrawn_at).max() > 0.3 * part_losses.max():
                redrawn_at, model_error = part_losses, self._model_error(change, places, part_losses)
            problem, predicted, _ = self._linearised(change, places, losses, model_error)
            start = () if best.widespread else tuple(best.pieces.tolist())
            explanation, weights = self._solved(problem, change, weights, start, predicted)
        return explanation, max(evidence, explanation.log_odds)

    def _part_losses(self, losses: Floats) -> Floats:
        return np.clip(self.candidates.parts @ losses, -1, LARGEST_LOG_LOSS)

    def _linearised(
        self, change: Change, places: Integers, losses: Floats, model_error: Floats
    ) -> tuple[LinearProblem, Floats, Integers]:
        used = change.used
        before = self.intact.table(self.intact.at(places), change.healthy[:, 1:], used)
        sought = before + change.now - change.healthy
        solution = Solution.of(self.intact.model.scaled(np.exp(-self._part_losses(losses)))) if losses.any() else self.intact
        # Heavy damage can give a mode the look of its neighbour, and the tracker follows looks.
        modes = pair(solution.mismatch(sought, used) + (0.15 if losses.any() else 0.5) * (solution.places != places[:, None]))
        predicted = change.healthy + solution.table(modes, sought[:, 1:], used) - before
        predicted[:, 1:] = unit_rows(predicted[:, 1:])
        slopes = -change.whitener @ (solution.by_stiffness(modes, sought[:, 1:], used) @ self.candidates.parts)
        data = (change.whitener @ (change.now - predicted)[:, :, None])[:, :, 0] + slopes @ losses
        causes = change.whitener @ np.concatenate([change.variation, model_error], 2)
        return LinearProblem(data, slopes, causes), slopes @ losses, modes

    def _solved(
        self, problem: LinearProblem, change: Change, weights: Floats, start: tuple[int, ...], predicted: Floats | None = None
    ) -> tuple[Explanation, Floats]:
        """Solve, giving less weight to each mode that the best explanation leaves unexplained."""
        freedoms = change.freedoms
        inexact = 1 + (0 if predicted is None else PATTERN_ERROR**2 * (predicted**2).sum(1) / freedoms)
        for _ in range(3 if predicted is None else 1):
            gram, pull, explained = problem.normal_equations(np.minimum(weights, 1 / inexact))
            hypotheses = weigh_hypotheses(gram, pull, self.candidates, start)
            best = _spread_out(hypotheses[0], len(pull)) * (hypotheses[0].log_odds > 0)
            misfits = problem.misfits(best, explained) / freedoms
            before, weights = weights, 1 / np.maximum(1, misfits / (1 + np.sqrt(2 / freedoms)))
            if (weights > 0.6 * before).all():
                break
        return Explanation(self.candidates, hypotheses, gram, pull, float(np.median(misfits / inexact))), weights

    def _model_error(self, change: Change, places: Integers, part_losses: Floats) -> Floats:
        """How the predicted change scatters over other models that fit the healthy modes as well."""
        if not self._others:
            self._others = [Solution.of(self.tuned.drawn(index)) for index in range(1, len(self.tuned.draws))]
        changes = []
        for intact in (self.intact, *self._others):
            damaged = Solution.of(intact.model.scaled(np.exp(-part_losses)))
            after = damaged.table(damaged.at(places), change.now[:, 1:], change.used)
            changes.append(after - intact.table(intact.at(places), change.healthy[:, 1:], change.used))
        scatter = (np.array(changes[1:]) - changes[0]) / np.sqrt(len(self._others))
        return np.concatenate([scatter, SIZE_ERROR * changes[0][None]]).transpose(1, 2, 0)


def _spread_out(hypothesis: Hypothesis, size: int) -> Floats:
    losses = np.zeros(size)
    losses[hypothesis.pieces] = hypothesis.mean if hypothesis.widespread else np.maximum(hypothesis.mean, 0)
    return losses
