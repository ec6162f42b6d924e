"""A building in OpenSees as few DOFs as can yield: each line is a stick of springs, tied to rigid floors.

A storey of a line has a spring in shear and one in bending, which together are a Timoshenko beam. A frame's beams
are one more spring, against the turning of its joints.
"""

import os
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.linalg import block_diag

from tests.kit.lines import assembled, condensed
from tests.kit.structure import arm
from tests.requirements import opensees

SHEAR, BENDING, BEAMS = range(3)
TOLERANCE = 5e-4  # of the force on a floor from the ground's peak acceleration
PLANAR = (0, 1, 5)  # of a node's six DOFs, those of a rigid floor


@dataclass(frozen=True, eq=False)
class Springs:
    """Arrays are lines by storeys by `SHEAR`, `BENDING` and `BEAMS`."""

    stiffness: np.ndarray
    yields: np.ndarray | None = None  # the deformation at which each yields; infinite if it never does
    material: str = "steel"
    hardening: float = 0.0

    def define(self, ops, tags, index, viscosity):
        """Make one spring's material, with a dashpot of `viscosity` seconds times its stiffness. Returns its tag."""
        stiffness, at = self.stiffness[index], np.inf if self.yields is None else self.yields[index]
        whole, spring, dashpot = next(tags), next(tags), next(tags)
        if np.isinf(at):
            ops.uniaxialMaterial("Elastic", whole, stiffness, viscosity * stiffness)
            return whole
        if self.material == "steel":
            ops.uniaxialMaterial("Steel02", spring, stiffness * at, stiffness, self.hardening, 20.0, 0.925, 0.15)
        elif self.material == "concrete":  # it unloads with its stiffness over the root of its ductility, after Takeda
            envelope = np.array([stiffness * at, at, stiffness * at * (1 + 999 * self.hardening), 1000 * at])
            ops.uniaxialMaterial("Hysteretic", spring, *envelope, *-envelope, 1.0, 1.0, 0.0, 0.0, 0.5)
        else:
            ops.uniaxialMaterial("ElasticBilin", spring, stiffness, stiffness * self.hardening, at)
        ops.uniaxialMaterial("Elastic", dashpot, 0.0, viscosity * stiffness)
        ops.uniaxialMaterial("Parallel", whole, spring, dashpot)
        return whole


def elastic_springs(structure):
    stiffness = np.zeros((len(structure.lines), structure.storeys, 3))
    for springs, line in zip(stiffness, structure.lines, strict=True):
        springs[:, SHEAR] = [line.storey_stiffness(storey) / line.modulus for storey in line.storeys]
        width = max(member.ends[1][1] for member in line.members)
        for _, kind, storey, ends, area, inertia, modulus in line.members:
            if kind == "beam":
                springs[storey - 1, BEAMS] += 12 * modulus * inertia / (ends[1][1] - ends[0][1])
            elif kind != "brace":
                chord = area * width**2 / 4 * (line.kind == "braced")
                springs[storey - 1, BENDING] += modulus * (inertia + chord) / structure.heights[storey - 1]
        springs *= line.modulus
    return Springs(stiffness)


