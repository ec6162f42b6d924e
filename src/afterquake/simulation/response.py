"""A linear model's response by exact modal recurrence: no period error, however high the mode."""

from collections.abc import Mapping

import numpy as np
from numba import njit

from afterquake.core.arrays import Floats, Integers
from afterquake.core.model import Model

BLOCK = 2048  # samples at a time, so that the modal coordinates stay in the processor's cache


def respond(
    model: Model,
    sample_rate: float,
    damping: float | Floats,
    *,
    ground: Mapping[str, Floats] | None = None,
    forces: Floats | None = None,
    loaded: Integers | None = None,
    highest: float = np.inf,
) -> Floats:
    """Absolute accelerations (sensors by samples) from rest, for loads that are linear between samples.

    `ground` holds an acceleration for each axis that moves. `forces` has a row for each freedom in `loaded`
    (by default, all those with mass). Modes above `highest` Hz are taken as rigid, as an anti-alias filter leaves
    them. The result has the loads' precision.
    """
    eigenvalues, shapes = model.modes()
    flexible = eigenvalues < (2 * np.pi * highest) ** 2
    eigenvalues, shapes = eigenvalues[flexible], shapes[: len(model.masses), flexible]
    seen = model.sensor_map @ shapes
    loads, gains, direct = [], [], []
    for axis, motion in (ground or {}).items():
        loads.append(motion[None])
        along = model.motions == axis
        gains.append(-(model.masses * along)[None] @ shapes)
        direct.append(model.sensor_map @ along[:, None] + seen @ gains[-1].T)
    if forces is not None:
        loads.append(forces)
        gains.append(shapes if loaded is None else shapes[loaded])
        direct.append(seen @ gains[-1].T)
    inputs = np.vstack(loads)
    precision = np.result_type(inputs, np.float32)
    gain, feedthrough, seen = (part.astype(precision) for part in (np.vstack(gains), np.hstack(direct), seen))

    coefficients = _recurrence(np.sqrt(eigenvalues), damping, 1 / sample_rate)
    start = -(coefficients[4] + 1j * coefficients[5]) * (inputs[:, 0] @ gain)
    state = np.array([start.real, start.imag])
    acceleration = np.empty((len(seen), inputs.shape[1]), precision)
    for first in range(0, inputs.shape[1], BLOCK):
        block = inputs[:, first : first + BLOCK]
        modal = block.T @ gain
        _step(modal, coefficients, state)
        acceleration[:, first : first + BLOCK] = seen @ modal.T + feedthrough @ block
    return acceleration


def _recurrence(circular: Floats, damping: float | Floats, step: float) -> Floats:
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
