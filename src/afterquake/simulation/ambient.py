"""Steady vibration under white forces, as a logger with an anti-alias filter would record it.

Stepping forces that are linear between samples would fold their kinks into the low modes' bands, and so make the mode
shapes depend on the sample rate. Here each frequency below Nyquist's gets its exact response, from every mode.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfftfreq

from afterquake.core.arrays import Floats
from afterquake.core.model import Model
from afterquake.simulation.building import damped_modes

BLOCK = 2048  # frequencies at a time
ECCENTRICITY = 0.5  # the RMS lever arm of the forces, in radii of gyration


def ambient_response(
    model: Model, sample_rate: float, damping: float, axis: str, samples: int, random: np.random.Generator
) -> Floats:
    """The response to independent white forces on each floor; in a frame, on its first column line.

    Where the sensors can see the floors twist, white torques act too.

    Parameters
    ----------
    model : Model
    sample_rate : float
        In Hz.
    damping : float
        Of the structure, as a share of critical.
    axis : str
        Along which the forces act. Their RMS is a mean floor's mass times 1 m/s2.
    samples : int
    random : numpy.random.Generator

    Returns
    -------
    array, (sensors, samples)
        Accelerations in m/s2, in single precision.
    """
    circular, ratios, shapes = damped_modes(model, damping)
    seen, loads = model.sensor_map @ shapes, shapes.T @ _load_patterns(model, axis)
    # A mode that the loads miss, or that no sensor sees, would only cost time.
    strength = np.linalg.norm(seen, axis=0) * np.linalg.norm(loads, axis=1)
    kept, size = strength > 1e-9 * strength.max(), next_fast_len(samples, real=True)
    seen, gains = seen[:, kept].astype(np.float32), (loads[kept] * np.sqrt(size / 2)).astype(np.float32)
    periods, ratios = (each[kept, None].astype(np.float32) for each in (2 * np.pi / circular, ratios))
    frequencies = rfftfreq(size, 1 / sample_rate).astype(np.float32)
    spectra = np.empty((len(seen), len(frequencies)), np.complex64)
    for first in range(0, len(frequencies), BLOCK):
        ratio = periods * frequencies[first : first + BLOCK]
        stiffness, viscous = 1 - ratio**2, 2 * ratios * ratio
        gain = -(ratio**2) / (stiffness**2 + viscous**2)
        # Real and imaginary parts lie side by side, so that both products with a matrix are real.
        loads = gains @ random.standard_normal((gains.shape[1], 2 * ratio.shape[1]), np.float32)
        transfer = np.stack([gain * stiffness, -gain * viscous], axis=-1).view(np.complex64)[..., 0]
        modal = transfer * loads.view(np.complex64)
        spectra[:, first : first + BLOCK] = (seen @ modal.view(np.float32)).view(np.complex64)
    return irfft(spectra, size, overwrite_x=True)[:, :samples]


def _load_patterns(model: Model, axis: str) -> Floats:
    """DOFs with mass by independent loads."""
    along, twists = (np.flatnonzero((model.motions == each) & (model.floors > 0)) for each in (axis, "twist"))
    windward = along[np.diff(model.floors[along], prepend=0) != 0]
    mass, unit = model.masses[along].sum() / len(windward), np.eye(len(model.masses))
    twists = twists if model.sensor_map[:, twists].any() else twists[:0]
    torques = ECCENTRICITY * np.sqrt(mass * model.masses[twists])
    return np.hstack([mass * unit[:, windward], torques * unit[:, twists]])
