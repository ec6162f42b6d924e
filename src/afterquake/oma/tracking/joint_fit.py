"""The transfer from the ground to the floors in one band of an earthquake's spectrum, as a sum of modes.

Two components of one motion drive every mode, so close modes move in step and no filter parts them. And on soil the
floors' spectra have no peaks at these modes. So all are fitted together: each channel is the sum of shapes times modal
coordinates, and each coordinate is a resonance driven by the ground and by its own state at the record's ends.
Modes are added one at a time (matching pursuit), and refined by variable projection (Kaufman 1975).
"""

from functools import cached_property

import numpy as np

from afterquake.core.arrays import Complexes, Floats
from afterquake.core.mac import mac
from afterquake.oma.tracking.frf_fit import concentration

MOST_MODES, MOST_STEPS = 9, 8
SMOOTH_TERMS = 3  # for each input
TRIAL_DAMPING = 0.04
# What a further mode must explain: in bins' worth of the residual, and as a share of it.
SIGNIFICANT, WORTHWHILE = 20.0, 0.15
# Shares of the response's energy. More is left where other forces act, or the building is far from linear.
EXACT, MOST_UNEXPLAINED = 1e-5, 0.1
SMEARED_MAC, SMEARED_WIDTHS = 0.85, 4.0


class _Band:
    """Arrays have a row a bin. Smooth terms stand in for the modes outside the band, and are projected out."""

    def __init__(self, frequencies: Floats, response: Complexes, ground: Complexes) -> None:
        self.middle = float(np.sqrt(frequencies[0] * frequencies[-1]))
        self.ratios, self.response = frequencies / self.middle, response.T
        inputs = np.vstack([ground, np.ones(len(frequencies))]).T  # the last stands for the record's ends
        self.inputs = inputs / (np.linalg.norm(inputs, axis=0) + 1e-300)
        self.smooth = _smooth_terms(self.ratios, self.inputs)
        self.smoother = _solver(self.smooth)
        self.resonant = self.projected(self.response)
        self.spare = len(frequencies) - self.smooth.shape[1]

    def projected(self, columns: Complexes) -> Complexes:
        return columns - self.smooth @ (self.smoother @ columns)


