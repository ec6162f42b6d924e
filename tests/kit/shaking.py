"""A building's true response to an earthquake, and the record that its sensors make of it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft
from scipy.constants import g

from tests.kit.dynamics import poles, receptance
from tests.kit.structure import Modes, Structure, arm, ground_rows
from tests.kit.vibration import AMBIENT_RMS, RATE, ambient_values, real_product


@dataclass(frozen=True, eq=False)
class Response:
    """Histories are floors (from 0) or storeys by samples, along "x" or "y", at a point `at` in plan."""

    structure: Structure
    rate: float
    accelerations: np.ndarray  # absolute: rows of motion by samples
    displacements: np.ndarray  # past the free field, likewise
    before: Modes
    after: Modes
    tilts: np.ndarray | None = None  # floors by x and y by samples; with None, each floor tilts as the footing does

    def acceleration(self, direction, at=(0.0, 0.0)):
        return self._along(self.accelerations, direction, at)

    def displacement(self, direction, at=(0.0, 0.0)):
        """Past the base's own, in m."""
        floors = self._along(self.displacements, direction, at)
        return floors - floors[0]

    def drift(self, direction, at=(0.0, 0.0), net=False):
        """As a ratio; `net` leaves out the footing's rocking."""
        whole = np.diff(self.displacement(direction, at), axis=0) / self.structure.heights[:, None]
        return whole - net * self.displacements[-3 + "xy".index(direction)]

    def peak_drifts(self, direction, points=None, net=False):
        """Each storey's peak at the worst of `points`, by default the corners of the floor above it."""
        if points is not None:
            return np.max([np.abs(self.drift(direction, at, net)).max(axis=1) for at in points], axis=0)
        plans = [self.structure.corners(floor)[::2] for floor in range(1, self.structure.storeys + 1)]
        peaks = {corners: self.peak_drifts(direction, corners, net) for corners in set(plans)}
        return np.array([peaks[corners][storey] for storey, corners in enumerate(plans)])

    def seen_drifts(self, direction, instruments, net=False):
        """Each storey's peak at the worst of the centre, the sensors' lines and the building file's `outline`."""
        lines = {sensor.position for sensor in instruments.sensors if sensor.axis == direction}
        return self.peak_drifts(direction, {(0.0, 0.0), *lines, *(instruments.building.outline or ())}, net)

    @property
    def peak_drift(self):
        """Of any storey, direction and edge, but for the isolators'."""
        first = int(self.structure.feature == "isolation")
        return float(max(self.peak_drifts(direction)[first:].max() for direction in "xy"))

    def residual_drifts(self, direction, at=(0.0, 0.0)):
        """Each storey's drift ratio once the building has come to rest."""
        return self._ringing(np.array([1e4])).drift(direction, at)[:, 0]

    def extended(self, seconds):
        """With so much more of the free vibration at its end."""
        tail = self._ringing(np.arange(1, round(seconds * self.rate) + 1) / self.rate)
        names = [name for name in ("accelerations", "displacements", "tilts") if getattr(self, name) is not None]
        return replace(self, **{n: np.concatenate([getattr(self, n), getattr(tail, n)], axis=-1) for n in names})

    def scaled(self, factor):
        """As if the motion, and any strengths with it, were `factor` times as great."""
        tilts = None if self.tilts is None else self.tilts * factor
        return replace(
            self, accelerations=self.accelerations * factor, displacements=self.displacements * factor, tilts=tilts
        )

    def record(self, instruments, rng, *, quiet=0.0, tilt=False, high_pass=None, level=AMBIENT_RMS):
        """The `Record`, with `quiet` seconds of ambient vibration of RMS `level` on each side; 0 is a triggered one.

        With `tilt`, each sensor also feels gravity as its floor tilts. `high_pass` is an agency's corner, in Hz.
        """
        pad, whole = round(quiet * self.rate), self.extended(quiet)
        values = np.pad(instruments.rows @ whole.accelerations, ((0, 0), (pad, 0)))
        strongest = np.abs(values).max(axis=0).argmax()
        for modes, part in ((self.before, values[:, :strongest]), (self.after, values[:, strongest:])):
            part += level * ambient_values(self.structure, modes, instruments, part.shape[1], self.rate, rng)
        for row, sensor, gain in zip(values, instruments.sensors, instruments.gains, strict=True):
            if tilt and sensor.axis != "z":
                tilts = whole.displacements[-3:-1] if self.tilts is None else whole.tilts[sensor.floor]
                row -= gain * g * np.pad(tilts["xy".index(sensor.axis)], (pad, 0))
        return instruments.record(values, self.rate, rng, high_pass)

    def _ringing(self, times):
        """The response at these times past the end, with the ground still and each mode decaying freely."""
        modes, kept = self.after, self.after.frequencies < self.rate / 5
        roots = poles(2 * np.pi * modes.frequencies[kept], modes.damping[kept])
        earlier, last = np.linalg.lstsq(modes.shapes, self.accelerations[:, -2:])[0][kept].T
        back = np.exp(-roots / self.rate)
        amplitudes, decays = last + 1j * (last * back.real - earlier) / back.imag, np.exp(np.outer(roots, times))
        accelerations = modes.shapes[:, kept] @ (amplitudes[:, None] * decays).real
        moves = modes.shapes[:, kept] @ ((amplitudes / roots**2)[:, None] * (decays - 1)).real
        tilts = self.tilts
        if tilts is not None:  # they go on following the displacements as they did in the last seconds
            recent = (np.diff(rows[..., -round(3 * self.rate) :]) for rows in (self.displacements, np.vstack(tilts)))
            following = np.linalg.lstsq(*(rows.T for rows in recent), rcond=1e-2)[0]
            tilts = tilts[..., -1:] + (following.T @ moves).reshape(len(tilts), 2, len(times))
        return replace(self, accelerations=accelerations, displacements=self.displacements[:, -1:] + moves, tilts=tilts)

    @staticmethod
    def _along(rows, direction, at):
        return arm(direction, at).astype(np.float32) @ rows[:-3].reshape(-1, 3, rows.shape[1])


