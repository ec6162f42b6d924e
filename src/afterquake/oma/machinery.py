"""Machinery, which a model takes for lightly damped modes.

A resonance swells and fades all the time. A machine keeps one level while it runs, even if it cycles on and off or
its pitch wanders.
"""

import numpy as np
from scipy.fft import next_fast_len

from afterquake.core.arrays import Complexes
from afterquake.oma.clustering import StablePole

LEAST_DAMPING = 1e-3  # no building has less
WIDEST_WANDER = 0.015  # of a machine's pitch, which looks like so much damping
SHORTEST_RUN = 2.0  # seconds; starting and stopping looks like a decay that takes as long
REACHES = (24, 12)  # half-widths to each side: the first follows a start or a stop, and the second lets in less noise
FEWEST_BINS, MOST_BINS = 12, 1000
DIAGONAL_LOADING = 0.01
DOUBTFUL_SPREAD = 0.22
FAR_LIGHTER = 1 / 3  # of the other modes' damping


def could_be_machine(pole: StablePole) -> bool:
    return pole.damping < max(WIDEST_WANDER, 1 / (2 * np.pi * pole.frequency * SHORTEST_RUN))


def envelope_spread(band: Complexes, shape: Complexes) -> float:
    """The logarithm of the range of levels that holds the middle half of a pole's energy.

    It is 0.49 for Rayleigh's envelope and for a free decay, and near zero for a machine.

    Parameters
    ----------
    band : array, (channels, bins)
        Fourier coefficients round the pole.
    shape : array, (channels,)
        Capon's (1969) filter passes it, and rejects the modes nearby.
    """
    band = band.astype(complex)
    covariance = band @ band.conj().T
    weights = np.linalg.solve(covariance + DIAGONAL_LOADING * np.trace(covariance).real * np.eye(len(band)), shape)
    envelope = np.abs(np.fft.ifft(weights.conj() @ band * np.hanning(band.shape[1]), next_fast_len(3 * band.shape[1])))
    low, high = np.quantile(envelope, [0.3, 0.8], weights=envelope**2, method="inverted_cdf")
    return float(np.log(high / low))


def is_machine(pole: StablePole, swells: float, least_sd: float) -> bool:
    """Whether a pole is undamped or steady.

    Parameters
    ----------
    pole : StablePole
    swells : float
        How many times it could decay in the sample that gave its envelope's spread.
    least_sd : float
        The relative error of its frequency that the record's length accounts for.
    """
    if pole.damping < LEAST_DAMPING or pole.relative_sd > max(pole.damping / 2, 2.5 * least_sd):
        return True
    # With room for few swells, a resonance too can seem steady.
    return pole.envelope_spread < 0.09 + 0.23 * swells / (swells + 40)


def without_faint_machines(poles: list[StablePole]) -> list[StablePole]:
    """Noise blurs a faint machine's level. It is still fairly steady, and far less damped than the building."""
    usual = np.median([pole.damping for pole in poles]) if poles else 0.0
    return [pole for pole in poles if pole.envelope_spread > DOUBTFUL_SPREAD or pole.damping > FAR_LIGHTER * usual]
