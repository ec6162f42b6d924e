"""Steady vibration under white forces, as a logger with an anti-alias filter would record it.

Stepping forces that are linear between samples would fold their kinks into the low modes' bands, and so make the mode
shapes depend on the sample rate. Here each frequency below Nyquist's gets its exact response, from every mode.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfftfreq

from afterquake.core.arrays import Floats
from afterquake.core.model import Model

BLOCK = 2048  # frequencies at a time


def ambient_response(
    model: Model, sample_rate: float, damping: float, axis: str, samples: int, random: np.random.Generator
) -> Floats:
    """The response to independent white forces on each floor; in a frame, on its first column line.

    Parameters
    ----------
    model : Model
    sample_rate : float
        In Hz.
    damping : float
        Of every mode, as a share of critical.
    axis : str
        Along which the forces act. Their RMS is a mean floor's mass times 1 m/s2.
    samples : int
    random : numpy.random.Generator

    Returns
    -------
    array, (sensors, samples)
        Accelerations in m/s2, in single precision.
    """
    eigenvalues, shapes = model.modes()
    along = np.flatnonzero(model.motions == axis)
    loaded, size = along[np.diff(model.floors[along], prepend=0) != 0], next_fast_len(samples, real=True)
    seen = (model.sensor_map @ shapes[: len(model.masses)]).astype(np.float32)
    gains = (shapes[loaded].T * model.masses[along].sum() / len(loaded) * np.sqrt(size / 2)).astype(np.float32)
    periods = (2 * np.pi / np.sqrt(eigenvalues[:, None])).astype(np.float32)
    frequencies = rfftfreq(size, 1 / sample_rate).astype(np.float32)
    spectra = np.empty((len(seen), len(frequencies)), np.complex64)
    for first in range(0, len(frequencies), BLOCK):
        ratio = periods * frequencies[first : first + BLOCK]
        stiffness, viscous = 1 - ratio**2, 2 * float(damping) * ratio
        gain = -(ratio**2) / (stiffness**2 + viscous**2)
        # Real and imaginary parts lie side by side, so that both products with a matrix are real.
        loads = gains @ random.standard_normal((len(loaded), 2 * ratio.shape[1]), np.float32)
        transfer = np.stack([gain * stiffness, -gain * viscous], axis=-1).view(np.complex64)[..., 0]
        modal = transfer * loads.view(np.complex64)
        spectra[:, first : first + BLOCK] = (seen @ modal.view(np.float32)).view(np.complex64)
    return irfft(spectra, size, overwrite_x=True)[:, :samples]
