"""Shear buildings stepped through time, written apart from the product's own simulation, and their true drifts."""

from dataclasses import dataclass
from itertools import pairwise

import numba
import numpy as np
from scipy import signal
from scipy.linalg import eigh

from afterquake.core.building import Building, Sensor
from afterquake.core.measurement import Measurement
from tests.kit.dynamics import stacked, stepped

HEIGHT = 3.5
BUILDINGS = ((2, 5.0), (4, 2.2), (6, 1.2), (10, 0.7), (16, 0.45))  # storeys, and first frequency


@dataclass
class Response:
    acceleration: np.ndarray  # absolute; the ground, then each floor
    displacement: np.ndarray  # relative to the ground, likewise
    rate: float

    @property
    def drifts(self):
        return np.abs(np.diff(self.displacement, axis=0)).max(axis=1) / HEIGHT

    def drifting(self, peak):
        """Scaled, and any strength with it, so that the worst storey drifts this far."""
        scale = peak / self.drifts.max()
        return Response(scale * self.acceleration, scale * self.displacement, self.rate)

    def measured(self, floors=None, noise=0.0, gains=0.0, seed=0, **building):
        """A measurement and its building. `noise` is an RMS in m/s2; neighbours' gains differ by `gains`."""
        storeys = len(self.acceleration) - 1
        floors = list(range(storeys + 1) if floors is None else floors)
        values = self.acceleration[floors] * (1 + gains * (np.arange(len(floors)) % 2))[:, None]
        values = values + noise * np.random.default_rng(seed).standard_normal(values.shape)
        sensors = tuple(Sensor(f"F{floor}", floor) for floor in floors)
        building = {"storey_heights": (HEIGHT,) * storeys} | building
        return Measurement(sensors, values, self.rate), Building("Test", storeys, sensors, **building)


def modes(storeys, frequency, taper=0.3):
    values, shapes = eigh(stacked(np.linspace(1, 1 - taper, storeys)))
    return 2 * np.pi * frequency * np.sqrt(values / values[0]), shapes


def linear(ground, rate, storeys=5, frequency=1.5, damping=0.03, forces=None, taper=0.3):
    """Exact for a ground motion that is straight between samples."""
    naturals, shapes = modes(storeys, frequency, taper)
    loads = -np.outer(shapes.sum(axis=0), ground) + (0 if forces is None else shapes.T @ forces)
    displacement, _, restoring = stepped(loads, naturals, damping, rate)
    floors = shapes @ restoring + (0 if forces is None else forces)
    return Response(np.vstack([ground, floors]), np.vstack([0 * ground, shapes @ displacement]), rate)


def softening(ground, rate, passing=0.0, lasting=0.0, storeys=3, frequency=1.5, damping=0.04):
    """The frequency falls by `passing` with the sway of the moment, and by `lasting` with the largest sway so far."""
    reach = np.abs(linear(ground, rate, storeys, frequency, damping).displacement[-1])
    recent = np.sqrt(signal.lfilter([frequency / rate], [1, frequency / rate - 1], reach**2))
    harm = np.clip((np.maximum.accumulate(reach) / reach.max() - 0.5) / 0.4, 0, 1)
    levels = np.round((1 - passing * np.sqrt(recent / recent.max())) * (1 - lasting * harm), 2)
    naturals, shapes = modes(storeys, frequency)
    loads = -np.outer(shapes.sum(axis=0), ground)
    states = np.zeros((3, *loads.shape))
    for first, last in pairwise([0, *np.flatnonzero(np.diff(levels)) + 1, len(levels)]):
        part, now = np.s_[..., first : last + 1], levels[first] * naturals
        states[part] = stepped(loads[part], now, damping, rate, *states[:2, :, first])
    return Response(np.vstack([ground, shapes @ states[2]]), np.vstack([0 * ground, shapes @ states[0]]), rate)


def yielding(ground, rate, storeys=5, frequency=1.5, overload=2.0, hardening=0.0, degrading=0.0, seed=0):
    """Bilinear storeys of uneven mass and strength. Were they elastic, the weakest would bear `overload` yields.

    Stiffness falls as the ductility so far to the power of `-degrading`.
    """
    rng, fine = np.random.default_rng(seed), int(np.ceil(150 * frequency * storeys**0.7 / rate))
    masses, springs = rng.uniform(0.8, 1.2, storeys), np.linspace(1, 0.6, storeys) * rng.uniform(0.9, 1.1, storeys)
    naturals = np.sqrt(eigh(stacked(springs), np.diag(masses), eigvals_only=True))
    springs *= (2 * np.pi * frequency / naturals[0]) ** 2
    low, high = 2 * np.pi * frequency * naturals[[0, min(2, storeys - 1)]] / naturals[0]
    rayleigh = 2 * rng.uniform(0.02, 0.05) / (low + high) * np.array([low * high, 1])
    model = signal.resample_poly(ground, fine, 1), 1 / (fine * rate), masses, springs, *rayleigh, hardening, degrading
    elastic = np.abs(np.diff(_stepped(*model, np.full(storeys, np.inf))[1], axis=0)).max(axis=1)
    margins = rng.uniform(1, 1.6, storeys)
    acceleration, displacement = _stepped(*model, elastic * margins / margins.min() / overload)
    return Response(signal.resample_poly(acceleration, 1, fine, axis=1), displacement[:, ::fine], rate)


