"""Cut and garbled files meet a clear error, and limits a quick one."""

import errno
import gzip
import io
import pickle
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import afterquake
from afterquake import InputError
from afterquake.readers import limits
from afterquake.readers.building_file import parse_building
from tests.readers import writers
from tests.readers.writers import COUNT, FORMATS, TRIAD, sample, save, zipped

# These state no count, so a cut at the end of a row, record or segment leaves a sound, shorter file.
UNCOUNTED = {"csv", "opensees", "toa5", "movella", "lvm", "twincat", "twincat-filetime", "jma"}
# These state a duration, which is rounded.
UNCOUNTED |= {"cwa"}
SHARES = st.integers(0, 9999).map(lambda number: (number * 0.6180339887) % 1)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "record"


def outcome(path, data):
    """The record, or None after an error that names the file."""
    try:
        return afterquake.read(save(path, data))
    except InputError as error:
        assert str(error).startswith("record: ") and "\n" not in str(error)
        assert "fault in Afterquake" not in str(error)
        return None


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=20)
@given(share=SHARES)
def test_a_cut_file_is_never_silently_shorter(format, share, path):
    data = sample(format)
    cut = data[: int(share * len(data))]
    record = outcome(path, cut)
    if record is None or record.warnings:
        return
    rows, count = record.values.shape
    if format in UNCOUNTED:  # all that is left is read; only the last number may have lost digits
        np.testing.assert_allclose(record.values[:, :-1], TRIAD[:rows, : count - 1])
        assert cut.count(b"\n") - count <= data.count(b"\n") - COUNT
    else:
        np.testing.assert_allclose(record.values, TRIAD[:rows], atol=6e-4)
        assert rows == len(FORMATS[format][1]) or cut.rstrip().endswith((b"-", b"-1"))


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=15)
@given(edits=st.lists(st.tuples(SHARES, st.binary(min_size=1, max_size=4)), min_size=1, max_size=3))
def test_a_garbled_file_gives_a_record_or_a_clear_error(format, edits, path):
    data = bytearray(sample(format))
    for share, junk in edits:
        place = int(share**2 * len(data))  # more often in the header
        data[place : place + len(junk)] = junk
    record = outcome(path, bytes(data))
    if record is not None:
        assert not np.isinf(record.values).any()
        assert record.values.shape[1] >= COUNT - 2 * len(edits) or record.warnings


@given(text=st.text(' ,;\t\n\r"-.:e0123456789aT#', max_size=200))
def test_any_text_gives_a_record_or_a_clear_error(text, path):
    record = outcome(path, text)
    assert record is None or record.sample_rate > 0


@given(share=SHARES, junk=st.text(max_size=3))
def test_a_garbled_building_file_gives_a_building_or_a_clear_error(share, junk):
    text = (Path(__file__).parents[2] / "examples" / "five-storey-frame.toml").read_text()
    place = int(share * len(text))
    with suppress(InputError):
        assert parse_building(text[:place] + junk + text[place + 1 :]).storeys == 5


def test_miniseed_cut_within_a_record_says_so_and_junk_within_it_is_refused(tmp_path):
    data = writers.miniseed({"E": np.random.default_rng(0).integers(-999, 999, 2000)})
    assert "cut short" in afterquake.read(save(tmp_path / "a", data[:-100])).warnings[0]
    with pytest.raises(InputError, match="no miniSEED record begins at byte 512"):
        afterquake.read(save(tmp_path / "a", data[:512] + b"junk" * 64 + data[768:]))


def test_a_matlab_file_survives_any_wrong_byte_in_its_tags(path):
    data = sample("mat")
    outcomes = [outcome(path, data[:place] + b"\xff" + data[place + 1 :]) for place in range(128, 272)]
    assert all(record.values.shape[1] == COUNT for record in outcomes if record)


def test_a_damaged_member_stops_the_whole_archive(tmp_path):
    with pytest.raises(InputError, match=r"a\.zip: b\.smc: .*cut short"):
        afterquake.read(save(tmp_path / "a.zip", zipped({"a.NS": writers.knet(), "b.smc": writers.smc()[:-200]})))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(tmp_path):
    trap, objects = Trap(tmp_path / "sprung"), io.BytesIO()
    np.save(objects, np.array([trap] * 3, object))
    as_stream = pickle.dumps(["obspy.core.stream", trap], 2)
    for name, data in {
        "a.npy": objects.getvalue(),
        "a.npz": zipped({"a.npy": objects.getvalue()}),
        "a": as_stream,
    }.items():
        with pytest.raises(InputError):
            afterquake.read(save(tmp_path / name, data), sample_rate=1)
    assert not trap.path.exists()


def test_an_archive_writes_nothing(tmp_path):
    path = save(tmp_path / "in" / "a.zip", zipped({"../a.NS": writers.knet(), str(tmp_path / "b.txt"): "x"}))
    assert afterquake.read(path).values.shape == (1, COUNT)
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def test_limits_are_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_ARCHIVE_BYTES", 10**5)
    nested = writers.knet()
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        nested = zipped({"a.zip": nested})
    for data in (zipped({"a.csv": b"0\n" * 10**6}), gzip.compress(b"0\n" * 10**6), nested):
        with pytest.raises(InputError, match="limits for an archive"):
            afterquake.read(save(tmp_path / "a", data))
    stray = zipped({"xl/workbook.xml": "", "xl/worksheets/sheet1.xml": '<dimension ref="A1:XFD1048576"/>'})
    with pytest.raises(InputError, match="reaches to cell XFD1048576"):
        afterquake.read(save(tmp_path / "a.xlsx", stray))
    with pytest.raises(InputError, match="limit is 2000"):
        afterquake.read(np.zeros((2002, 2001), "i1"), sample_rate=1)
    with pytest.raises(InputError, match="nearly all gap"):
        afterquake.read(save(tmp_path / "a.csv", writers.table(times=[*writers.TIMES[:-1], 1e8])))
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.write(b"1,2\n" * 3000)
        stream.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        afterquake.read(tmp_path / "huge.csv")
    (tmp_path / "huge.csv").unlink()


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (MemoryError(), "does not fit in memory"),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), "does not fit in memory"),
        (ImportError("failed to map segment"), "library that reads it cannot be loaded"),
        (TypeError("unexpected keyword argument 'extra_columns'"), "fault in Afterquake or in a library"),
    ],
)
@pytest.mark.parametrize(("format", "step"), [("toa5", "polars.read_csv"), ("npy", "numpy.load")])
def test_a_sound_file_is_not_blamed_for_a_library(format, step, failure, reason, path, monkeypatch):
    monkeypatch.setattr(step, Mock(side_effect=failure))
    with pytest.raises(InputError, match=reason) as caught:
        afterquake.read(save(path, sample(format)))
    assert "damaged" not in str(caught.value)


def test_a_sound_file_is_not_blamed_for_our_own_bug(path, monkeypatch):
    monkeypatch.setattr("afterquake.readers.tables.columns.read_clock", Mock(side_effect=IndexError("off by one")))
    with pytest.raises(InputError, match=r"IndexError: off by one.*fault in Afterquake"):
        afterquake.read(save(path, zipped({"a.csv": writers.table()})))


@pytest.mark.parametrize(
    "data",
    [bytes(range(256)) * 9, "Corrected accelerogram\nof another agency\n" + writers.fields(TRIAD[0], "9.3f", 8)],
)
def test_a_foreign_format_is_called_that(data, path):
    with pytest.raises(InputError, match="this format is not read") as caught:
        afterquake.read(save(path, data))
    assert "damaged" not in str(caught.value)
