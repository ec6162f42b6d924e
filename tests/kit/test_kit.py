"""The truths are themselves checked: against a whole 3D model in OpenSees, and against mathematics."""

import ast
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.constants import g
from scipy.signal import resample_poly

from tests import kit
from tests.kit.lines import SHEAR_AREA, SHEAR_MODULUS
from tests.kit.yielding import yielded
from tests.requirements import opensees


def whole_model(ops, structure):
    """Every member in space, with rigid floors, on a fixed base. Returns the node at each floor's centre of mass."""
    ops.wipe()
    ops.model("basic", "-ndm", 3, "-ndf", 6)
    ops.uniaxialMaterial("Elastic", 1, 1.0)
    levels, tags = structure.lines[0].levels, iter(range(100, 10**6))
    for floor, (mass, inertia) in enumerate(zip(structure.masses, structure.inertias, strict=True)):
        ops.node(floor + 1, *structure.centres[floor], levels[floor])
        ops.mass(floor + 1, mass, mass, 0.0, 0.0, 0.0, inertia)
        ops.fix(floor + 1, *((0, 0, 1, 1, 1, 0) if floor else (1,) * 6))
    for line in structure.lines:
        along_x, nodes, axes = line.direction == "x", {}, next(tags)
        ops.geomTransf("Linear", axes, float(not along_x), float(along_x), 0.0)
        for floor, along in sorted({joint for member in line.members for joint in member.ends}):
            node = nodes[floor, along] = next(tags)
            ops.node(node, *((along, line.offset) if along_x else (line.offset, along)), levels[floor])
            standing = floor < line.storeys[0]
            ops.fix(node, *((0, 0, standing, along_x or standing, not along_x or standing, 0) if floor else (1,) * 6))
            if floor:
                ops.rigidDiaphragm(3, floor + 1, node)
        for _, kind, _, ends, area, inertia, modulus in line.members:
            head, young, tiny = (next(tags), *(nodes[joint] for joint in ends)), modulus * line.modulus, 1e-12 * inertia
            if kind in ("brace", "tie"):
                ops.element("Truss", *head, area * young, 1)
            elif kind in ("column", "beam"):
                ops.element("elasticBeamColumn", *head, area, young, young, tiny, tiny, inertia, axes)
            else:
                section = (area, tiny, tiny, inertia, SHEAR_AREA * area, SHEAR_AREA * area)
                ops.element("ElasticTimoshenkoBeam", *head, young, SHEAR_MODULUS * young, *section, axes)
    ops.constraints("Transformation")
    return range(2, structure.storeys + 2)


@pytest.mark.parametrize(
    ("kind", "feature"), [*zip(kit.KINDS, [None] * 5, strict=True), *((None, f) for f in kit.FEATURES)]
)
def test_the_lines_together_have_the_modes_of_the_whole_model(kind, feature):
    structure = kit.draw(3, kind, 6, soil=False, feature=feature).damaged(kit.Damage(2, "y", "+x"))
    ops, ours = opensees(), structure.modes.frequencies[:6]
    whole_model(ops, structure)
    assert ours == pytest.approx(np.sqrt(ops.eigen(6)) / (2 * np.pi), rel=1e-5)


def test_an_earthquake_moves_a_corner_as_in_the_whole_model():
    structure, motion = kit.draw(1, "core", 5, soil=False, lines=2), kit.real_motion(0)[:, :800]
    modes = replace(structure.modes, damping=0.003 * np.pi * structure.modes.frequencies)
    response = kit.earthquake(structure, motion, after=0, modes=modes)
    ops = opensees()
    roof = whole_model(ops, structure)[-1]
    ops.rayleigh(0.0, 0.0, 0.003, 0.0)
    for direction, values in enumerate(resample_poly(motion, 2, 1, axis=1), 1):
        ops.timeSeries("Path", direction, "-dt", 0.005, "-values", *values)
        ops.pattern("UniformExcitation", direction, direction, "-accel", direction)
    ops.numberer("RCM")
    ops.system("ProfileSPD")
    ops.algorithm("Linear", "-factorOnce")
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")
    corner, theirs = structure.corners()[1], [0.0]
    for _ in range(600):
        ops.analyze(2, 0.005)
        theirs.append(ops.nodeDisp(roof, 2) + (corner[0] - structure.centres[-1, 0]) * ops.nodeDisp(roof, 6))
    assert response.displacement("y", corner)[-1, :601] == pytest.approx(theirs, abs=0.01 * np.abs(theirs).max())


