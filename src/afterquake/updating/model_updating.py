"""Fit a model to the healthy modes, and keep what remains unknown about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve, cholesky, solve_triangular

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.mode import Mode
from afterquake.structure.model import Model
from afterquake.updating.change import by_gain
from afterquake.updating.sensitivity import Solution, pair, unit_rows

DRAWS = 16
# Standard deviations of logarithms: what a building file may have wrong.
MEMBER_SD, STOREY_SD, GROUND_STOREY_SD, HEIGHT_TREND_SD = 0.08, 0.12, 0.6, 0.5
KIND_SD, RESTRAINT_SD = 0.4, 1.5
MASS_SD, FLOOR_MASS_SD, GAIN_SD = 0.05, 0.1, 0.03
# How closely a model of this kind can be expected to follow a building, at best.
FREQUENCY_SD, SHAPE_SD = 0.003, 0.003
WORST_FIT = 0.25  # of `Solution.mismatch`: past it a mode is not one of the model's


@dataclass(frozen=True, eq=False)
class TunedModel:
    start: Model
    draws: Floats  # log factors on parts, masses and gains: the best fit, then others that fit about as well
    places: Integers  # for each measured mode the model's own (see `Solution.places`), or -1
    misfit: float = 0.0  # for choosing between models of the same modes: the lower, the better

    @property
    def model(self) -> Model:
        return self.drawn(0)

    def drawn(self, index: int) -> Model:
        return _adjusted(self.start, self.draws[index])


def tune(model: Model, modes: Sequence[Mode], shape_errors: Floats | None = None) -> TunedModel:
    """`shape_errors` gives each mode's as a share of its length. Modes that the model cannot have are left out."""
    shapes = np.array([mode.shape for mode in modes]).reshape(len(modes), -1)
    # The model's directions are apart, so each mode is judged along the one in which it moves most.
    along_y = model.sensor_map[:, np.array(model.axes) == "y"].any(1)
    mostly_y = np.nansum(shapes[:, along_y] ** 2, axis=1) > np.nansum(shapes[:, ~along_y] ** 2, axis=1)
    used = np.isfinite(shapes) & model.sensor_map.any(1) & (along_y == mostly_y[:, None])
    table = np.column_stack([np.log([mode.frequency for mode in modes]), unit_rows(np.where(used, shapes, 0))])
    errors = np.column_stack(
        [
            np.hypot(FREQUENCY_SD, [mode.frequency_sd / mode.frequency for mode in modes]),
            np.hypot(SHAPE_SD, np.zeros(len(modes)) if shape_errors is None else shape_errors)[:, None]
            / np.sqrt(np.maximum(used.sum(1, keepdims=True), 1))
            * np.ones_like(shapes),
        ]
    )
    precision, damping = _prior_precision(model), np.array([mode.damping for mode in modes])
    values, ranks = _first_guess(model, table, used)
    start = values.copy()
    factor = cholesky(precision)
    # The low modes pair up surely, and once they are fitted so do the higher ones.
    for highest, limit in ((1, 0.7), (3, 0.6), (np.inf, 0.5), (np.inf, WORST_FIT)):
        solution = Solution.of(_adjusted(model, values))
        paired = pair(np.where(ranks[:, None] <= highest, solution.mismatch(table, used), np.inf), limit)
        places = np.where((paired >= 0) & ~_blended(solution, paired, damping), solution.places[paired], -1)
        rows = places >= 0
        if rows.any():
            values, factor = _fit(model, precision, start, values, places[rows], table[rows], used[rows], errors[rows])
    normal = np.random.default_rng(0).standard_normal((len(values), DRAWS))
    draws = np.vstack([values, values + solve_triangular(factor, normal).T])
    solution = Solution.of(_adjusted(model, values))
    left = np.where(places >= 0, solution.mismatch(table, used)[np.arange(len(places)), solution.at(places)], WORST_FIT)
    strain = (values - start) @ precision @ (values - start) / 2
    return TunedModel(model, draws, places, float(3 * np.log(left + 3 * FREQUENCY_SD).sum() + strain))


def _blended(solution: Solution, paired: Integers, damping: Floats) -> Booleans:
    """Where the model has another mode under the same peak that was not measured, the measured one is a blend."""
    unmeasured = ~np.isin(np.arange(len(solution.eigenvalues)), paired)
    near = abs(solution.log_frequencies - solution.log_frequencies[paired, None]) < 2 * damping[:, None]
    return (near & unmeasured & (solution.places % 2 == solution.places[paired, None] % 2)).any(1)