class Sticks:
    """The model that OpenSees holds, until the next is made.

    `rayleigh` is the damping's factors on mass and on initial stiffness. Dashpots give the second, since OpenSees's own
    takes three times as long.
    """

    def __init__(self, structure, springs, rayleigh=(0.0, 0.0)):
        self.ops = ops = opensees()
        self.rayleigh = rayleigh
        self.structure, self.joints, self.links, self.beams = structure, {}, {}, {}
        self.floors, self._tags = range(1, structure.storeys + 1), count(structure.storeys + 1)
        ops.wipe()
        ops.model("basic", "-ndm", 3, "-ndf", 6)
        for floor in self.floors:
            mass, inertia = structure.masses[floor], structure.inertias[floor]
            ops.node(floor, *structure.centres[floor], structure.lines[0].levels[floor])
            ops.mass(floor, mass, mass, 0.0, 0.0, 0.0, inertia)
            ops.fix(floor, 0, 0, 1, 1, 1, 0)
        for number, line in enumerate(structure.lines):
            self._add_line(number, line, springs)
        arms = [[arm("x", centre), arm("y", centre), (0, 0, 1)] for centre in structure.centres[1:]]
        self._to_centres = block_diag(*arms)

    def stiffness(self):
        """Against each floor's x, y and twist at the plan's origin."""
        whole = assembled(self.ops)
        kept = [self.ops.nodeDOFs(floor)[dof] for floor in self.floors for dof in PLANAR]
        return self._to_centres.T @ condensed(whole, kept) @ self._to_centres

    def pushed(self, forces):
        """Each spring's deformation, and each floor's motion, under these forces along both x and y."""
        ops = self.ops
        ops.timeSeries("Constant", 1)
        ops.pattern("Plain", 1, 1)
        for floor, force in zip(self.floors, forces, strict=True):
            ops.load(floor, force, force, 0.0, 0.0, 0.0, 0.0)
        assembled(ops)
        return self._springs("basicDeformation"), np.array([ops.nodeDisp(floor)[:2] for floor in self.floors])

    def shaken(self, motion, rate, substeps, watched):
        """Step through `motion`, which has `substeps` samples to each of the results' at `rate`.

        Returns the floors' accelerations and displacements past the ground, each line's turning at each floor, and
        each spring's stiffness over the last `watched` samples.
        """
        ops, samples = self.ops, motion.shape[1] // substeps
        self._prepare(motion, 1 / (rate * substeps))
        moved, turned, last = np.zeros((samples, 2, len(self.floors), 6)), np.zeros((samples, len(self.joints))), []
        for sample in range(1, samples):
            for _ in range(substeps):
                self._advance(1 / (rate * substeps))
            moved[sample] = [[read(floor) for floor in self.floors] for read in (ops.nodeAccel, ops.nodeDisp)]
            turned[sample] = [ops.nodeDisp(*joint) for joint in self.joints.values()]
            if sample >= samples - watched:
                last.append([self._springs("basicForce"), self._springs("basicDeformation")])
        forces, deformations = np.moveaxis(last - np.mean(last, axis=0), 1, 0)
        stiffness = (forces * deformations).sum(axis=0) / np.maximum((deformations**2).sum(axis=0), 1e-300)
        at_centres = moved[..., PLANAR].reshape(samples, 2, -1).transpose(1, 2, 0)
        turning = turned.T.reshape(len(self.structure.lines), len(self.floors), samples)
        return *np.linalg.solve(self._to_centres, at_centres), turning, stiffness

    def _add_line(self, number, line, springs):
        ops, along_x = self.ops, line.direction == "x"
        at, turning = ((0.0, line.offset), 5) if along_x else ((line.offset, 0.0), 4)
        below = self._node(*at, 0.0)
        for floor in self.floors:
            joint, index = self._node(*at, line.levels[floor], free=(1, 2, turning, 6)), (number, floor - 1)
            ops.rigidDiaphragm(3, floor, joint)
            shear, bending, beams = (springs.define(ops, self._tags, (*index, n), self.rayleigh[1]) for n in range(3))
            self.joints[index], self.links[index] = (joint, turning), next(self._tags)
            across = (float(along_x), float(not along_x), 0.0)
            options = ("-mat", shear, bending, "-dir", 2, 6, "-orient", *across)
            ops.element("twoNodeLink", self.links[index], below, joint, *options)
            if springs.stiffness[(*index, BEAMS)]:
                self.beams[index], held = next(self._tags), self._node(*at, line.levels[floor])
                ops.element("zeroLength", self.beams[index], held, joint, "-mat", beams, "-dir", turning)
            below = joint

    def _node(self, *point, free=()):
        tag = next(self._tags)
        self.ops.node(tag, *point)
        self.ops.fix(tag, *(int(dof not in free) for dof in range(1, 7)))
        return tag

    def _springs(self, quantity):
        values = np.zeros((len(self.structure.lines), len(self.floors), 3))
        for index, tag in self.links.items():
            values[index][:BEAMS] = self.ops.eleResponse(tag, quantity)
        for index, tag in self.beams.items():
            values[index][BEAMS] = self.ops.eleResponse(tag, quantity)[0]
        return values

    def _prepare(self, motion, step):
        ops = self.ops
        for direction, values in enumerate(motion, 1):
            ops.timeSeries("Path", direction, "-dt", step, "-values", *values.tolist())
            ops.pattern("UniformExcitation", direction, direction, "-accel", direction)
        ops.rayleigh(self.rayleigh[0], 0.0, 0.0, 0.0)
        ops.constraints("Auto")
        ops.numberer("RCM")
        ops.system("ProfileSPD")
        self._tolerance = TOLERANCE * self.structure.masses.mean() * np.abs(motion).max()
        self._iterate(10)
        ops.integrator("Newmark", 0.5, 0.25)
        ops.analysis("Transient")
        ops.logFile(os.devnull, "-noEcho")  # it would report each step that is taken again

    def _advance(self, step):
        """Where a spring turns a sharp corner, the step is taken again with the initial stiffness: slow, but sure."""
        if self.ops.analyze(1, step):
            self._iterate(2000, "-initial")
            if self.ops.analyze(1, step):
                raise RuntimeError(f"{self.structure.name} does not converge")
            self._iterate(10)

    def _iterate(self, most, *options):
        self.ops.test("NormUnbalance", self._tolerance, most)
        self.ops.algorithm("ModifiedNewton", *options)
