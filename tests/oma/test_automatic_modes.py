import tracemalloc

import numpy as np
import pytest

from afterquake.errors import InputError
from afterquake.oma.automatic import identify_modes
from afterquake.oma.clustering import stable_poles
from afterquake.oma.covariance import WindowCovariance
from afterquake.oma.subspace import Subspace
from tests.kit.cantilevers import Structure
from tests.kit.known_modes import (
    Truth,
    earthquake,
    ground_noise,
    noisy,
    pair_up,
    shear_building,
    soil,
    twisting_building,
)


def assert_found(modes, truth, count=None):
    """No spurious mode, and the first `count` true ones within five standard deviations: hundreds are checked."""
    paired, spurious = pair_up(modes, truth)
    assert [mode.frequency for mode in spurious] == []
    for index in range(count or len(truth.frequencies)):
        assert paired[index].frequency == pytest.approx(truth.frequencies[index], abs=5 * paired[index].frequency_sd)
    return paired


@pytest.fixture(scope="module")
def five():
    rng = np.random.default_rng(100)
    truth = shear_building(rng, 5)
    return truth, truth.record(rng, 300, 50)


@pytest.mark.parametrize("method", ["ssi", "tdd"])
@pytest.mark.parametrize(("storeys", "damping"), [(3, 0.05), (7, 0.01), (12, 0.03), (5, 0.003)])
def test_every_mode_of_a_shear_building_is_found(storeys, damping, method):
    rng = np.random.default_rng(storeys)
    truth = shear_building(rng, storeys, damping)
    for index, mode in assert_found(identify_modes(truth.record(rng, 600, 50), 50, method=method), truth).items():
        shape = truth.shapes[:, index]
        assert (mode.shape @ shape) ** 2 > 0.95 * (mode.shape @ mode.shape) * (shape @ shape)
        assert mode.damping == pytest.approx(damping, rel=0.5)
        assert mode.shape.max() == np.abs(mode.shape).max() == 1


@pytest.mark.parametrize("colour", [None, soil(), lambda bins: bins < 9], ids=["white", "soil", "band-limited"])
def test_the_colour_of_unmeasured_ground_noise_is_no_mode(colour):
    rng = np.random.default_rng(1)
    truth = shear_building(rng, 6, 0.03)
    assert_found(identify_modes(truth.record(rng, 300, 50, ground=ground_noise(rng, 300, 50, colour)), 50), truth, 3)


def test_close_sway_and_torsion_modes_are_parted():
    rng = np.random.default_rng(2)
    truth = twisting_building(rng, 4)
    assert truth.frequencies[2] / truth.frequencies[0] < 1.1
    assert_found(identify_modes(truth.record(rng, 600, 50), 50), truth)


@pytest.mark.parametrize(("first", "rate", "seconds"), [(0.15, 1000, 600), (0.15, 20, 1200), (10, 200, 60)])
def test_slow_and_fast_modes_at_any_rate(first, rate, seconds):
    rng = np.random.default_rng(3)
    truth = shear_building(rng, 3, first=first)
    assert_found(identify_modes(truth.record(rng, seconds, rate), rate), truth)


def test_one_channel_and_two_hundred(five):
    truth, record = five
    assert_found(identify_modes(record[0], 50), truth, 4)
    rng = np.random.default_rng(4)
    mixing = rng.standard_normal((200, 5))
    many = Truth(truth.frequencies, truth.damping, mixing @ truth.shapes, truth.masses)
    assert_found(identify_modes(noisy(rng, mixing @ record), 50), many)


@pytest.mark.parametrize("level", [0.05, 1, 20])
@pytest.mark.parametrize("wander", [0, 0.003])
def test_machinery_is_no_mode(five, level, wander):
    truth, record = five
    times = np.arange(record.shape[1]) / 50
    phase = 2 * np.pi * np.cumsum(1 + wander * np.sin(times / 9)) / 50
    tones = np.random.default_rng(5).standard_normal((5, 2)) @ np.sin(np.outer([3.7, 16.2], phase))
    assert_found(identify_modes(record + level * record.std() * tones, 50), truth)


