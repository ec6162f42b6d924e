import numpy as np
import pytest
from scipy.signal import lsim

from afterquake.core.building import Building, Sensor
from afterquake.simulation.response import BLOCK, respond
from afterquake.structure.builder import building_model

OSCILLATOR = building_model(Building("one mass", 1, (Sensor("top", 1),)))  # 10 Hz


@pytest.mark.parametrize("rate", [7.0, 21.0, 1000.0])
def test_exact_at_any_step_and_across_blocks(rate):
    ground = np.random.default_rng(1).standard_normal(BLOCK + 50)
    stiffness, viscous = (20 * np.pi) ** 2, 2 * 0.03 * 20 * np.pi
    system = ([[0, 1], [-stiffness, -viscous]], [[0], [-1]], [[-stiffness, -viscous]], [[0]])
    _, expected, _ = lsim(system, ground, np.arange(len(ground)) / rate)
    found = respond(OSCILLATOR, rate, 0.03, "x", ground)
    assert found[0] == pytest.approx(expected, abs=1e-8)


def test_each_axis_answers_to_its_own_ground():
    model = building_model(Building("two ways", 3, (Sensor("x", 3), Sensor("y", 3, "y"))))
    x, y = respond(model, 50, 0.05, "y", np.ones(4000))
    assert np.abs(x).max() < 1e-9
    assert y[-1] == pytest.approx(1.0)
