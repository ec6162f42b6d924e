"""Which few parts explain a change of modes?

The measured change is set against the model's change, which cancels most of the model's error. The problem is
linearised about the best explanation so far, solved, and linearised again until that explanation stands still.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Strings
from afterquake.core.model import UpdatedModel
from afterquake.structure.priors import groups
from afterquake.updating.candidates import LARGEST_LOG_LOSS, Candidates, candidates_of, refined
from afterquake.updating.change import Change, LinearProblem, Regression
from afterquake.updating.hypotheses import (
    LOG_LOSS_SD,
    MOST_PIECES,
    Hypothesis,
    best_alone,
    weigh_hypotheses,
    widespread_hypotheses,
)
from afterquake.updating.model_errors import ModelErrors, apart_from_size, errors_of
from afterquake.updating.nuisance_causes import Judgement, weigh_nuisance
from afterquake.updating.sensitivity import Solution, by_gain, pair, unit_rows

MOST_ROUNDS = 8
SETTLED, LONGEST_STEP = 0.08, 0.8  # log loss
MASS_SD, MASS_SHARE, MASS_MARGIN = 0.2, 0.02, 3.0
WORTH_REFINING = 2.0  # log odds


@dataclass(frozen=True, eq=False)
class Explanation:
    candidates: Candidates
    hypotheses: list[Hypothesis]  # the best first
    regression: Regression  # on the candidates' unknowns
    misfit: float  # of the typical mode under the best explanation; near 1 when that explains the change
    judgement: Judgement
    support: Floats  # from each mode: how much better that explanation fits it than no change does
    size_error: float  # of each piece, as a share of it, over the posterior's draws
    errors: ModelErrors
    unrefined: Regression  # about the intact building, on the candidates' unknowns and then the gains
    loaded_floor: int | None = None  # a floor whose change of mass explains the change better than any damage

    @property
    def damage_odds(self) -> float:
        return self.judgement.damage_odds

    @property
    def sparse(self) -> Hypothesis:
        return next(hypothesis for hypothesis in self.hypotheses if not hypothesis.widespread)


Round = tuple[Explanation, LinearProblem, Floats]  # with the modes' weights


class Solver:
    """What does not depend on the record: one peak of the posterior, solved intact."""

    def __init__(self, updated: UpdatedModel) -> None:
        self.updated = updated
        self.labels = np.array(updated.labels)
        self.candidates = candidates_of(updated.model)
        self.intact = Solution.of(updated.model)
        self._errors = errors_of(updated)

    def explain(self, change: Change, labels: Strings, refine: bool = True) -> Explanation:
        """`labels` are the model's own for the rows of `change`. Only the odds of damage need no refining."""
        problem, losses = self._about_intact(change, labels), np.zeros(len(self.candidates.shares))
        first, weights = self._solved(problem, change, np.ones(len(labels)), self.candidates, losses, ())
        if first.damage_odds < WORTH_REFINING or not refine:
            return first
        change = self._errors.unsure_of_mixing(change, self.intact, labels, self.labels)
        explanation, problem, weights = self._refined(change, labels, first.regression, weights)
        # Far from the intact building the linear problem says little about it, so the first odds stand.
        judgement = replace(explanation.judgement, damage_odds=first.damage_odds)
        floor = self._loaded_floor(problem, change, labels, weights, explanation)
        return replace(
            explanation, judgement=judgement, support=first.support, unrefined=first.unrefined, loaded_floor=floor
        )

    def explain_as_damage(self, change: Change, labels: Strings) -> Explanation:
        """The same for a change that another peak has found to be damage, which spares the first search."""
        change = self._errors.unsure_of_mixing(change, self.intact, labels, self.labels)
        regression = self.regression(change, labels).of(slice(len(self.candidates.shares)))
        return self._refined(change, labels, regression, np.ones(len(labels)))[0]

    def allowing(self, change: Change, labels: Strings, stiffened: list[int]) -> Change:
        """The change, with these candidates' stiffness free to have taken any value."""
        slopes = self.intact.by_stiffness(self.intact.at(labels), change.healthy[:, 1:], change.used)
        return replace(
            change, variation=np.concatenate([change.variation, slopes @ self.candidates.parts[:, stiffened]], 2)
        )

    def isolator_slopes(self, labels: Strings, like: Floats, used: Booleans) -> Floats:
        """The table's derivatives by the log stiffness of the isolators, as one column for each direction."""
        parts = self.updated.model.parts
        isolators = groups([part.direction for part in parts]) * [[part.kind == "isolator"] for part in parts]
        return self.intact.by_stiffness(self.intact.at(labels), like, used) @ isolators

    def regression(self, change: Change, labels: Strings) -> Regression:
        """An explanation's `unrefined`, with every mode at its full weight."""
        return self._about_intact(change, labels).reduced(np.ones(len(labels)))[0]

    @cached_property
    def _bent(self) -> Candidates:
        return refined(self.candidates, self.intact, self.intact.at(self.labels[self.labels != ""]))

    def _refined(self, change: Change, labels: Strings, regression: Regression, weights: Floats) -> Round:
        """From the regression about the intact building.

        What a linear problem misses looks like more pieces, or like widespread damage. So the best single piece is
        followed to its full size first, and then the sparse explanation is settled.
        """
        unchanged = self.intact.by_parameters(self.intact.at(labels), change.healthy[:, 1:], change.used)
        candidates, losses = self._bent, np.zeros(len(self.candidates.shares))
        best, alone = best_alone(regression, candidates.shares), True
        rounds: list[Round] = []
        for sparse_only in (True, False):
            tried: list[tuple[int, ...]] = []
            for _ in range(MOST_ROUNDS):
                target = candidates.log_losses(best.spread_out(len(losses)))
                step, pieces = abs(candidates.parts @ (target - losses)).max(), tuple(best.pieces.tolist())
                if step < SETTLED and not alone:
                    break
                if pieces in tried and pieces != tried[-1]:
                    # Rivals are taking turns. The round with most evidence left had the fewest errors to hide in.
                    rounds.append(max(rounds[-2:], key=lambda each: each[0].hypotheses[0].log_odds))
                    break
                tried.append(pieces)
                losses, alone = losses + (target - losses) / max(1, step / LONGEST_STEP), alone and step > LONGEST_STEP
                candidates = self.candidates if best.widespread else self._bent
                problem = self._about_damaged(change, labels, candidates, losses, unchanged)
                start = tuple((rounds[-1][0].sparse if rounds else best).pieces.tolist())
                explanation, weights = self._solved(problem, change, weights, candidates, losses, start)
                rounds.append((explanation, problem, weights))
                best = explanation.sparse if sparse_only else explanation.hypotheses[0]
                if alone:
                    best = best_alone(
                        explanation.regression, candidates.shares, float(np.max(best.prior_sds)), candidates.limits
                    )
            explanation, _, weights = rounds[-1]
            best, alone = explanation.hypotheses[0], False
            if not best.widespread:
                break
        return rounds[-1]

    def _loaded_floor(
        self, problem: LinearProblem, change: Change, labels: Strings, weights: Floats, damage: Explanation
    ) -> int | None:
        """A change of one floor's mass is weighed as a piece of damage is, with the same errors of the model."""
        floors = np.unique(self.intact.model.floors[self.intact.model.floors > 0])
        by_mass = self.intact.by_mass(self.intact.at(labels), change.healthy[:, 1:], change.used)
        slopes = change.whitened(by_mass @ (self.intact.model.floors[:, None] == floors))
        regression = replace(problem, slopes=slopes).reduced(weights)[0]
        gradient, precision = regression.gradient, regression.strengths + MASS_SD**-2
        odds = (gradient**2 / precision - np.log(precision * MASS_SD**2)) / 2 + np.log(MASS_SHARE / len(floors))
        return int(floors[odds.argmax()]) if odds.max() > damage.hypotheses[0].log_odds + MASS_MARGIN else None

    def _about_intact(self, change: Change, labels: Strings) -> LinearProblem:
        """The unknowns are the candidates', then the sensors' log gains."""
        by_stiffness = self.intact.by_stiffness(self.intact.at(labels), change.healthy[:, 1:], change.used)
        slopes = np.vstack(
            [self.candidates.summed(change.whitened(-by_stiffness)), change.whitened(by_gain(change.healthy))]
        )
        return LinearProblem(change.whitened((change.now - change.healthy)[:, :, None])[0], slopes, change.causes)

    def _about_damaged(
        self, change: Change, labels: Strings, candidates: Candidates, losses: Floats, unchanged: Floats
    ) -> LinearProblem:
        """The same, about the candidates' log `losses`. `unchanged` is the intact model's `by_parameters`."""
        used, intact = change.used, self.intact
        part_losses = np.clip(candidates.parts @ losses, -1, LARGEST_LOG_LOSS)
        before = intact.table(intact.at(labels), change.healthy[:, 1:], used)
        sought = before + change.now - change.healthy
        solution = Solution.of(intact.model.scaled(np.exp(-part_losses)))
        # Heavy damage can give a mode the look of its neighbour, and the tracker follows looks.
        modes = pair(solution.mismatch(sought, used) + 0.15 * (solution.labels != labels[:, None]))
        predicted = change.healthy + solution.table(modes, sought[:, 1:], used) - before
        predicted[:, 1:] = unit_rows(predicted[:, 1:])
        by_parameters = solution.by_parameters(modes, sought[:, 1:], used)
        by_part = change.whitened(-by_parameters[:, :, : len(part_losses)])
        # A part that has lost stiffness already loses less of its logarithm for the same unknown.
        hit, unknowns = np.flatnonzero(part_losses), candidates.unknowns(losses)
        lessened = candidates.parts[hit] * np.expm1(-np.outer(part_losses[hit], candidates.bends))
        by_loss = candidates.summed(by_part) + lessened.T @ by_part[hit]
        data = change.whitened((change.now - predicted)[:, :, None])[0] + unknowns @ by_loss

        # How the predicted change scatters over other models that fit the healthy modes as well.
        draws = self.updated.draws.T * self._errors.widening / np.sqrt(len(self.updated.draws))
        scatter = change.whitened(np.tensordot(by_parameters - unchanged, draws, 1))
        sds = self._errors.beside(
            intact.model, candidates.parts @ (losses * (candidates.bends != 0) * ~candidates.whole)
        )
        pieces = np.flatnonzero(unknowns)
        own = by_loss[pieces] * unknowns[pieces, None]
        errors, size_error = apart_from_size(
            np.vstack([scatter, by_part[sds != 0] * sds[sds != 0, None]]),
            own if len(pieces) <= 2 * MOST_PIECES else own.sum(0, keepdims=True),
        )
        slopes = np.vstack([by_loss, change.whitened(by_gain(predicted))])
        return LinearProblem(data, slopes, np.vstack([change.causes, errors]), size_error)

    def _solved(
        self,
        problem: LinearProblem,
        change: Change,
        weights: Floats,
        candidates: Candidates,
        losses: Floats,
        start: tuple[int, ...],
    ) -> tuple[Explanation, Floats]:
        """Solve, giving less weight to each mode that the best explanation leaves unexplained."""
        dofs, size, unknowns = change.dofs, len(losses), candidates.unknowns(losses)
        inexact = self._errors.pattern**2 * ((unknowns @ problem.slopes[:size]) ** 2).reshape(len(dofs), -1).sum(1)
        # Damage that is plainly heavy must not be split into pieces only to keep each one small.
        size_sd = max(LOG_LOSS_SD, unknowns.max())
        for _ in range(2 if losses.any() else 3):
            used = np.minimum(weights, 1 / (1 + inexact))
            regression, misfits_at = problem.reduced(used)
            damage = regression.of(slice(size))
            sparse = weigh_hypotheses(damage, candidates.shares, start, size_sd, candidates.limits)
            hypotheses = sorted([*sparse, *widespread_hypotheses(damage, candidates)], key=lambda each: -each.log_odds)
            odds = float(np.logaddexp.reduce([hypothesis.log_odds for hypothesis in hypotheses]))
            # Widespread damage can mimic almost anything, so it must not vouch for a mode.
            judgement = weigh_nuisance(regression, candidates, sparse[0], odds, size_sd)
            misfits = misfits_at(judgement.values)
            weights = 1 / np.maximum(1, misfits / (dofs + np.sqrt(2 * dofs)))
            if (abs(np.log(np.minimum(weights, 1 / (1 + inexact)) / used)) < 0.5).all():
                break
        if hypotheses[0].widespread and judgement.gain is None and judgement.stiffened is None:
            misfits = misfits_at(hypotheses[0].spread_out(len(problem.slopes)))
        misfit = float(np.median(misfits / (dofs + inexact)))
        support = (misfits_at(0 * judgement.values) - misfits) * used
        return Explanation(
            candidates, hypotheses, damage, misfit, judgement, support, problem.size_error, self._errors, regression
        ), used


# A baseline's checks, and a run of its windows, all ask for the same few.
solver_of = lru_cache(maxsize=4)(Solver)