def test_gaps_offsets_and_dead_channels(five):
    truth, record = five
    spoilt = record + 1e3 + np.linspace(0, 5, record.shape[1])
    spoilt[np.random.default_rng(6).random(record.shape) < 0.005] = np.nan
    spoilt[0, 2000:5000], spoilt[:, 9000:9100], spoilt[1, 7] = np.nan, np.nan, np.inf
    spoilt[2], spoilt[3, 500:] = 9.8, np.nan
    untouched = spoilt.copy()
    for mode in assert_found(identify_modes(spoilt, 50), truth).values():
        assert np.isnan(mode.shape).tolist() == [False, False, True, True, False]
    np.testing.assert_array_equal(spoilt, untouched)


@pytest.mark.parametrize("samples", [0, 1, 30, 300, 20000])
def test_noise_has_no_modes(samples):
    noise = np.random.default_rng(samples).standard_normal((4, samples))
    riddled = np.where(np.arange(samples) % 20 < 5, np.nan, noise)
    for record in (noise, noise.cumsum(axis=1), riddled, noise * 0, noise * np.nan):
        assert identify_modes(record, 50) == ()


@pytest.mark.parametrize("seconds", [20, 100])
def test_an_earthquake_with_its_ground_gives_the_building_and_not_the_soil(seconds):
    rng = np.random.default_rng(seconds)
    truth = shear_building(rng, 5, 0.04)
    ground = earthquake(rng, seconds, 100, soil(3.7, 0.05))
    record = truth.record(rng, seconds, 100, ground=ground, noise=0.02)
    paired = assert_found(identify_modes(record, 100, ground=noisy(rng, ground, 0.02)), truth, 3)
    assert paired[0].frequency == pytest.approx(truth.frequencies[0], rel=0.002)
    assert paired[0].damping == pytest.approx(0.04, rel=0.05)


def test_a_sharp_soil_peak_needs_the_ground_sensor():
    rng = np.random.default_rng(7)
    truth, ground = shear_building(rng, 5), ground_noise(rng, 300, 50, soil(3.7, 0.03))
    record = truth.record(rng, 300, 50, ground=ground)
    assert any(abs(mode.frequency - 3.7) < 0.1 for mode in identify_modes(record, 50))
    assert_found(identify_modes(record, 50, ground=noisy(rng, ground)), truth, 3)


def test_a_ground_that_explains_nothing_is_passed_over(five):
    truth, record = five
    for ground in (np.zeros(record.shape[1]), np.random.default_rng(8).standard_normal((2, record.shape[1]))):
        assert_found(identify_modes(record, 50, ground=ground), truth)


@pytest.mark.parametrize("loading", ["forces", "measured earthquake", "unmeasured earthquake"])
def test_the_stated_deviation_matches_the_scatter(loading):
    rng = np.random.default_rng(9)
    truth, errors = shear_building(rng, 3, 0.03, first=2), []
    for _ in range(30):
        ground = None if loading == "forces" else earthquake(rng, 100, 25, soil(4, 0.6))
        known = noisy(rng, ground) if loading == "measured earthquake" else None
        paired, _ = pair_up(identify_modes(truth.record(rng, 100, 25, ground=ground), 25, ground=known), truth)
        errors += [(mode.frequency - truth.frequencies[index]) / mode.frequency_sd for index, mode in paired.items()]
    assert len(errors) > 80
    assert 0.7 < np.sqrt(np.mean(np.square(errors))) < 1.35


