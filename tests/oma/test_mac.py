import numpy as np
import pytest

from afterquake.core.mac import mac


def test_the_mac_is_the_squared_cosine_at_any_scale_and_phase():
    angles = np.linspace(0, np.pi, 7)
    shapes = np.column_stack([np.cos(angles), np.sin(angles)])
    expected = np.cos(angles[:3, None] - angles) ** 2
    assert mac(1e-9 * shapes[:3], (2 - 5j) * shapes) == pytest.approx(expected)
    assert mac(shapes[0], shapes) == pytest.approx(expected[0])
    assert mac(np.array([1, 1j]), np.array([[1, 1j], [1, -1j]])) == pytest.approx([1, 0])


def test_each_pair_is_compared_on_the_channels_that_it_shares():
    others = np.array([[2, 4, 9], [np.nan, np.nan, 1], [0, 0, 1], [2, -1, np.nan]])
    assert mac(np.array([1, 2, np.nan]), others) == pytest.approx([1, 1, 0, 0])
