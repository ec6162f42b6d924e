from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import periodogram

import afterquake
from afterquake.core.building import Building, Sensor
from afterquake.errors import InputError
from afterquake.simulation.ambient import ambient_response
from afterquake.simulation.building import simulated_model
from afterquake.simulation.damage import damaged, parse_damage
from afterquake.structure.builder import building_model

FRAME_FILE = Path(__file__).parents[2] / "examples" / "five-storey-frame.toml"
FRAME = afterquake.read_building(FRAME_FILE)
SENSORS = (Sensor("ground", 0), Sensor("roof", 2), Sensor("back", 2, angle=180), Sensor("side", 2, "y", scale=4.0))
HOUSE = Building("House", 2, SENSORS, units="g", sample_rate=50)


def test_ambient_vibration_has_the_oscillators_spectrum():
    model = building_model(Building("one mass", 1, (Sensor("top", 1),)))  # 10 Hz
    frequencies, density = periodogram(ambient_response(model, 50, 0.05, "x", 2**16, np.random.default_rng(0))[0], 50)
    ratio = frequencies[1:] / 10
    expected = ratio**4 / ((1 - ratio**2) ** 2 + (0.1 * ratio) ** 2) / 25
    # The lowest bins lie below single precision.
    assert (density[1:] / expected)[768:].reshape(8, -1).mean(axis=1) == pytest.approx(1, rel=0.06)


def test_sensors_read_the_way_they_point_and_noise_is_a_share_of_the_ambient():
    ground, roof, back, side = afterquake.simulate(HOUSE, duration=200, noise=0.1, seed=0).values
    assert roof.std() == pytest.approx(0.002, rel=0.1)
    assert (roof + back).std() == pytest.approx(0.1 * 0.002 * np.sqrt(2), rel=0.05)
    assert abs(np.corrcoef(roof, side)[0, 1]) < 0.1
    assert 0 < ground.std() < 0.2 * roof.std()


def test_a_motion_sits_in_the_middle_in_its_own_units(tmp_path):
    time = np.arange(1000) / 100
    np.savetxt(tmp_path / "motion.txt", np.column_stack([time, 0.1 * np.sin(2 * np.pi * time) * np.hanning(1000)]))
    ground = afterquake.simulate(HOUSE, motion=tmp_path / "motion.txt", motion_units="g", duration=100, seed=0).values[
        0
    ]
    assert np.abs(ground).max() == pytest.approx(0.98, rel=0.02)
    assert np.abs(ground).argmax() / 50 == pytest.approx(50, abs=0.5)
    with pytest.raises(InputError, match="--motion-units"):
        afterquake.simulate(HOUSE, motion=tmp_path / "motion.txt")


@pytest.mark.parametrize("name", ["record.csv", "record.npy"])
def test_a_written_record_reads_back(tmp_path, name):
    written = afterquake.simulate(HOUSE, duration=20, seed=1, out=tmp_path / name)
    read = afterquake.read(tmp_path / name, HOUSE)
    assert read.sample_rate == pytest.approx(50)
    assert read.values == pytest.approx(written.values, abs=1e-8)


@pytest.mark.parametrize(
    ("damage", "names"),
    [
        ("c3-1=0.5", {"C3-1"}),
        (["B2-1=0.5", "C1-5 = 0.5"], {"B2-1", "C1-5"}),
        ({"S2": 0.5}, {"S2y", *(f"C{line}-2" for line in range(1, 7))}),
        ("S2y=0.5", {"S2y"}),
    ],
)
def test_damage_reaches_the_named_parts_only(damage, names):
    model = simulated_model(replace(FRAME, sensors=(*FRAME.sensors, Sensor("side", 5, "y"))))
    before, after = (each.by_part(each.spring_stiffness) for each in (model, damaged(model, parse_damage(damage))))
    kept = {part.name: share for part, share in zip(model.parts, after / before, strict=True)}
    assert {name: share for name, share in kept.items() if share != 1} == dict.fromkeys(names, 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"damage": "C1-1=0.5"}, r"need a \[frame\]"),
        ({"damage": "S3=0.5"}, "S1 to S2"),
        ({"damage": "S1=50"}, "from 0 to below 1"),
        ({"damage": "S1"}, "NAME=LOSS"),
        ({"duration": 1e9}, "at most"),
        ({"duration": float("nan")}, "duration"),
        ({"magnitude": 7, "duration": 5}, "Raise --duration"),
        ({"out": "record.xlsx"}, ".csv or .npy"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        afterquake.simulate(HOUSE, **options)


def test_the_command(cli, tmp_path):
    options = ("--damage", "C3-1=0.5", "--damage", "S2=0.1", "--duration", 10, "--seed", 3)
    assert cli("simulate", FRAME_FILE, "--out", tmp_path / "a.csv", *options).returncode == 0
    assert (tmp_path / "a.csv").read_text().startswith("time (s),F1-1 (m/s2),")
    same = afterquake.simulate(FRAME, damage={"C3-1": 0.5, "S2": 0.1}, duration=10, seed=3)
    assert afterquake.read(tmp_path / "a.csv").values == pytest.approx(same.values, abs=1e-8)
