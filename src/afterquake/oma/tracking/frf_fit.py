"""A mode's frequency and damping from input and output: a fit of its frequency response function (FRF).

It is the local rational model of McKelvey and Guerin (2012), solved by variable projection.
"""

from collections.abc import Callable

import numpy as np

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma.whittle import MOST_DAMPING, Pole

MOST_STEPS = 12
BINS_A_TERM = 4
# The fit must leave less than this share. Wind and people move the footing too, and then it is no input.
MOST_UNEXPLAINED, MOST_UNEXPLAINED_AMBIENT = 0.5, 0.08


def fit_frf(frequencies: Floats, response: Complexes, ground: Complexes, start: Pole, earthquake: bool) -> Pole | None:
    """Least squares on the response to the ground's motion (inputs by bins); None where that does not explain it.

    Smooth terms stand in for the other modes, and two more for the motion at the record's ends, so that a piece
    cut from the middle of an earthquake fits as exactly as a whole one.
    """
    offset = frequencies / start.frequency - 1
    if len(ground) > 1 and len(offset) < BINS_A_TERM * (4 * len(ground) + 2):
        ground = _strongest(ground, response * start.denominator(frequencies))
    inputs = np.vstack([ground / np.sqrt(_energy(ground) / ground.size + 1e-300), np.ones(len(offset))])
    count = len(inputs)
    design = np.vstack([inputs, inputs, inputs[:-1] * offset, inputs[:-1] * offset**2])
    # A short record cannot afford every smooth term.
    design = design[: max(count + len(ground), len(offset) // BINS_A_TERM)]
    spare = max(1 - (len(design) + 1) / len(offset), 0.1)

    def fitted(pole: Pole) -> tuple[Complexes, Callable[[], tuple[Complexes, Complexes]]]:
        """The residual; and, until the next fit, a function that gives its two slopes and the resonant part."""
        receptance = 1 / pole.denominator(frequencies)
        np.multiply(inputs, receptance, out=design[:count])
        adjoint = design.conj().T
        gram = design @ adjoint
        inverse = np.linalg.inv(gram + np.diag(1e-10 * gram.diagonal() + 1e-300))
        weights = response @ adjoint @ inverse

        def linearised() -> tuple[Complexes, Complexes]:
            ratio, resonance = frequencies / pole.frequency, weights[:count] @ design[:count]
            slopes = (
                -2 * resonance * receptance * ratio * np.array([ratio - 1j * pole.damping, np.full(len(ratio), 1j)])
            )
            return slopes - slopes @ adjoint @ inverse @ design, resonance

        return response - weights @ design, linearised

    pole = start
    residual, linearised = fitted(pole)
    # A peak narrower than a bin is fitted by the motion at the record's ends alone, whatever drove it.
    ringing = design[count - 1]
    undriven = _energy(response) - abs(np.vdot(ringing, response)) ** 2 / _energy(ringing)
    if not earthquake and _energy(residual) > 2 * MOST_UNEXPLAINED_AMBIENT * spare * undriven:
        return None
    slopes, resonance = linearised()
    for _ in range(MOST_STEPS):
        inverse = _inverse(slopes)
        step = inverse @ (slopes.conj() @ residual).real
        if step[0] ** 2 < 0.1 * inverse[0, 0] * _energy(residual) / len(residual):
            break
        step /= max(1, abs(step).max() / (pole.damping + 0.01))
        for length in (1, 0.3):
            damping = min(max(pole.damping + length * step[1], pole.damping / 3, 1e-4), MOST_DAMPING)
            trial = Pole(float(pole.frequency * np.exp(length * step[0])), float(damping))
            left, linearised = fitted(trial)
            if _energy(left) < _energy(residual):
                pole, residual, (slopes, resonance) = trial, left, linearised()
                break
        else:
            break

    inside = frequencies[0] < pole.frequency < frequencies[-1] and pole.damping < 0.9 * MOST_DAMPING
    most = MOST_UNEXPLAINED if earthquake else MOST_UNEXPLAINED_AMBIENT
    if not inside or _energy(residual) >= most * spare * _energy(resonance):
        return None
    sd = np.sqrt(abs(_inverse(slopes) @ slopes) ** 2 @ abs(residual) ** 2 / 2 * concentration(residual)) / spare
    return Pole(pole.frequency, pole.damping, float(sd[0]), float(sd[1]), clear=True, from_ground=True)


def concentration(residual: Complexes) -> float:
    """What a fit misses is correlated from bin to bin when it is packed into a few seconds of the record.

    This is the factor by which that raises the fit's variances. The bins are on the first axis.
    """
    in_time = abs(np.fft.ifft(residual, axis=0)) ** 2 + 1e-100
    return max(float(len(in_time) * (in_time**2).sum() / (in_time.sum(0) ** 2).sum() / 2), 1)


def _strongest(ground: Complexes, force: Complexes) -> Complexes:
    """The one input that the mode's force follows best."""
    return ground[None, (abs(ground.conj() @ force) / (np.linalg.norm(ground, axis=1) + 1e-300)).argmax()]


def _inverse(slopes: Complexes) -> Floats:
    (first, shared), (_, second) = (slopes.conj() @ slopes.T).real
    return np.array([[second, -shared], [-shared, first]]) / max(first * second - shared**2, 1e-300)


def _energy(values: Complexes) -> float:
    return float(np.vdot(values, values).real)
