from dataclasses import replace

import numpy as np
import pytest

from afterquake.core.building import Sensor
from afterquake.quality.polarity import check_against_ground
from tests.kit.histories import earthquake, linear
from tests.response.test_drift import STRONG, peaks, shake
from tests.response.test_yielding import one_sided

SECONDS = np.arange(STRONG.acceleration.shape[1]) / STRONG.rate


def named(measurement):
    return {problem.channel: problem.problem for problem in check_against_ground(measurement)}


@pytest.mark.parametrize(("row", "size", "seconds"), [(0, 0.05, 17.3), (2, -0.1, 14.0), (5, 0.02, 41.0)])
def test_a_step_in_offset_is_removed_and_noted(row, size, seconds):
    measurement, building = STRONG.measured(noise=1e-3)
    measurement.acceleration[row] += size * (seconds < SECONDS)
    shaking = shake(measurement, building)
    assert not named(measurement)
    assert peaks(shaking) == pytest.approx(STRONG.drifts, rel=0.04)
    assert any(f"F{row} by {size:+.2g} m/s2 at {seconds:.0f} s" in note for note in shaking.notes)


@pytest.mark.parametrize("row", [0, 3])
@pytest.mark.parametrize(
    "offset",
    [0.1 * np.clip((SECONDS - 15) / 4, 0, 1), 0.1 * (np.abs(SECONDS - 20) < 3), 1.0 * (SECONDS > 15)],
    ids=["gradual", "there and back", "large"],
)
def test_an_offset_that_cannot_be_removed_names_its_sensor(row, offset):
    measurement, _ = STRONG.measured(noise=1e-3)
    measurement.acceleration[row] += offset
    assert named(measurement) == {f"F{row}": "offset"}


@pytest.mark.parametrize("drift", [0.006, 0.05])
def test_a_storey_that_leans_is_no_sensor_fault(drift):
    for building in ((1, 4.0), (5, 1.6)):
        assert not named(one_sided(*building).drifting(drift).measured(noise=1e-3)[0])


@pytest.mark.parametrize(("floors", "row"), [(None, 1), (None, 3), (None, 5), ([0, 5], 1)])
def test_a_ground_sensor_swapped_with_a_floors_is_named(floors, row):
    measurement, _ = STRONG.measured(floors, noise=1e-3, gains=0.02)
    measurement.acceleration[[0, row]] = measurement.acceleration[[row, 0]]
    assert named(measurement) == {"F0": "swapped", measurement.channels[row]: "swapped"}


@pytest.mark.parametrize("floor", [0, 4])
def test_a_ground_sensor_swapped_across_directions_is_named(floor):
    along, across = (each.measured(noise=1e-3)[0] for each in (STRONG, linear(earthquake(6, 3.0), 100.0, 5, 1.8)))
    sensors = (*along.sensors, *(Sensor(f"Y{level}", level, "y") for level in range(6)))
    measurement = replace(along, sensors=sensors, acceleration=np.vstack([along.acceleration, across.acceleration]))
    assert not named(measurement)
    measurement.acceleration[[0, 6 + floor]] = measurement.acceleration[[6 + floor, 0]]
    assert named(measurement) == {"F0": "swapped", f"Y{floor}": "swapped"}
