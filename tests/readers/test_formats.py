import numpy as np
import pytest

import afterquake
from afterquake import InputError
from tests.readers import writers
from tests.readers.writers import COUNT, FORMATS, RATE, SIGNAL, START, WITHOUT_UNITS, building, sample, save, zipped


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_is_known_by_its_content_and_gives_the_same_accelerations(format, tmp_path):
    _, names, dated = FORMATS[format]
    path = save(tmp_path / "record[1].bin", sample(format))
    record = afterquake.read(path)
    assert [channel.name for channel in record.channels] == names
    assert {channel.units for channel in record.channels} == {None if format in WITHOUT_UNITS else "m/s2"}
    assert (record.sample_rate, record.time, record.warnings) == (RATE, START if dated else None, ())
    np.testing.assert_allclose(record.values, writers.TRIAD[: len(names)], atol=6e-4)
    first = afterquake.info(path).channels[0]
    assert (first.samples, first.sample_rate, first.gaps) == (COUNT, RATE, 0)
    assert first.peak == pytest.approx(np.abs(SIGNAL[0] - SIGNAL[0].mean()).max(), abs=1e-3)


@pytest.mark.parametrize(
    "format", ["at2", "csmip-v2", "cosmos-v2", "smc", "knet", "esm", "lvm", "uff", "toa5", "geonet-v2a"]
)
def test_a_text_format_saved_again_on_windows_reads_the_same(format, tmp_path):
    resaved = b"\xef\xbb\xbf" + sample(format).replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    np.testing.assert_allclose(afterquake.read(save(tmp_path / "a", resaved)).values[0], SIGNAL[0], atol=6e-4)


@pytest.mark.parametrize(
    "text",
    [
        writers.at2(what="DISPLACEMENT", units="CM"),
        writers.smc("3 VELOCITY"),
        writers.esm("DISPLACEMENT"),
        "Response and Fourier amplitude spectra (91 periods)\n" + writers.csmip_v2(),
        writers.table("time (s),A (mm),B (kN)"),
    ],
    ids=["peer", "smc", "esm", "csmip", "table"],
)
def test_other_quantities_are_refused(text, tmp_path):
    with pytest.raises(InputError, match=r"^a\.txt: it holds no acceleration"):
        afterquake.read(save(tmp_path / "a.txt", text))


@pytest.mark.parametrize("packed", [True, False])
def test_an_agency_download_gives_each_corrected_acceleration_once(packed, tmp_path):
    files = {
        "v1/CHAN07.V1": writers.csmip_v1(gain=2),
        "CHAN07.V2": writers.csmip_v2([0]),
        "CHAN08.V2": writers.csmip_v2([1]),
        "CHAN07.V3": "Response and Fourier amplitude spectra\n1 2 3\n4 5 6\n",
        "ReadMe.txt": "1 2 3\n4 5 6\n",
        "__MACOSX/._CHAN07.V2": "\0\5",
    }
    for name, text in files.items():
        save(tmp_path / "event" / name, text)
    outer = save(tmp_path / "download.zip", zipped({"station/inner.zip": zipped(files), "ALL.V2": writers.csmip_v2()}))
    record = afterquake.read(outer if packed else tmp_path / "event")
    assert [channel.name for channel in record.channels] == ["7", "8"]
    np.testing.assert_allclose(record.values, SIGNAL, atol=1e-6)


