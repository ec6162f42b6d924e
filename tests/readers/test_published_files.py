"""Real files, against what their own headers state."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import afterquake
from afterquake import InputError
from afterquake.readers.building_file import parse_building

EXAMPLES = Path(__file__).parents[2] / "examples"
G = 9.80665
# The first channel's count, step and peak in m/s2, where its header states one.
STATED = {
    "cosmos/NP8040*": (42000, 0.005, (1033406 - 160916.794) * 0.298024e-6 / 1.2553 * G),
    "cosmos/us1000*": (42000, 0.005, 0.06852),
    "csmip/CE58667.V2": (7500, 0.01, 0.27114),
    "csmip/CE89146.V1": (13200, 0.005, 0.0791795 * G),
    "csmip/ce36456p*": (3251, 0.02, 2.67957),
    "csmip/ce89486*": (10100, 0.01, 3.88166),
    "csmip/chan001.v2": (13000, 0.005, 0.17433),
    "esm/*HNE*": (13876, 0.005, 0.00227973),
    "knet/*.EW": (10200, 0.01, 0.04078),
    "knet/*.EW2": (12000, 0.01, 0.00708),
    "lvm/long*": (16384, 0.000977, None),
    "lvm/short.lvm": (10, 3.90625e-5, None),
    "peer-at2/A-ELC180.AT2": (4000, 0.01, None),
    "peer-at2/ANLA196.AT2": (1451, 0.02, None),
    "peer-at2/RSN6_*": (5372, 0.01, 0.2808 * G),
    "peer-at2/Rinaldi228.AT2": (1991, 0.01, None),
    "tdms/raw1.tdms": (2000, 2e-5, None),
    "uff58/time-history*": (13, 5e-5, None),
    "usgs-smc/0111a.smc": (6001, 0.005, 1.044078),
}
NO_ACCELERATION = {"with_comments.lvm", "TestLogger_Daily_1.dat", "TestLogger_Hourly_1.dat", "Sample_UFF58_ascii.uff",
                   "Sample_UFF58b_bin.uff"}  # fmt: skip


@pytest.mark.parametrize("pattern", STATED)
def test_count_step_and_peak(pattern, data):
    count, step, peak = STATED[pattern]
    first = afterquake.info(next((data / "formats").glob(pattern))).channels[0]
    assert (first.samples, 1 / first.sample_rate) == (count, pytest.approx(step))
    assert peak is None or first.peak == pytest.approx(peak, rel=1e-3)


def test_every_sample_reads_or_holds_no_acceleration(data):
    pytest.importorskip("obspy")
    for path in (data / "formats").glob("*/*"):
        if path.name in NO_ACCELERATION:
            with pytest.raises(InputError, match="holds no acceleration"):
                afterquake.read(path)
        elif path.suffix != ".xml":
            assert afterquake.read(path).duration > 0


def test_miniseed_with_stationxml_agrees_with_obspy(data):
    obspy = pytest.importorskip("obspy")
    folder = data / "formats" / "miniseed-stationxml"
    (trace,) = obspy.read(folder / "CI.MIKB..HNN.mseed")
    response = obspy.read_inventory(folder / "CI.MIKB.xml").get_response(trace.id, trace.stats.starttime)
    record = afterquake.read(folder)
    assert record.channels[1].name == trace.id
    assert abs(record.values[1] - trace.data / response.instrument_sensitivity.value).max() < 1e-12


@pytest.mark.parametrize("name", ["trinidad*", "petrolia_*", "nc73666231*"])
def test_each_channel_of_an_agency_zip_matches_its_header(name, data):
    path = next((data / "structures" / "painter-street-bridge").glob(name))
    with zipfile.ZipFile(path) as archive:
        texts = [archive.read(member).decode() for member in archive.namelist() if member.lower().endswith(".v2")]
    channels = {channel.name: channel for channel in afterquake.info(path).channels}
    assert len(channels) == len(texts)
    for text in texts:
        channel = channels[(re.search(r"sta chn: *(\d+)", text, re.I) or re.search(r"\nChan +(\d+)", text))[1]]
        assert channel.samples == int(re.search(r"(\d+) points of instrument", text, re.I)[1])
        peak = abs(float(re.search(r"peak acceleration = *(\S+)", text, re.I)[1])) / 100
        assert channel.peak == pytest.approx(peak, rel=0.01)


def test_the_workbook_and_the_matlab_file_of_one_test_agree(data):
    folder = data / "damage" / "ncree-frame"
    one, other = (
        afterquake.read(folder / name, EXAMPLES / "ncree-frame.toml") for name in ("Case1.xlsx", "case_1.mat")
    )
    assert one.values.shape == (12, 26624)
    assert abs(one.values - other.values).max() < 1e-9


@pytest.mark.parametrize(
    ("record", "storeys", "example", "frequency"),
    [
        ("berkeley-office/*.zip", 13, "berkeley-office", None),
        ("desk-models/Flexible", 3, "desk-model", 3.75),
        ("desk-models/Stiff", 3, "desk-model", 7.97),
    ],
)
def test_from_init_to_modes(record, storeys, example, frequency, data):
    path = next((data / "structures").glob(record))
    drafted = parse_building(afterquake.init(path).replace('storeys = "?"', f"storeys = {storeys}"))
    unplaced = {replace(sensor, position=None) for sensor in drafted.sensors}
    assert set(afterquake.read_building(EXAMPLES / f"{example}.toml").sensors) <= unplaced
    first = afterquake.modes(path, drafted)[0].frequency
    assert first == pytest.approx(frequency, rel=0.02) if frequency else 0.5 < first < 2


@pytest.mark.parametrize(
    ("name", "periods", "ratios", "shapes", "words"),
    [
        ("etabs22-3-storeys.xlsx", (0.8954, 0.7492, 0.6833), (0.923371, 0.953446), True, []),
        ("etabs21-20-storeys", (1.105, 1.094, 1.011), (0.3679, 0.6485), False, ["tonf and m", "0.30 .* 0.37"]),
        ("etabs17-no-shapes.xlsx", (1.127, 1.099, 0.779), (0.7691, 0.7716), False, ["Diaphragm Center", "Story Def"]),
        ("etabs19-no-periods.xlsx", (), (0, 0), False, ["Modal Periods And Frequencies", "Mass Summary by Diaphragm"]),
    ],
)
def test_etabs_exports_give_their_periods_and_mass_ratios(name, periods, ratios, shapes, words, data):
    model = afterquake.read_model(data / "models" / name)
    assert [mode.period for mode in model.modes[:3]] == pytest.approx(periods, abs=1e-4)
    largest = [max((mode.mass_ratios[axis] for mode in model.modes), default=0) for axis in (0, 1)]
    assert largest == pytest.approx(ratios, abs=1e-6)
    assert all(bool(mode.shape) == shapes for mode in model.modes)
    assert all(re.search(word, note) for word, note in zip(words, model.notes, strict=True))
