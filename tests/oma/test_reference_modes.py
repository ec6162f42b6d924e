"""The baseline's modes, on buildings that sway, twist and rock."""

from dataclasses import replace

import numpy as np
import pytest

from afterquake.core.building import Sensor
from afterquake.core.mac import mac
from afterquake.core.mode import Mode
from afterquake.oma.automatic import building_modes
from afterquake.oma.tracking.twins import along_the_axes
from afterquake.pipeline.match import match_channels
from afterquake.pipeline.reference_modes import reference_modes
from afterquake.pipeline.screen import screen
from tests.kit import Damage, ambient, draw, earthquake, instrument, real_motion


def matched(modes, structure, instruments, count, tolerance=0.02):
    """Which of the lowest true modes each found one below the last of them is; -1 for none."""
    true, shapes = structure.modes.frequencies[:count], (instruments.rows @ structure.modes.shapes).T[:count]
    rows = []
    for mode in (mode for mode in modes if mode.frequency < (1 + tolerance) * true[-1]):
        fits = mac(mode.shape, shapes) * (abs(mode.frequency / true - 1) < tolerance)
        rows.append(int(fits.argmax()) if fits.max() > 0.9 else -1)
    return sorted(rows)


@pytest.fixture(scope="module")
def braced():
    structure = draw(12, "braces", 7, soil=False)
    return structure, instrument(structure, np.random.default_rng(12))


def reference(records, instruments):
    return reference_modes([screen(record, instruments.building) for record in records], instruments.building)


def test_five_floors_of_sensors_show_nine_modes_and_part_a_close_pair(braced):
    (structure, instruments), rng = braced, np.random.default_rng(0)
    assert structure.modes.frequencies[1] < 1.03 * structure.modes.frequencies[0]
    records = [ambient(structure.damaged(weather=weather), instruments, 300, rng) for weather in (0.99, 1, 1.01)]
    assert matched(reference(records, instruments), structure, instruments, 9) == list(range(9))


def test_a_damaged_window_among_the_healthy_adds_no_modes(braced):
    (structure, instruments), rng = braced, np.random.default_rng(1)
    damaged = structure.damaged(Damage(1, "x"), Damage(1, "y"))
    records = [ambient(each, instruments, 300, rng) for each in (damaged, structure, structure, structure)]
    assert matched(reference(records, instruments), structure, instruments, 6) == list(range(6))


def test_a_footing_that_the_building_moves_is_not_taken_as_the_input():
    structure, rng = draw(10, "walls", 27, soil=True), np.random.default_rng(2)
    instruments = instrument(structure, rng)
    measurement = match_channels(ambient(structure, instruments, 1200, rng), instruments.building)
    modes = building_modes(lambda: [measurement], instruments.building)
    assert matched(modes, structure, instruments, 6) == list(range(6))


def test_an_earthquake_shows_the_modes_of_the_building_with_its_footing_held_from_swaying():
    structure, rng = draw(2, "braces", 7, soil=True), np.random.default_rng(3)
    instruments = instrument(structure, rng)
    record = earthquake(structure, real_motion(10), drift=0.0005).record(instruments, rng)
    held = replace(structure, soil=structure.soil * [1e4, 1e4, 1, 1, 1])
    assert matched(reference([record], instruments), held, instruments, 4) == list(range(4))


def test_a_third_mode_that_is_a_blend_of_two_twins_is_dropped():
    sensors = [Sensor(f"{axis}{floor}", floor, axis) for axis in "xy" for floor in (1, 2)]
    shapes = np.array([[0.5, 1, 0, 0], [0, 0, 0.5, 1], [0.5, 1, 0.5, 1], [1, -0.5, 0, 0]])
    found = zip((2.0, 2.02, 2.01, 2.03), (0.001, 0.001, 0.01, 0.01), shapes, strict=True)
    modes = along_the_axes([Mode(frequency, sd, 0.02, shape) for frequency, sd, shape in found], sensors)
    assert mac(np.array([mode.shape for mode in modes]), shapes[[0, 1, 3]]) == pytest.approx(np.eye(3), abs=1e-6)
