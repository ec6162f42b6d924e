import numpy as np
import pytest

from afterquake.pipeline.histories import frequency_track
from afterquake.response.event import find_event
from afterquake.response.stiffness import follow_stiffness
from tests.kit.histories import earthquake, linear, real_motions, softening


def tracks(response, floors=None, noise=0.001):
    measurement, building = response.measured(floors, noise=noise)
    return tuple(map(frequency_track, follow_stiffness(measurement, building, find_event(measurement, building))))


@pytest.mark.parametrize("seed", [11, 12])
@pytest.mark.parametrize(("passing", "lasting"), [(0, 0), (0.2, 0), (0, 0.15), (0.1, 0.3)])
def test_only_a_drop_that_lasts_is_reported(seed, passing, lasting):
    (track,) = tracks(softening(earthquake(seed, rate=50.0), 50.0, passing, lasting))
    assert track.lasting_drop == (lasting > 0)
    assert track.before == pytest.approx(1.5, rel=0.02 + passing / 2)
    assert track.coda == pytest.approx(1.5 * (1 - lasting), rel=0.02 + passing / 3)
    assert track.lowest == pytest.approx(1.5 * (1 - lasting) * (1 - passing), rel=0.07)


def test_softening_does_not_last_merely_because_the_record_ends():
    (track,) = tracks(softening(earthquake(13, rate=50.0)[:900], 50.0, passing=0.2), noise=1e-5)
    assert track.coda < 0.89 * track.before
    assert not track.lasting_drop


@pytest.mark.parametrize("lasting", [0, 0.2])
def test_with_no_ground_sensor_the_quiet_on_each_side_decides(lasting):
    ground = earthquake(14, rate=50.0, before=90, after=110)
    ground += 0.005 * np.random.default_rng(0).standard_normal(len(ground))
    (track,) = tracks(softening(ground, 50.0, 0.1, lasting), [3], noise=1e-4)
    assert track.lasting_drop == (lasting > 0)
    assert (track.before, track.coda) == pytest.approx((1.5, 1.5 * (1 - lasting)), rel=0.05)


def test_with_no_ground_sensor_and_no_quiet_nothing_is_claimed():
    assert tracks(linear(earthquake(15, before=0), 100.0), [5]) == ()


@pytest.mark.parametrize(("storeys", "frequency"), [(2, 5.0), (8, 0.8)])
def test_real_motions_never_make_a_linear_building_drop(data, storeys, frequency):
    for name, ground, rate in real_motions(data, every=13):
        (track,) = tracks(linear(ground, rate, storeys, frequency), [0, storeys])
        assert not track.lasting_drop, name
        assert track.coda == pytest.approx(frequency, rel=0.03), name
