"""The way from one start to a peak of the posterior, by the steps of Levenberg and Marquardt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.building import Building
from afterquake.core.mode import Mode
from afterquake.core.model import Model, UpdatedModel
from afterquake.structure.imported_priors import IMPORTED
from afterquake.structure.line_kinds import with_kinds
from afterquake.structure.lines import with_sides
from afterquake.structure.prior_root import PriorRoot
from afterquake.structure.priors import prior_causes
from afterquake.updating.measured import Measured
from afterquake.updating.sensitivity import Solution, pair

DRAWS = 32
LOW_ORDERS = 3
LONGEST_STEP = 1.0  # of any parameter, in the prior's standard deviations
SETTLED = 0.5  # the log evidence that one more step promises
PLAINLY_ALIKE, PLAINLY_UNLIKE = 0.15, 0.6
UNPAIRED_FREQUENCY_SD, UNPAIRED_SHAPE_SD = 0.2, 0.4


class Ridge:
    """Regression with a standard normal prior, through the smaller of its two Gram matrices."""

    def __init__(self, design: Floats) -> None:
        design = design.astype(float)
        self.design, self.wide = design, len(design) < design.shape[1]
        self.gram = design @ design.T if self.wide else design.T @ design
        self.factor = self._factor(1.0)

    def solve(self, data: Floats, precision: float = 1.0) -> Floats:
        factor = self.factor if precision == 1 else self._factor(precision)
        return self.design.T @ cho_solve(factor, data) if self.wide else cho_solve(factor, self.design.T @ data)

    def log_determinant(self) -> float:
        return 2 * float(np.log(self.factor[0].diagonal()).sum())

    def _factor(self, precision: float) -> tuple[Floats, bool]:
        shifted = self.gram.T.copy("F")
        shifted[np.diag_indices_from(shifted)] += precision
        return cho_factor(shifted, overwrite_a=True, check_finite=False)


@dataclass(frozen=True, eq=False)
class Point:
    causes: Floats  # in the prior's standard deviations
    solution: Solution
    paired: Integers  # the model's mode for each measured one, or -1
    residual: Floats  # whitened
    ridge: Ridge  # of the whitened slopes
    cost: float  # minus the log evidence, were this the peak
    losses: Floats  # of each paired mode: minus its log likelihood by Student's t, which the steps' weights stand for

    def gain_on(self, other: "Point") -> float:
        """In log posterior, over the modes that both pair. A step aims at that, and not at the evidence."""
        both = (self.paired >= 0) & (other.paired >= 0)
        return float(
            (other.losses - self.losses) @ both + (other.causes @ other.causes - self.causes @ self.causes) / 2
        )


class Search:
    def __init__(
        self,
        model: Model,
        building: Building,
        modes: Sequence[Mode],
        shape_errors: Floats | None,
        form: str = "",
        odds_against: float = 0.0,
        sensors: Booleans | None = None,
    ) -> None:
        """With `sensors`, only those count until `take_in_all_sensors`."""
        self.building, self.form, self.odds_against = building, form, odds_against
        measured = partial(Measured.of, model, building, modes, shape_errors)
        self.whole = measured(np.ones(len(building.sensors), bool))
        self.measured = self.whole if sensors is None else measured(sensors)
        self.model, inertia = self.whole.first_guess(model, building)
        self.root = PriorRoot(self.model, prior_causes(self.model, building, form).values())
        self.causes, self.damping, self.stage = np.zeros(self.root.count), 0.0, (0.0, 0.0, 0.0)
        # The first twisting mode starts in its place, by the one cause that is most like a change of all the inertias.
        by_inertia = self.model.named(self.root.shared)["mass"][self.model.motions == "twist"]
        if inertia and len(by_inertia) and form != IMPORTED:
            cause = (by_inertia.sum(0) / np.linalg.norm(self.root.shared, axis=0)).argmax()
            self.causes[cause] = inertia / by_inertia[:, cause].max()
        self.longest_step = LONGEST_STEP
        self.best: Point

    def step(self, rank: float, by_frequency: float, worst: float) -> bool:
        """Pair the modes up to the order `rank` anew, and take one step. True once it has settled."""
        stage, self.stage = self.stage, (rank, by_frequency, worst)
        point = self._point(self.best.causes if stage != self.stage and self.damping > 2 else self.causes)
        gain = point.gain_on(self.best) if stage == self.stage else np.inf
        self.damping = self.damping / 2 if gain > 0 else 3 * self.damping + 2
        if gain > 0:
            self.best = point
        # A step that went astray is mended if it can be, since the way to the peak is curved.
        point = point if gain > -10 else self.best
        drawn_in = point.causes / (1 + self.damping)
        step = point.ridge.solve(point.residual + point.ridge.design @ drawn_in, 1 + self.damping) - drawn_in
        length = (abs(self.root.changes(step)) / (self.root.sds + 1e-9)).max()
        self.causes = point.causes + step / max(1, length / self.longest_step)
        left, moved = point.residual - point.ridge.design @ step, point.causes + step
        promised = point.residual @ point.residual + point.causes @ point.causes - left @ left - moved @ moved
        return bool(promised / 2 < SETTLED)

    def weigh_anew(self, measured: Measured) -> None:
        """Go on from the best point, with other errors for the same modes."""
        self.measured, self.causes, self.damping, self.stage = measured, self.best.causes, 0.0, (0.0, 0.0, 0.0)

    def take_in_all_sensors(self) -> None:
        """Go on from the best point, with the gains and lever arms of those that were left out fitted to it."""
        fresh, causes = ~self.best.ridge.design.any(0), self.best.causes.copy()
        self.measured = self.whole
        point = self._point(causes)
        causes[fresh] = Ridge(point.ridge.design[:, fresh]).solve(point.residual)
        self.weigh_anew(self.whole)
        self.causes = causes

    def settle(self, steps: int, rank: float, by_frequency: float, worst: float) -> None:
        for _ in range(steps):
            if self.step(rank, by_frequency, worst):
                break

    @property
    def pairs_plainly(self) -> bool:
        """Whether each measured mode is already much like one of the model's, and unlike all its others."""
        mismatch = np.sort(self._solution(self.causes).mismatch(self.measured.table, self.measured.used))
        return bool((mismatch[:, :1] < PLAINLY_ALIKE).all() and (mismatch[:, 1:] > PLAINLY_UNLIKE).all())

    @property
    def misfit(self) -> float:
        best = self.best
        square = (best.residual @ best.residual + best.causes @ best.causes) / max(len(best.residual), 1)
        # A low mode that the model lacks counts against it.
        low = (self.measured.orders <= LOW_ORDERS) & self.measured.used.any(1)
        return float(np.sqrt(square * max(low.sum(), 1) / max((best.paired[low] >= 0).sum(), 1)))

    def peak(self) -> UpdatedModel:
        best, rng = self.best, np.random.default_rng(0)
        # Each draw from the prior is conditioned on the data with noise added (Oliver, He and Reynolds 1996).
        draws = rng.standard_normal((len(best.causes), DRAWS))
        draws -= best.ridge.solve(best.ridge.design @ draws + rng.standard_normal((len(best.residual), DRAWS)))
        labels = tuple(np.where(best.paired >= 0, best.solution.labels[best.paired], "").tolist())
        changes = self.root.changes(draws.T).astype(np.float32)
        model = with_kinds(with_sides(best.solution.model, self.building), self.building, changes)
        return UpdatedModel(model, changes, labels, self.form, misfit=self.misfit)

    def _solution(self, causes: Floats) -> Solution:
        model = self.model.adjusted(self.root.changes(causes))
        return Solution.of(replace(model, sensor_map=model.sensor_map[self.measured.sensors]))

    def _point(self, causes: Floats) -> Point:
        measured, solution = self.measured, self._solution(causes)
        active = measured.orders <= self.stage[0]
        paired = self._paired(solution, active & (measured.used.any(1) | ~measured.used.any()))
        rows, counts = paired >= 0, np.maximum(measured.used.sum(1) - 1, 0)
        unpaired = (
            np.log(UNPAIRED_FREQUENCY_SD) + counts * np.log(UNPAIRED_SHAPE_SD / np.sqrt(counts + 1)) + (counts + 1) / 2
        )
        arguments = paired[rows], measured.table[rows, 1:], measured.used[rows]
        residual, counts = measured.table[rows] - solution.table(*arguments), counts[rows]
        # A mode that the model cannot follow counts for less, and leaves the model less sure.
        frequency_sds = np.hypot(measured.frequency_sds[rows], residual[:, 0] / 2)
        whitener, used = measured.whitener[rows], measured.used[rows]
        squares = ((whitener @ residual[:, 1:, None]) ** 2).sum((1, 2))
        inflation, losses = 1 + squares / np.maximum(counts, 1) / 2, np.zeros(len(rows))
        losses[rows] = 4 * np.log(frequency_sds / measured.frequency_sds[rows]) + counts * np.log(inflation)
        whitener = whitener / np.sqrt(inflation)[:, None, None]
        kept = np.column_stack([np.ones(len(used), bool), used & (counts > 0)[:, None]])

        def whitened(tables: Floats) -> Floats:
            tables[:, 0] /= frequency_sds[:, None]
            tables[:, 1:] = whitener.astype(tables.dtype) @ tables[:, 1:]
            return tables

        table = whitened(residual[:, :, None])[:, :, 0]
        parameters = np.ones(len(self.root.own), bool)
        for name in ("gain", "sensor arm"):
            self.model.named(parameters)[name][:] = measured.sensors
        slopes = self.root.by_cause(solution.by_parameters(*arguments), parameters)
        residual, ridge = table[kept], Ridge(whitened(slopes)[kept])
        log_sds = (
            -np.log(whitener.diagonal(0, 1, 2), where=used, out=np.zeros(used.shape)).sum(1) * counts / (counts + 1)
        )
        # However rough a mode is, no model may gain by lacking it.
        costs = unpaired * active
        own = np.vecdot(table**2, kept) / 2 + np.log(frequency_sds) + log_sds
        costs[rows] = np.minimum(own, costs[rows])
        cost = costs.sum() + (causes @ causes + ridge.log_determinant()) / 2 + self.odds_against
        return Point(causes, solution, paired, residual, ridge, float(cost), losses)

    def _paired(self, solution: Solution, active: Booleans) -> Integers:
        mismatch = solution.mismatch(self.measured.table, self.measured.used, self.stage[1])
        paired = pair(np.where(active[:, None], mismatch, np.inf), self.stage[2])
        # Where the model has another mode under the same peak that was not measured, the measured one is a blend.
        unmeasured = ~np.isin(np.arange(len(solution.eigenvalues)), paired)
        gaps = abs(solution.log_frequencies - solution.log_frequencies[paired, None])
        alike = solution.directions == solution.directions[paired, None]
        return np.where(((gaps < 2 * self.measured.damping[:, None]) & unmeasured & alike).any(1), -1, paired)
