"""Half a minute of ambient vibration after an earthquake holds few cycles, and the ground is still ringing."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.pipeline.screen import screen
from tests.kit.plane import Truth, shear_building, synthetic_motion


def cut_short(seed, number, damage=None):
    """The assessment of a building's earthquake of that number, with 30 s of ambient vibration after it."""
    rng = np.random.default_rng([55, seed])
    storeys = int(rng.integers(2, 8))
    truth = Truth.drawn(shear_building(storeys, floors=range(storeys + 1)), rng)
    baseline = afterquake.learn(truth.building, truth.ambient(900, rng))
    for _ in range(number + 1):
        motion = synthetic_motion(rng, truth.rate, rng.uniform(0.1, 2))
        record = truth.earthquake(motion, rng, softening=0.1, quiet=60, damage=damage)
    end = screen(record, truth.building).event.end + 30
    return afterquake.assess(baseline, replace(record, values=record.values[:, : round(end * truth.rate)]))


@pytest.mark.parametrize("seed", [3, 38])
def test_a_peak_of_the_ground_is_not_taken_for_a_fallen_first_mode(seed):
    assessment = cut_short(seed, 4)
    assert assessment.verdict != "damaged"
    assert all(abs(mode.change) < 0.12 for mode in assessment.modes)


def test_a_first_mode_that_really_fell_far_is_kept():
    assessment = cut_short(38, 0, {1: 0.7})
    assert (assessment.verdict, assessment.modes[0].change < -0.15) == ("damaged", True)
    assert max(assessment.storeys, key=lambda storey: storey.loss).storey == 1
