"""Files with their own starts, lengths and rates, against the sine waves that they sample."""

import pickle
import tracemalloc
import zipfile
from datetime import timedelta

import numpy as np
import pytest

import afterquake
from afterquake import InputError
from afterquake.core.record import Channel
from afterquake.readers.sources import find_sources, read_chunks, read_source
from afterquake.signals.resampling import resample
from tests.readers import writers
from tests.readers.writers import RATE, SIGNAL, START, TIMES, building, save, table, zipped

EPOCH = START.timestamp()


def wave(times):
    return np.sin(2 * np.pi * 3.1 * times) + 0.5 * np.cos(2 * np.pi * 11.7 * times)


def logged(name, times, origin=0.0):
    rows = "".join(f"{origin + time:.6f},{value:.8f}\n" for time, value in zip(times, wave(times), strict=True))
    return f"time (s),{name} (m/s2)\n{rows}"


def names(sources):
    return [[path.name for path in source.paths] for source in sources]


def test_resampling_keeps_the_band_and_removes_what_would_alias():
    times = np.arange(4000) / 200
    values = np.array([wave(times), wave(times) + np.sin(2 * np.pi * 47 * times)])
    for rate in (50, 64, 77.7):
        new = resample(values, 200, rate)
        assert new.shape[1] == np.ceil(20 * rate - 1e-9)
        assert np.abs(new - wave(np.arange(new.shape[1]) / rate))[:, 30:-30].max() < 1e-3
    assert np.abs(resample(values[:1], 200, 256)[0] - wave(np.arange(5120) / 256))[40:-40].max() < 1e-3


def test_resampling_neither_fills_nor_spreads_a_gap():
    values = wave(np.arange(2000) / 200)[None]
    values[0, 800:1000] = np.nan
    assert np.flatnonzero(np.isnan(resample(values, 200, 50)[0]))[[0, -1]].tolist() == [200, 250]


@pytest.mark.parametrize("origin", [0.0, EPOCH])
def test_channels_are_aligned_to_a_small_fraction_of_a_sample(origin, tmp_path):
    for name, start, rate, seconds in (("A", 0, 100, 30), ("B", 0.2537, 100, 29.5), ("C", 0.1012, 250, 30)):
        save(tmp_path / f"{name}.csv", logged(name, start + np.arange(round(rate * seconds)) / rate, origin))
    record = afterquake.read(tmp_path)
    assert (record.sample_rate, record.synchronised, record.warnings) == (100, True, ())
    assert record.time is None if not origin else abs((record.time - START).total_seconds() - 0.2537) < 1e-5
    # A shift of a hundredth of a sample would give an error of 0.005.
    assert np.abs(record.values - wave(0.2537 + np.arange(2950) / 100))[:, 30:-30].max() < 0.002


def test_a_channel_that_stops_early_leaves_a_gap_and_shortens_nothing(tmp_path):
    save(tmp_path / "a.csv", logged("A", np.arange(3000) / RATE))
    save(tmp_path / "b.csv", logged("B", np.arange(2000) / RATE))
    assert np.isfinite(afterquake.read(tmp_path).values).sum(axis=1).tolist() == [3000, 2000]


@pytest.mark.parametrize("rate", [100, 128, 256])
def test_missing_and_repeated_rows_with_rounded_times(rate, tmp_path):
    rows = np.r_[0:500, 501:900, 1000:1500, 1490:3000]
    text = table("t,A", (rows / rate).round(3), wave(rows / rate)[None])
    record, expected = afterquake.read(save(tmp_path / "a.csv", text)), wave(np.arange(3000) / rate)
    expected[np.r_[500, 900:1000]] = np.nan
    assert record.sample_rate == rate
    np.testing.assert_allclose(record.values[0], expected, atol=1e-9)
    assert "left out: 10" in record.warnings[0]
    summary = afterquake.info(tmp_path / "a.csv").channels[0]
    assert (summary.samples, summary.gaps, summary.missing_samples) == (2899, 2, 101)


