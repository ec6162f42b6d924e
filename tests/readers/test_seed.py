"""Seismic networks' data: instrument codes, StationXML and miniSEED's segments."""

import numpy as np
import pytest

import afterquake
from afterquake import InputError
from afterquake.live.seed_names import check_accelerometers
from tests.readers import writers
from tests.readers.writers import COUNT, RATE, SIGNAL, START, building, save, table

EPOCH = START.timestamp()


def scaled(name, scale=0.001):
    return building(f'channel = "{name}"\nscale = {scale}\n', units="m/s2")


def obspy_trace(code, **more):
    header = {"network": "XX", "station": "TALL", "channel": code, "sampling_rate": RATE, "starttime": START}
    return pytest.importorskip("obspy").Trace(SIGNAL[0].astype("f4"), header | more)


@pytest.mark.parametrize(
    ("code", "cause"), [("EH", "geophone"), ("DP", "geophone"), ("HL", "seismometer"), ("HD", "another")]
)
def test_other_instruments_are_refused_whatever_their_scale(code, cause, tmp_path):
    name, path = f"XX.TALL..{code}E", save(tmp_path / "a.mseed", writers.miniseed(code=code))
    trace = obspy_trace(f"{code}E")
    trace.write(str(tmp_path / "a.sac"), "SAC")
    for given in (path, afterquake.read(path), tmp_path / "a.sac", trace):
        for known in (scaled(name), building(name, units="g")):
            with pytest.raises(InputError, match=f"not an acceleration: .*{cause}"):
                afterquake.read(given, known)
    assert (afterquake.info(path).channels[0].name, afterquake.info(path).channels[0].samples) == (name, COUNT)


def test_stated_acceleration_overrules_the_code(tmp_path):
    name = "XX.TALL..HLE"
    counts = save(tmp_path / "xml" / "a.mseed", writers.miniseed(code="HL"))
    save(tmp_path / "xml" / "a.xml", writers.stationxml().replace('"HN', '"HL'))
    obspy_trace("HLE").write(str(fractions := tmp_path / "xml" / "b.mseed"), "MSEED")
    obspy_trace("HLE", sac={"idep": 8}).write(str(sac := tmp_path / "a.sac"), "SAC")
    corrected = obspy_trace(
        "HLE", processing=["ObsPy 1.4.1: remove_response(inventory=None::output='ACC'::zero_mean=True)"]
    )
    for given in (counts, afterquake.read(counts), fractions, sac, corrected):
        np.testing.assert_allclose(afterquake.read(given, building(name, units="m/s2")).values, SIGNAL[:1], atol=1e-6)


def test_only_the_seed_codes_of_listed_channels_matter(tmp_path):
    shake = save(tmp_path / "a.mseed", writers.miniseed(code="EH") + writers.miniseed(code="EN"))
    np.testing.assert_allclose(afterquake.read(shake, scaled("XX.TALL..ENE")).values, SIGNAL[:1])
    path = save(tmp_path / "a.csv", table("time (s),TOP,EHE"))
    np.testing.assert_allclose(afterquake.read(path, building("TOP", "EHE", units="m/s2")).values, SIGNAL)


def test_a_live_stream_goes_by_its_code():
    check_accelerometers(building("AM.R1A2B.00.ENE", "TOP", "EHE", more='temperature_channel = "AM.R1A2B.00.LKO"'))
    with pytest.raises(InputError, match=r"'AM\.R1A2B\.00\.EHE' is not an acceleration: .*geophone"):
        check_accelerometers(building("AM.R1A2B.00.ENE", "AM.R1A2B.00.EHE"))


@pytest.mark.parametrize("version", [2, 3])
def test_the_encoding_may_change_within_a_channel(version, tmp_path):
    counts = np.random.default_rng(0).integers(-60_000, 60_000, 2000)
    halves = (
        writers.miniseed({"E": counts[first : first + 1000]}, EPOCH + first / 50, 50, version, kind=kind)
        for first, kind in ((0, "i"), (1000, "d"))
    )
    path = save(tmp_path / "a.mseed", b"".join(halves))
    channel = afterquake.info(path).channels[0]
    assert (channel.samples, channel.sample_rate, channel.gaps) == (2000, 50, 0)
    np.testing.assert_array_equal(afterquake.read(path).values[0], counts)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("lags", [(0, 0.004), (0, -0.004), (0, 0.001), (0, 0.003, 0)])
def test_segments_keep_their_own_times(lags, version, tmp_path):
    def wave(times):
        return 1e5 * np.sin(2 * np.pi * 5 * times + 1)

    starts = [10 * number + lag for number, lag in enumerate(lags)]
    parts = (
        writers.miniseed({"E": wave(one + np.arange(1000) / RATE).round()}, EPOCH + one, RATE, version)
        for one in starts
    )
    values = afterquake.read(save(tmp_path / "a.mseed", b"".join(parts))).values[0]
    assert len(values) == 1000 * len(lags)
    assert np.abs(values - wave(np.arange(len(values)) / RATE))[:-1].max() < 0.01 * 1e5


def test_stamps_that_all_jitter_are_no_tears(tmp_path):
    random = np.random.default_rng(0)
    counts = random.integers(-99, 99, (60, 50))
    starts = EPOCH + np.arange(60) / 2 + np.r_[0, random.uniform(-0.001, 0.001, 59)]
    data = b"".join(writers.miniseed({"E": row}, start) for row, start in zip(counts, starts, strict=True))
    np.testing.assert_array_equal(afterquake.read(save(tmp_path / "a.mseed", data)).values[0], counts.ravel())


def test_a_loggers_unused_space_is_no_damage(tmp_path):
    record = afterquake.read(save(tmp_path / "a.mseed", writers.miniseed() + bytes(4096)))
    assert (record.values.shape, record.warnings) == ((2, COUNT), ())


def with_stationxml(folder, old, new):
    save(folder / "a.xml", writers.stationxml().replace(old, new))
    return save(folder / "a.mseed", writers.miniseed())


@pytest.mark.parametrize(
    ("gain", "scale", "sign"), [(-1000, 0.001, -1), (-1000, -0.001, -1), (1000, -0.001, -1), (1000, 0.001, 1)]
)
def test_a_scale_does_not_hide_a_negative_gain(gain, scale, sign, tmp_path):
    path = with_stationxml(tmp_path, ">1000<", f">{gain}<")
    np.testing.assert_allclose(afterquake.read(path, scaled(writers.SEED[0], scale)).values, sign * SIGNAL[:1])


def test_a_tilted_sensor_is_not_horizontal(tmp_path):
    path = with_stationxml(tmp_path, "<Dip>0", "<Dip>-35.3")
    assert afterquake.info(path).channels[0].direction is None
    with pytest.raises(InputError, match=r"dip of -35\.3 degrees"):
        afterquake.read(path, building(*writers.SEED))


def test_a_missing_epoch_is_named(tmp_path):
    path = with_stationxml(tmp_path, 'startDate="2020', 'startDate="2025')
    named = "no epoch for 2024-03-21, only any time to 2020-01-01, 2025-01-01 to any time"
    assert named in afterquake.info(path).warnings[0]
    with pytest.raises(InputError, match=named):
        afterquake.read(path, building(*writers.SEED))


def test_a_text_log_among_the_channels_is_passed_over(tmp_path):
    from afterquake.live.packets import info_records

    record = afterquake.read(save(tmp_path / "a.mseed", writers.miniseed() + info_records("GPS locked")[0]))
    assert [channel.name for channel in record.channels] == writers.SEED
