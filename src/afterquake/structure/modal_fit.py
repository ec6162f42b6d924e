"""Fitting a model's stiffness to modes that are known at every floor, by the error in the constitutive relation.

A mode's inertia forces, applied statically, must bend the model into that mode's shape. The strain energy of the
difference measures the misfit (Ladeveze, Nedjar and Reynier 1994). It needs no pairing of modes, so modes may cross on
the way. In the model's own modes s, a given mode r leaves the residuals

    c_rs (lambda_s - lambda_r) / sqrt(lambda_s lambda_r),    where c_rs = phi_s' M phi_r.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from afterquake.core.arrays import Floats
from afterquake.core.model import Model

FITTED = ("stiffness", "line arm", "centre")  # of `Model.parameter_counts`, in its order
CLOSEST = 0.01  # the least misfit that is expected of a mode, as a share of its strain
POOLING = 0.3  # of the modes' mean misfit is added to each one's, so that the fit does not settle for only a few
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

    def normal_equations(self) -> tuple[Floats, Floats]:
        """Gauss-Newton's matrix and the gradient of half the sum of log `variances`, by the `FITTED` parameters.

        A residual's slope by a spring is the product of the spring's strains in the two modes. So the stiffnesses'
        block is an elementwise product of two small Gram matrices, and their Jacobian is never formed. Each part
        of a line is one spring.
        """
        model, weights = self.model, np.sqrt(1 / self.variances + POOLING * (1 / self.variances).mean())[:, None]
        own = self.shapes / np.sqrt(self.eigenvalues)
        # Halfway between each given shape and the static deflection, which makes the gradient exact.
        mixture = self.shares * (1 + self.given / self.eigenvalues) / 2 * weights / np.sqrt(self.given)
        given = self.shapes @ mixture.T
        strains, forces = model.deformations(own), model.deformations(given) * model.spring_stiffness[:, None]

        arms = replace(model, spring_weights=model.spring_arms(1.0))
        lines = model.spring_lines[:, None] == np.unique(model.spring_lines)
        turning = arms.deformations(given) * model.spring_stiffness[:, None]
        by_line = strains.T @ (turning.T[:, :, None] * lines) + arms.deformations(own).T @ (
            forces.T[:, :, None] * lines
        )
        moving = len(model.masses)
        twists = model.twist_dofs[:moving]
        pulls = model.masses[:, None] * self.shapes[:moving] * self.eigenvalues * (twists >= 0)[:, None]
        by_centre = (own[twists] * (twists >= 0)[:, None]).T * (mixture @ pulls.T)[:, None]
        by_centre += (pulls / np.sqrt(self.eigenvalues)).T * given[twists].T[:, None]
        by_arm, residuals = np.concatenate([by_line, by_centre], 2), self.residuals * weights

        springs = strains @ strains.T
        springs *= forces @ forces.T
        mixed = np.zeros((by_arm.shape[2], len(strains)))
        for slopes, force in zip(by_arm, forces.T, strict=True):
            mixed += (strains @ slopes).T * force
        flat = by_arm.reshape(residuals.size, -1)
        gradient = ((strains @ residuals.T) * forces).sum(1), residuals.ravel() @ flat
        return np.block([[springs, mixed.T], [mixed, flat.T @ flat]]), np.concatenate(gradient)


def changed(model: Model, values: Floats) -> Model:
    """The model with these changes in its `FITTED` parameters."""
    changes = np.zeros(sum(model.parameter_counts.values()))
    names = np.repeat(list(model.parameter_counts), list(model.parameter_counts.values()))
    changes[np.isin(names, FITTED)] = values
    return model.adjusted(changes)


def fitted_changes(model: Model, eigenvalues: Floats, shapes: Floats, covariance: Floats) -> tuple[Floats, float]:
    """The most probable changes in the `FITTED` parameters, by the steps of Levenberg and Marquardt.

    Parameters
    ----------
    model : Model
    eigenvalues, shapes : array
        The modes' squared circular frequencies in rad2/s2, and their shapes at any scale (DOFs with mass by modes).
    covariance : array
        The prior's. A parameter of no variance stays as it is.

    Returns
    -------
    changes : array
    misfit : float
        What is left, as a mean share of the modes' strain.
    """
    free = np.flatnonzero(covariance.diagonal())
    precision = np.linalg.inv(covariance[np.ix_(free, free)]) / model.floors.max()  # a mode tells of every floor

    def cost(misfit: Misfit, values: Floats) -> float:
        return float(np.log(misfit.variances).sum() + values[free] @ precision @ values[free]) / 2

    values, misfit, damping, gain = np.zeros(len(covariance)), Misfit(model, eigenvalues, shapes), 1.0, np.inf
    for _ in range(MOST_STEPS):
        if gain > 0:
            matrix, gradient = misfit.normal_equations()
            matrix = matrix[np.ix_(free, free)]
        factor = cho_factor(matrix + (1 + damping) * precision, overwrite_a=True, check_finite=False)
        tried = values.copy()
        tried[free] -= cho_solve(factor, gradient[free] + precision @ values[free], check_finite=False)
        other = Misfit(changed(model, tried), eigenvalues, shapes)
        gain = (cost(misfit, values) - cost(other, tried)) / len(eigenvalues)
        if gain > 0:
            values, misfit = tried, other
        if 0 <= gain < SETTLED:
            break
        damping = damping / 3 if gain > 0 else 4 * damping + 3
    return values, float(np.linalg.norm(misfit.residuals, axis=1).mean())
