"""Putting a model together from DOFs and parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from afterquake.core.model import FIXED, Dof, Model, Part

# A deformation or a reading, as the weights of the DOFs in it. A DOF that the model does not have is fixed.
Combination = Mapping[Dof, float]
Spring = tuple[float, Combination]


@dataclass
class Assembly:
    masses: dict[Dof, float] = field(default_factory=dict)
    massless: list[Dof] = field(default_factory=list)
    parts: dict[Part, Sequence[Spring]] = field(default_factory=dict)
    readings: dict[int, Combination] = field(default_factory=dict)  # by the sensor's place in the building

    def model(self, sensors: int) -> Model:
        dofs = (*self.masses, *self.massless)
        index = {dof: n for n, dof in enumerate(dofs)}
        springs = [spring for part in self.parts.values() for spring in part]
        width = max(len(deformation) for _, deformation in springs)
        spring_dofs, weights = np.full((len(springs), width), FIXED), np.zeros((len(springs), width))
        for row, (_, deformation) in enumerate(springs):
            spring_dofs[row, : len(deformation)] = [index.get(dof, FIXED) for dof in deformation]
            weights[row, : len(deformation)] = list(deformation.values())
        sensor_map = np.zeros((sensors, len(self.masses)))
        for row, reading in self.readings.items():
            for dof in reading.keys() & self.masses.keys():
                sensor_map[row, index[dof]] = reading[dof]
        return Model(
            dofs,
            np.array(list(self.masses.values()), float),
            tuple(self.parts),
            np.repeat(np.arange(len(self.parts)), [len(part) for part in self.parts.values()]),
            spring_dofs,
            weights,
            np.array([stiffness for stiffness, _ in springs]),
            sensor_map,
            np.zeros(len(self.masses)),
        )
