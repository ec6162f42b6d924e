"""From an earthquake scenario to a motion's six parameters (Rezaeian & Der Kiureghian 2010)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, gammaincinv, ndtr

from afterquake.core.arrays import Floats

LARGEST_FITTED_MAGNITUDE = 7.7  # beyond it the equations extrapolate
LONGEST_DURATION_RATIO = 4.92515  # no envelope that starts from zero has a larger duration / middle

# A row a parameter: constant, reverse fault, magnitude, distance, site; then the deviations between and within events.
_REGRESSION = np.array(
    [
        [-2.2962, -0.0707, 2.9440, -1.3564, -0.2654, 0.2738, 0.5937],
        [-6.195, -0.703, 6.792, 0.219, -0.523, 0.4574, 0.5688],
        [-5.011, -0.345, 4.638, 0.348, -0.185, 0.5114, 0.4145],
        [2.253, -0.081, -1.810, -0.211, 0.012, 0.6918, 0.7228],
        [-2.489, 0.044, 2.408, 0.065, -0.081, 0.1286, 0.9529],
        [-0.258, -0.477, 0.905, -0.289, 0.316, 0.6815, 0.7601],
    ]
)
_CORRELATION = np.array(
    [
        [1.0, -0.3555, 0.0066, -0.1545, 0.1341, -0.0078],
        [-0.3555, 1.0, 0.6729, -0.1303, -0.1576, -0.1958],
        [0.0066, 0.6729, 1.0, -0.2761, -0.1977, -0.2188],
        [-0.1545, -0.1303, -0.2761, 1.0, -0.2034, 0.2814],
        [0.1341, -0.1576, -0.1977, -0.2034, 1.0, -0.0137],
        [-0.0078, -0.1958, -0.2188, 0.2814, -0.0137, 1.0],
    ]
)
_SCATTER = np.hypot(*_REGRESSION[:, 5:].T)[:, None] * np.linalg.cholesky(_CORRELATION)


@dataclass(frozen=True)
class MotionParameters:
    intensity: float  # expected Arias intensity, s.g
    duration: float  # seconds from 5% to 95% of it
    middle: float  # seconds to 45% of it
    frequency: float  # of the filter at that time, Hz
    frequency_slope: float  # Hz/s
    damping: float  # of the filter


@dataclass(frozen=True)
class Scenario:
    magnitude: float
    distance: float = 20.0  # to the rupture, km
    vs30: float = 760.0  # m/s
    reverse: bool = False  # else strike-slip

    def mean_normals(self) -> Floats:
        terms = np.tile([1, self.reverse, self.magnitude / 7, self.distance / 25, self.vs30 / 750], (6, 1))
        terms[0, 3:] = np.log(terms[0, 3:])
        return (_REGRESSION[:, :5] * terms).sum(axis=1)

    def median(self) -> MotionParameters:
        return parameters_at(self.mean_normals())

    def draw(self, random: np.random.Generator) -> MotionParameters:
        while True:
            drawn = parameters_at(self.mean_normals() + _SCATTER @ random.standard_normal(6))
            if drawn.duration / drawn.middle < LONGEST_DURATION_RATIO:
                return drawn


def parameters_at(normals: Floats) -> MotionParameters:
    """Carry six normal variables through the parameters' marginal distributions."""
    share = np.clip(ndtr(normals), 1e-12, 1 - 1e-12)
    return MotionParameters(
        intensity=np.pi / 2 * np.exp(-4.8255 + 1.4318 * normals[0]),
        duration=5 + 40 * betaincinv(1.1314, 2.4474, share[1]),
        middle=0.5 + 39.5 * betaincinv(1.5792, 3.6405, share[2]),
        frequency=1.4330 * gammaincinv(4.0982, share[3]),
        frequency_slope=_slope_quantile(share[4]),
        damping=0.02 + 0.98 * betaincinv(1.4250, 5.7208, share[5]),
    )


def _slope_quantile(share: float) -> float:
    """Of a two-sided exponential density, cut off at -2 and 0.5 Hz/s."""
    rise, fall = 6.7729, 17.095
    below, above = -np.expm1(-2 * rise) / rise, -np.expm1(-fall / 2) / fall
    area = share * (below + above)
    if area <= below:
        return float(np.log(rise * area + np.exp(-2 * rise)) / rise)
    return float(-np.log1p(-fall * (area - below)) / fall)
