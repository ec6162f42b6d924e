from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from afterquake.core.building import Sensor
from afterquake.core.mac import mac
from afterquake.core.mode import Mode
from afterquake.structure.builder import building_model
from afterquake.structure.prior_root import PriorRoot
from afterquake.structure.priors import prior_causes
from afterquake.updating.change import Regression
from afterquake.updating.hypotheses import LOG_LOSS_SD, weigh_hypotheses
from afterquake.updating.model_errors import GOOD_FIT
from afterquake.updating.model_updating import posterior
from afterquake.updating.sensitivity import Solution
from tests.kit import draw, instrument
from tests.kit.plane import Truth, frame_building, shear_building
from tests.own_model import measured_modes
from tests.placing import Site


def test_shear_frequencies_follow_the_closed_form():
    model = building_model(shear_building(7, masses=False))
    expected = 4 * model.spring_stiffness[0] / model.masses[0] * np.sin((2 * np.arange(7) + 1) * np.pi / 30) ** 2
    assert model.modes()[0] == pytest.approx(expected)


@pytest.mark.parametrize(("rigid", "ratio"), [("bending", 3.0), ("shear", 6.267)])
def test_a_line_runs_from_the_shear_beam_to_the_cantilever(rigid, ratio):
    model = building_model(shear_building(60, masses=False), "wall")
    even = {
        action: np.mean([k for p, k in zip(model.parts, model.spring_stiffness, strict=True) if p.action == action])
        for action in ("shear", "bending")
    }
    wanted = [
        even.get(part.action, 1e-9 if part.action == "restraint" else 1e20) * (1e7 if part.action == rigid else 1)
        for part in model.parts
    ]
    first, second = np.sqrt(replace(model, spring_stiffness=np.array(wanted)).modes()[0][:2])
    assert second / first == pytest.approx(ratio, rel=0.003)


def test_a_frame_and_a_cross_direction_keep_their_own_modes():
    frame = frame_building(3, 2)
    across = replace(frame, frame=None, sensors=(Sensor("Y", 3, "y"),))
    both = building_model(replace(frame, sensors=frame.sensors + across.sensors), "wall")
    apart = np.concatenate([building_model(frame).modes()[0], building_model(across, "wall").modes()[0]])
    assert both.modes()[0] == pytest.approx(np.sort(apart))


@pytest.mark.parametrize("frame", [True, False])
def test_derivatives_match_finite_differences(frame):
    rng = np.random.default_rng(0)
    building = frame_building(3, 2) if frame else instrument(draw(1, storeys=4), rng).building
    model = building_model(building, "dual")
    prior = PriorRoot(model, prior_causes(model, building).values())
    root = prior.changes(np.eye(prior.count)).T
    assert prior.by_cause(np.eye(len(root)), np.ones(len(root), bool)) == pytest.approx(root)
    model = model.adjusted(root @ rng.normal(0, 0.3, root.shape[1]))
    solution, modes = Solution.of(model), np.arange(4)
    arguments = modes, solution.seen[modes], np.ones((4, len(building.sensors)), bool)
    slopes = solution.by_parameters(*arguments)
    for step in 1e-5 * root.T:
        up, down = (Solution.of(model.adjusted(sign * step)).table(*arguments) for sign in (1, -1))
        assert slopes @ step == pytest.approx((up - down) / 2, abs=1e-9)


def test_tuning_recovers_the_frequencies_and_leaves_out_a_foreign_mode():
    truth = Truth.drawn(shear_building(6), np.random.default_rng(1), error=0.15)
    circular, _, shapes = truth.modes()
    modes = [
        Mode(omega / (2 * np.pi), 0.001, 0.02, shape) for omega, shape in zip(circular[:4], shapes.T, strict=False)
    ]
    foreign = Mode(1.5 * modes[0].frequency, 0.001, 0.02, np.array([1, -1, 1, -1, 1, -1.0]))
    tuned = posterior(truth.building, [*modes, foreign])[0]
    assert tuned.labels == ("x1", "x2", "x3", "x4", "")
    assert np.sqrt(tuned.model.modes()[0][:4]) == pytest.approx(circular[:4], rel=0.005)


def test_the_search_finds_what_enumeration_finds_and_drops_a_false_start():
    rng = np.random.default_rng(2)
    design = 30 * rng.normal(size=(20, 8))
    data = design[:, [1, 5]] @ [0.3, 0.5] + rng.normal(size=20)
    found = weigh_hypotheses(Regression(design.T, data), np.full(8, 1 / 8), (0, 1, 5, 7))

    def evidence(pieces):
        columns = design[:, list(pieces)]
        return multivariate_normal(cov=np.eye(20) + LOG_LOSS_SD**2 * columns @ columns.T).logpdf(data)

    assert tuple(found[0].pieces) == max(combinations(range(8), 2), key=evidence) == (1, 5)
    # Two pieces: a prior of 1/4, two orders, a share of 1/8 each, and a half-normal's doubled density for each.
    assert found[0].log_odds == pytest.approx(evidence((1, 5)) - evidence(()) + np.log(2 / 4 / 64 * 4), abs=1e-6)


def test_a_frame_in_a_walled_basement_is_found_and_fits_all_its_modes():
    site = Site.drawn(133, "agency", kind="frames", storeys=9, soil=False, feature="basement")
    peak = posterior(site.instruments.building, measured_modes(site, np.random.default_rng(0), 18))[0]
    assert peak.form == "frame, basement 1" and all(peak.labels) and peak.misfit < GOOD_FIT


def test_with_very_many_sensors_those_that_chose_no_form_are_fitted_too():
    rng = np.random.default_rng(530)
    truth = Truth.drawn(shear_building(32, [floor for floor in range(1, 33) for _ in range(4)]), rng)
    circular, _, seen = truth.modes()
    modes = [Mode(circular[n] / (2 * np.pi), 0.0, 0.02, seen[:, n]) for n in range(5)]
    solution = Solution.of((peak := posterior(truth.building, modes)[0]).model)
    fitted = solution.at(np.array(peak.labels))
    assert np.exp(solution.log_frequencies[fitted]) == pytest.approx(circular[:5] / (2 * np.pi), rel=0.005)
    # The gains alone, which are 2% off, would leave 0.9996.
    assert mac(seen[:, :5].T, solution.seen[fitted]).diagonal().min() > 0.9999
