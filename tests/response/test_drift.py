import json
from dataclasses import replace

import numpy as np
import pytest

from afterquake.core.building import Sensor
from afterquake.response.event import find_event
from afterquake.response.measure import measure_shaking
from tests.kit.histories import ambient, earthquake, linear, real_motions

STRONG, WEAK = (linear(earthquake(5, peak), 100.0) for peak in (4.0, 0.2))


def shake(measurement, building):
    return measure_shaking(measurement, building, find_event(measurement, building))


def peaks(shaking):
    return np.array([drift.peak for drift in shaking.drifts])


@pytest.mark.parametrize(("storeys", "frequency"), [(1, 6.0), (5, 1.5), (25, 0.25)])
def test_drift_is_that_of_the_building(storeys, frequency):
    response = linear(earthquake(1), 100.0, storeys, frequency)
    shaking = shake(*response.measured(noise=1e-4))
    assert peaks(shaking) == pytest.approx(response.drifts, rel=0.03)
    assert shaking.drift_band[0] < frequency / 2
    assert not any(drift.interpolated for drift in shaking.drifts)


def test_gains_noise_offsets_and_a_cut_record_leave_drift_whole():
    measurement, building = STRONG.measured(noise=0.005, gains=0.02)
    measurement = replace(measurement, acceleration=measurement.acceleration + np.arange(6)[:, None])
    assert peaks(shake(measurement, building)) == pytest.approx(STRONG.drifts, rel=0.06)
    cut = replace(STRONG, displacement=STRONG.displacement[:, :2130])
    assert peaks(shake(measurement.between(0, 21.3), building)) == pytest.approx(cut.drifts, rel=0.08)


def test_drift_under_real_motions(data):
    for name, ground, rate in real_motions(data, every=17):
        response = linear(ground, rate)
        assert peaks(shake(*response.measured(noise=0.001))) == pytest.approx(response.drifts, rel=0.05), name


@pytest.mark.parametrize("floors", [[0, 5], [0, 2], [0, 1, 4]])
def test_interpolated_drift_is_marked_and_bounded(floors):
    shaking = shake(*STRONG.measured(floors))
    assert [drift.interpolated for drift in shaking.drifts] == [floors != [0, 1, 4], True, True, True, True]
    # Above its highest sensor the building might as well be a wall, whose drift grows with height.
    assert peaks(shaking)[: floors[-1]].max() == pytest.approx(STRONG.drifts.max(), rel=0.2)
    assert all((drift.upper or 1) > true for drift, true in zip(shaking.drifts, STRONG.drifts, strict=True))


def test_interpolated_drift_near_the_limit_is_flagged():
    shaking = shake(*STRONG.measured([0, 5], drift_limit=(1.1 * STRONG.drifts.max(),) * 5))
    assert not shaking.drift_past_limit
    assert "may have passed" in shaking.exceeded[0]


def test_torsion_is_taken_at_the_worse_edge():
    twist = linear(earthquake(6, 4.0), 100.0, frequency=1.9)
    places = [(floor, arm) for floor in range(1, 6) for arm in (-10.0, 4.0)]
    sensors = (Sensor("G", 0), *(Sensor(f"{floor}{arm}", floor, position=(0.0, -arm)) for floor, arm in places))
    turning = (twist.acceleration - twist.acceleration[0]) / 15
    values = [STRONG.acceleration[0], *(STRONG.acceleration[floor] + arm * turning[floor] for floor, arm in places)]
    measurement, building = STRONG.measured()
    shaking = shake(
        replace(measurement, sensors=sensors, acceleration=np.array(values)), replace(building, sensors=sensors)
    )
    edges = [replace(STRONG, displacement=STRONG.displacement + arm * twist.displacement / 15) for arm in (-10, 4)]
    assert peaks(shaking) == pytest.approx(np.maximum(edges[0].drifts, edges[1].drifts), rel=0.03)
    assert all(drift.torsion for drift in shaking.drifts)


def _no_ground(response):
    return response.measured([1, 2, 3, 4, 5])


def _no_heights(response):
    return response.measured(storey_heights=None)