def _adjusted(model: Model, logs: Floats) -> Model:
    stiffness, masses, gains = np.split(np.exp(logs), np.cumsum([len(model.parts), len(model.masses)]))
    return replace(model.scaled(stiffness, masses), sensor_map=model.sensor_map * gains[:, None])


def _prior_precision(model: Model) -> Floats:
    """Of the log factors. Each column below is a cause of error, times a standard normal number."""
    storeys = np.array([part.storey for part in model.parts])
    kinds = np.unique([part.kind + part.direction for part in model.parts], return_inverse=True)[1]
    directions = np.unique([part.direction for part in model.parts], return_inverse=True)[1]

    def groups(labels: Integers) -> Floats:
        return (labels[:, None] == np.unique(labels)).astype(float)

    height = storeys[:, None] / storeys.max() - 0.5
    stiffness = [
        groups(directions),
        KIND_SD * groups(kinds),
        RESTRAINT_SD * groups(kinds) * np.array([[part.kind == "floor"] for part in model.parts]),
        HEIGHT_TREND_SD * groups(kinds) * height,
        GROUND_STOREY_SD * groups(kinds) * (storeys[:, None] == 1),  # a ground storey is often unlike the others
        STOREY_SD * groups(kinds + 10 * storeys),
        MEMBER_SD * np.eye(len(storeys)),
    ]
    masses = [FLOOR_MASS_SD * groups(model.floors), MASS_SD * np.eye(len(model.masses))]
    causes = np.hstack(stiffness), np.hstack(masses), GAIN_SD * np.eye(len(model.sensor_map))
    return block_diag(*(np.linalg.inv(block @ block.T) for block in causes))


def _first_guess(model: Model, table: Floats, used: Booleans) -> tuple[Floats, Floats]:
    """Scale each direction to its lowest sway mode. Also ranks the measured modes within their direction."""
    values = np.zeros(len(model.parts) + len(model.masses) + len(model.sensor_map))
    ranks = np.full(len(table), np.inf if used.any() else 0)
    # Equal x and y frequencies would mix the two directions' modes.
    along_y = np.array([part.direction == "y" for part in model.parts])
    values[: len(along_y)] = 0.01 * along_y
    solution = Solution.of(_adjusted(model, values))
    unlike = solution.mismatch(table, used) - 1.5 * abs(table[:, :1] - solution.log_frequencies)
    for side in np.unique(solution.places % 2):
        own = np.flatnonzero(solution.places % 2 == side)
        rows = [row for row in np.argsort(table[:, 0]) if used[row].any() and unlike[row, own].min() < 0.45]
        if rows:
            ranks[rows] = np.minimum(ranks[rows], np.arange(len(rows)))
            first = own[np.argmin(unlike[rows[0], own[:3]] + 0.3 * np.arange(len(own[:3])))]
            values[: len(along_y)] += 2 * (table[rows[0], 0] - solution.log_frequencies[first]) * (along_y == side)
    return values, np.where(used.any(1), np.minimum(ranks, 99), np.nan)


def _fit(
    model: Model,
    precision: Floats,
    start: Floats,
    values: Floats,
    places: Integers,
    table: Floats,
    used: Booleans,
    errors: Floats,
) -> tuple[Floats, Floats]:
    """Gauss-Newton steps to the most probable factors; also the upper Cholesky factor of their precision."""
    for _ in range(8):
        solution = Solution.of(_adjusted(model, values))
        arguments = solution.at(places), table[:, 1:], used
        predicted = solution.table(*arguments)
        slopes = np.concatenate(
            [solution.by_stiffness(*arguments), solution.by_mass(*arguments), by_gain(predicted)], 2
        )
        residual = table - predicted
        # A mode that the model cannot follow counts for less, and leaves the model less sure.
        misfit = ((residual / errors) ** 2).sum(1, keepdims=True) / (used.sum(1, keepdims=True) + 1)
        weights = 1 / (errors * np.sqrt(np.maximum(misfit, 1)))
        design = (slopes * weights[:, :, None]).reshape(-1, len(values))
        target = ((residual + slopes @ (values - start)) * weights).ravel()
        factor = cho_factor(design.T @ design + precision, check_finite=False)
        step = start + cho_solve(factor, design.T @ target) - values
        values = values + step / max(1, abs(step).max() / 0.5)
        if abs(step).max() < 0.01:
            break
    return values, factor[0]
