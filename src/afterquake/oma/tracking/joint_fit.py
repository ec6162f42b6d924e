"""All the modes in a band of an earthquake's spectrum, fitted together to the ground's motion as input.

Two components of one motion drive every mode, so close modes move in step and no filter parts them. And on soil the
floors' spectra have no peak at the modes. So the modal model itself is fitted: each channel is the sum of shapes times
modal coordinates, and each coordinate is a resonance driven by the ground and by its own state at the record's ends.
Modes are added one at a time (matching pursuit), and refined by variable projection (Kaufman 1975).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma.tracking.shapes import ShapeFit
from afterquake.oma.whittle import MOST_DAMPING, Pole

MOST_MODES, MOST_STEPS = 9, 8
TRIAL_DAMPING = 0.04
SIGNIFICANT = 20.0  # what a further mode must explain, in bins' worth of the residual
WORTHWHILE = 0.15  # and as a share of it
# Shares of the response's energy. More is left where other forces act, or the building is far from linear.
EXACT, MOST_UNEXPLAINED = 1e-5, 0.1
SMEARED_MAC, SMEARED_WIDTHS = 0.85, 4.0


@dataclass(frozen=True, eq=False)
class _Band:
    """Arrays have a row a bin. Smooth terms stand in for the modes outside the band, and are projected out."""

    squares: Floats  # of the frequencies, over the middle one's
    inputs: Complexes  # the last is constant
    smooth: Complexes  # orthonormal
    response: Complexes

    def projected(self, columns: Complexes) -> Complexes:
        return columns - self.smooth @ (self.smooth.conj().T @ columns)

    def driven(self, poles: Complexes) -> Complexes:
        """Each pole's response to each input: bins by poles by inputs."""
        return self.inputs[:, None] / (self.squares[:, None] - poles)[:, :, None]


class _Fit:
    """The shapes that suit these poles (complex squared frequencies) and participation factors best."""

    def __init__(self, band: _Band, poles: Complexes, factors: Complexes) -> None:
        self.band, self.poles, self.factors = band, poles, factors
        self.driven = band.driven(poles)
        self.whole = np.einsum("bmi,mi->bm", self.driven, factors)
        self.coordinates = band.projected(self.whole)
        self.solver = _inverse(self.coordinates.conj().T @ self.coordinates) @ self.coordinates.conj().T
        self.shapes = self.solver @ band.response
        self.residual = band.response - self.coordinates @ self.shapes
        self.cost = float(np.vdot(self.residual, self.residual).real)

    @cached_property
    def linearised(self) -> tuple[Complexes, Complexes, Complexes]:
        """What each bin adds to the Gauss-Newton step; how the shapes take up each unknown; and its mode's shape."""
        by_pole = self.whole / (self.band.squares[:, None] - self.poles)
        slopes = self.band.projected(np.dstack([by_pole, self.driven]).reshape(len(by_pole), -1))
        taken_up = self.solver @ slopes
        sizes = np.linalg.norm(slopes, axis=0)
        slopes = slopes - self.coordinates @ taken_up
        shapes = np.repeat(self.shapes, 1 + self.factors.shape[1], axis=0)
        gram = (slopes.conj().T @ slopes) * (shapes.conj() @ shapes.T)
        inverse = _inverse(gram, (sizes * np.linalg.norm(shapes, axis=1)) ** 2)
        return (slopes.conj() * (self.residual @ shapes.conj().T)) @ inverse.T, taken_up, shapes

    def refined(self, settled: float) -> "_Fit":
        fit = self
        for _ in range(MOST_STEPS):
            step = fit.linearised[0].sum(0).reshape(len(fit.poles), -1)
            step[:, 0] /= np.maximum(1, abs(step[:, 0]) / (abs(fit.poles.imag) + 0.02))
            trials = (_Fit(fit.band, fit.poles + by * step[:, 0], fit.factors + by * step[:, 1:]) for by in (1, 0.3))
            before, fit = fit, next((trial for trial in trials if trial.cost < fit.cost), fit)
            if fit.cost > (1 - settled) * before.cost:
                break
        return fit

    def with_another(self, trials: Complexes, driven: Complexes) -> "_Fit":
        """With the trial pole that explains most of the residual."""
        columns = (driven - self.coordinates @ (self.solver @ driven)).T.reshape(len(trials), -1, len(driven))
        adjoint = columns.conj()
        gram = adjoint @ columns.transpose(0, 2, 1)
        whitener = np.linalg.inv(np.linalg.cholesky(gram + 1e-9 * gram * np.eye(gram.shape[1])))
        explained = whitener @ (adjoint @ self.residual)
        gains, directions = np.linalg.eigh(explained @ explained.conj().transpose(0, 2, 1))
        best = gains[:, -1].argmax()
        factors = whitener[best].conj().T @ directions[best, :, -1]
        return _Fit(self.band, np.append(self.poles, trials[best]), np.vstack([self.factors, factors]))

    @property
    def is_smeared(self) -> bool:
        """A mode whose frequency slides with its amplitude splits into poles of one shape."""
        roots = np.sqrt(self.poles)
        widths = np.maximum(abs(roots.imag), 0.02 * roots.real)
        near = abs(roots.real[:, None] - roots.real) < SMEARED_WIDTHS * np.minimum(widths[:, None], widths)
        units = self.shapes / np.linalg.norm(self.shapes, axis=1, keepdims=True)
        return bool(np.triu(near & (abs(units.conj() @ units.T) ** 2 > SMEARED_MAC), 1).any())


