"""Seismic networks' data: instrument codes, StationXML and miniSEED's segments."""

import numpy as np
import pytest

import afterquake
from afterquake import InputError
from afterquake.live.seed_names import check_accelerometers
from tests.readers import writers
from tests.readers.writers import COUNT, RATE, SIGNAL, START, building, save, table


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