@numba.njit
def _stepped(ground, step, masses, springs, by_mass, by_stiffness, hardening, degrading, yields):
    """Central differences."""
    storeys = len(masses)
    acceleration, displacement = np.zeros((storeys + 1, len(ground))), np.zeros((storeys + 1, len(ground) + 1))
    velocity, shear = np.zeros(storeys + 1), np.zeros(storeys + 1)
    offset, ductility = np.zeros(storeys), np.ones(storeys)
    for n in range(len(ground)):
        for i in range(storeys):
            drift = displacement[i + 1, n] - displacement[i, n]
            offset[i] = min(max(offset[i], drift - yields[i]), drift + yields[i])
            ductility[i] = max(ductility[i], abs(drift) / yields[i])
            elastic = (drift - (1 - hardening) * offset[i]) * ductility[i] ** -degrading
            shear[i] = springs[i] * (elastic + by_stiffness * (velocity[i + 1] - velocity[i]))
        acceleration[0, n] = ground[n]
        for i in range(1, storeys + 1):
            acceleration[i, n] = (shear[i] - shear[i - 1]) / masses[i - 1] - by_mass * velocity[i]
            velocity[i] += (acceleration[i, n] - ground[n]) * step
            displacement[i, n + 1] = displacement[i, n] + velocity[i] * step
    return acceleration, displacement[:, :-1]


def earthquake(seed=0, peak=2.0, rate=100.0, before=10.0, lasts=40.0, after=10.0):
    """Filtered noise that swells and dies away, with quiet on each side."""
    time = np.arange(round(lasts * rate)) / rate / (lasts / 8)
    motion = np.random.default_rng(seed).standard_normal(len(time)) * time**2 * np.exp(-2 * np.sqrt(time) - time)
    motion = np.pad(motion, (round(before * rate), round(after * rate)))
    motion = signal.sosfilt(signal.butter(2, [0.15, 6], "bandpass", fs=rate, output="sos"), motion)
    return motion * peak / np.abs(motion).max()


def high_passed(response, corner):
    """As an agency filters a record: padded, and forwards and backwards."""
    sections = signal.butter(2, corner, "highpass", fs=response.rate, output="sos")
    filtered = signal.sosfiltfilt(sections, np.pad(response.acceleration, ((0, 0), (2000, 2000))))
    return Response(filtered[:, 2000:-2000], response.displacement, response.rate)


def yielded_stack(ground, rate, seed):
    """One of `BUILDINGS`, of a strength that is drawn, brought to a drift of 0.6%."""
    rng, ground = np.random.default_rng(seed), np.pad(signal.resample_poly(ground, 100, round(rate)), 1500 * (seed % 2))
    strength = rng.uniform(1.2, 3), rng.choice([0, 0, 0.03, 0.1]), rng.choice([0, 0, 0.3])
    return yielding(ground, 100.0, *BUILDINGS[seed % len(BUILDINGS)], *strength, seed).drifting(0.006)


def ambient(seed=0, seconds=300.0, rate=50.0, level=1e-3, by_forces=False, storeys=5, **building):
    """Steady from its first sample, driven by the ground or by forces on the floors."""
    rng, settle = np.random.default_rng(seed), round(200 * rate)
    noise = np.multiply(level, rng.standard_normal((storeys, round(seconds * rate) + settle)))
    response = linear(noise[0] * (not by_forces), rate, storeys, forces=noise if by_forces else None, **building)
    return Response(response.acceleration[:, settle:], response.displacement[:, settle:], rate)


def real_motions(data, every=1):
    """The name, acceleration and rate of each PEER record."""
    for path in sorted((data / "ground-motions" / "nga-west2-pairs").glob("*.csv"))[::every]:
        time, values = np.loadtxt(path, delimiter=",").T
        yield path.stem, values * 9.80665, round(1 / (time[1] - time[0]), 3)