def _own_clocks(response):
    measurement, building = response.measured()
    return replace(measurement, synchronised=False), building


def _gap(response):
    measurement, building = response.measured([0, 5])
    measurement.acceleration[0, 1500:1600] = np.nan
    return measurement, building


def _direction_lost(response):
    measurement, building = response.measured()
    return measurement, replace(building, sensors=(*building.sensors, Sensor("Y0", 0, "y"), Sensor("Y5", 5, "y")))


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        (_no_ground, "no sensor at the ground"),
        (_no_heights, "storey_heights"),
        (_own_clocks, "clocks"),
        (_gap, "gap"),
        (_direction_lost, "along y"),
        (lambda response: response.measured([0]), "no sensor above the ground"),
        (lambda response: response.measured([5]), "no sensor at the ground"),
    ],
)
def test_only_strong_shaking_is_reported_as_unmeasured(layout, cause):
    assert cause in shake(*layout(STRONG)).unmeasured
    weak = shake(*layout(WEAK))
    assert weak.unmeasured is None
    assert any(cause in note for note in weak.notes)


def test_upper_storeys_are_measured_with_no_ground_sensor():
    shaking = shake(*_no_ground(STRONG))
    assert [drift.storey for drift in shaking.drifts] == [2, 3, 4, 5]
    assert peaks(shaking) == pytest.approx(STRONG.drifts[1:], rel=0.03)


def test_a_gap_outside_the_strong_motion_costs_nothing():
    measurement, building = STRONG.measured()
    measurement.acceleration[2, 4500:4700] = measurement.acceleration[3, 1600] = np.nan
    assert peaks(shake(measurement, building)) == pytest.approx(STRONG.drifts, rel=0.05)


def test_steady_strong_shaking_is_measured():
    response = ambient(4, seconds=60, level=3.0, rate=200.0)
    assert peaks(shake(*response.measured())) == pytest.approx(response.drifts, rel=0.05)


def test_limits_come_from_the_file_then_hazus_then_the_default():
    assert {drift.limit for drift in shake(*STRONG.measured()).drifts} == {0.005}
    by_type = shake(*STRONG.measured(system="S1")).drifts[0]
    assert by_type.limit == 0.006
    assert {drift.limit for drift in shake(*STRONG.measured(system="S1", drift_limit=(0.05,) * 5)).drifts} == {0.05}


def test_the_acceleration_limit_flags_contents_in_a_sound_frame():
    highest = np.abs(WEAK.acceleration).max()
    assert not shake(*WEAK.measured(acceleration_limit=1.1 * highest)).exceeded
    shaking = shake(*WEAK.measured(acceleration_limit=0.5 * highest))
    assert "ceilings" in shaking.exceeded[0]
    assert "floor spectrum" in shaking.exceeded[1]
    assert json.loads(json.dumps(shaking.to_dict(), allow_nan=False))["exceeded"] == list(shaking.exceeded)


def test_intensities_and_spectra_agree_with_eqsig():
    eqsig = pytest.importorskip("eqsig")
    shaking = shake(*STRONG.measured())
    assert [each.peak for each in shaking.accelerations] == pytest.approx(np.abs(STRONG.acceleration).max(axis=1), 1e-3)
    ground, theirs = shaking.ground[0], eqsig.AccSignal(STRONG.acceleration[0], 0.01)
    assert ground.peak_velocity == pytest.approx(theirs.pgv, rel=0.025)  # theirs is unfiltered
    assert ground.cumulative_absolute_velocity == pytest.approx(eqsig.im.calc_cav(theirs)[-1], rel=0.01)
    assert ground.arias_intensity == pytest.approx(eqsig.im.calc_arias_intensity(theirs)[-1], rel=0.01)
    for spectrum in (shaking.spectra[0], shaking.spectra[-1]):
        expected = eqsig.sdof.pseudo_response_spectra(STRONG.acceleration[spectrum.floor], 0.01, spectrum.periods, 0.05)
        resolved = spectrum.periods >= 0.1  # below, eqsig's own approximations set the gap
        assert spectrum.accelerations[resolved] == pytest.approx(expected[2][resolved], rel=0.04)