def test_a_rigid_block_sways_and_rocks_on_its_soil_as_mechanics_says():
    structure = kit.draw(0, storeys=4, soil=True)
    structure = replace(structure, centres=0 * structure.centres, weather=1e7)
    masses, levels = structure.masses, np.array(structure.lines[0].levels)
    tilting = masses @ (levels**2 + (2 * structure.plans[:, 2]) ** 2 / 12)
    mass = np.array([[masses.sum(), masses @ levels], [masses @ levels, tilting]])
    for square in np.linalg.eigvals(np.linalg.solve(mass, np.diag(structure.soil[[0, 3]]))):
        assert np.abs(structure.modes.frequencies * 2 * np.pi / np.sqrt(square) - 1).min() < 1e-4


def test_the_side_that_the_building_leans_to_goes_down_and_its_sensors_feel_gravity():
    structure, rng = kit.draw(0, storeys=8, soil=True), np.random.default_rng(0)
    instruments = kit.instrument(structure, rng, [8], pattern="x", vertical=True, noise=0, gain=0)
    base, roof, left, right, _ = instruments.rows @ structure.modes.shapes
    sway = np.abs(structure.modes.participation[:, 0]).argmax()
    assert (right - left)[sway] * (roof - base)[sway] < 0
    response = kit.earthquake(structure, kit.real_motion(0))
    level, tilted = (response.record(instruments, rng, tilt=tilt, level=0).values[1] for tilt in (False, True))
    assert tilted - level == pytest.approx(-g * response.displacements[-3], abs=1e-5)


def test_weather_leaves_the_soil_alone():
    fixed, sprung = (kit.draw(0, storeys=8, soil=soil) for soil in (False, True))
    rises = [each.damaged(weather=1.02).modes.frequencies[0] / each.modes.frequencies[0] for each in (fixed, sprung)]
    assert rises[0] == pytest.approx(1.02**0.5)
    assert 1.005 < rises[1] < 1.0095


@pytest.mark.parametrize("kind", kit.KINDS)
def test_a_storeys_loss_is_its_sides_in_proportion(kind):
    structure = kit.draw(5, kind, 6, lines=2)
    one, other, both = (kit.Damage(3, "y", side, 0.4) for side in ("+x", "-x", None))
    assert (structure.loss(one, "+x"), structure.loss(one, "-x")) == pytest.approx((0.4, 0))
    assert structure.loss(one, None) + structure.loss(other, None) == pytest.approx(structure.loss(both, None))
    assert structure.loss(both, None) == pytest.approx(0.4)


def test_free_vibration_goes_on_as_it_would_have():
    structure, motion = kit.draw(3, storeys=12, soil=True), kit.real_motion(0)[:, :1000] * np.hanning(1000)
    whole, extended = (
        kit.earthquake(structure, motion, after=22),
        kit.earthquake(structure, motion, after=2).extended(20),
    )
    for name in ("accelerations", "displacements"):
        tail = getattr(whole, name)[:, 1200:]
        assert np.abs(getattr(extended, name)[:, 1200:] - tail).max() < 0.01 * np.abs(tail).max()


def test_below_yield_the_sticks_move_as_the_walls_do():
    weak = yielded(0, "base-hinge", "concrete", storeys=4, drift=0.001)
    structure = weak.structure
    assert weak.before.frequencies == pytest.approx(structure.modes.frequencies, rel=1e-6)
    linear = kit.earthquake(structure, weak.accelerations[:2], after=0, modes=weak.before)
    for direction in "xy":
        assert weak.peak_drifts(direction) == pytest.approx(linear.peak_drifts(direction), rel=0.03)
        assert np.abs(weak.losses(direction)).max() < 0.02


def test_only_concrete_keeps_its_loss_and_only_steel_leans_far():
    steel, concrete, elastic = (yielded(1, "braces", each, 4, 0.02) for each in ("steel", "concrete", "elastic"))
    worst = max("xy", key=lambda direction: concrete.peak_drifts(direction).max())
    assert concrete.losses(worst).argmax() == concrete.peak_drifts(worst).argmax()
    assert concrete.losses(worst).max() > 0.3
    assert concrete.frequency_fall(worst) > 0.05
    assert steel.frequency_fall(worst) == elastic.frequency_fall(worst) == 0
    leans = [max(np.abs(each.residual_drifts(direction)).max() for direction in "xy") for each in (steel, elastic)]
    assert leans[0] > 1e-3
    assert leans[1] < 1e-4


def test_the_kit_takes_only_values_from_the_product():
    for path in Path(__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in [getattr(node, "module", None) or alias.name for alias in node.names]:
                    assert not name.startswith("afterquake") or name.startswith("afterquake.core."), path.name
                    assert name != "afterquake.core.model", path.name
