"""Modes from an earthquake and its measured ground motion, against the eigenvalues of buildings from OpenSees."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.mac import mac
from afterquake.core.mode import Mode
from afterquake.oma.tracking.joint_fit import JointFit
from afterquake.pipeline.screen import screen
from afterquake.pipeline.split import split
from afterquake.updating.sensitivity import Solution
from tests.kit import Damage, ambient, draw, earthquake, instrument, real_motion
from tests.placing import Site

HELD = [1e4, 1e4, 1, 1, 1]  # the soil's springs against sway, twist and rocking
COUNT = 6


def true_modes(structure, instruments, from_ground):
    modes = structure.modes
    shapes = (instruments.rows @ modes.shapes).T[:COUNT]
    return [
        Mode(frequency, 0.0, damping, shape / shape[abs(shape).argmax()], from_ground=from_ground)
        for frequency, damping, shape in zip(modes.frequencies, modes.damping, shapes, strict=False)
    ]


@pytest.mark.parametrize("motion", range(3))
@pytest.mark.parametrize("held", [True, False], ids=["footing held", "footing swaying"])
def test_either_set_of_modes_on_soil_comes_from_one_earthquake(held, motion):
    structure, rng = draw(702, "frames", 12, soil=True, lines=2), np.random.default_rng(motion)
    instruments = instrument(structure, rng)
    known = true_modes(replace(structure, soil=structure.soil * HELD) if held else structure, instruments, held)
    record = earthquake(structure, real_motion(motion), drift=0.001).record(instruments, rng)
    screened = screen(record, instruments.building)
    # The search starts from frequencies that are wrong, so that it cannot pass by staying where it is.
    off = [replace(mode, frequency=1.05 * mode.frequency) for mode in known]
    found = split(screened.measurement, instruments.building, screened.event, off).segments[-1].modes
    assert [mode.frequency for mode in found] == pytest.approx([mode.frequency for mode in known], rel=0.01)
    assert np.median([mac(mode.shape, true.shape) for mode, true in zip(found, known, strict=True)]) > 0.999


@pytest.mark.parametrize("motion", [4, 8, 46])
def test_a_peak_of_the_ground_below_the_first_mode_is_not_taken_for_it(motion):
    site = Site.drawn(703, "agency", kind="frames", storeys=9, soil=True)
    building, known = site.instruments.building, true_modes(site.structure, site.instruments, False)
    response = earthquake(site.structure, real_motion(motion, 50), rate=50, drift=5e-4)
    screened = screen(response.record(site.instruments, np.random.default_rng(motion)), building)
    first = split(screened.measurement, building, screened.event, known).segments[-1].modes[0]
    assert first.frequency == pytest.approx(known[0].frequency, rel=0.02)


def test_a_response_that_the_ground_does_not_drive_is_not_fitted_to_it():
    rng, frequencies = np.random.default_rng(0), np.linspace(1, 3, 120)
    ground, wind = rng.normal(size=(2, 2, 120)) + 1j * rng.normal(size=(2, 2, 120))
    resonance = np.outer([0.4, 0.8, 1.0], 1 / (4 + 0.2j - frequencies**2))
    assert JointFit.of(frequencies, resonance * ground[0], ground).roots == pytest.approx([np.sqrt(4 + 0.2j)], 1e-3)
    assert JointFit.of(frequencies, resonance * wind[0], ground) is None


def test_softer_soil_in_a_triggered_record_is_not_blamed_on_the_first_storey():
    site = Site.drawn(1209)
    baseline, shaken = site.learnt(np.random.default_rng([1209, 3])), replace(site, earthquakes=True)
    for number in (19, 21):
        outcome = shaken.outcome(baseline, np.random.default_rng([1209, 4, number]), "soil")
        assert outcome.verdict == "inspect"
        assert outcome.places[0].storey == 0


def test_a_building_on_soil_that_is_learnt_from_earthquakes_shows_a_loss_on_one_side():
    site, rng = Site.drawn(703, "agency", True, kind="frames", storeys=9, soil=True), np.random.default_rng(0)
    baseline = afterquake.learn(site.instruments.building, [site.record(rng) for _ in range(5)])
    assert site.outcome(baseline, rng, "healthy").cleared
    outcome = site.outcome(baseline, rng, "half", Damage(3, "y", "+x", 0.5))
    assert outcome.found
    first = outcome.places[0]
    assert (first.direction, first.side) == ("y", "+x")
    assert first.storey in (2, 3, 4)  # between the sensors on floors 1 and 4
    assert first.probability < 0.98
    assert outcome.among_first(3)


def test_the_model_keeps_its_swaying_footing_where_earthquakes_outnumber_the_ambient_records():
    site, rng = Site.drawn(703, "agency", True, kind="frames", storeys=9, soil=True), np.random.default_rng(0)
    records = [*(site.record(rng) for _ in range(4)), ambient(site.structure, site.instruments, 600, rng)]
    solution = Solution.of(afterquake.learn(site.instruments.building, records).fit.models[0].model)
    shape, true = solution.seen[3], true_modes(site.structure, site.instruments, False)[3]
    assert abs(shape[0]) / abs(shape).max() == pytest.approx(abs(true.shape[0]), rel=0.3)


@pytest.mark.parametrize("earthquakes", [True, False], ids=["learnt from earthquakes", "learnt from ambient data"])
def test_with_a_dead_ground_axis_an_earthquake_neither_clears_a_loss_nor_condemns_a_sound_building(earthquakes):
    site, rng = Site.drawn(703, "agency", True, kind="frames", storeys=9, soil=True), np.random.default_rng(0)
    healthy = [replace(site, earthquakes=earthquakes).record(rng) for _ in range(5)]
    baseline = afterquake.learn(site.instruments.building, healthy)
    working = [[bool(sensor.floor) or sensor.axis == "x"] for sensor in site.instruments.sensors]

    def verdicts(*damages):
        records = (site.record(rng, *damages) for _ in range(4))
        return {afterquake.assess(baseline, replace(each, values=each.values * working)).verdict for each in records}

    assert "damaged" not in verdicts()
    assert "no-damage-found" not in verdicts(Damage(2, "y", None, 0.6))
