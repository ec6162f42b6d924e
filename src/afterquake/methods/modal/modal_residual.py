"""A reading beside the healthy building, and the odds of damage that follow."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, log_ndtr

from afterquake.core.arrays import Booleans, Floats, Integers, Strings
from afterquake.core.mode import FUNDAMENTALS
from afterquake.methods.modal.allowances import Allowances
from afterquake.methods.modal.reading import covariance_of
from afterquake.updating.candidates import storey_groups
from afterquake.updating.change import Change
from afterquake.updating.damage_inference import Explanation, Solver
from afterquake.updating.hypotheses import LOG_LOSS_SD
from afterquake.updating.model_errors import GOOD_FIT
from afterquake.updating.samples import ONE_SIDED_95
from afterquake.updating.sensitivity import by_gain, unit_rows

SAME_SHAPE, MIXED_SHAPE = 0.75, 0.4
# Without a model to say which patterns damage makes, each mode must be allowed more of its own.
EACH_MODE_ALONE = 0.007
UNIFORM_SHARE, ANY_PATTERN_SHARE = 0.05, 0.02
UNCONFIRMED_ODDS = 3.5  # logarithmic: enough for doubt, and short of an alarm
LEAKAGE, FAR = 0.01, 0.2  # a shape takes in this much of an unknown mode's, over their spacing, if that is not far
GROUND_TRACE = 0.1  # of a higher mode's unit shape
ISOLATOR_SD = 0.7  # of log stiffness
NO_SIGN = -10.0  # log odds


@dataclass(frozen=True, eq=False)
class Comparison:
    """Over the healthy building's reliable modes that this reading shows."""

    modes: Integers  # among the baseline's
    now: Floats
    healthy: Floats
    used: Booleans
    covariance: Floats  # of each row of the difference, apart from `drift`
    drift: Floats  # the covariance of the log frequencies' slow variation
    allowances: Allowances
    risen: float  # how far the typical log frequency is above the healthy one, if it is
    unproven: Booleans  # which may be mistaken, from the third up: for few sensors, or shaking where none was learnt
    hidden: Floats  # the variance of each shape's entries from modes that nothing is known of

    def without(self, rows: int | slice | Integers) -> "Comparison":
        kept = np.delete(np.arange(len(self.modes)), rows)
        names = "modes", "now", "healthy", "used", "covariance", "unproven", "hidden"
        return replace(self, drift=self.drift[kept][:, kept], **{name: getattr(self, name)[kept] for name in names})

    def above_isolators(self, solver: Solver) -> "Comparison":
        """Isolators soften without harm. So the modes that mostly strain them are left out, and the rest may follow."""
        labels = solver.labels[self.modes]
        slopes = solver.isolator_slopes(labels, self.healthy[:, 1:], self.used) * (labels != "")[:, None, None]
        pattern = ISOLATOR_SD * slopes[:, 0]
        shaped = ISOLATOR_SD * slopes * (np.arange(slopes.shape[1]) > 0)[:, None]
        freed = replace(
            self,
            drift=self.drift + pattern @ pattern.T,
            covariance=self.covariance + shaped @ shaped.transpose(0, 2, 1),
        )
        return freed.without(np.flatnonzero(self.modes < isolator_modes(solver)))

    def odds(self, explanation: Explanation | None, solver: Solver, scatter: Floats) -> float:
        """The log odds of damage, from the model's explanation and from the frequencies alone.

        A higher mode is easily mistaken, so odds that rest on one are no more than a doubt.
        """
        odds = self._odds(explanation)
        if explanation is None or odds <= UNCONFIRMED_ODDS:
            return odds
        rows = np.flatnonzero(solver.labels[self.modes] != "")
        sure = np.inf if _hides_no_mode(solver) else 2 * FUNDAMENTALS
        if not (higher := rows >= np.where(self.unproven[rows], 2, sure)).any():
            return odds
        others = self.without(int(rows[higher][explanation.support[higher].argmax()]))
        return min(odds, max(others._odds(others._first_explanation(solver, scatter)), UNCONFIRMED_ODDS))

    def first_odds(self, solver: Solver, scatter: Floats) -> float:
        """Log odds of damage from one linearisation."""
        return self.odds(self._first_explanation(solver, scatter), solver, scatter)

    def _odds(self, explanation: Explanation | None) -> float:
        return float(np.logaddexp(self.frequency_odds(), explanation.damage_odds if explanation else -np.inf))

    def _first_explanation(self, solver: Solver, scatter: Floats) -> Explanation | None:
        change, labels = self.change(solver, scatter)
        return solver.explain(change, labels, refine=False) if len(labels) else None

    def frequency_odds(self) -> float:
        """The log odds of damage from the frequencies alone, with no model: all fell together, or some fell."""
        # A mode that looks nothing like its healthy self may be another one. But the fundamentals lie close, so
        # damage to one side mixes their shapes.
        least_mac = np.where(self.modes < FUNDAMENTALS, MIXED_SHAPE, SAME_SHAPE)
        same = ((self.now * self.healthy)[:, 1:].sum(1) ** 2 > least_mac) | ~self.used.any(1)
        if not same.any():
            return NO_SIGN
        change, covariance = (
            (self.now - self.healthy)[same, 0],
            self._frequency_covariance()[same][:, same] + self.risen**2,
        )
        weights = np.linalg.solve(covariance, np.ones(len(change)))
        sd = weights.sum() ** -0.5
        fall = -weights @ change * sd
        uniform = fall**2 / 2 + log_ndtr(fall) + _uniform_prior(sd)
        # One higher mode may have been mistaken for another peak, so the strangest does not count.
        precision = np.linalg.inv(covariance)
        surprises = (precision @ change) ** 2 / precision.diagonal()
        doubted = len(change) > 2
        strangeness = change @ precision @ change - (surprises[1:].max() if doubted else 0)
        chance = max(float(chdtrc(len(change) - doubted, max(strangeness, 0))), 1e-300)
        sds = np.sqrt(covariance.diagonal())
        fell = (change / sds).min() < -max(2, (change / sds).max())
        return float(np.logaddexp(uniform, np.log(ANY_PATTERN_SHARE / chance) if fell else -np.inf))

    def has_fallen(self) -> bool:
        """Whether one of the first modes, or most of the others, fell by more than can be put down to measurement."""
        fell = self.healthy[:, 0] - self.now[:, 0] > 3 * np.sqrt(self.covariance[:, 0, 0])
        return bool(fell[0] or fell[self.modes < FUNDAMENTALS].any() or fell.mean() > 0.5)

    def detectable_loss(self, threshold: float, modes: Booleans) -> float:
        """The loss in all storeys that these modes would show 95 times in 100."""
        covariance = self._frequency_covariance()[modes][:, modes]
        sd = np.linalg.solve(covariance, np.ones(len(covariance))).sum() ** -0.5
        needed = np.sqrt(max(threshold - 2 * _uniform_prior(sd), 0))
        return float(-np.expm1(-2 * sd * (needed + ONE_SIDED_95)))

    def change(self, solver: Solver, scatter: Floats) -> tuple[Change, Strings]:
        """For the solver, over the modes that its model has. `scatter` holds the storeys' and the gains' own."""
        rows = solver.labels[self.modes] != ""
        labels, healthy, used = solver.labels[self.modes][rows], self.healthy[rows], self.used[rows]
        model = solver.intact.model
        # Where the model's directions are apart, what a mode shows across its own is not the model's to explain.
        used = used & (abs(solver.intact.seen[solver.intact.at(labels)]) > 1e-9 * abs(solver.intact.seen).max())
        groups, storeys = storey_groups(model), np.array([part.storey for part in model.parts])
        by_part = solver.intact.by_stiffness(solver.intact.at(labels), healthy[:, 1:], used)
        by_storey = by_part @ groups.astype(by_part.dtype)
        heights = storeys @ groups / groups.sum(0) / storeys.max()
        values, vectors = np.linalg.eigh(self.drift[rows][:, rows] + self.risen**2)
        by_frequency = np.zeros((*healthy.shape, len(values)))
        by_frequency[:, 0] = vectors * np.sqrt(np.maximum(values, 0))
        now, covariance = self.now[rows] * np.pad(used, ((0, 0), (1, 0)), constant_values=True), self.covariance[rows]
        healthy = healthy * (now != 0)
        for table in (now, healthy):
            table[:, 1:] = unit_rows(table[:, 1:])
        covariance = covariance + _leakage(solver, labels, used, self.hidden[rows] * (not _hides_no_mode(solver)))
        # The ground's own motion leaves a trace in a higher mode's shape, like that of a footing that sways.
        trace = by_part[:, 1:, model.footing_sways] * (self.modes[rows] >= 2 * FUNDAMENTALS)[:, None, None]
        trace *= GROUND_TRACE / np.maximum(np.linalg.norm(trace, axis=(1, 2), keepdims=True), 1e-30)
        covariance[:, 1:, 1:] += trace @ trace.mT
        causes = [
            by_storey * scatter[0] * self.allowances.inexperience,
            by_gain(healthy) * float(scatter[1] * self.allowances.inexperience),
            by_storey * self.allowances.each_storey,
            by_storey @ (heights - heights.mean())[:, None] * self.allowances.storey_trend,
            by_frequency,
            # Weather acts on the structure and on the soil apart.
            by_storey @ (heights == 0)[:, None] * 2 * self.allowances.common,
            by_part[:, :, model.footing_sways] * self.allowances.footing_sway,
        ]
        return Change(now, healthy, used, covariance, np.concatenate(causes, 2, dtype=np.float32)), labels

    def _frequency_covariance(self) -> Floats:
        uneven = self.allowances.storey_trend / 10
        return self.drift + np.diag(self.covariance[:, 0, 0] + EACH_MODE_ALONE**2 + uneven**2)


