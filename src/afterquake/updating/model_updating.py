"""Model updating: fit a model to the healthy modes, and keep what remains unknown about it (Laplace's method)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

from afterquake.core.arrays import Booleans, Floats, Integers, Strings
from afterquake.core.building import Building
from afterquake.core.mode import Mode
from afterquake.core.model import Model, UpdatedModel
from afterquake.structure.builder import building_model, forms_of
from afterquake.structure.priors import prior_root
from afterquake.updating.change import by_gain
from afterquake.updating.sensitivity import Solution, pair, unit_rows

DRAWS = 16
# How closely a model of this kind can be expected to follow a building, at best.
FREQUENCY_SD, SHAPE_SD = 0.003, 0.003
WORST_FIT = 0.25  # of `Solution.mismatch`: past it a mode is not one of the model's


def posterior(
    building: Building, modes: Sequence[Mode], shape_errors: Floats | None = None
) -> tuple[UpdatedModel, ...]:
    """The building's model, updated to measured modes.

    Parameters
    ----------
    building : Building
    modes : sequence of Mode
        Their shapes follow the building's sensors. Those that the model cannot have are left out.
    shape_errors : array, optional
        Of each mode's shape, as a share of its length.

    Returns
    -------
    tuple of UpdatedModel
        The peaks of the posterior, the most probable first.
    """
    forms = forms_of(building)
    peaks = [replace(update(building_model(building, form), modes, shape_errors), form=form) for form in forms]
    return (min(peaks, key=lambda peak: peak.misfit + forms[peak.form]),)


def update(model: Model, modes: Sequence[Mode], shape_errors: Floats | None = None) -> UpdatedModel:
    """The peak that is reached from one model."""
    shapes = np.array([mode.shape for mode in modes]).reshape(len(modes), -1)
    # The model's directions are apart, so each mode is judged along the one in which it moves most.
    along_y = model.sensor_map[:, model.motions == "y"].any(1)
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
    root = prior_root(model)
    precision, damping = np.linalg.inv(root @ root.T), np.array([mode.damping for mode in modes])
    values, ranks = _first_guess(model, table, used)
    start = values.copy()
    factor = cholesky(precision)
    # The low modes pair up surely, and once they are fitted so do the higher ones.
    for highest, limit in ((1, 0.7), (3, 0.6), (np.inf, 0.5), (np.inf, WORST_FIT)):
        solution = Solution.of(model.adjusted(values))
        paired = pair(np.where(ranks[:, None] <= highest, solution.mismatch(table, used), np.inf), limit)
        labels = np.where((paired >= 0) & ~_blended(solution, paired, damping), solution.labels[paired], "")
        rows = labels != ""
        if rows.any():
            values, factor = _fit(model, precision, start, values, labels[rows], table[rows], used[rows], errors[rows])
    normal = np.random.default_rng(0).standard_normal((len(values), DRAWS))
    solution = Solution.of(model.adjusted(values))
    left = np.where(
        labels != "", solution.mismatch(table, used)[np.arange(len(labels)), solution.at(labels)], WORST_FIT
    )
    strain = (values - start) @ precision @ (values - start) / 2
    misfit = float(3 * np.log(left + 3 * FREQUENCY_SD).sum() + strain)
    return UpdatedModel(solution.model, solve_triangular(factor, normal).T, tuple(labels.tolist()), misfit=misfit)


def _blended(solution: Solution, paired: Integers, damping: Floats) -> Booleans:
    """Where the model has another mode under the same peak that was not measured, the measured one is a blend."""
    unmeasured = ~np.isin(np.arange(len(solution.eigenvalues)), paired)
    near = abs(solution.log_frequencies - solution.log_frequencies[paired, None]) < 2 * damping[:, None]
    return (near & unmeasured & (solution.directions == solution.directions[paired, None])).any(1)


def _first_guess(model: Model, table: Floats, used: Booleans) -> tuple[Floats, Floats]:
    """Scale each direction to its lowest sway mode. Also ranks the measured modes within their direction."""
    values = np.zeros(len(model.parts) + len(model.masses) + len(model.sensor_map))
    ranks = np.full(len(table), np.inf if used.any() else 0)
    # Equal x and y frequencies would mix the two directions' modes.
    along_y = np.array([part.direction == "y" for part in model.parts])
    values[: len(along_y)] = 0.01 * along_y
    solution = Solution.of(model.adjusted(values))
    unlike = solution.mismatch(table, used) - 1.5 * abs(table[:, :1] - solution.log_frequencies)
    for side in np.unique(solution.directions):
        own = np.flatnonzero(solution.directions == side)
        rows = [row for row in np.argsort(table[:, 0]) if used[row].any() and unlike[row, own].min() < 0.45]
        if rows:
            ranks[rows] = np.minimum(ranks[rows], np.arange(len(rows)))
            first = own[np.argmin(unlike[rows[0], own[:3]] + 0.3 * np.arange(len(own[:3])))]
            values[: len(along_y)] += (
                2 * (table[rows[0], 0] - solution.log_frequencies[first]) * (along_y == (side == "y"))
            )
    return values, np.where(used.any(1), np.minimum(ranks, 99), np.nan)


def _fit(
    model: Model,
    precision: Floats,
    start: Floats,
    values: Floats,
    labels: Strings,
    table: Floats,
    used: Booleans,
    errors: Floats,
) -> tuple[Floats, Floats]:
    """Gauss-Newton steps to the most probable factors; also the upper Cholesky factor of their precision."""
    for _ in range(8):
        solution = Solution.of(model.adjusted(values))
        arguments = solution.at(labels), table[:, 1:], used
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
