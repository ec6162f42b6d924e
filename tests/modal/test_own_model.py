"""The engineer's model is kept as it is, updated where it fits the building, and set aside where it does not."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import afterquake
from afterquake.cli import app
from afterquake.core.building import Building, Sensor
from afterquake.core.imported_model import ImportedMode, ImportedModel
from afterquake.core.mac import mac
from afterquake.structure.builder import building_model
from afterquake.structure.imported_priors import fit_covariance
from afterquake.structure.imported_start import on_floors
from afterquake.structure.modal_fit import FITTED, Misfit, changed
from afterquake.structure.spots import spots_along
from afterquake.updating.imported_prior import _has_shapes
from afterquake.updating.model_updating import posterior
from tests import kit, own_model
from tests.building_text import building_text


def told(site, model):
    return replace(site.instruments.building, model=model)


def sway_error(structure, model):
    """Of each storey's drift in the first mode along x and along y, as a mean share of the true one."""
    shapes, errors = model.modes()[1][: len(model.masses), :3], []
    for index, axis in enumerate("xy"):
        true = np.diff(structure.modes.floors[:, index, abs(structure.modes.participation[:3, index]).argmax()])
        own = np.diff(
            model.floor_motion(axis) @ shapes[:, abs(model.masses * model.ground_influence(axis) @ shapes).argmax()]
        )
        errors.append(abs(own / own.sum() * true.sum() / true - 1))
    return np.mean(errors)


@pytest.mark.parametrize("feature", [*own_model.FEATURES, "isolation"])
def test_our_model_has_the_imported_modes(feature):
    site = own_model.irregular_site(41, feature=feature, storeys=8, soil=False)
    imported = own_model.imported(site.structure)
    model = building_model(told(site, imported), "imported")
    eigenvalues, shapes = model.modes()
    np.testing.assert_allclose(2 * np.pi / np.sqrt(eigenvalues[:6]), [mode.period for mode in imported.modes[:6]], 0.03)
    root = np.sqrt(model.masses)
    given = on_floors(model, np.array([mode.shape for mode in imported.modes[:6]])) * root
    assert mac(given, shapes[: len(root), :6].T * root).max(1).min() > 0.9
    assert sway_error(site.structure, model) < 0.06


def test_a_wall_that_stops_is_named_below_and_not_above():
    site = own_model.irregular_site(2, feature="stopped-wall", storeys=12, soil=False)
    parts = building_model(told(site, own_model.imported(site.structure)), "imported").parts
    named = [{part.kind for part in parts if part.side and part.storey == storey} - {"storey"} for storey in range(13)]
    assert named[1:7] == [{"wall"}] * 6 and all(kinds <= {"frame"} for kinds in named[7:])


def test_the_fits_gradient_is_exact():
    site = own_model.irregular_site(1, storeys=4)
    imported = own_model.imported(site.structure, 6)
    model = building_model(replace(site.instruments.building, floor_masses=imported.masses), "wall")
    eigenvalues = np.array([(2 * np.pi / mode.period) ** 2 for mode in imported.modes])
    shapes = on_floors(model, np.array([mode.shape for mode in imported.modes])).T
    step = 1e-6 * np.random.default_rng(0).standard_normal(sum(model.parameter_counts[name] for name in FITTED))
    step *= fit_covariance(model, replace(site.instruments.building, model=imported)).diagonal() > 0
    up, down = (np.log(Misfit(changed(model, way), eigenvalues, shapes).variances).sum() / 2 for way in (step, -step))
    assert Misfit(model, eigenvalues, shapes).normal_equations[1] @ step == pytest.approx((up - down) / 2, 1e-4)


def test_periods_and_masses_serve_without_shapes():
    site = own_model.irregular_site(40, kind="walls", feature="podium", storeys=10, soil=False)
    whole = own_model.imported(site.structure)
    model = building_model(
        told(site, replace(whole, modes=tuple(replace(one, shape=()) for one in whole.modes))), "imported"
    )
    np.testing.assert_allclose(model.masses[(model.motions == "x") & (model.floors > 0)], whole.masses)
    np.testing.assert_allclose(2 * np.pi / np.sqrt(model.modes()[0][:2]), [one.period for one in whole.modes[:2]], 0.03)


@pytest.fixture(scope="module")
def podium():
    site = own_model.irregular_site(42, kind="frames", feature="podium", storeys=10, soil=True)
    modes = own_model.measured_modes(site, np.random.default_rng(0))
    return site, modes, posterior(site.instruments.building, modes)


def test_the_model_halves_the_error_between_sensors(podium):
    site, modes, inferred = podium
    (peak,) = posterior(told(site, own_model.engineers(site, 0)), modes)
    assert (peak.form, peak.remark) == ("imported", "")
    assert sway_error(site.structure, peak.model) < sway_error(site.structure, inferred[0].model) / 2


@pytest.mark.parametrize(("angle", "mend"), [(90, -90), (-90, 90), (0, 0)])
def test_a_wrong_or_turned_model_is_said_and_changes_nothing(angle, mend, podium):
    site, modes, inferred = podium
    model = own_model.engineers(site, 0).turned(angle) if angle else own_model.of_another_building(site, 0)
    peaks = posterior(told(site, model), modes)
    assert (f"turn it by {mend} degrees" if angle else "another building") in peaks[0].remark
    for peak, other in zip(peaks, inferred, strict=True):
        np.testing.assert_array_equal(peak.model.stiffness(), other.model.stiffness())