def test_a_pause_between_labview_segments_is_a_gap(tmp_path):
    values = afterquake.read(save(tmp_path / "a.lvm", writers.lvm(pause=0.5))).values
    np.testing.assert_allclose(values, np.insert(SIGNAL, [COUNT // 2] * 50, np.nan, axis=1))


def test_stationxml_beside_a_file_calibrates_it_by_the_epoch_of_the_record(tmp_path):
    path = save(tmp_path / "a.mseed", writers.miniseed())
    assert afterquake.read(path).channels[0].units == "counts"
    with pytest.raises(InputError, match=r"in counts.*StationXML"):
        afterquake.read(path, building(*writers.SEED, units="g"))
    save(tmp_path / "station.xml", writers.stationxml())
    for given in (path, tmp_path, sorted(tmp_path.iterdir())):
        np.testing.assert_allclose(afterquake.read(given, building(*writers.SEED)).values, SIGNAL)
    with pytest.raises(InputError, match="Remove the scale"):
        afterquake.read(path, building('channel = "XX.TALL..HNE"\nscale = 1.0\n', units="m/s2"))
    save(tmp_path / "station.xml", writers.stationxml("m/s"))
    with pytest.raises(InputError, match="not an acceleration: it is velocity"):
        afterquake.read(path, building(*writers.SEED))


@pytest.mark.parametrize("order", "CF")
def test_a_long_npy_is_read_through_a_mapping(order, tmp_path, monkeypatch):
    monkeypatch.setattr("afterquake.readers.formats.arrays.MAPPED_BYTES", 500)
    np.save(tmp_path / "a.npy", np.array(np.c_[writers.TIMES, SIGNAL.T], order=order))
    np.testing.assert_allclose(afterquake.read(tmp_path / "a.npy", units="gal").values, SIGNAL / 100)


def test_what_is_in_memory_reads_like_a_file():
    import polars as pl

    named = dict(zip("ab", SIGNAL, strict=True))
    known = building("A", "B", units="gal", sample_rate=RATE)
    for held in (SIGNAL.T, SIGNAL.T.tolist(), named, pl.DataFrame(named), afterquake.read(SIGNAL.T, sample_rate=RATE)):
        np.testing.assert_allclose(afterquake.read(held, known).values, SIGNAL / 100)
    assert SIGNAL[0, 1] == named["a"][1] == np.random.default_rng(7).normal(0, 0.5, 2).round(3)[1]


def test_an_obspy_stream_keeps_its_gaps():
    obspy = pytest.importorskip("obspy")
    whole = obspy.Trace(SIGNAL[0].copy(), {"station": "A", "channel": "HNE", "sampling_rate": RATE, "starttime": START})
    start = whole.stats.starttime
    stream = obspy.Stream([whole.slice(start, start + 0.995, nearest_sample=False), whole.slice(start + 1.5)])
    expected = np.where((np.arange(COUNT) >= 100) & (np.arange(COUNT) < 150), np.nan, SIGNAL[0])
    for given in (stream, stream.copy().merge()):
        record = afterquake.read(given, units="m/s2")
        np.testing.assert_array_equal(record.values[0], expected)
        assert record.time == START


def test_a_geonet_array_is_one_record_of_its_corrected_components(tmp_path):
    for sensor in (20, 21):
        for name, corrected in (("V1A", False), ("V2A", True)):
            parts = (writers.geonet(word, sensor - 20, corrected, sensor) for word in ("S16W", "N74W", "Up"))
            save(tmp_path / f"20240321_140500_TALL_{sensor}.{name}", "".join(parts))
    summary = afterquake.info(tmp_path)
    assert summary.format == "GeoNet V2A"
    assert [(one.name, one.direction) for one in summary.channels] == [
        (f"TALL.{sensor}.{word}", pointing)
        for sensor in (20, 21)
        for word, pointing in (("S16W", 196), ("N74W", 286), ("Up", "z"))
    ]
    np.testing.assert_allclose(afterquake.read(tmp_path).values, SIGNAL.repeat(3, axis=0))


def test_a_chilean_record_gives_its_directions_and_its_trigger_time(tmp_path):
    film = writers.csmip_film().replace(
        "START TIME:  3/21/24, 14:05: 9.0 UTC (GPS)", "TRIGGER TIME: 03/21/2024 14:05:09.000 GMT"
    )
    text = "".join(
        film.replace("180 DEG", word).replace("CHN:  7", f"CHN:  {n}") for n, word in enumerate(["EW", "NS", "V"], 1)
    )
    channels = afterquake.info(save(tmp_path / "a.v1", text)).channels
    assert [(one.direction, one.time) for one in channels] == [(to, START.isoformat()) for to in (90, 0, "z")]


@pytest.mark.parametrize("stray", [" 1.000E+00 2.000E+00\n", "end of file\n"])
def test_a_stray_line_after_an_smc_files_count_is_left_out_with_a_warning(stray, tmp_path):
    record = afterquake.read(save(tmp_path / "a.smc", writers.smc() + stray))
    np.testing.assert_allclose(record.values, SIGNAL[:1], atol=6e-4)
    assert record.warnings == ("What follows the 240 values that its header states is left out.",)
    with pytest.raises(InputError, match="lines follow the 240 values"):
        afterquake.read(save(tmp_path / "a.smc", writers.smc() + 9 * stray))


def test_uff_labels_against_its_system_of_units(tmp_path):
    path, labelled = tmp_path / "a.uff", sample("uff")
    np.testing.assert_allclose(afterquake.read(save(path, writers.uff_164(1) + labelled)).values, SIGNAL)
    with pytest.raises(InputError, match=r"labelled m/s\^2, but its dataset 164 gives in/s2"):
        afterquake.read(save(path, writers.uff_164(39.37008) + labelled))
    in_g = afterquake.read(save(path, writers.uff_164(1) + labelled.replace(b"m/s^2", b"    g")))
    np.testing.assert_allclose(in_g.values, writers.G * SIGNAL)
    assert "read in g" in in_g.warnings[0]


def test_obspy_reads_a_text_format_that_looks_like_a_table(tmp_path):
    pytest.importorskip("obspy")
    counts = np.rint(SIGNAL[0] * 1000).astype(int)
    head = f"WID1  2024081 14 05 09 000 {COUNT:8} GRB1   GRB1BZ   BZ  20.0000000        INTV 0\n"
    place = " 1.0000000 1.0000   49.3913   11.6520  494.0000 -999.0000   -1.00   -1.00   -1.0\n"
    rows = "".join(" " + " ".join(map(str, row)) + "\n" for row in counts.reshape(-1, 8))
    text = f"XW01\n\n{head}{place}DAT1\n{rows}CHK1 {counts.sum()}\n\nSTOP\n"
    record = afterquake.read(save(tmp_path / "acc.gse", text))
    assert (record.sample_rate, record.time, record.values[0].tolist()) == (20, START, counts.tolist())


@pytest.mark.parametrize(
    "title", ["Corrected accelerogram of the roof", "NPTS= 240, DT= .01", "EVENT_NAME: Test", "WID1 3"]
)
def test_a_table_whose_title_looks_like_another_format_is_read(title, tmp_path):
    np.testing.assert_allclose(afterquake.read(save(tmp_path / "a", f"{title}\n{writers.table()}")).values, SIGNAL)
