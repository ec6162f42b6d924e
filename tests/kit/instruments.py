"""Sensors on a true building: where they stand, what the product is told of them, and how they err."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import signal

from afterquake.core.building import Building, Sensor
from afterquake.core.record import sensor_record
from tests.kit.structure import arm

NOISE, MEMS_NOISE = 3e-6, 2.5e-4  # m/s2 per root hertz: a force-balance sensor on a quiet floor, and 25 micro-g
# Each channel of a floor: its direction, and where it stands across that direction, from -1 to 1 between the edges.
PATTERNS = {
    "xyy": (("x", 0), ("y", -1), ("y", 1)),
    "xxy": (("x", -1), ("x", 1), ("y", 0)),
    "xxyy": (("x", -1), ("x", 1), ("y", -1), ("y", 1)),
    "xy": (("x", 0), ("y", 0)),
    "x": (("x", 0),),
    "": (),
}


@dataclass(frozen=True, eq=False)
class Instruments:
    building: Building  # all that the product is told
    sensors: tuple  # as they truly stand
    gains: np.ndarray
    noise: float  # m/s2 per root hertz

    @property
    def rows(self):
        """What each channel reads of each row of a structure's motion, gains included."""
        rows = np.zeros((len(self.sensors), self.building.storeys + 2, 3))
        for row, sensor in zip(rows, self.sensors, strict=True):
            if sensor.axis == "z":
                row[-1] = -sensor.position[0], -sensor.position[1], 1
            else:
                row[sensor.floor] = arm(sensor.axis, sensor.position)
        return (self.gains[:, None] * rows.reshape(len(rows), -1)).astype(np.float32)

    def telling(self, **facts):
        """With more in the building file, such as `system` or `outline`."""
        return replace(self, building=replace(self.building, **facts))

    def record(self, values, rate, rng, high_pass=None):
        """The channels' values with noise, and high-passed both ways at `high_pass` Hz as agencies do."""
        values = values + self.noise * np.sqrt(rate / 2) * rng.standard_normal(values.shape, np.float32)
        if high_pass:
            pad = round(3 * rate / high_pass)
            padded = np.pad(values * signal.windows.tukey(values.shape[1], 0.01), ((0, 0), (pad, pad)))
            sections = signal.butter(2, high_pass, "highpass", fs=rate, output="sos")
            values = signal.sosfiltfilt(sections, padded)[:, pad:-pad]
        return sensor_record("record", self.building, np.ascontiguousarray(values, float), rate)


def instrument(
    structure, rng, floors="agency", *, pattern="xyy", base=None, positions=True, vertical=False, noise=NOISE, gain=0.01
):
    """Sensors on `floors`: "every", "agency" (floor 1, the roof and two between), or a list of those above the base.

    `pattern` and `base` name the channels of each floor and of the base, from `PATTERNS`; the base's are by default
    the floors'. `vertical` adds three vertical sensors at the base's corners. `gain` is the gains' error (sd).
    The product is told the storeys' heights, the sensors and, unless `positions` is false, their places in plan.
    """
    top = structure.storeys
    if floors == "agency":
        thirds = 1 + (top - 1) * (np.array([1, 2]) + rng.uniform(-0.2, 0.2, 2)) / 3
        floors = sorted({1, *np.round(thirds).astype(int).tolist(), top})
    sensors = []
    for floor in (0, *(range(1, top + 1) if floors == "every" else floors)):
        # Below a podium the sensors stand under the tower, so that they stay in line.
        low, high = structure.plans[top if structure.feature == "podium" else floor].reshape(2, 2)
        for axis, across in PATTERNS[pattern if floor or base is None else base]:
            at = np.zeros(2)
            at[int(axis == "x")] = across and (high - 0.5 if across > 0 else low + 0.5)[int(axis == "x")]
            name = f"F{floor}{axis}{('', 'p', 'm')[across]}"
            sensors.append(Sensor(name, floor, axis, position=tuple(at.round(1).tolist())))
    for number, corner in enumerate(structure.corners(0)[: 3 * vertical], 1):
        sensors.append(Sensor(f"F0z{number}", 0, "z", position=tuple(np.round(corner, 1).tolist())))
    told = tuple(sensor if positions else replace(sensor, position=None) for sensor in sensors)
    building = Building(structure.name, top, told, tuple(structure.heights.tolist()))
    return Instruments(building, tuple(sensors), rng.normal(1, gain, len(sensors)), noise)
