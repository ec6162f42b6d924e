"""Fitting a model's stiffness to modes that are known at every floor, by the error in the constitutive relation.

A mode's inertia forces, applied statically, must bend the model into that mode's shape. The strain energy of the
difference measures the misfit (Ladeveze, Nedjar and Reynier 1994). It needs no pairing of modes, so modes may cross on
the way. In the model's own modes s, a given mode r leaves the residuals

    c_rs (lambda_s - lambda_r) / sqrt(lambda_s lambda_r),    where c_rs = phi_s' M phi_r.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, inv

from afterquake.core.arrays import Floats, Integers
from afterquake.core.model import Model

FITTED = ("stiffness", "centre", "line arm")  # of `Model.parameter_counts`
CLOSEST = 0.01  # the least misfit that is expected of a mode, as a share of its strain
POOLING = 0.3  # of the modes' mean misfit is added to each one's, so that the fit does not settle for only a few
ROWS_AT_ONCE = 256  # of the largest matrix, so that a tall building needs no second copy of it
HELD = 1e-9  # the standard deviation of a parameter that stays as it is
PERIOD_STEPS, PERIOD_SD = 12, 0.01  # with no shapes; the error is that of a log period
MOST_STEPS, SETTLED = 50, 0.001  # the gain at which to stop, in the modes' mean log misfit


class Misfit:
    """Of a model to some modes: their squared circular frequencies, and their shapes (DOFs with mass by modes)."""

    def __init__(self, model: Model, eigenvalues: Floats, shapes: Floats) -> None:
        self.model, self.given = model, eigenvalues[:, None]
        self.eigenvalues, self.shapes = model.modes()
        self.shares = (shapes.T * model.masses) @ self.shapes[: len(shapes)]
        self.shares /= np.linalg.norm(self.shares, axis=1, keepdims=True)
        self.residuals = self.shares * (self.eigenvalues - self.given) / np.sqrt(self.eigenvalues * self.given)

    @cached_property
    def variances(self) -> Floats:
        """Of each mode's residuals together. A mode that the model cannot follow counts for less."""
        own = (self.residuals**2).sum(1)
        return CLOSEST**2 + own + POOLING * own.mean()

    @cached_property
    def normal_equations(self) -> tuple[Floats, Floats]:
        """The lower triangle of Gauss-Newton's matrix, and the gradient of half the sum of log `variances`.

        A residual's slope by a spring is the product of the spring's strains in the two modes, and its slope by a
        centre of mass is the sum of two such products. So their blocks are elementwise products of two small Gram
        matrices, and their Jacobian is never formed. Each part of a line is one spring.
        """
        model, weights = self.model, np.sqrt(1 / self.variances + POOLING * (1 / self.variances).mean())[:, None]
        own = self.shapes / np.sqrt(self.eigenvalues)
        # Halfway between each given shape and the static deflection, which makes the gradient exact.
        mixture = self.shares * (1 + self.given / self.eigenvalues) / 2 * weights / np.sqrt(self.given)
        given = self.shapes @ mixture.T
        strains, forces = model.deformations(own), model.deformations(given) * model.spring_stiffness[:, None]

        moving = len(model.masses)
        twists = model.twist_dofs[:moving]
        sways = (twists >= 0)[:, None]
        pulls = model.masses[:, None] * self.shapes[:moving] * self.eigenvalues * sways
        in_own = np.vstack([strains, own[twists] * sways, pulls / np.sqrt(self.eigenvalues)])
        in_given = np.vstack([forces, pulls @ mixture.T, given[twists]])

        arms = replace(model, spring_weights=model.spring_arms(1.0))
        lines = (model.spring_lines == np.unique(model.spring_lines)[:, None])[:, :, None]
        turning = arms.deformations(given) * model.spring_stiffness[:, None]
        by_line = (turning * lines).mT @ strains + (forces * lines).mT @ arms.deformations(own)
        # The residuals go through the same sums as a line's slopes, which gives the gradient.
        whole = np.concatenate([by_line, [self.residuals * weights]])
        mixed = np.vecdot(in_own @ whole.mT, in_given)
        flat = whole.reshape(len(whole), -1)
        mixed[:, -2 * moving : -moving] += mixed[:, -moving:]

        size, springs = len(in_own) - moving, len(strains)
        matrix = np.zeros((size + len(whole),) * 2)
        matrix[size:] = np.hstack([mixed[:, :size], flat @ flat.T])
        by_centre = (in_own[springs:] @ in_own.T * (in_given[springs:] @ in_given.T)).reshape(2, moving, -1).sum(0)
        by_centre[:, springs:size] += by_centre[:, size:]
        matrix[springs:size, :size] = by_centre[:, :size]
        for first in range(0, springs, ROWS_AT_ONCE):
            last = min(first + ROWS_AT_ONCE, springs)
            matrix[first:last, :last] = strains[first:last] @ strains[:last].T * (forces[first:last] @ forces[:last].T)
        return matrix[:-1, :-1], matrix[-1, :-1].copy()