def test_a_gap_among_times_in_whole_seconds(tmp_path):
    rows = np.r_[30:520, 1070:1500]
    record = afterquake.read(save(tmp_path / "a.csv", table("time (s),A", rows // 100, rows[None] % 7)))
    assert record.sample_rate == 100
    assert (np.flatnonzero(np.isfinite(record.values[0])) + 30).tolist() == rows.tolist()


def test_uneven_steps_are_put_on_an_even_clock(tmp_path):
    times = np.r_[0, np.cumsum(np.random.default_rng(1).uniform(0.004, 0.006, 4000))]
    times = times[(times < 8) | (times > 9)]
    record = afterquake.read(save(tmp_path / "a.csv", logged("A", times)))
    grid = np.arange(record.values.shape[1]) / record.sample_rate
    assert np.nanmax(np.abs(record.values[0] - wave(grid))[:1500]) < 0.03
    assert grid[np.isnan(record.values[0])][[0, -1]] == pytest.approx([8, 9], abs=0.01)


def test_files_that_share_no_clock_give_a_warning(tmp_path):
    for floor, clock in (("first", 123), ("roof", 999_999)):
        save(tmp_path / "devices" / f"{floor}.csv", writers.movella(clock))
    save(tmp_path / "bare" / "a.csv", table("A", None, SIGNAL[:1]))
    save(tmp_path / "bare" / "b.csv", table("B", None, SIGNAL[1:, :-9]))
    devices, bare = afterquake.read(tmp_path / "devices"), afterquake.read(tmp_path / "bare", sample_rate=RATE)
    assert {channel.name for channel in devices.channels} == {f"{a}/Acc_{b}" for a in ("first", "roof") for b in "XY"}
    for record in (devices, bare):
        assert not record.synchronised
        assert "share no clock" in record.warnings[0]


def test_a_loggers_consecutive_files_are_records_in_order_of_time(tmp_path):
    for name, start in (("noon", 0), ("evening", 2.39), ("afterwards", 900)):
        for channel in "AB":
            save(tmp_path / f"{name}-{channel}.csv", logged(channel, TIMES, EPOCH + start))
    expected = [[f"{name}-{channel}.csv" for channel in "AB"] for name in ("noon", "evening", "afterwards")]
    assert names(find_sources([tmp_path])) == names(find_sources([tmp_path], building("A", "B"))) == expected
    assert names(find_sources([tmp_path], building("B"))) == [pair[1:] for pair in expected]
    with pytest.raises(InputError, match="holds 3 records"):
        afterquake.read(tmp_path)


def test_two_records_of_the_same_channels_and_time_are_never_merged(tmp_path):
    files = {f"{name}.mseed": writers.miniseed({"E": gain * np.arange(99)}) for name, gain in (("a", 1), ("b", 2))}
    paths = [save(tmp_path / name, data) for name, data in files.items()]
    assert len(find_sources(paths)) == len(find_sources(paths, building(writers.SEED[0]))) == 2
    assert afterquake.read(save(tmp_path / "both.zip", zipped(files))).values[:, -1].tolist() == [98, 196]


def test_files_of_one_name_in_a_zip_go_by_their_folders(tmp_path):
    path = save(tmp_path / "a.zip", zipped({"first/data.csv": table(), "roof/data.csv": table(signal=2 * SIGNAL)}))
    np.testing.assert_allclose(afterquake.read(path, building("roof/data/A")).values, 2 * SIGNAL[:1])


def test_consecutive_files_in_a_zip_are_one_record(tmp_path):
    times = np.arange(900) / RATE
    parts = {"2.csv": logged("A", times[290:600]), "1.csv": logged("A", times[:300]), "3.csv": logged("A", times[700:])}
    record = afterquake.read(save(tmp_path / "a.zip", zipped(parts)))
    np.testing.assert_allclose(
        record.values[0], np.where((times < 6) | (times > 6.995), wave(times), np.nan), atol=1e-7
    )


def test_undated_files_join_only_those_of_the_same_run(tmp_path):
    for run, channels in (("run1", "A"), ("run2", "AB"), ("run10", "AB"), ("run3", "B")):
        for channel in channels:
            save(tmp_path / f"{channel}_{run}.csv", logged(channel, TIMES))
    assert names(find_sources([tmp_path])) == [
        ["A_run1.csv"], ["A_run2.csv", "B_run2.csv"], ["A_run10.csv", "B_run10.csv"], ["B_run3.csv"],
    ]  # fmt: skip


def test_a_building_joins_namesakes_by_naming_their_files(tmp_path):
    for stem, row in (("first", 0), ("roof", 1)):
        save(tmp_path / f"{stem}.txt", table("", TIMES, SIGNAL[row : row + 1]))
    assert len(find_sources([tmp_path])) == len(find_sources([tmp_path], building("1"))) == 2
    for channels in (("first/1", "roof/1"), ("first", "roof")):
        np.testing.assert_allclose(afterquake.read(tmp_path, building(*channels, units="m/s2")).values, SIGNAL)


def test_other_files_in_a_folder_are_passed_over_and_a_bad_record_fails_alone(tmp_path):
    for name in ("building.toml", "README", ".hidden.csv", "report.html", ".git/a.csv", "~$a.xlsx"):
        save(tmp_path / name, table())
    with zipfile.ZipFile(tmp_path / "healthy.zip", "w") as baseline:
        baseline.writestr("baseline.json", "{}")
        baseline.writestr("shapes.npy", writers.sample("npy"))
    save(tmp_path / "notes.txt", "Sensor 3 was moved on 2 May.\n")
    save(tmp_path / "a.csv", table())
    save(tmp_path / "b.csv", "\0\1\2")
    save(tmp_path / "c.csv", table())
    sources = pickle.loads(pickle.dumps(find_sources([tmp_path, tmp_path / "absent.csv"], building("A", "B"))))
    assert [source.name for source in sources] == ["a.csv", "b.csv", "c.csv", str(tmp_path / "absent.csv")]
    assert read_source(sources[2]).values.shape == SIGNAL.shape
    for source in sources[1::2]:
        with pytest.raises(InputError, match=r"\.csv: "):
            read_source(source)


def test_a_slow_temperature_file_serves_every_record_that_it_spans(tmp_path):
    for hour in (1, 2):
        save(tmp_path / f"{hour}.csv", logged("A", TIMES, EPOCH + 3600 * hour))
    save(tmp_path / "air.csv", table("time,Air (°F)", EPOCH + 1800 * np.arange(6), 32 + 9.0 * np.arange(6)[None]))
    known = building("A", more='temperature_channel = "Air"')
    records = [read_source(source, known) for source in find_sources([tmp_path], known)]
    assert [record.values.shape for record in records] == [(2, len(TIMES))] * 2
    assert [record.values[1, 0] for record in records] == pytest.approx([10, 20])


@pytest.mark.parametrize("layout", ["a file a channel", "interleaved"])
def test_miniseed_streams_in_chunks_that_add_up_to_the_record(layout, tmp_path):
    counts = np.random.default_rng(2).integers(-500, 500, (2, 400_000))
    spans = [(0, 150_000), (149_900, 200_000), (203_000, 400_000)]  # an overlap and a gap
    files = [
        b"".join(writers.miniseed({letter: row[begin:end]}, EPOCH + begin / RATE) for begin, end in spans)
        for letter, row in zip("EN", counts, strict=True)
    ]
    if layout == "interleaved":
        files = [b"".join(data[n : n + 256] for n in range(0, max(map(len, files)), 256) for data in files)]
    for number, data in enumerate(files):
        save(tmp_path / f"{number}.mseed", data)
    save(tmp_path / "station.xml", writers.stationxml())
    known = building(*writers.SEED)
    (source,) = find_sources([tmp_path], known)
    expected = counts / writers.COUNTS_IN_ONE
    expected[:, 200_000:203_000] = np.nan
    chunks, done = read_chunks(source, known, 70), 0
    for chunk in chunks:
        assert (chunk.start, chunk.time) == (done / RATE, START)
        np.testing.assert_allclose(chunk.values, expected[:, done : done + 7000])
        done += chunk.values.shape[1]
        if done == 7000:
            tracemalloc.start()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert done == 400_000
    assert peak < expected.nbytes / 3


def test_chunks_of_resampled_channels_have_no_seams(tmp_path):
    save(tmp_path / "a.csv", logged("A", np.arange(3000) / 100))
    save(tmp_path / "b.csv", logged("B", 0.0013 + np.arange(7500) / 250))
    (source,) = find_sources([tmp_path])
    joined = np.hstack([chunk.values for chunk in read_chunks(source, None, 7)])
    np.testing.assert_allclose(joined, read_source(source).values, atol=3e-4)


def test_a_window_of_a_record_keeps_its_place_when_read_again():
    record = afterquake.Record("live", (Channel("A"),), SIGNAL[:1], RATE, START, start=60.0)
    chunks = list(read_chunks(find_sources([record])[0], building("A", units="gal"), 1))
    assert [(chunk.time + timedelta(seconds=chunk.start) - START).seconds for chunk in chunks] == [60, 61, 62]