def fit_band(frequencies: Floats, response: Complexes, ground: Complexes) -> list[ShapeFit]:
    """The modes that one band shows; none where they and the ground do not explain it.

    Parameters
    ----------
    frequencies : array, (bins,)
        In Hz.
    response, ground : array, (channels, bins) and (inputs, bins)
        Fourier coefficients, with no taper.
    """
    middle = float(np.sqrt(frequencies[0] * frequencies[-1]))
    inputs = np.vstack([ground, np.ones(len(frequencies))]).T
    inputs = inputs / (np.linalg.norm(inputs, axis=0) + 1e-300)
    powers = np.vander(frequencies / middle - 1, 3)
    smooth = np.linalg.qr((inputs[:, None] * powers[:, :, None]).reshape(len(inputs), -1))[0]
    values = response.T - smooth @ (smooth.conj().T @ response.T)
    band = _Band((frequencies / middle) ** 2, inputs, smooth, values)
    logs = np.log(band.squares[[0, -1]])
    trials = np.exp(np.arange(*logs, 2 * TRIAL_DAMPING)) * (1 + 2j * TRIAL_DAMPING)
    driven = band.projected(band.driven(trials).reshape(len(inputs), -1))
    fit = empty = _Fit(band, trials[:0], np.zeros((0, inputs.shape[1])))
    spare = len(inputs) - smooth.shape[1]
    more, needed = fit, fit.cost
    # A mode may not tell while others are still missing, so the search goes on a little past the best fit.
    while len(more.poles) < min(MOST_MODES, spare // 3, len(fit.poles) + 2) and fit.cost > EXACT * empty.cost:
        more = more.with_another(trials, driven).refined(0.05)
        needed /= 1 + max(SIGNIFICANT / (spare - 2 * len(more.poles)), WORTHWHILE)
        if more.cost < needed and not more.is_smeared:
            fit, needed = more, more.cost
    if fit.cost >= MOST_UNEXPLAINED * empty.cost:
        return []
    fit = fit.refined(0.1 / spare)
    return _modes(fit, middle, (spare - 2 * len(fit.poles)) / len(inputs))


def _modes(fit: _Fit, middle: float, spare: float) -> list[ShapeFit]:
    """Errors come from what each bin's residual adds to the estimates (the sandwich estimator)."""
    # What the fit misses is correlated from bin to bin when it is packed into a few seconds of the record.
    in_time = abs(np.fft.ifft(fit.residual, axis=0)) ** 2 + 1e-100
    concentration = max(len(in_time) * (in_time**2).sum() / (in_time.sum(0) ** 2).sum() / 2, 1)
    widening = np.sqrt(concentration / 2) / spare
    steps, taken_up, shapes = fit.linearised
    modes = []
    for row, (pole, shape) in enumerate(zip(fit.poles, fit.shapes, strict=True)):
        root = np.sqrt(pole)
        damping = float(root.imag / abs(root))
        if not (0 < damping < 0.9 * MOST_DAMPING and fit.band.squares[0] < abs(pole) < fit.band.squares[-1]):
            continue
        sd = float(widening * np.linalg.norm(steps[:, row * len(shapes) // len(fit.poles)]) / (2 * abs(pole)))
        real = (shape * np.exp(-0.5j * np.angle(shape @ shape))).real
        real /= np.linalg.norm(real)
        errors = (fit.solver[row][:, None] * fit.residual - (steps * taken_up[row]) @ shapes) / (real @ shape)
        shape = shape / (real @ shape)
        errors = widening * (errors - np.outer(errors @ real, shape)).T
        found = Pole(middle * float(abs(root)), damping, sd, sd, clear=True, from_ground=True)
        modes.append(ShapeFit(found, shape.real, shape.imag, 0 * shape, np.hstack([errors.real, errors.imag])))
    return modes


def _inverse(gram: Complexes, sizes: Floats | None = None) -> Complexes:
    return np.linalg.inv(gram + np.diag(1e-10 * (gram.diagonal() if sizes is None else sizes) + 1e-300))
