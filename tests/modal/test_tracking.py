from dataclasses import replace

import numpy as np
import pytest

from afterquake.core.mode import Mode
from afterquake.oma.tracking.track import track_modes
from tests.kit.plane import Truth, shear_building, synthetic_motion


@pytest.fixture
def truth():
    return replace(Truth.drawn(shear_building(4, range(5)), np.random.default_rng(11)), damping=0.03)


def modes_of(truth):
    circular, _, shapes = truth.modes()
    return [
        Mode(omega / (2 * np.pi), 0, truth.damping, shape[1:] / abs(shape).max())
        for omega, shape in zip(circular, shapes.T, strict=True)
    ]


def tracked(truth, record, earthquake=False):
    return track_modes(record.values[1:], truth.rate, modes_of(truth), record.values[:1], earthquake)


def likeness(one, other):
    return (one @ other) ** 2 / (one @ one) / (other @ other)


def test_stated_errors_match_the_real_ones(truth):
    rng, frequency, shape = np.random.default_rng(0), [], []
    for _ in range(25):
        for found, true in zip(tracked(truth, truth.ambient(200, rng)), modes_of(truth), strict=True):
            frequency.append((found.frequency - true.frequency) / found.frequency_sd)
            error = found.shape - true.shape * (found.shape @ true.shape) / (true.shape @ true.shape)
            shape.append(np.linalg.norm(error) / np.linalg.norm(found.shape) / found.shape_error)
    assert 0.75 < np.std(frequency) < 1.3
    assert abs(np.mean(frequency)) < 0.4
    assert 0.6 < np.sqrt(np.mean(np.square(shape))) < 1.3


@pytest.mark.parametrize("losses", [{1: 0.9}, {4: 0.8}, {1: 0.7, 2: 0.7, 3: 0.7, 4: 0.7}])
def test_the_first_mode_is_followed_through_heavy_damage(truth, losses):
    broken = truth.damaged(losses)
    first = tracked(truth, broken.ambient(300, np.random.default_rng(1)))[0]
    assert first.frequency == pytest.approx(modes_of(broken)[0].frequency, rel=0.02)
    assert likeness(first.shape, modes_of(broken)[0].shape) > 0.999


def test_a_piece_cut_from_an_earthquake_gives_the_true_modes(truth):
    rng = np.random.default_rng(2)
    record = truth.earthquake(synthetic_motion(rng, truth.rate), rng)
    found = tracked(truth, replace(record, values=record.values[:, 200:900]), earthquake=True)
    for mode, true in zip(found[:3], modes_of(truth), strict=False):
        assert mode.from_ground
        assert mode.frequency == pytest.approx(true.frequency, rel=0.005)
        assert likeness(mode.shape, true.shape) > 0.995


def test_a_tone_beside_a_mode_does_not_move_it(truth):
    record = truth.ambient(600, np.random.default_rng(3))
    true = modes_of(truth)[1]
    tone = np.sin(2 * np.pi * 1.04 * true.frequency * np.arange(record.values.shape[1]) / truth.rate)
    record.values[1:] += 5e-3 * np.outer(true.shape / abs(true.shape).max(), tone)
    assert tracked(truth, record)[1].frequency == pytest.approx(true.frequency, rel=0.006)


def test_noise_shows_no_mode(truth):
    rng = np.random.default_rng(4)
    found = [mode for _ in range(10) for mode in tracked(truth, truth.record(rng.normal(size=(5, 6000))))]
    assert sum(map(bool, found)) <= 1


def test_close_modes_of_two_directions_keep_their_shapes_under_one_load(truth):
    along, across = (truth.damaged({}, overall) for overall in (1.0, 1.03))
    roofs = np.array(
        [each.ambient(300, np.random.default_rng(5), by_ground=True).values[-1] for each in (along, across)]
    )
    known = [replace(modes_of(each)[0], shape=shape) for each, shape in zip((along, across), np.eye(2), strict=True)]
    for found, true in zip(track_modes(roofs, truth.rate, known, roofs[:0], False), known, strict=True):
        assert found.frequency == pytest.approx(true.frequency, rel=0.01)
        assert likeness(found.shape, true.shape) > 0.99
        assert found.shape_error < 0.05
