"""The mechanics that every truth shares: stacks of springs, condensation, and one mode's response."""

import numpy as np
from scipy.signal import lfilter


def stacked(springs):
    """The stiffness at the floors of storeys that are these springs, from the ground up."""
    drifts = np.eye(len(springs)) - np.eye(len(springs), k=-1)
    return drifts.T * springs @ drifts


def condensed(stiffness, kept):
    """The stiffness at the DOFs `kept`, when the others bear no load (Guyan, 1965)."""
    free = np.setdiff1d(np.arange(len(stiffness)), kept)
    coupling = stiffness[np.ix_(free, kept)]
    return stiffness[np.ix_(kept, kept)] - coupling.T @ np.linalg.solve(stiffness[np.ix_(free, free)], coupling)


def receptance(natural, damping, bins):
    """Each mode's displacement under a unit harmonic load: modes by `bins` (Hz), in the precision of those."""
    natural, damping = (np.asarray(values, bins.dtype)[..., None] for values in (natural, damping))
    real, imaginary = natural**2 - bins**2, 2 * damping * natural * bins
    size = (real**2 + imaginary**2) * (2 * np.pi) ** 2
    return np.stack([real / size, -imaginary / size], axis=-1).view(np.result_type(bins, 1j))[..., 0]


def accelerance(natural, damping, bins):
    """Each mode's acceleration, likewise."""
    return receptance(natural, damping, bins) * -((2 * np.pi * bins) ** 2)


def kanai_tajimi(frequency=2.5, damping=0.4):
    """A soil's filter, as a function of frequency (Tajimi, 1960)."""
    return lambda bins: 1 - accelerance(frequency, damping, bins)


def poles(circular, damping):
    return circular * (1j * np.sqrt(1 - damping**2) - damping)


def stepped(loads, circular, damping, rate, position=0.0, velocity=0.0):
    """Each mode's displacement, velocity and restoring acceleration, from this state at the first sample.

    It is exact for loads (modes by samples) that are straight between samples.
    """
    roots = poles(circular, damping)
    # The displacement is Im(z) / Im(root), where z' = root z + load.
    z, starts = np.empty(loads.shape, complex), velocity - roots.conj() * position
    for row, root in enumerate(roots):
        decay = np.exp(root / rate)
        now = ((decay - 1) * rate / root - 1) / root
        weights = [now, (decay - 1) / root - now]
        z[row] = lfilter(weights, [1, -decay], loads[row], zi=[starts[row] - now * loads[row, 0]])[0]
    return [(roots[:, None] ** order * z).imag / roots.imag[:, None] for order in range(3)]