def isolator_modes(solver: Solver) -> int:
    """How many of the baseline's lowest modes are its isolators': up to the last that is first in its direction."""
    firsts = [row for row, label in enumerate(solver.labels[:FUNDAMENTALS], 1) if label in ("x1", "y1", "twist1")]
    return max(firsts, default=1) * any(part.kind == "isolator" for part in solver.updated.model.parts)


def _leakage(solver: Solver, labels: Strings, used: Booleans, unknown: Floats) -> Floats:
    """The covariance of each row, from the modes near it that were never measured. Each load adds its own.

    Those of the model lie along its shapes, and any others leave the variance `unknown` in every entry.
    """
    intact = solver.intact
    gaps = abs(intact.log_frequencies[intact.at(labels), None] - intact.log_frequencies)
    near = (gaps < FAR) & ~np.isin(intact.labels, solver.labels)
    hidden = near.any(0)
    lengths = np.linalg.norm(intact.seen[intact.at(labels)] * used, axis=1)[:, None] + 1e-30
    shares = near[:, hidden] * LEAKAGE / np.maximum(gaps[:, hidden], FAR / 3) / lengths
    roots = np.pad(intact.seen[hidden].T * used[:, :, None] * shares[:, None], ((0, 0), (1, 0), (0, 0)))
    return covariance_of(roots, np.outer(unknown, np.arange(roots.shape[1]) > 0))


def _hides_no_mode(solver: Solver) -> bool:
    """Whether the model is a frame that fits member by member, with a sensor at every joint."""
    model = solver.intact.model
    watched = (model.sensor_map != 0).sum(1) == 1
    members = any(part.span for part in model.parts)
    return bool(members and solver.updated.misfit < GOOD_FIT and model.sensor_map[watched].any(0).all())


def _uniform_prior(sd: float) -> float:
    """The log odds of a uniform loss before the fit: its share, and the price of its free size."""
    return float(np.log(UNIFORM_SHARE * 4 * sd / LOG_LOSS_SD))