def test_memory_does_not_grow_with_the_record():
    rng = np.random.default_rng(10)
    truth = shear_building(rng, 4)
    record, peaks = truth.record(rng, 4 * 3500, 30), []
    for part in (record[:, : record.shape[1] // 8], record):
        tracemalloc.start()
        assert_found(identify_modes(part, 30), truth, 2)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_an_unknown_method_is_named():
    with pytest.raises(InputError, match="'fdd'"):
        identify_modes(np.zeros((1, 10)), 50, method="fdd")


@pytest.mark.filterwarnings("error")
def test_an_exact_free_decay_is_a_mode_and_an_exact_sine_is_none():
    times = np.arange(3000) / 100
    (mode,) = identify_modes(np.exp(-0.02 * 4 * np.pi * times) * np.sin(4 * np.pi * np.sqrt(1 - 0.02**2) * times), 100)
    assert (mode.frequency, mode.damping) == pytest.approx((2, 0.02), rel=1e-3)
    assert identify_modes(np.sin(4 * np.pi * times), 100) == ()


@pytest.mark.parametrize(("cycle", "level"), [(20, 2), (45, 0.3), (140, 1)])
def test_a_machine_that_cycles_on_and_off_is_no_mode(five, cycle, level):
    truth, record = five
    rng, times = np.random.default_rng(cycle), np.arange(record.shape[1]) / 50
    phase = 2 * np.pi * (3.7 * times + rng.random(20)[(times // cycle).astype(int)])
    machine = np.outer(rng.standard_normal(5), (times % cycle < cycle / 2) * np.sin(phase))
    assert_found(identify_modes(record + level * record.std() * machine, 50), truth)


def test_crowded_modes_under_an_unmeasured_earthquake_are_not_reported_as_blends():
    found = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth = shear_building(rng, 11, 0.025)
        record = truth.record(rng, 100, 50, ground=earthquake(rng, 100, 50, soil(4, 0.5)))
        found += len(assert_found(identify_modes(record, 50), truth, 2))
    assert found > 20 * 4


def test_few_block_rows_do_not_overstate_the_damping_of_a_slow_mode():
    ratios = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        covariance = WindowCovariance(10, 40)
        covariance.add(shear_building(rng, 10, 0.03).record(rng, 600, 100))
        subspace = Subspace(covariance.matrix(), covariance.count, 10, 0, 60)
        ratios += [pole.damping / 0.03 for pole in stable_poles(subspace, 100, (0.9, 1.1))]
    assert len(ratios) >= 9
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("cycle", [14, 22, 30])
def test_a_slow_machine_whose_short_runs_look_well_damped_is_no_mode(cycle):
    rng, times = np.random.default_rng(cycle), np.arange(120 * 50) / 50
    truth = shear_building(rng, 5, 0.045)
    record = truth.record(rng, 120, 50)
    phase = 2 * np.pi * (1.1 * times + rng.random(20)[(times // cycle).astype(int)])
    machine = np.outer(rng.standard_normal(5), (times % cycle < 0.35 * cycle) * np.sin(phase))
    assert_found(identify_modes(record + 0.5 * record.std() * machine, 50), truth)


@pytest.mark.parametrize("gap", [False, True])
def test_the_ringing_after_a_short_earthquake_fixes_a_lightly_damped_frequency(gap):
    errors = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        truth = shear_building(rng, 9, 0.012)
        record = truth.record(rng, 20, 50, ground=earthquake(rng, 20, 50, soil(3, 0.5)))
        record[:, 600 : 600 + 20 * gap] = np.nan
        ratios = np.array([mode.frequency for mode in identify_modes(record, 50)]) / truth.frequencies[0]
        errors += [ratio - 1 for ratio in ratios if ratio < 1.5]
    assert len(errors) >= 20
    assert np.sqrt(np.mean(np.square(errors))) < 0.006


def test_the_flank_of_a_first_mode_is_not_taken_for_a_filters_edge():
    rng = np.random.default_rng(70)
    structure = Structure.drawn(rng)
    values = structure.record(600, rng).values[:, :30000]
    first = identify_modes(values[1:], 100, ground=values[:1])[0]
    assert first.frequency == pytest.approx(structure.frequency, rel=0.01)
