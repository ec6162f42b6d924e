"""The sensor checks on buildings that bend, twist, rock and yield."""

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Building, Sensor
from afterquake.pipeline.match import match_channels
from afterquake.pipeline.reference_modes import reference_modes
from afterquake.pipeline.screen import screen, window_of
from afterquake.quality.polarity import check_against_ground
from afterquake.quality.signal_checks import check_signals
from tests.kit import Damage, ambient, draw, earthquake, instrument, real_motion
from tests.kit.histories import linear


def shaken(seed, kind, storeys, soil=False):
    rng, structure = np.random.default_rng(seed), draw(seed, kind, storeys, soil=soil)
    instruments = instrument(structure, rng)
    record = earthquake(structure, real_motion(seed), drift=0.004, after=10).record(instruments, rng, tilt=True)
    return match_channels(record, instruments.building)


@pytest.mark.parametrize(
    "case", [(55, "walls", 21), (46, "core", 25, True), (66, "core", 26), (71, "core", 7), (77, "braces", 19)]
)
def test_sound_sensors_are_not_named_in_a_whole_record_or_in_either_half(case):
    measurement = shaken(*case)
    peak = abs(measurement.acceleration[:2]).max(axis=0).argmax() / measurement.sample_rate
    for part in (measurement, measurement.between(0, peak + 2), measurement.between(peak, measurement.duration)):
        assert check_signals(part) + check_against_ground(part) == ()


def test_the_first_floor_of_a_wall_building_is_still_named_when_it_dies():
    measurement = shaken(55, "walls", 21)
    measurement.acceleration[3, 1500:] = 0
    assert [(each.channel, each.problem) for each in check_signals(measurement)] == [("F1x", "flat")]


@pytest.mark.parametrize("gain", [0.5, 2])
def test_a_wrong_gain_on_a_twisting_roof_is_named_and_measured(gain):
    measurement = shaken(3, "core", 8, soil=True)
    measurement.acceleration[-1] *= gain
    (problem,) = check_against_ground(measurement)
    assert (problem.channel, problem.problem) == ("F8yp", "gain")
    assert float(problem.detail.split()[2]) == pytest.approx(gain, rel=0.1)


def test_a_loss_on_one_side_is_no_sensor_fault_and_a_reversal_beside_it_is():
    structure, rng = draw(3, "walls", 6, soil=False), np.random.default_rng(0)
    instruments = instrument(structure, rng, "every")
    building = instruments.building
    modes = reference_modes([screen(ambient(structure, instruments, 600, rng), building)], building)

    def named(record):
        return [each.channel for each in window_of(screen(record, building), building, modes)[0].problems]

    for storey in (1, 6):
        record = ambient(structure.damaged(Damage(storey, "y", "+x")), instruments, 300, rng)
        assert named(record) == []
    record.values[-3] *= -1
    assert named(record) == ["F6x"]


def test_a_flexible_roof_between_stiff_walls_is_no_fault():
    ground = real_motion(0)[0]
    wall, middle = (linear(ground, 100.0, 1, frequency).acceleration[1] for frequency in (15.0, 1.8))
    places = {"G": (0, 0.0), "south": (1, -30.0), "middle": (1, 0.0), "north": (1, 30.0)}
    sensors = tuple(Sensor(name, floor, position=(0.0, y)) for name, (floor, y) in places.items())
    building = Building("Tilt-up", 1, sensors, units="m/s2", sample_rate=100)
    values = np.array([ground, wall, middle, wall]) + np.random.default_rng(0).normal(0, 1e-3, (4, len(ground)))
    screened = screen(afterquake.read(dict(zip(places, values, strict=True)), building), building)
    assert screened.event
    assert screened.problems == ()


def test_every_channel_of_imperial_county_is_kept(data):
    building = afterquake.read_building("examples/imperial-county.toml")
    assert screen(afterquake.read(data / "damage" / "imperial-county", building), building).problems == ()