def test_a_model_whose_sway_is_all_coupled_with_twist_still_has_shapes():
    shapes = ((1.0, 0.0, 0.0),), ((0.0, 1.0, 0.1),), ((0.0, 1.0, -0.1),)
    imported = ImportedModel("coupled", tuple(ImportedMode(n, 1 / n, None, one) for n, one in enumerate(shapes, 1)))
    building = Building("Core", 1, (Sensor("x", 1), Sensor("y", 1, "y")), model=imported)
    assert not imported.modes_along("y") and _has_shapes(building)
    assert not _has_shapes(replace(building, model=replace(imported, modes=imported.modes[:1])))


def test_sensors_of_unstated_position_may_stand_either_way_round(podium):
    site, modes, _ = podium
    building = told(site, own_model.engineers(site, 0))
    building = replace(building, sensors=tuple(replace(one, position=None) for one in building.sensors))
    for sign in (1, -1):
        assert posterior(building, [replace(mode, shape=sign * mode.shape) for mode in modes])[0].form == "imported"


def test_a_frame_on_pins_keeps_its_periods(data):
    imported = afterquake.read_model(data / "models" / "etabs22-3-storeys.xlsx")
    building = Building("Frame", 3, (Sensor("x", 3), Sensor("y", 3, "y")), imported.heights, model=imported)
    periods = 2 * np.pi / np.sqrt(building_model(building, "imported").modes()[0][:9])
    np.testing.assert_allclose(periods, [mode.period for mode in imported.modes], 0.01)


def test_an_export_with_no_shapes_keeps_its_periods_and_gives_the_plans_size(data):
    imported = afterquake.read_model(data / "models" / "etabs17-no-shapes.xlsx")
    building = Building("Frame", 6, (Sensor("x", 6), Sensor("y", 6, "y")), model=imported)
    periods = 2 * np.pi / np.sqrt(building_model(building, "imported").modes()[0][:9])
    np.testing.assert_allclose(periods, [mode.period for mode in imported.modes[:9]], 0.01)
    side = np.sqrt(6 * imported.inertias[2] / imported.masses[2])  # of a square floor
    assert spots_along(building, "x", True)[0].position == pytest.approx((0, side / 2), 0.05)


def test_sensors_a_storey_out_are_said(podium):
    site, modes, _ = podium
    building = told(site, own_model.engineers(site, 0))
    sensors = tuple(replace(one, floor=one.floor + (0 < one.floor < 10)) for one in building.sensors)
    assert "one floor lower" in posterior(replace(building, sensors=sensors), modes)[0].remark


def test_learn_and_the_report_show_both_and_the_baseline_needs_no_file(tmp_path):
    site, rng = (
        own_model.irregular_site(43, kind="frames", feature="setback", storeys=5, soil=False),
        np.random.default_rng(0),
    )
    table = site.structure.engineers_model(rng).write_modes(tmp_path / "modes.csv")
    building = replace(site.instruments.building, units="m/s2", sample_rate=50)
    (tmp_path / "building.toml").write_text('model = "modes.csv"\n' + building_text(building))
    np.save(tmp_path / "healthy.npy", kit.ambient(site.structure, site.instruments, 1200, rng, rate=50).values.T)
    learnt = CliRunner().invoke(
        app,
        [
            "learn",
            *(str(tmp_path / name) for name in ("building.toml", "healthy.npy")),
            "--out",
            str(tmp_path / "a.aq"),
        ],
    )
    assert "modes.csv was updated to the measured modes" in learnt.stdout and "Imported, Hz" in learnt.stdout
    periods = [mode.period for mode in afterquake.read_model(table).modes[:3]]
    table.unlink()
    assessment = afterquake.assess(tmp_path / "a.aq", kit.ambient(site.structure, site.instruments, 600, rng, rate=50))
    rows = assessment.imported.modes[:3]
    assert sorted(1 / row.imported for row in rows) == pytest.approx(sorted(periods))
    assert all(row.frequency == pytest.approx(row.measured, 0.01) and row.mac > 0.98 for row in rows)
    afterquake.write_report(assessment, tmp_path / "report.html")
    assert f"{rows[0].imported:.3f}" in (tmp_path / "report.html").read_text()


def test_columns_above_a_wall_that_stops_have_lost_more_than_the_springs_that_stand_for_their_frames():
    site, rng = own_model.irregular_site(1283), np.random.default_rng(0)
    baseline = afterquake.learn(told(site, own_model.engineers(site, 1283)), [site.record(rng) for _ in range(3)])
    for axis in "xy":
        first = afterquake.assess(baseline, site.record(rng, kit.Damage(10, axis))).places[0]
        assert (first.storey, first.direction) == (10, axis) and first.loss == pytest.approx(0.5, abs=0.12)


def test_with_no_baseline_the_record_itself_tests_the_model():
    site = own_model.irregular_site(44, feature="stopped-wall", storeys=9, soil=False)
    models = None, own_model.engineers(site, 0), own_model.of_another_building(site, 0)
    none, right, wrong = (errors for errors, _ in own_model.drift_errors(site, [told(site, one) for one in models], 0))
    assert right.mean() < none.mean() / 2
    np.testing.assert_array_equal(wrong, none)
