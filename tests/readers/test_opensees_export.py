"""A model that is open in OpenSeesPy comes back with its own periods and shapes."""

import numpy as np
import pytest

from afterquake import InputError, export_opensees, read_model
from tests import requirements

CORNERS = np.array([[0.0, 0], [240, 0], [240, 180], [0, 180]])  # in
MASSES = np.array([0.2, 0.1, 0.15, 0.3])  # kip s2/in
KIP, INCH = 4448.2216, 0.0254


@pytest.fixture
def opensees():
    yield (ops := requirements.opensees())
    ops.wipe()


def space_frame(ops, up):
    """Three storeys of unequal columns under rigid floors, with the mass at their tops."""

    def at(x, y, z):
        return (x, y, z) if up == "z" else (x, z, -y)

    ops.wipe()
    ops.model("basic", "-ndm", 3, "-ndf", 6)
    ops.geomTransf("Linear", 1, 1, 0, 0)
    for floor in range(4):
        for corner, (point, mass) in enumerate(zip(CORNERS, MASSES, strict=True)):
            ops.node(node := 10 * floor + corner + 1, *at(*point, 144.0 * floor))
            if floor:
                ops.mass(node, *np.abs(at(mass, mass, 0)), 0, 0, 0)
                ops.element("elasticBeamColumn", node, node - 10, node, 30, 29e3, 11e3, 9, 9e4 + 3e4 * corner, 2e5, 1)
            else:
                ops.fix(node, *[1] * 6)
        if floor:
            ops.node(10 * floor, *at(100.0, 100.0, 144.0 * floor))
            ops.fix(10 * floor, *map(abs, at(0, 0, 1)), *map(abs, at(1, 1, 0)))
            ops.rigidDiaphragm(3 if up == "z" else 2, 10 * floor, *range(10 * floor + 1, 10 * floor + 5))
    return [range(10 * floor + 1, 10 * floor + 5) for floor in (1, 2, 3)]


@pytest.mark.parametrize("up", "zy")
def test_a_space_frame_in_kips_and_inches(up, opensees, tmp_path):
    floors = space_frame(opensees, up)
    opensees.eigen(1)
    model = read_model(export_opensees(tmp_path / "modes.csv", floors, units=("kip", "in"), vertical=up))
    centre = MASSES @ CORNERS / MASSES.sum()
    assert not model.notes and model.heights == pytest.approx([144 * INCH] * 3)
    assert model.masses == pytest.approx([MASSES.sum() * KIP / INCH] * 3)
    np.testing.assert_allclose(model.centres, [centre * INCH] * 3)
    periods = 2 * np.pi / np.sqrt(opensees.eigen("-fullGenLapack", 9))
    np.testing.assert_allclose([mode.period for mode in model.modes], periods, 1e-6)
    for mode in model.modes:
        (x, y, twist), own = (
            np.transpose(mode.shape),
            np.array([opensees.nodeEigenvector(one[0], mode.number) for one in floors]),
        )
        at_corner = np.array([x + twist * centre[1] * INCH, y - twist * centre[0] * INCH, twist * INCH])
        true = (own[:, [0, 1, 5]] if up == "z" else own[:, [0, 2, 4]] * [1, -1, 1]).T
        np.testing.assert_allclose(
            at_corner * np.vdot(true, true) / np.vdot(at_corner, true), true, atol=1e-6 * abs(true).max()
        )


def test_a_plane_model_whose_mass_is_in_its_elements(opensees, tmp_path):
    opensees.wipe()
    opensees.model("basic", "-ndm", 2, "-ndf", 3)
    opensees.geomTransf("Linear", 1)
    opensees.node(0, 0, 0)
    opensees.fix(0, 1, 1, 1)
    for floor in range(1, 7):
        opensees.node(floor, 0, 3.0 * floor)
        opensees.element("elasticBeamColumn", floor, floor - 1, floor, 1e4, 3e7, 10, 1, "-mass", 100)
    with pytest.raises(InputError, match="hold 0% of the model's mass"):
        export_opensees(tmp_path / "modes.csv", range(1, 7), modes=3)
    path = export_opensees(tmp_path / "modes.csv", range(1, 7), modes=3, units=("kN", "m"), masses=[300] * 5 + [150])
    model = read_model(path)
    assert model.modes[0].period == pytest.approx(2 * np.pi / 3.516 * 18**2 * np.sqrt(100 / 3e8), 0.02)
    assert model.masses[0] == 3e5 and all(mode.shape for mode in model.modes)
    path.write_text("my notes")
    with pytest.raises(InputError, match="left as it is"):
        export_opensees(path, range(1, 7))
