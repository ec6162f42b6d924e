"""Which few parts explain a change of modes?

The measured change is set against the model's change, which cancels most of the model's error. The problem is
linearised about the best explanation so far, solved, and linearised again until that explanation stands still.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Floats, Strings
from afterquake.core.model import UpdatedModel
from afterquake.updating.candidates import Candidates, candidates_of
from afterquake.updating.change import Change, LinearProblem, by_gain
from afterquake.updating.hypotheses import Hypothesis, weigh_hypotheses, widespread_hypothesis
from afterquake.updating.nuisance_causes import Judgement, weigh_nuisance
from afterquake.updating.sensitivity import Solution, pair, unit_rows

MOST_ROUNDS = 8
SETTLED, SLIGHT = 0.03, 0.05  # log losses
LARGEST_LOG_LOSS = 4.0
MASS_MARGIN = 10.0  # log likelihood
WORTH_REFINING = 2.0  # log odds
# No redrawing of a model covers what its kind cannot represent: allow these shares of the predicted change.
SIZE_ERROR, PATTERN_ERROR = 0.015, 0.02


@dataclass(frozen=True, eq=False)
class Explanation:
    candidates: Candidates
    hypotheses: list[Hypothesis]  # the best first
    gram: Floats
    gradient: Floats
    misfit: float  # of the typical mode under the best explanation; near 1 when that explains the change
    judgement: Judgement
    loaded_floor: int | None = None  # a floor whose change of mass explains the change better than any damage

    @property
    def damage_odds(self) -> float:
        return self.judgement.damage_odds

    @property
    def sparse(self) -> Hypothesis:
        return next(hypothesis for hypothesis in self.hypotheses if not hypothesis.widespread)


class Solver:
    """What does not depend on the record: the updated model, solved intact."""

    def __init__(self, updated: UpdatedModel) -> None:
        self.updated = updated
        self.labels = np.array(updated.labels)
        self.candidates = candidates_of(updated.model)
        self.intact = Solution.of(updated.model)

    def explain(self, change: Change, labels: Strings, refine: bool = True) -> Explanation:
        losses: Floats = np.zeros(len(self.candidates.shares))
        weights: Floats = np.ones(len(labels))
        model_error: Floats = np.zeros((*change.now.shape, 0))
        problem = self._linearised(change, labels, losses, model_error)
        explanation, weights = self._solved(problem, change, weights, losses, ())
        first = explanation
        if first.damage_odds < WORTH_REFINING or not refine:
            return first
        floor = self._loaded_floor(problem, change, labels, weights, first)
        redrawn_at: Floats = np.zeros(len(self.updated.model.parts))
        # What a linear problem misses looks like widespread damage, so the sparse explanation is settled first.
        for sparse_only in (True, False):
            for _ in range(MOST_ROUNDS):
                best = explanation.sparse if sparse_only else explanation.hypotheses[0]
                target = best.spread_out(len(losses))
                step = self.candidates.parts @ (target - losses)
                if losses.any() and abs(step).max() < SETTLED:
                    break
                losses = losses + (target - losses) / max(1, abs(step).max() / 0.7)
                part_losses = self._part_losses(losses)
                if abs(part_losses - redrawn_at).max() > 0.5 * part_losses.max():
                    redrawn_at, model_error = part_losses, self._model_error(change, labels, part_losses)
                problem = self._linearised(change, labels, losses, model_error)
                start = tuple(explanation.sparse.pieces.tolist())
                explanation, weights = self._solved(problem, change, weights, losses, start)
        # Far from the intact building the linear problem says little about it, so the first odds stand.
        judgement = replace(explanation.judgement, damage_odds=first.damage_odds)
        # Heavy damage in one place fits badly when linearised, but well by now.
        best = explanation.hypotheses[0]
        plain = explanation.misfit < 2 and not best.widespread and (best.mean > SLIGHT).sum() <= 2
        return replace(explanation, judgement=judgement, loaded_floor=None if plain else floor)

    def allowing(self, change: Change, labels: Strings, stiffened: list[int]) -> Change:
        """The change, with these candidates' stiffness free to have taken any value."""
        slopes = self.intact.by_stiffness(self.intact.at(labels), change.healthy[:, 1:], change.used)
        return replace(
            change, variation=np.concatenate([change.variation, slopes @ self.candidates.parts[:, stiffened]], 2)
        )

    def information(self, change: Change, labels: Strings) -> Floats:
        """The Gram matrix of the candidates and then the gains, about the intact building."""
        size = len(self.candidates.shares)
        problem = self._linearised(change, labels, np.zeros(size), np.zeros((*change.now.shape, 0)))
        return problem.normal_equations(np.ones(len(labels)))[0]

    def _loaded_floor(
        self, problem: LinearProblem, change: Change, labels: Strings, weights: Floats, damage: Explanation
    ) -> int | None:
        floors = np.unique(self.intact.model.floors)
        by_mass = self.intact.by_mass(self.intact.at(labels), change.healthy[:, 1:], change.used)
        slopes = change.whitener @ by_mass @ (self.intact.model.floors[:, None] == floors)
        gram, gradient, _ = replace(problem, slopes=slopes).normal_equations(weights)
        # The gain in likelihood, counted alike for both.
        gains = gradient**2 / np.maximum(gram.diagonal(), 1e-12) / 2
        best = damage.hypotheses[0]
        rival = best.mean @ damage.gradient[best.pieces] / 2 if not best.widespread else best.log_odds
        return int(floors[gains.argmax()]) if gains.max() > 1.05 * rival + MASS_MARGIN else None

    def _part_losses(self, losses: Floats) -> Floats:
        return np.clip(self.candidates.parts @ losses, -1, LARGEST_LOG_LOSS)

    def _linearised(self, change: Change, labels: Strings, losses: Floats, model_error: Floats) -> LinearProblem:
        """The unknowns are the candidates' log losses, then the sensors' log gains."""
        used, intact = change.used, self.intact
        before = intact.table(intact.at(labels), change.healthy[:, 1:], used)
        sought = before + change.now - change.healthy
        solution = Solution.of(intact.model.scaled(np.exp(-self._part_losses(losses)))) if losses.any() else intact
        # Heavy damage can give a mode the look of its neighbour, and the tracker follows looks.
        loyalty = 0.15 if losses.any() else 0.5
        modes = pair(solution.mismatch(sought, used) + loyalty * (solution.labels != labels[:, None]))
        predicted = change.healthy + solution.table(modes, sought[:, 1:], used) - before
        predicted[:, 1:] = unit_rows(predicted[:, 1:])
        by_loss = -solution.by_stiffness(modes, sought[:, 1:], used) @ self.candidates.parts
        data = change.whitener @ (change.now - predicted + by_loss @ losses)[:, :, None]
        slopes = change.whitener @ np.concatenate([by_loss, by_gain(predicted)], 2)
        return LinearProblem(
            data[:, :, 0], slopes, change.whitener @ np.concatenate([change.variation, model_error], 2)
        )

    def _solved(
        self, problem: LinearProblem, change: Change, weights: Floats, losses: Floats, start: tuple[int, ...]
    ) -> tuple[Explanation, Floats]:
        """Solve, giving less weight to each mode that the best explanation leaves unexplained."""
        dofs, size = change.dofs, len(losses)
        inexact = 1 + PATTERN_ERROR**2 * ((problem.slopes[:, :, :size] @ losses) ** 2).sum(1) / dofs
        for _ in range(2 if losses.any() else 3):
            gram, gradient, explained = problem.normal_equations(np.minimum(weights, 1 / inexact))
            damage = gram[:size, :size], gradient[:size]
            sparse = weigh_hypotheses(*damage, self.candidates.shares, start)
            hypotheses = sorted(
                [*sparse, widespread_hypothesis(*damage, self.candidates)], key=lambda each: -each.log_odds
            )
            odds = float(np.logaddexp.reduce([hypothesis.log_odds for hypothesis in hypotheses]))
            # Widespread damage can mimic almost anything, so it must not vouch for a mode.
            judgement = weigh_nuisance(gram, gradient, self.candidates, sparse[0], odds)
            misfits = problem.misfits(judgement.values, explained) / dofs
            before, weights = weights, 1 / np.maximum(1, misfits / (1 + np.sqrt(2 / dofs)))
            if (abs(np.log(np.minimum(weights, 1 / inexact) / np.minimum(before, 1 / inexact))) < 0.5).all():
                break
        if hypotheses[0].widespread and judgement.gain is None and judgement.stiffened is None:
            misfits = problem.misfits(hypotheses[0].spread_out(len(gradient)), explained) / dofs
        misfit = float(np.median(misfits / inexact))
        return Explanation(self.candidates, hypotheses, *damage, misfit, judgement), weights

    @cached_property
    def _redrawn(self) -> list[Solution]:
        return [Solution.of(self.updated.drawn(index)) for index in range(len(self.updated.draws))]

    def _model_error(self, change: Change, labels: Strings, part_losses: Floats) -> Floats:
        """How the predicted change scatters over other models that fit the healthy modes as well."""
        changes = []
        for intact in (self.intact, *self._redrawn):
            damaged = Solution.of(intact.model.scaled(np.exp(-part_losses)))
            before = intact.table(intact.at(labels), change.healthy[:, 1:], change.used)
            changes.append(damaged.table(damaged.at(labels), before[:, 1:], change.used) - before)
        scatter = (np.array(changes[1:]) - changes[0]) / np.sqrt(len(self._redrawn))
        return np.concatenate([scatter, SIZE_ERROR * changes[0][None]]).transpose(1, 2, 0)