def earthquake(structure, motion, *, rate=RATE, drift=None, after=20.0, modes=None):
    """The `Response` to a motion (x and y by samples, in m/s2), and for `after` seconds more.

    With `drift`, the motion is scaled so that this is the peak drift ratio of any storey, at any edge. `modes`
    take the place of the structure's own.
    """
    modes, samples = modes or structure.modes, motion.shape[1] + round(after * rate)
    fading = 7 / (2 * np.pi * modes.frequencies * modes.damping).min()
    size = fft.next_fast_len(samples + round(fading * rate), real=True)
    bins, kept = fft.rfftfreq(size, 1 / rate).astype(np.float32), modes.frequencies < rate
    ground = with_vertical(np.pad(motion, ((0, 0), (0, samples - motion.shape[1])))).astype(np.float32)
    loads = real_product(-modes.participation[kept], fft.rfft(ground[:2], size))
    modal = loads * receptance(modes.frequencies[kept], modes.damping[kept], bins)
    shapes = modes.shapes[:, kept].astype(np.float32)
    displacement = shapes @ fft.irfft(modal, size)[:, :samples]
    relative = shapes @ fft.irfft(modal * -((2 * np.pi * bins) ** 2), size)[:, :samples]
    acceleration = relative + ground_rows(structure.storeys).astype(np.float32) @ ground
    response = Response(structure, rate, acceleration, displacement, modes, modes)
    return response.scaled(drift / response.peak_drift) if drift else response


def with_vertical(motion):
    """With a made-up third component, which matters only as what all vertical sensors have in common."""
    change = np.diff(motion[0] - motion[1], prepend=0)
    return np.vstack([motion, change * 0.5 * np.abs(motion).max() / np.abs(change).max()])
