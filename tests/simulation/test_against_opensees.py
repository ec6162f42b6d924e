from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from afterquake.core.building import Frame, Section, Sensor
from afterquake.readers.building_file import read_building
from afterquake.simulation.damage import damaged
from afterquake.simulation.response import respond
from afterquake.structure.builder import building_model
from afterquake.structure.example import FIVE_STOREY_FRAME
from tests.kit.opensees_frame import build_frame, frequencies, time_history
from tests.requirements import opensees

PAPER = read_building(Path(__file__).parents[2] / "examples" / "five-storey-frame.toml")
UNEVEN = replace(
    PAPER,
    storeys=3,
    storey_heights=(5.0, 3.2, 3.6),
    floor_masses=(9e4, 7e4, 4e4),
    sensors=tuple(Sensor(f"{floor}{line}", floor, line=line) for floor in (1, 2, 3) for line in (1, 2, 3)),
    frame=Frame(
        (4.0, 9.0),
        2.1e11,
        (Section(0.03, 2e-3), Section(0.02, 1e-3), Section(0.01, 4e-4)),
        (Section(0.015, 8e-4), Section(0.012, 5e-4), Section(0.008, 2e-4)),
    ),
)
CASES = [(PAPER, {"C3-1": 0.5}), (UNEVEN, {"C1-2": 0.3, "B2-1": 0.6})]


@pytest.mark.parametrize(("building", "losses"), [(PAPER, {}), *CASES])
def test_every_frequency_agrees(building, losses):
    ops = opensees()
    nodes = build_frame(ops, building, losses)
    model = damaged(building_model(building), losses)
    assert np.sqrt(model.modes()[0]) / (2 * np.pi) == pytest.approx(frequencies(ops, len(nodes)), rel=1e-6)


@pytest.mark.parametrize(("building", "losses"), CASES)
def test_time_histories_agree_within_one_percent(building, losses):
    ops = opensees()
    nodes = build_frame(ops, building, losses)
    model = damaged(building_model(building), losses)
    ground = np.r_[0, np.random.default_rng(0).standard_normal(149)]
    theirs, ours = time_history(ops, nodes, 0.02, ground, substeps=100), respond(model, 50, 0.05, "x", ground)
    assert (np.linalg.norm(ours - theirs, axis=1) / np.linalg.norm(theirs, axis=1)).max() < 0.01


def test_the_example_frame_has_the_papers_frequencies():
    found = np.sqrt(building_model(PAPER).modes()[0][:5]) / (2 * np.pi)
    assert found == pytest.approx([1.01, 3.51, 6.94, 11.11, 14.93], rel=0.025)


def test_the_example_file_is_the_frame_of_the_demo_and_the_study():
    assert PAPER == FIVE_STOREY_FRAME
