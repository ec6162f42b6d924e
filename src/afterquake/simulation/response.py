"""A linear model's response by exact modal recurrence (Nigam and Jennings, 1969), which has no period error."""

import numpy as np
from numba import njit

from afterquake.core.arrays import Floats
from afterquake.core.model import Model
from afterquake.simulation.building import damped_modes

BLOCK = 2048  # samples at a time, so that the modal coordinates stay in the processor's cache


def respond(
    model: Model, sample_rate: float, damping: float, axis: str, ground: Floats, highest: float = np.inf
) -> Floats:
    """The response from rest to a ground acceleration that is linear between samples.

    Parameters
    ----------
    model : Model
    sample_rate : float
        In Hz.
    damping : float
        Of the structure, as a share of critical.
    axis : str
        Along which the ground moves.
    ground : array, (samples,)
        In m/s2.
    highest : float
        Modes above this frequency, in Hz, are taken as rigid, as an anti-alias filter leaves them.

    Returns
    -------
    array, (sensors, samples)
        Absolute accelerations in m/s2, in the precision of `ground`.
    """
    circular, ratios, shapes = damped_modes(model, damping)
    flexible = circular < 2 * np.pi * highest
    shapes = shapes[:, flexible]
    influence, seen = model.ground_influence(axis), model.sensor_map @ shapes
    gain = -(model.masses * influence) @ shapes
    acceleration = np.outer((model.sensor_map @ influence + seen @ gain).astype(ground.dtype), ground)
    gain, seen = gain.astype(ground.dtype), seen.astype(ground.dtype)
    coefficients = _recurrence(circular[flexible], ratios[flexible], 1 / sample_rate)
    state = -coefficients[4:] * ground[0] * gain
    for first in range(0, len(ground), BLOCK):
        modal = np.outer(ground[first : first + BLOCK], gain)
        _step(modal, coefficients, state)
        acceleration[:, first : first + BLOCK] += seen @ modal.T
    return acceleration


def _recurrence(circular: Floats, damping: Floats, step: float) -> Floats:
    """Each mode is z' = pole z + load, scaled so that Im z is its acceleration less the load itself.

    Over one step, z[k + 1] = decay z[k] + earlier load[k] + later load[k + 1].
    """
    pole = circular * (-damping + 1j * np.sqrt(1 - np.square(damping)))
    growth = np.expm1(pole * step)
    later = (growth / (pole * step) - 1) * pole / pole.imag
    earlier = growth * pole / pole.imag - later
    decay = growth + 1
    return np.array([decay.real, decay.imag, earlier.real, earlier.imag, later.real, later.imag])


@njit(cache=True, fastmath=True, nogil=True)
def _step(modal: Floats, coefficients: Floats, state: Floats) -> None:
    """Replace loads (samples by modes) with Im z. `state` is z without its share of the coming load."""
    decay_re, decay_im, earlier_re, earlier_im = coefficients[0], coefficients[1], coefficients[2], coefficients[3]
    later_re, later_im, state_re, state_im = coefficients[4], coefficients[5], state[0], state[1]
    for sample in range(modal.shape[0]):
        row = modal[sample]
        for mode in range(len(row)):
            load = row[mode]
            real = state_re[mode] + later_re[mode] * load
            # The tiny offset keeps a long free decay out of subnormal numbers, which are slow.
            imaginary = state_im[mode] + later_im[mode] * load + 1e-25
            state_re[mode] = decay_re[mode] * real - decay_im[mode] * imaginary + earlier_re[mode] * load
            state_im[mode] = decay_re[mode] * imaginary + decay_im[mode] * real + earlier_im[mode] * load
            row[mode] = imaginary
