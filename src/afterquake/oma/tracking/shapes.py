"""A mode's shape and its covariance, whatever loads the building.

Near a resonance, each channel is the modal coordinate times a smooth ratio that depends on the loads. At the pole
itself that ratio is the shape, for any loads and any noise. So the ratio is fitted across the band, and read there.
"""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Complexes, Floats
from afterquake.core.mode import nearest_real
from afterquake.oma.components import leading_eigen
from afterquake.oma.whittle import Pole

MOST_DIRECTIONS, MOST_SOUGHT = 12, 32  # of a shape's error: those that are kept, and those that they are chosen from
FOLDS = 4
ROWS_A_TERM = 4
# The fitted ratio is only an approximation: allow this share of its change across the peak as an error.
APPROXIMATION = 0.07


@dataclass(frozen=True, eq=False)
class ShapeFit:
    pole: Pole
    shape: Floats
    quadrature: Floats
    slope: Complexes  # of the ratio at the pole, by the pole's denominator
    scatter: Floats  # what each bin adds to the shape's error
    mixing: Floats | None = None  # columns: changes of the shape that the data leave open, by their likely sizes

    @classmethod
    def of_complex(
        cls, root: complex, sd: float, shape: Complexes, errors: Complexes, slope: Complexes, mixing: Complexes
    ) -> "ShapeFit":
        """From a fit to the ground's motion, with a shape at any scale and phase.

        `root` is the complex frequency in Hz, `sd` is of its logarithm, and `slope` is the shape's by that logarithm.
        `errors` and `mixing` have a row for each independent change of the shape.
        """
        real = nearest_real(shape)
        real /= np.linalg.norm(real)
        unit = shape / (real @ shape)

        def rescaled(changes: Complexes) -> Complexes:
            return (changes - np.multiply.outer(changes @ real, unit)) / (real @ shape)

        scatter, open_ = (np.vstack([rows.real, rows.imag]).T for rows in map(rescaled, (errors, mixing)))
        pole = Pole(float(abs(root)), float(np.angle(root)), float(sd), float(sd), clear=True, from_ground=True)
        return cls(pole, unit.real, unit.imag, -rescaled(slope) / 2, scatter, open_)

    def errors(self) -> tuple[Floats, float]:
        """The `spread` and `shape_sd` of a tracked mode."""
        variances, directions = _held_out_eigen(self.scatter)
        # The last direction is the shape's own scale, which has no error.
        total, others = float(np.vdot(self.scatter, self.scatter)), len(self.shape) - MOST_DIRECTIONS - 1
        rest = max(total - variances[:MOST_DIRECTIONS].sum(), 0) / others if others > 0 else 0.0
        own = (directions * np.sqrt(np.maximum(variances - rest, 0)))[:, :MOST_DIRECTIONS]
        if self.mixing is not None and self.mixing.size:
            directions, sizes, _ = np.linalg.svd(np.hstack([own, self.mixing]), full_matrices=False)
            own = (directions * sizes)[:, : own.shape[1]]
        # An error in the pole moves the point at which the ratio is read.
        allowance = APPROXIMATION * self.pole.damping
        by_frequency = np.append(1, -2 * self.slope.real) * self.pole.log_frequency_sd
        by_slope = [2 * self.slope.real * allowance, 2 * self.slope.imag * np.hypot(self.pole.damping_sd, allowance)]
        shape_only = np.column_stack([*by_slope, own])
        spread = np.column_stack([by_frequency, np.vstack([np.zeros(shape_only.shape[1]), shape_only])])
        return spread, float(np.sqrt(max(rest, 1e-3 * total / len(self.shape), 1e-10 * np.mean(self.shape**2))))


def fit_shape(
    frequencies: Floats, spectra: Complexes, coordinate: Complexes, pole: Pole, neighbours: list[Pole], tapered: bool
) -> ShapeFit:
    """Fit one band (channels by bins). Without a taper, the record's ends add smooth terms of their own."""
    distance = pole.denominator(frequencies)
    others = [1 / other.denominator(frequencies) for other in neighbours]
    vanishing = coordinate * distance
    terms = [
        coordinate,
        1j * coordinate,
        vanishing,
        1j * vanishing,
        *(vanishing * term for term in (*others, distance)),
    ]
    if not tapered:
        smooth = [np.ones(len(frequencies)), frequencies / pole.frequency - 1, *others]
        terms += [*(unit * term for term in smooth for unit in (1, 1j)), 1j * vanishing * distance]
    # A short record cannot afford every term.
    terms = terms[: max(4, 2 * len(frequencies) // ROWS_A_TERM)]
    neighbours = neighbours[: len(terms) - 4]
    # Real and imaginary parts are separate rows, so that the weights are real.
    design = np.array(terms).view(float)
    gram = design @ design.T
    whitener = np.linalg.inv(np.linalg.cholesky(gram + np.diag(1e-10 * gram.diagonal() + 1e-300)))
    # On an orthonormal basis, the spectra's single precision is enough.
    basis, observed = (whitener @ design).astype(np.float32), spectra.astype(np.complex64, copy=False).view(np.float32)
    along = observed @ basis.T
    weights, scatter = along @ whitener, -along @ basis
    scatter += observed
    scatter *= whitener[:, 0].astype(np.float32) @ basis / np.maximum(1 - np.einsum("tb,tb->b", basis, basis), 0.1)
    at_pole = np.array([pole.frequency * (1 + 1j * pole.damping)])
    slopes = np.array([1, 1j, *(1 / other.denominator(at_pole)[0] for other in neighbours)])
    return ShapeFit(pole, weights[:, 0], weights[:, 1], weights[:, 2 : 2 + len(slopes)] @ slopes, scatter)


def _held_out_eigen(errors: Floats) -> tuple[Floats, Floats]:
    """The leading eigenvalues (descending) and vectors of `errors @ errors.T`, without the smallest being too small.

    Directions are found on some columns and their variance is measured on the others.
    """
    parts = [np.ascontiguousarray(errors[:, fold::FOLDS]) for fold in range(FOLDS)]
    folds = np.array([part @ part.T for part in parts], float)
    directions = leading_eigen(folds.sum(0) - folds, MOST_SOUGHT)[1]
    variances = (directions * (folds @ directions)).sum(1)
    # What a fold holds outside its directions is spread evenly, but for the shape's own scale.
    outside = len(errors) - directions.shape[2]
    even = bool(outside) * (np.trace(folds, 0, 1, 2) - variances.sum(1)) / max(outside - 1, 1)
    roots = np.hstack(list(directions * np.sqrt(np.maximum(variances - even[:, None], 0))[:, None]))
    values, vectors = leading_eigen(roots @ roots.T, MOST_SOUGHT)
    return np.maximum(values[::-1] + even.sum(), 0), vectors[:, ::-1]
