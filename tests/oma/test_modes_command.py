import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Building, Sensor
from afterquake.errors import InputError
from afterquake.oma.automatic import identify_modes
from afterquake.readers.formats import arrays
from tests.kit.known_modes import earthquake, shear_building, soil
from tests.oma import published


@pytest.fixture(scope="module")
def three():
    rng = np.random.default_rng(0)
    truth = shear_building(rng, 3)
    return truth, truth.record(rng, 200, 50)


def test_the_command_prints_json_and_a_table(three, cli, tmp_path):
    truth, record = three
    path = tmp_path / "record.csv"
    np.savetxt(path, np.vstack([record, record[0] * 0]).T, delimiter=",", header="a,b,c,dead", comments="")
    result = cli("modes", path, "--sample-rate", 50, "--json")
    printed = json.loads(result.stdout)
    assert printed["channels"] == ["a", "b", "c", "dead"]
    assert [mode["frequency"] for mode in printed["modes"]] == pytest.approx(truth.frequencies, rel=0.01)
    assert set(printed["modes"][0]) == {"frequency", "frequency_sd", "damping", "shape"}
    assert printed["modes"][0]["shape"][2:] == [1, None]
    assert "dead" in result.stderr
    assert f"{printed['modes'][0]['frequency']:.4f}" in cli("modes", path, "--sample-rate", 50).stdout


def test_a_short_record_is_refused_and_noise_is_explained(three, caplog):
    with pytest.raises(InputError, match="too short"):
        afterquake.modes(three[1].T[:100], sample_rate=50)
    assert afterquake.modes(np.random.default_rng(1).standard_normal((5000, 2)), sample_rate=50) == ()
    assert "no mode stands out" in caplog.text


def test_different_clocks_give_no_shapes(three):
    record = replace(afterquake.read(three[1].T, sample_rate=50), synchronised=False)
    assert [len(mode.shape) for mode in afterquake.modes(record)] == [0, 0, 0]


def test_a_building_gives_the_ground_the_signs_and_the_order(three):
    truth, rng = three[0], np.random.default_rng(2)
    ground = earthquake(rng, 40, 50, soil(5.5, 0.04))
    first, second, roof = truth.record(rng, 40, 50, ground=ground, noise=0.01)
    sensors = (Sensor("roof", 3), Sensor("lost", 3), Sensor("two", 2, angle=180), Sensor("one", 1), Sensor("base", 0))
    building = Building("Three", 3, sensors, units="m/s2", sample_rate=50)
    modes = afterquake.modes({"base": ground, "one": first, "two": -second, "roof": roof}, building)
    assert [mode.frequency for mode in modes] == pytest.approx(truth.frequencies, rel=0.002)
    shape = truth.shapes[:, 0] / truth.shapes[2, 0]
    np.testing.assert_allclose(modes[0].shape, [1, np.nan, shape[1], shape[0], 0], atol=0.01)


@pytest.mark.parametrize("case", published.NCREE)
def test_the_ncree_frame(data, case):
    record = afterquake.read(data / "damage" / "ncree-frame" / f"{case}.xlsx", sample_rate=200)
    for method in ("ssi", "tdd"):
        modes = afterquake.modes(record, method=method)
        assert published.worst_error(modes, published.NCREE[case]) < 0.01
        assert sum(mode.frequency < 15 for mode in modes) <= 9  # six sway modes and three that twist


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_unison_tower(data, number):
    modes = afterquake.modes(data / "structures" / "unison-tower" / f"wn_0{number}.dat", sample_rate=100)
    # Its three records differ from one another by 2%.
    assert published.worst_error(modes[:1], published.UNISON[:1]) < 0.03
    assert published.worst_error(modes[1:3], published.UNISON[1:]) < 0.02


def test_the_berkeley_office_in_one_short_earthquake(data):
    record = afterquake.read(next((data / "structures" / "berkeley-office").glob("*.zip")))
    base = np.array([".B" in channel.name for channel in record.channels])
    with_ground = identify_modes(record.values[~base], record.sample_rate, ground=record.values[base][:4])
    for modes in (afterquake.modes(record), with_ground):
        assert [mode.frequency for mode in modes[:2]] == pytest.approx(published.BERKELEY, rel=0.025)
        assert modes[-1].frequency < 20  # the agency's filter at 58 Hz is no mode


@pytest.mark.parametrize("model", published.DESK_MODELS)
def test_the_desk_models(data, model):
    # Both are softer in the strong shaking than in the decay that gives their spectra's peaks.
    first = afterquake.modes(data / "structures" / "desk-models" / model)[0]
    assert first.frequency == pytest.approx(published.DESK_MODELS[model], rel=0.02)


def test_a_long_file_is_read_a_stretch_at_a_time_and_its_gaps_are_still_named(tmp_path, monkeypatch, caplog):
    rng = np.random.default_rng(3)
    truth = shear_building(rng, 4, first=1.0)
    record = truth.record(rng, 6 * 3600, 20)
    record[1, 20 * 9000 : 20 * 9900] = np.nan
    np.save(tmp_path / "long.npy", record.T)
    monkeypatch.setattr(arrays, "MAPPED_BYTES", 2**18)
    afterquake.modes(record[:, :2000].T, sample_rate=20)  # so that imports are not counted
    tracemalloc.start()
    modes = afterquake.modes(tmp_path / "long.npy", sample_rate=20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [mode.frequency for mode in modes] == pytest.approx(truth.frequencies, rel=0.002)
    assert peak < 0.7 * record.nbytes
    assert "a gap from 9000.0 to 9900.0 s" in caplog.text
