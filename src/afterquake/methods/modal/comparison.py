"""One reading set against the healthy building."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, log_ndtr

from afterquake.identify.tracking.spectra import families_of
from afterquake.locate.candidates import storey_groups
from afterquake.locate.change import Change, by_gain
from afterquake.locate.hypotheses import LOG_LOSS_SD
from afterquake.locate.sensitivity import unit_rows
from afterquake.locate.updating import Solver
from afterquake.methods.modal.allowances import Allowances, allowances_for
from afterquake.methods.modal.healthy import Healthy
from afterquake.methods.modal.reading import Reading
from afterquake.nouns.arrays import Booleans, Floats, Integers

MIXING = 0.03  # a shape takes in this much of another mode's, times its damping over their spacing
BLIND_MIXING, BLIND_FLOOR = 10.0, 0.06
OVERLAPPING = 0.2  # damping over spacing, from which a peak may be a whole half-width off
STRAY_CHANGE, STRAY_RATIO = 0.08, 5.0
FEWEST_TRUSTED = 3  # modes of each direction, however few the sensors
WORST_SHAPE_ERROR = 0.35
SAME_SHAPE = 0.75
# Without a model to say which patterns damage makes, each mode must be allowed more of its own.
EACH_MODE_ALONE = 0.007
UNIFORM_SHARE, ANY_PATTERN_SHARE = 0.05, 0.02
ONE_SIDED_95 = 1.645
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
    crowded: bool  # whether there are far fewer sensors than modes

    def without(self, row: int) -> "Comparison":
        kept = np.arange(len(self.modes)) != row
        rows = {name: getattr(self, name)[kept] for name in ("modes", "now", "healthy", "used", "covariance")}
        return replace(self, drift=self.drift[kept][:, kept], **rows)

    def frequency_odds(self) -> float:
        """The log odds of damage from the frequencies alone, with no model: all fell together, or some fell."""
        # A mode that looks nothing like its healthy self may be another one.
        same = ((self.now * self.healthy)[:, 1:].sum(1) ** 2 > SAME_SHAPE) | ~self.used.any(1)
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
        """Whether the lowest mode, or most of the others, fell by more than can be put down to measurement."""
        fell = self.healthy[:, 0] - self.now[:, 0] > 3 * np.sqrt(self.covariance[:, 0, 0])
        return bool(fell[0] or fell.mean() > 0.5)

    def detectable_loss(self, threshold: float, modes: Booleans) -> float:
        """The loss in all storeys that these modes would show 95 times in 100."""
        covariance = self._frequency_covariance()[modes][:, modes]
        sd = np.linalg.solve(covariance, np.ones(len(covariance))).sum() ** -0.5
        needed = np.sqrt(max(threshold - 2 * _uniform_prior(sd), 0))
        return float(-np.expm1(-2 * sd * (needed + ONE_SIDED_95)))

    def change(self, solver: Solver, scatter: Floats) -> tuple[Change, Integers]:
        """For the solver, over the modes that its model has. `scatter` holds the storeys' and the gains' own."""
        rows = solver.tuned.places[self.modes] >= 0
        places, healthy, used = solver.tuned.places[self.modes][rows], self.healthy[rows], self.used[rows]
        model = solver.intact.model
        # The model's directions are apart, so what a mode shows across its own direction is not the model's to explain.
        used = used & (abs(solver.intact.seen[solver.intact.at(places)]) > 1e-6 * abs(solver.intact.seen).max())
        groups = storey_groups(model)
        by_storey = solver.intact.by_stiffness(solver.intact.at(places), healthy[:, 1:], used) @ groups
        heights = np.array([part.storey for part in model.parts]) @ groups / groups.sum(0) / model.floors.max()
        values, vectors = np.linalg.eigh(self.drift[rows][:, rows] + self.risen**2)
        by_frequency = np.zeros((*healthy.shape, len(values)))
        by_frequency[:, 0] = vectors * np.sqrt(np.maximum(values, 0))
        now, covariance = self.now[rows] * np.pad(used, ((0, 0), (1, 0)), constant_values=True), self.covariance[rows]
        healthy = healthy * (now != 0)
        for table in (now, healthy):
            table[:, 1:] = unit_rows(table[:, 1:])
        causes = [
            by_storey * scatter[0] * self.allowances.inexperience,
            by_gain(healthy) * scatter[1] * self.allowances.inexperience,
            by_storey * self.allowances.each_storey,
            by_storey @ (heights - heights.mean())[:, None] * self.allowances.storey_trend,
            by_frequency,
        ]
        return Change(now, healthy, used, covariance, np.concatenate(causes, 2)), places

    def _frequency_covariance(self) -> Floats:
        uneven = self.allowances.storey_trend / 10
        return self.drift + np.diag(self.covariance[:, 0, 0] + EACH_MODE_ALONE**2 + uneven**2)


def compare(reading: Reading, healthy: Healthy, learnt_shaken: bool, inflation: Floats) -> Comparison | None:
    """None where the reading shows none of the reliable modes. `inflation` multiplies each mode's covariance."""
    reliable = np.flatnonzero(healthy.reliable)
    logs = reading.table[reliable, 0]
    if not (found := np.isfinite(logs)).any():
        return None
    allowances, density = allowances_for(reading, healthy, learnt_shaken), healthy.density
    covariates = healthy.covariates([reading])
    variances = reading.frequency_variances[reliable] + allowances.each_mode**2
    regime = int(density.log_densities(logs[None], np.diag(variances) + allowances.common**2, covariates).argmax())
    expected = density.expected(covariates)[regime, 0]
    families = families_of(healthy.shapes[regime])
    found &= ~_strays(logs - expected, np.sqrt(variances), families)
    # A few sensors cannot tell the higher modes apart, and another load puts other peaks in their places.
    watching = (healthy.used & (abs(healthy.shapes[regime]) > 0.05)).sum(1).max(initial=0)
    found &= np.tril(families == families[:, None]).sum(1) <= max(FEWEST_TRUSTED, watching + 1)
    if not found.any():
        return None

    used = healthy.used & np.isfinite(reading.table[reliable, 1:])
    like, everywhere = np.zeros(reading.table[:, 1:].shape), np.zeros(reading.table[:, 1:].shape, bool)
    like[reliable], everywhere[reliable] = healthy.shapes[regime], used
    now, covariance = (values[reliable] for values in reading.aligned(like, everywhere))
    shapes = unit_rows(healthy.shapes[regime] * used)
    covariance[:, 1:, 1:] += healthy.shape_covariance / density.shares[regime]
    covariance *= inflation[reliable, None, None]
    spacing = abs(expected[:, None] - expected) + np.diag(np.full(len(expected), np.inf))
    # An earthquake that was not measured gives a rough pole, and so a shape whose error is less surely known.
    blind = reading.shaken & ~reading.from_ground[reliable]
    mixing = np.minimum(
        MIXING * np.where(blind, BLIND_MIXING, allowances.inexperience)[:, None] * healthy.damping[:, None] / spacing,
        0.1,
    )
    floor = blind * BLIND_FLOOR**2 * np.trace(covariance[:, 1:, 1:], 0, 1, 2) / np.maximum(used.sum(1), 1)
    covariance[:, 1:, 1:] += floor[:, None, None] * np.eye(used.shape[1])
    covariance[:, 1:, 1:] += (shapes.T * mixing[:, None] ** 2) @ shapes
    used &= np.trace(covariance[:, 1:, 1:], 0, 1, 2)[:, None] < WORST_SHAPE_ERROR**2

    # With fewer sensors than modes no filter can part them, and another load lets a neighbour pull at a frequency.
    crowded = watching <= np.bincount(families).max() / 2
    overlap = np.minimum(healthy.damping / spacing.min(1) / OVERLAPPING, 1)
    covariance[:, 0, 0] += crowded * (allowances.inexperience * healthy.damping * overlap**2) ** 2

    design = np.append(1, covariates[0])
    leverage = design @ density.leverage[regime] @ design
    covariance[:, 0, 0] += allowances.each_mode**2 + leverage * healthy.frequency_variances
    # Without the temperature, its effect is one more kind of variation.
    by_temperature = density.coefficients[regime, 2] * healthy.covariate_sds[1] * (reading.temperature is None)
    # A building can be much stiffer than it was (frost), and that must not count against damage.
    risen = max(np.median((logs - expected)[found]), 0)
    drift = density.variation[regime] * (1 + leverage) + np.outer(by_temperature, by_temperature)
    drift += allowances.common**2
    healthy_table = np.column_stack([expected, shapes])
    return Comparison(
        reliable[found],
        now[found],
        healthy_table[found],
        used[found],
        covariance[found],
        drift[found][:, found],
        allowances,
        risen,
        bool(crowded),
    )


def _strays(changes: Floats, sds: Floats, families: Integers) -> Booleans:
    """No damage moves a higher mode far and leaves the first: such a mode was mistaken for another peak."""
    lowest = (np.isfinite(changes) & (families == families[:, None])).argmax(axis=1)
    return abs(changes) > STRAY_CHANGE + STRAY_RATIO * (abs(changes) + sds)[lowest]


def _uniform_prior(sd: float) -> float:
    """The log odds of a uniform loss before the fit: its share, and the price of its free size."""
    return float(np.log(UNIFORM_SHARE * 4 * sd / LOG_LOSS_SD))
