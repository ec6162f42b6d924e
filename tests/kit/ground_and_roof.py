"""A shear building solved in the frequency domain, apart from the package's own models, and records of it."""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.linalg import eigh

from afterquake.core.building import Building, Sensor
from afterquake.core.measurement import Measurement
from afterquake.core.record import sensor_record
from afterquake.core.window import Window
from tests.kit.dynamics import accelerance, kanai_tajimi, stacked

LEVEL = 1e-3


def white(frequencies):
    return np.ones_like(frequencies)


def random_colour(rng):
    """A tilt, a soil resonance or a band of traffic: the ground's amplitude at each frequency."""
    corner, damping, tilt = rng.uniform(1, 8), rng.uniform(0.2, 0.6), rng.uniform(-0.9, 0.9)

    def tilted(frequencies):
        return 1 / abs(1 - tilt * np.exp(-2j * np.pi * frequencies / 50))

    def soil(frequencies):
        return abs(kanai_tajimi(corner, damping)(frequencies))

    def traffic(frequencies):
        return 0.3 + np.exp(-(((frequencies - corner) / (damping * corner)) ** 2))

    return (tilted, soil, traffic)[rng.integers(3)]


@dataclass(frozen=True)
class Truth:
    storeys: int = 5
    frequency: float = 2.0
    damping: float = 0.03
    axes: str = "x"
    noise: float = 0.02  # of the usual level of the ground; it stays when the ground grows quiet

    @property
    def building(self):
        sensors = tuple(Sensor(f"{axis}{floor}", floor, axis) for axis in self.axes for floor in (0, self.storeys))
        return Building("Shear building", self.storeys, sensors, (3.2,) * self.storeys)

    def values(self, rng, seconds=600, rate=50, level=1.0, colour=white, drop=0.0, damping=1.0, wind=0.0):
        """`drop` lowers every frequency; `wind` is the roof's RMS from wind over its RMS from the ground."""
        samples = round(seconds * rate)
        frequencies = fft.rfftfreq(samples, 1 / rate)
        squares, shapes = eigh(stacked(np.linspace(1, 0.6, self.storeys)))
        weather = 1 + rng.uniform(-0.01, 0.01)
        rows = []
        for stiffer, lost in zip((1, 1.15), np.broadcast_to(drop, len(self.axes)), strict=False):
            natural = np.sqrt(squares / squares[0]) * self.frequency * stiffer * weather * (1 - lost)
            dynamic = -accelerance(natural, self.damping * damping, frequencies)
            ground = fft.rfft(rng.normal(size=samples)) * colour(frequencies)
            ground *= LEVEL * level / fft.irfft(ground, samples).std()
            roof = fft.irfft(ground * (1 + (shapes[-1] * shapes.sum(axis=0)) @ dynamic), samples)
            if wind:
                gusts = fft.rfft(rng.normal(size=samples)) / (0.1 + frequencies) ** (5 / 6)
                sway = fft.irfft(gusts * (shapes[-1] ** 2 @ dynamic), samples)
                roof += sway * wind * roof.std() / sway.std()
            rows += [fft.irfft(ground, samples), roof]
        return np.array(rows) + rng.normal(0, self.noise * LEVEL, (len(rows), samples))

    def record(self, values, rate=50):
        return sensor_record("ambient", self.building, values, rate)

    def window(self, values, rate=50, event=None, without=()):
        measurement = Measurement(self.building.sensors, values, rate).without(without)
        return Window(self.building, measurement, float(values[1].std()), event)
