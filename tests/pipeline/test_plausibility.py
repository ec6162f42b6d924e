"""Numbers that are not this building's accelerations."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.hazus import GRAVITY
from tests.kit.cantilevers import Structure
from tests.live.rehearsal import save_csv
from tests.mishaps import between, starting_at
from tests.ordeals import QUIET, Site
from tests.pipeline.test_all_clear import CLEAR, REFERENCES, motion_of, shaken


def described(baseline, **changes):
    return replace(baseline, building=replace(baseline.building, **changes))


def test_a_scale_applied_to_accelerations_is_named(site, tmp_path):
    path, building = save_csv(shaken(site)[0], tmp_path / "si.csv"), site.structure.building
    scaled = replace(building, units="m/s2", sensors=tuple(replace(one, scale=2.5e-6) for one in building.sensors))
    assert afterquake.assess(building, path).verdict == "inspect"
    assessment = afterquake.assess(scaled, path)
    assert (assessment.verdict, "scale" in assessment.reason) == ("inconclusive", True)


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize("factor", [2.5e-6, 981])
def test_numbers_far_out_of_scale_support_no_verdict(site, references, reference, factor):
    record = shaken(site, after=200)[0]
    record.values[:] *= factor
    assessment = afterquake.assess(references[reference], record)
    assert (assessment.verdict, "units" in assessment.reason, assessment.storeys) == ("inconclusive", True, ())


def test_healthy_records_far_out_of_scale_are_not_learnt(site):
    record = site.structure.record(300, np.random.default_rng(80))
    with pytest.raises(afterquake.InputError, match="too small to be a building's"):
        afterquake.learn(site.structure.building, replace(record, values=2.5e-6 * record.values))


@pytest.mark.parametrize("method", ["modal", "cvae", "kdme"])
def test_a_file_in_g_is_doubted_where_that_would_pass_a_limit(site, references, method):
    baseline = described(references[method], units="m/s2", sample_rate=100.0)
    strong, weak = (shaken(site, drift, after=400)[0].values.T / GRAVITY for drift in (0.0067, 0.001))
    assessment = afterquake.assess(baseline, strong)
    assert (assessment.verdict, "It may be in g" in assessment.reason) == ("inconclusive", True)
    assert "in g" not in afterquake.assess(baseline, weak).reason


def test_a_few_quiet_seconds_give_away_a_file_in_g(site):
    record = between(shaken(site, after=0)[0], QUIET - 6)
    baseline = described(site.baseline, units="m/s2", sample_rate=100.0)
    assert "It may be in g" in afterquake.assess(baseline, record.values.T / GRAVITY).reason
    assert afterquake.assess(baseline, record.values.T / 2).verdict == CLEAR


def test_a_baseline_that_has_seen_quiet_nights_doubts_a_file_in_g_sooner(site):
    rng, building = np.random.default_rng(85), replace(site.structure.building, units="m/s2", sample_rate=100.0)
    baseline = afterquake.learn(building, [site.structure.record(600, rng, level=level) for level in (0.4, 1, 2)])
    ground = starting_at(site.structure.drifting(motion_of(0), 0.0067), QUIET)
    in_g, at_night = (site.structure.record(160, rng, ground=ground / times, level=1 / times) for times in (1, 3))
    assert "It may be in g" in afterquake.assess(baseline, in_g.values.T / GRAVITY).reason
    assert afterquake.assess(baseline, at_night.values.T).verdict == CLEAR


@pytest.mark.parametrize(("storeys", "frequency"), [(4, 2.5), (12, 0.6)])
def test_a_file_of_velocities_is_doubted_against_a_baseline(storeys, frequency):
    rng = np.random.default_rng(86)
    structure = Structure.drawn(rng, "frame", storeys, frequency)
    site = Site(structure, afterquake.learn(structure.building, structure.record(900, rng, level=0.3)))
    spectra = np.fft.rfft(shaken(site)[0].values)
    velocities = np.fft.irfft(spectra / (2j * np.pi * np.fft.rfftfreq(2 * spectra.shape[1] - 2, 0.01) + 1))
    assessment = afterquake.assess(described(site.baseline, units="m/s2", sample_rate=100.0), velocities.T)
    assert (assessment.verdict, "Check the units" in assessment.reason) == ("inconclusive", True)


def test_a_quiet_night_in_stated_units_is_cleared(site):
    record = shaken(site, 0.01)[0]
    assert afterquake.assess(site.baseline, replace(record, values=record.values / 10)).verdict == CLEAR


@pytest.mark.parametrize("method", ["modal", "cvae", "kdme"])
@pytest.mark.parametrize("ratio", [1.2, 1.3, 1.6, 2.0])
def test_another_building_is_not_put_down_to_frost(site, references, method, ratio):
    record = site.structure.record(600, np.random.default_rng(81), weather=ratio**2)
    assessment = afterquake.assess(references[method], record)
    assert assessment.verdict == "inconclusive"
    assert ratio > 1.3 or "another building's record" in assessment.reason


@pytest.mark.parametrize("method", ["modal", "cvae", "kdme"])
def test_halved_modes_raise_the_question_of_the_rate(site, references, method):
    record = site.structure.record(600, np.random.default_rng(82))
    untimed = afterquake.assess(described(references[method], units="m/s2", sample_rate=50.0), record.values.T)
    assert (untimed.verdict, "100 Hz and not 50 Hz" in untimed.reason, untimed.storeys) == ("inconclusive", True, ())


def test_a_record_with_its_own_rate_may_really_have_halved(site):
    record = site.structure.record(600, np.random.default_rng(83), weather=0.25)
    assessment = afterquake.assess(site.baseline, record)
    assert (assessment.verdict, "Check the sample rate" in assessment.reason) == ("damaged", True)


def test_glitches_and_one_wild_channel_do_not_erase_a_passed_limit(site):
    glitched, wild = (shaken(site, after=200)[0] for _ in range(2))
    glitched.values[[1, 1, 3, 3], [20000, 21000, 22000, 23000]] = 300, 280, -260, 290
    wild.values[2] *= 1000
    assert [afterquake.assess(site.baseline, each).verdict for each in (glitched, wild)] == ["inspect"] * 2


def test_a_sensor_far_out_of_scale_costs_the_all_clear_though_it_is_left_out(site):
    record = shaken(site, 0.001)[0]
    record.values[2] *= 1e4
    assessment = afterquake.assess(site.baseline, record)
    assert (assessment.verdict, "F2 reaches" in assessment.reason) == ("inconclusive", True)


@pytest.mark.parametrize(("kind", "floors"), [("frame", [4]), ("wall", [0, 2, 4])])
def test_a_much_stiffer_building_is_not_taken_for_a_higher_mode_that_fell(kind, floors):
    rng = np.random.default_rng(84)
    structure = Structure.drawn(rng, kind, 4, 2.5, floors)
    baseline = afterquake.learn(structure.building, structure.record(1200, rng))
    for ratio in (1.4, 1.7, 2.0, 2.6):
        other = Structure.drawn(rng, kind, 4, 2.5 * ratio, floors)
        assert afterquake.assess(baseline, other.record(600, rng)).verdict == "inconclusive"