def changed(model: Model, values: Floats) -> Model:
    """The model with these changes in its `FITTED` parameters."""
    changes = np.zeros(sum(model.parameter_counts.values()))
    named = model.named(changes)
    for name, own in zip(FITTED, np.split(values, np.cumsum([len(named[name]) for name in FITTED[:-1]])), strict=True):
        named[name][:] = own
    return model.adjusted(changes)


def fitted_changes(model: Model, eigenvalues: Floats, shapes: Floats, covariance: Floats) -> tuple[Floats, float]:
    """The most probable changes in the `FITTED` parameters, by the steps of Levenberg and Marquardt.

    Parameters
    ----------
    model : Model
    eigenvalues, shapes : array
        The modes' squared circular frequencies in rad2/s2, and their shapes at any scale (DOFs with mass by modes).
    covariance : array
        The prior's, which is overwritten. A parameter of no variance stays as it is.

    Returns
    -------
    changes : array
    misfit : float
        What is left, as a mean share of the modes' strain.
    """
    held = np.flatnonzero(covariance.diagonal() == 0)
    covariance[held, held] = 1
    precision = inv(covariance.T, overwrite_a=True, check_finite=False).T
    precision /= model.floors.max()  # a mode tells of every floor
    precision[held, held] = HELD**-2

    def cost(misfit: Misfit, values: Floats) -> float:
        return float(np.log(misfit.variances).sum() + values @ precision @ values) / 2

    def step(values: Floats, damping: float, matrix: Floats, gradient: Floats) -> Floats:
        damped = (1 + damping) * precision
        damped += matrix
        factor = cho_factor(damped.T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, gradient + precision @ values, check_finite=False)

    values, misfit, damping = np.zeros(len(precision)), Misfit(model, eigenvalues, shapes), 1.0
    for _ in range(MOST_STEPS):
        tried = values - step(values, damping, *misfit.normal_equations)
        other = Misfit(changed(model, tried), eigenvalues, shapes)
        gain = (cost(misfit, values) - cost(other, tried)) / len(eigenvalues)
        if gain > 0:
            values, misfit = tried, other
        if 0 <= gain < SETTLED:
            break
        damping = damping / 3 if gain > 0 else 4 * damping + 3
    return values, float(np.linalg.norm(misfit.residuals, axis=1).mean())


def fitted_periods(
    model: Model, paired: Callable[[Model, Floats], dict[str, tuple[Integers, Floats]]], covariance: Floats
) -> Floats:
    """As `fitted_changes`, for modes with no shapes, by half steps of Gauss and Newton.

    For a model and its shapes, `paired` gives groups of its modes with the eigenvalues that they should have.
    """
    values = np.zeros(len(covariance))
    for _ in range(PERIOD_STEPS):
        eigenvalues, shapes = (now := changed(model, values)).modes()
        if not (pairs := paired(now, shapes)):
            break
        modes, given = map(np.concatenate, zip(*pairs.values(), strict=True))
        strains = now.deformations(shapes[:, modes]).T
        forces = strains * now.spring_stiffness / eigenvalues[modes, None]
        turned = replace(now, spring_weights=now.spring_arms(1.0)).deformations(shapes[:, modes]).T
        by_line = 2 * (forces * turned) @ (now.spring_lines[:, None] == np.unique(now.spring_lines))
        slopes = np.hstack([forces * strains, np.zeros((len(modes), len(now.masses))), by_line])
        scatter = slopes @ covariance @ slopes.T + (2 * PERIOD_SD) ** 2 * np.eye(len(modes))
        sought = covariance @ (
            slopes.T @ np.linalg.solve(scatter, np.log(given / eigenvalues[modes]) + slopes @ values)
        )
        values = (values + sought) / 2
    return values
