"""Shear buildings and plane frames that differ from their files, and their records."""

from dataclasses import dataclass, replace

import numba
import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from afterquake.core.building import Building, Frame, Section, Sensor
from afterquake.core.record import sensor_record
from tests.kit.assembly import Assembly, Member, frame_assembly, shear_assembly, storey_spring
from tests.kit.dynamics import accelerance

AMBIENT_RMS = 1e-3


def shear_building(storeys, floors=None, masses=True):
    sensors = tuple(Sensor(f"F{floor}", floor) for floor in floors or range(1, storeys + 1))
    floor_masses = (2e5,) * (storeys - 1) + (1.6e5,) if masses else None
    return Building("Shear building", storeys, sensors, (3.5,) * storeys, floor_masses)


def frame_building(storeys=5, bays=5, ground=False):
    """By default the frame of Kim & Song (2022), with a sensor at every joint."""
    joints = [(floor, line) for floor in range(1, storeys + 1) for line in range(1, bays + 2)]
    sensors = (Sensor("G", 0),) * ground + tuple(Sensor(f"F{f}-{line}", f, line=line) for f, line in joints)
    columns, beams = (Section(0.021613, 1.7024e-3),) * storeys, (Section(0.017871, 4.945e-4),) * storeys
    masses = (107400 * bays / 5,) * (storeys - 1) + (105300 * bays / 5,)
    return Building(
        "Frame", storeys, sensors, (4.2672,) * storeys, masses, frame=Frame((7.3152,) * bays, 2e11, columns, beams)
    )