class JointFit:
    """The shapes that suit these poles and participation factors best. A pole is a squared, complex ratio."""

    def __init__(self, band: _Band, poles: Complexes, factors: Complexes) -> None:
        # The shapes take up any scale of the factors, which could otherwise grow at each step.
        self._band, self._poles, self._factors = band, poles, factors / np.linalg.norm(factors, axis=1, keepdims=True)
        self._whole = self._coordinates(band.ratios, band.inputs)
        self._resonant = band.projected(self._whole)
        self._solver = _solver(self._resonant)
        self.shapes = self._solver @ band.resonant
        self._residual = band.resonant - self._resonant @ self.shapes
        self._cost = float(np.vdot(self._residual, self._residual).real)

    @classmethod
    def of(cls, frequencies: Floats, response: Complexes, ground: Complexes) -> "JointFit | None":
        """Fit one band; None where modes and the ground do not explain it.

        Parameters
        ----------
        frequencies : array, (bins,)
            In Hz.
        response, ground : array, (channels, bins) and (inputs, bins)
            Fourier coefficients, with no taper.
        """
        band = _Band(frequencies, response, ground)
        lowest, highest = np.log(band.ratios[[0, -1]])
        trials = np.exp(2 * np.arange(lowest, highest, TRIAL_DAMPING)) * (1 + 2j * TRIAL_DAMPING)
        driven = band.projected(_driven(band.ratios, band.inputs, trials).reshape(len(frequencies), -1))
        fit = more = cls(band, trials[:0], np.zeros((0, band.inputs.shape[1])))
        energy = needed = fit._cost
        # A mode may not tell while others are still missing, so the search goes on a little past the best fit.
        while len(more.shapes) < min(MOST_MODES, band.spare // 3, len(fit.shapes) + 2) and fit._cost > EXACT * energy:
            more = more._with_another(trials, driven)._refined(0.05)
            needed /= 1 + max(SIGNIFICANT / more._spare, WORTHWHILE)
            if more._cost < needed and not more._is_smeared:
                fit, needed = more, more._cost
        noise = fit._incoherent
        return fit._refined(0.1 / band.spare) if fit._cost - noise < MOST_UNEXPLAINED * (energy - noise) else None

    @property
    def roots(self) -> Complexes:
        """Each mode's frequency in Hz, as a complex number whose angle is its damping ratio."""
        return np.sqrt(self._poles) * complex(self._band.middle)

    def mode_errors(self, shares: Complexes, blend: Complexes) -> tuple[float, Complexes]:
        """For so much of each root and of each shape: the log frequency's sd, and what each bin adds to the shape's."""
        by_pole = self._steps[:, :: 1 + self._factors.shape[1]] @ (shares / (2 * self._poles))
        return self._widening * float(np.linalg.norm(by_pole)), self._errors(blend @ self._solver, 0)

    def transfer(self, frequencies: Complexes) -> Complexes:
        """The response to each input, at some scale: frequencies (Hz) by inputs by channels."""
        band, count = self._band, self._factors.shape[1]
        ratios = np.repeat(frequencies / band.middle, count - 1)
        inputs = np.tile(np.eye(count - 1, count), (len(frequencies), 1))
        response = _smooth_terms(ratios, inputs) @ self._smooth_part + self._coordinates(ratios, inputs) @ self.shapes
        return response.reshape(len(frequencies), count - 1, -1)

    def transfer_errors(self, frequency: complex, inputs: Complexes) -> Complexes:
        """What each bin adds to the error of the response to these inputs."""
        at = np.array([frequency / self._band.middle]), np.append(inputs, 0)[None]
        smooth = _smooth_terms(*at)[0] @ self._band.smoother
        weights = smooth + (self._coordinates(*at)[0] - smooth @ self._whole) @ self._solver
        return self._errors(weights, self._slopes(*at)[0])

    def _errors(self, weights: Complexes, slopes: Complexes | float) -> Complexes:
        """The sandwich estimator, of a sum over the bins that also has these slopes of its own."""
        through_modes = self._steps * (slopes - weights @ self._slopes(self._band.ratios, self._band.inputs))
        return self._widening * (weights[:, None] * self._residual + through_modes @ self._unknowns_shapes)

    @cached_property
    def _widening(self) -> float:
        return float(np.sqrt(concentration(self._residual) / 2)) * len(self._residual) / self._spare

    @cached_property
    def _smooth_part(self) -> Complexes:
        return self._band.smoother @ (self._band.response - self._whole @ self.shapes)

    @property
    def _incoherent(self) -> float:
        """The cost that no channel shares with the others: the sensors' own noise, which may outweigh a high mode."""
        products = self._residual.conj().T @ self._residual
        floor = (1e-9 * self._cost + 1e-300) * np.eye(len(products))
        return float((1 / np.linalg.inv(products + floor).diagonal().real).sum())

    @property
    def _spare(self) -> int:
        return self._band.spare - 2 * len(self._poles)

    @property
    def _unknowns_shapes(self) -> Complexes:
        return np.repeat(self.shapes, 1 + self._factors.shape[1], axis=0)

    def _coordinates(self, ratios: Floats | Complexes, inputs: Floats | Complexes) -> Complexes:
        return inputs @ self._factors.T / (ratios[:, None] ** 2 - self._poles)

    def _slopes(self, ratios: Floats | Complexes, inputs: Complexes) -> Complexes:
        """Of each coordinate, by its pole and its factors."""
        by_pole = self._coordinates(ratios, inputs) / (ratios[:, None] ** 2 - self._poles)
        return np.dstack([by_pole, _driven(ratios, inputs, self._poles)]).reshape(len(ratios), -1)

    @cached_property
    def _steps(self) -> Complexes:
        """What each bin adds to the Gauss-Newton step."""
        slopes, shapes = self._band.projected(self._slopes(self._band.ratios, self._band.inputs)), self._unknowns_shapes
        sizes = (np.linalg.norm(slopes, axis=0) * np.linalg.norm(shapes, axis=1)) ** 2
        slopes -= self._resonant @ (self._solver @ slopes)
        gram = (slopes.conj().T @ slopes) * (shapes.conj() @ shapes.T) + np.diag(1e-10 * sizes + 1e-300)
        return (slopes.conj() * (self._residual @ shapes.conj().T)) @ np.linalg.inv(gram).T

    def _refined(self, settled: float) -> "JointFit":
        fit = self
        for _ in range(MOST_STEPS):
            step = fit._steps.sum(0).reshape(len(fit._poles), -1)
            by_pole, by_factors = step[:, 0], step[:, 1:]
            by_pole /= np.maximum(1, abs(by_pole) / (abs(fit._poles.imag) + 0.02))
            trials = (JointFit(fit._band, fit._poles + n * by_pole, fit._factors + n * by_factors) for n in (1, 0.3))
            before, fit = fit, next((trial for trial in trials if trial._cost < fit._cost), fit)
            if fit._cost > (1 - settled) * before._cost:
                break
        return fit

    def _with_another(self, trials: Complexes, driven: Complexes) -> "JointFit":
        """With the trial pole that explains most of the residual."""
        columns = (driven - self._resonant @ (self._solver @ driven)).T.reshape(len(trials), -1, len(driven))
        gram = columns.conj() @ columns.mT
        whitener = np.linalg.inv(np.linalg.cholesky(gram + (1e-9 * gram + 1e-300) * np.eye(gram.shape[1])))
        explained = whitener @ (columns.conj() @ self._residual)
        gains, directions = np.linalg.eigh(explained @ explained.conj().mT)
        best = gains[:, -1].argmax()
        factors = whitener[best].conj().T @ directions[best, :, -1]
        return JointFit(self._band, np.append(self._poles, trials[best]), np.vstack([self._factors, factors]))

    @property
    def _is_smeared(self) -> bool:
        """A mode whose frequency slides with its amplitude splits into poles of one shape."""
        roots = self.roots
        widths = np.maximum(abs(roots.imag), 0.02 * roots.real)
        near = abs(roots.real[:, None] - roots.real) < SMEARED_WIDTHS * np.minimum(widths[:, None], widths)
        return bool(np.triu(near & (mac(self.shapes, self.shapes) > SMEARED_MAC), 1).any())


def _driven(ratios: Floats | Complexes, inputs: Complexes, poles: Complexes) -> Complexes:
    """Each pole's response to each input: bins by poles by inputs."""
    return inputs[:, None] / (ratios[:, None] ** 2 - poles)[:, :, None]


def _smooth_terms(ratios: Floats | Complexes, inputs: Floats | Complexes) -> Complexes:
    return (inputs[:, None] * np.vander(ratios - 1, SMOOTH_TERMS)[:, :, None]).reshape(len(ratios), -1)


def _solver(design: Complexes) -> Complexes:
    gram = design.conj().T @ design
    return np.linalg.inv(gram + np.diag(1e-12 * gram.diagonal() + 1e-300)) @ design.conj().T
