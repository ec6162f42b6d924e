"""Buildings of walls and frames that sway and twist, stepped through time with none of the product's mechanics."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from afterquake.core.building import Building, Sensor
from afterquake.core.record import sensor_record
from tests.kit.dynamics import stepped

RATE, HEIGHT, AMBIENT_RMS, SETTLING = 100.0, 3.5, 1e-3, 30
KINDS = ("frame", "wall", "twisting")


@dataclass(frozen=True, eq=False)
class Line:
    """A cantilever that bends and shears. `arm` gives its sway from a floor's x, y and twist."""

    arm: tuple
    shear: np.ndarray  # each storey's stiffness
    bending: np.ndarray  # each storey's EI over its height cubed

    def stiffness(self, kept):
        levers = np.maximum(np.arange(len(kept))[:, None] - np.arange(len(kept)) + 0.5, 0)
        below = levers > 0
        bends = 1 / (kept * self.bending)
        flexibility = (levers * bends) @ levers.T + (below * (bends / 12 + 1 / (kept * self.shear))) @ below.T
        return np.kron(np.linalg.inv(flexibility), np.outer(self.arm, self.arm))


@dataclass(frozen=True, eq=False)
class Structure:
    building: Building
    lines: tuple
    masses: np.ndarray
    damping: float
    gains: np.ndarray
    noise: float  # m/s2 RMS

    @classmethod
    def drawn(cls, rng, kind="frame", storeys=4, frequency=2.5, floors=None):
        """Sensors are on `floors`, by default the ground and all others. The first line is the one that is damaged."""

        def line(arm, slenderness):
            shear = np.linspace(1, rng.uniform(0.6, 1), storeys) * rng.lognormal(0, 0.05, storeys)
            return Line(arm, shear * (1 + slenderness), shear * storeys**2 * (1 + 1 / slenderness) / 4)

        if kind == "twisting":
            arms = [(1, 0, 9), (1, 0, -rng.uniform(5, 8)), (0, 1.2, 14), (0, 1.1, -14)]
            lines = [line(arm, 4.0 if number % 2 else rng.choice([0.1, 4.0])) for number, arm in enumerate(arms)]
            spots, inertia = [("x", (0.0, -9.0)), ("x", (0.0, 9.0)), ("y", (0.0, 0.0))], [1, 1, 90]
        else:
            lines, spots, inertia = [line((1,), 0.02 if kind == "frame" else rng.uniform(2, 10))], [("x", None)], [1]
        sensors = tuple(
            Sensor(f"F{floor}{axis}{number}" if kind == "twisting" else f"F{floor}", floor, axis, position=position)
            for floor in (range(storeys + 1) if floors is None else floors)
            for number, (axis, position) in enumerate(spots)
            if floor or number != 1
        )
        masses = np.kron(rng.lognormal(0, 0.08, storeys), inertia)
        lowest = eigh(sum(each.stiffness(np.ones(storeys)) for each in lines), np.diag(masses), eigvals_only=True)[0]
        return cls(
            Building("Test", storeys, sensors, (HEIGHT,) * storeys),
            tuple(lines),
            masses * lowest / (2 * np.pi * frequency) ** 2,
            rng.uniform(0.015, 0.05),
            rng.normal(1, 0.01, len(sensors)),
            AMBIENT_RMS * rng.uniform(0.02, 0.1),
        )

    def modes(self, losses=None, weather=1.0):
        """Circular frequencies and mass-normalised shapes. `losses` are by storey."""
        kept = np.array([1 - (losses or {}).get(storey + 1, 0) for storey in range(self.building.storeys)])
        stiffness = sum(line.stiffness(kept if line is self.lines[0] else kept**0) for line in self.lines)
        squares, shapes = eigh(weather * stiffness, np.diag(self.masses))
        return np.sqrt(squares), shapes

    @property
    def frequency(self):
        return self.modes()[0][0] / (2 * np.pi)

    def record(self, seconds, rng, *, ground=None, push=None, losses=(), weather=1.0, level=1.0):
        """Ambient vibration, plus the response to `ground` (m/s2) and to `push`: a floor, and its force over its mass.

        `losses` pairs a second with the losses from then on.
        """
        settling, samples = round(SETTLING * RATE), round(seconds * RATE)
        forces = rng.standard_normal((len(self.masses), settling + samples)) * np.sqrt(self.masses)[:, None]
        base = rng.standard_normal((2, settling + samples)) * 0.3 / np.sqrt(self.masses[0])
        size = level * AMBIENT_RMS / self._response(base[:, :settling], forces[:, :settling], [], 1.0)[0].std()
        base, forces = size * base, size * forces
        if ground is not None:
            base[:, settling:] += self._both_ways(ground, samples)
        if push is not None:
            row = (push[0] - 1) * len(self.lines[0].arm)
            forces[row, settling:] += self.masses[row] * push[1]
        changes = [(max(settling + round(second * RATE), 0) * (second > 0), lost) for second, lost in losses]
        values = self.gains[:, None] * self._response(base, forces, changes, weather)[0][:, settling:]
        return sensor_record("record", self.building, values + rng.normal(0, self.noise, values.shape), RATE)

    def drifting(self, ground, drift):
        """The motion, scaled so that the intact building's worst storey drifts this far on a sensor's line."""
        base = self._both_ways(ground, np.shape(ground)[-1])
        sway = self._response(base, np.zeros((len(self.masses), base.shape[1])), [], 1.0)[1]
        floors = sway.reshape(self.building.storeys, len(self.lines[0].arm), -1)
        lines = np.array([self._arm(sensor) for sensor in self.building.sensors]) @ floors
        return ground * drift * HEIGHT / np.abs(np.diff(lines, axis=0, prepend=0)).max()

    def _arm(self, sensor):
        x, y = sensor.position or (0, 0)
        return ((1, 0, -y) if sensor.axis == "x" else (0, 1, x))[: len(self.lines[0].arm)]

    @staticmethod
    def _both_ways(ground, samples):
        base = np.atleast_2d(ground)[:, :samples]
        return np.pad(base, ((0, 2 - len(base)), (0, samples - base.shape[1])))

    def _response(self, base, forces, changes, weather):
        """Absolute accelerations at the sensors, and displacements past the ground, for loads straight in each step."""
        storeys, width, sensors = self.building.storeys, len(self.lines[0].arm), self.building.sensors
        loads = forces - self.masses[:, None] * np.tile(np.eye(width, 2), (storeys, 1)) @ base
        position, velocity = np.zeros((2, len(self.masses)))
        acceleration, displacement = np.zeros((2, *forces.shape))
        edges = [0, *(sample for sample, _ in changes), forces.shape[1] - 1]
        for first, last, losses in zip(edges, edges[1:], [{}, *(lost for _, lost in changes)], strict=False):
            circular, shapes = self.modes(losses, weather)
            circular, shapes = circular[circular < 2.5 * RATE], shapes[:, circular < 2.5 * RATE]
            modal = shapes.T @ loads[:, first : last + 1]
            state = np.array([position, velocity]) * self.masses @ shapes
            q, speed, restoring = stepped(modal, circular, self.damping, RATE, *state)
            acceleration[:, first : last + 1] = shapes @ (restoring + modal)
            displacement[:, first : last + 1] = shapes @ q
            position, velocity = shapes @ q[:, -1], shapes @ speed[:, -1]
        at = np.array([np.kron(np.arange(1, storeys + 1) == sensor.floor, self._arm(sensor)) for sensor in sensors])
        return at @ acceleration + base[["xy".index(sensor.axis) for sensor in sensors]], displacement