@dataclass(frozen=True, eq=False)
class Truth:
    building: Building
    model: Assembly
    gains: np.ndarray
    damping: float
    loaded: np.ndarray  # the DOFs that ambient forces act on
    rate: float
    noise: float = 0.05

    @classmethod
    def drawn(cls, building, rng, error=0.05, frame=None, rate=None):
        """Members and masses `error` off (sd), gains 2% off. `frame` hides a frame from the building file."""
        if frame or building.frame:
            model = frame_assembly(replace(frame or building, sensors=building.sensors))
            model = model.scaled(np.exp(rng.normal(0, error, len(model.parts))))
            damping, loaded = 0.05, np.flatnonzero(np.diff(model.floors, prepend=0))
        else:
            model = shear_assembly(building)
            taper = 1 - rng.uniform(0, 0.4) * (model.floors - 1) / building.storeys
            model = model.scaled(taper * rng.uniform(0.7, 1.4) * np.exp(rng.normal(0, error, len(taper))))
            damping, loaded = rng.uniform(0.01, 0.05), np.arange(len(model.masses))
        model = model.scaled(masses=np.exp(rng.normal(0, error, len(model.masses))))
        return cls(building, model, rng.normal(1, 0.02, len(building.sensors)), damping, loaded, rate or 50.0)

    def damaged(self, losses, overall=1.0):
        """Losses by part name, or by storey number for its columns."""
        kept = [
            1 - losses.get(part.name, losses.get(part.storey, 0) * (part.kind != "beam")) for part in self.model.parts
        ]
        return replace(self, model=self.model.scaled(overall * np.array(kept)))

    def modes(self):
        """Circular frequencies, shapes at the masses, and shapes at the sensors."""
        eigenvalues, shapes = self.model.modes()
        return np.sqrt(eigenvalues), shapes, self.gains[:, None] * self.model.sensor_map @ shapes

    def ambient(self, seconds, rng, level=1.0, by_ground=False):
        """The steady response to white floor forces or ground motion, cut from a longer one."""
        samples = round(seconds * self.rate)
        length = next_fast_len(samples + 2000, real=True)
        circular, shapes, _ = self.modes()
        bins = np.fft.rfftfreq(length, 1 / self.rate)
        transfer = -accelerance(circular / (2 * np.pi), self.damping, bins)
        loads = (
            shapes.T @ self.model.masses[:, None]
            if by_ground
            else (shapes * np.sqrt(self.model.masses)[:, None])[self.loaded].T
        )
        white = rng.standard_normal((loads.shape[1], len(bins), 2), np.float32).view(np.complex64)[..., 0]
        modal = irfft((transfer * (loads @ white)).astype(np.complex64), length)[:, :samples]
        values = self._at_sensors(modal, irfft(white[0], length)[:samples] * by_ground)
        values *= level * AMBIENT_RMS / values.std()
        return self._noisy(values, rng)

    def earthquake(self, motion, rng, softening=0.0, quiet=0.0, damage=None):
        """The response to `motion` (m/s2, at this truth's rate), between `quiet` seconds of ambient vibration.

        The frequencies fall by up to `softening` as the roof shakes, and recover within seconds.
        `damage` strikes at the ground's peak.
        """
        pad = np.zeros(round(quiet * self.rate))
        ground = np.concatenate([pad, motion, pad])
        fine = irfft(rfft(ground, 2 * len(ground)), 16 * len(ground))[: 8 * len(ground)] * 8
        strike = 8 * abs(ground).argmax() if damage else len(fine)
        stages = [(self, fine[:strike]), (self.damaged(damage or {}), fine[strike:])]
        state, values = np.zeros((2, len(self.model.masses))), []
        for truth, part in stages:
            circular, shapes, _ = truth.modes()
            modal_state = state * self.model.masses @ shapes
            factors = shapes.T @ self.model.masses
            modal = _step(part, circular, factors, self.damping, 1 / (8 * self.rate), softening, modal_state)
            state = modal_state @ shapes.T
            values.append(truth._at_sensors(modal - np.outer(factors, part[::8]), part[::8]))
        values = np.hstack(values)
        if not quiet:
            return self._noisy(values, rng)
        before, after = (truth.ambient(len(ground) / self.rate, rng).values for truth, _ in stages)
        return self.record(values + np.where(np.arange(len(ground)) < strike // 8, before, after))

    def record(self, values):
        return sensor_record("record", self.building, values, self.rate)

    def _at_sensors(self, relative, ground):
        along = np.array([sensor.axis != "z" for sensor in self.building.sensors]) * self.gains
        return self.modes()[2] @ relative + np.outer(along, ground)

    def _noisy(self, values, rng):
        rms = values.std(axis=1, keepdims=True)
        rms[rms == 0] = rms.mean()
        return self.record(values + self.noise * rms * rng.standard_normal(values.shape, np.float32))


@numba.njit(cache=True)
def _step(ground, circular, factors, damping, step, softening, state):
    """Absolute modal accelerations at every eighth step, each mode's stiffness following the recent shaking."""
    out = np.zeros((len(circular), (len(ground) + 7) // 8))
    envelope = 0.0
    for n in range(len(ground) - 1):
        scale = 1 - softening * envelope / (envelope + 0.5)
        for mode in range(len(circular)):
            omega = circular[mode] * scale
            position, velocity = state[0, mode], state[1, mode]
            restoring = -(omega**2) * position - 2 * damping * omega * velocity
            if n % 8 == 0:
                out[mode, n // 8] = restoring
            if mode == 0:
                envelope = max(abs(restoring / factors[0]), envelope * (1 - step / 3))
            rest = -factors[mode] * (ground[n] + ground[n + 1]) / 2 / omega**2
            decay, ringing = damping * omega, omega * np.sqrt(1 - damping**2)
            free = (position - rest - 1j * (velocity + decay * (position - rest)) / ringing) * np.exp(
                complex(-decay, ringing) * step
            )
            state[0, mode], state[1, mode] = rest + free.real, (free * complex(-decay, ringing)).real
    return out


def synthetic_motion(rng, rate, peak=1.0, seconds=40.0):
    """Filtered noise under an envelope, with its own colour and length each time."""
    time = np.arange(round(seconds * rate)) / rate
    rise = rng.uniform(2.5, 5)
    ratio = np.fft.rfftfreq(len(time), 1 / rate) / rng.uniform(1.5, 5)
    colour = (1 + 1.2j * ratio) / (1 - ratio**2 + 1.2j * ratio) * ratio**2 / (ratio**2 + 0.01)
    motion = (
        irfft(rfft(rng.standard_normal(len(time))) * colour, len(time)) * (time / rise) ** 2 * np.exp(-2 * time / rise)
    )
    return motion * peak / abs(motion).max()


def twisting_truth(storeys, rng, eccentricity=0.1):
    """A building that sways both ways and twists, on four walls a storey, with three sensors a floor."""
    spots = (("x", (0.0, 8.0)), ("x", (0.0, -8.0)), ("y", (0.0, 0.0)))
    sensors = tuple(
        Sensor(f"F{floor}{axis}{n}", floor, axis, position=at)
        for floor in range(1, storeys + 1)
        for n, (axis, at) in enumerate(spots)
    )
    building = replace(shear_building(storeys), sensors=sensors)
    spring = storey_spring(building.floor_masses) / 2
    walls = [((1, 0, -8), 1 + eccentricity), ((1, 0, 8), 1), ((0, 1, 10), 1.2), ((0, 1, -10), 1.1)]
    parts = []
    for storey in range(1, storeys + 1):
        dofs = [max(dof, -1) for dof in range(3 * storey - 6, 3 * storey)]
        for n, (arm, factor) in enumerate(walls):
            stretch = np.concatenate([np.negative(arm), arm])
            stiffness = spring * factor * rng.lognormal(0, 0.05) * np.outer(stretch, stretch)
            parts.append(Member(f"W{n}-{storey}", "storey", storey, dofs, stiffness))
    sensor_map = np.kron(np.eye(storeys), [[1, 0, -8], [1, 0, 8], [0, 1, 0]])
    masses = np.kron(building.floor_masses, [1, 1, 55]) * rng.lognormal(0, 0.05, 3 * storeys)
    floors = np.repeat(np.arange(1, storeys + 1), 3)
    model = Assembly(tuple(parts), masses, floors, sensor_map)
    return Truth(building, model, rng.normal(1, 0.02, len(sensors)), 0.02, np.arange(3 * storeys), 50.0)
