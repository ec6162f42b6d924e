from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from afterquake.core.building import Sensor
from afterquake.core.mode import Mode
from afterquake.structure.builder import building_model
from afterquake.updating.hypotheses import LOG_LOSS_SD, weigh_hypotheses
from afterquake.updating.model_updating import update
from afterquake.updating.sensitivity import Solution
from tests.kit.plane import Truth, frame_building, shear_building


def test_shear_frequencies_follow_the_closed_form():
    model = building_model(shear_building(7, masses=False))
    expected = 4 * model.spring_stiffness[0] / model.masses[0] * np.sin((2 * np.arange(7) + 1) * np.pi / 30) ** 2
    assert model.modes()[0] == pytest.approx(expected)


def test_bending_runs_from_the_shear_building_to_the_cantilever():
    building = shear_building(1, masses=False)
    shear, bending = (building_model(building, choice) for choice in ("shear", "bending"))
    assert bending.scaled(np.array([1, 1e9])).modes()[0] == pytest.approx(shear.modes()[0])
    assert bending.scaled(np.array([1, 1e-9])).modes()[0] == pytest.approx(shear.modes()[0] * 3 / 12)


def test_a_frame_and_a_cross_direction_keep_their_own_modes():
    frame = frame_building(3, 2)
    across = replace(frame, frame=None, sensors=(Sensor("Y", 3, "y"),))
    both = building_model(replace(frame, sensors=frame.sensors + across.sensors), "bending")
    apart = np.concatenate([building_model(frame).modes()[0], building_model(across, "bending").modes()[0]])
    assert both.modes()[0] == pytest.approx(np.sort(apart))


@pytest.mark.parametrize("kind", ["stiffness", "masses"])
def test_derivatives_match_finite_differences(kind):
    model = building_model(frame_building(3, 2))
    model = model.scaled(np.random.default_rng(0).lognormal(0, 0.05, len(model.parts)))
    solution, modes = Solution.of(model), np.arange(4)
    arguments = modes, solution.seen[modes], np.ones((4, 9), bool)
    slopes = (solution.by_stiffness if kind == "stiffness" else solution.by_mass)(*arguments)
    for index, step in enumerate(1e-6 * np.eye(slopes.shape[2])):
        up, down = (Solution.of(model.scaled(**{kind: np.exp(sign * step)})).table(*arguments) for sign in (1, -1))
        assert slopes[:, :, index] == pytest.approx((up - down) / 2e-6, abs=1e-5)


def test_tuning_recovers_the_frequencies_and_leaves_out_a_foreign_mode():
    truth = Truth.drawn(shear_building(6), np.random.default_rng(1), error=0.15)
    circular, _, shapes = truth.modes()
    modes = [
        Mode(omega / (2 * np.pi), 0.001, 0.02, shape) for omega, shape in zip(circular[:4], shapes.T, strict=False)
    ]
    foreign = Mode(1.5 * modes[0].frequency, 0.001, 0.02, np.array([1, -1, 1, -1, 1, -1.0]))
    tuned = update(building_model(truth.building), [*modes, foreign])
    assert tuned.labels == ("x1", "x2", "x3", "x4", "")
    assert np.sqrt(tuned.model.modes()[0][:4]) == pytest.approx(circular[:4], rel=0.005)


def test_the_search_finds_what_enumeration_finds_and_drops_a_false_start():
    rng = np.random.default_rng(2)
    design = 30 * rng.normal(size=(20, 8))
    data = design[:, [1, 5]] @ [0.3, 0.5] + rng.normal(size=20)
    found = weigh_hypotheses(design.T @ design, design.T @ data, np.full(8, 1 / 8), (0, 1, 5, 7))

    def evidence(pieces):
        columns = design[:, list(pieces)]
        return multivariate_normal(cov=np.eye(20) + LOG_LOSS_SD**2 * columns @ columns.T).logpdf(data)

    assert tuple(found[0].pieces) == max(combinations(range(8), 2), key=evidence) == (1, 5)
    # Two pieces: a prior of 1/4, two orders, a share of 1/8 each, and a half-normal's doubled density for each.
    assert found[0].log_odds == pytest.approx(evidence((1, 5)) - evidence(()) + np.log(2 / 4 / 64 * 4), abs=1e-6)
