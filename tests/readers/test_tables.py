"""Each way of saving a table gives the clean file's result, or a message that names the cause."""

import re
from datetime import timedelta

import numpy as np
import pytest

import afterquake
from afterquake import InputError
from afterquake.readers.tables import blocks
from tests.readers.writers import COUNT, RATE, SIGNAL, START, TIMES, G, building, fields, save, table

CLEAN = table("time (s),A (g),B (g)")
HEAD, _, ROWS = CLEAN.partition("\n")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
BARE = table("", None)
STAMPS = [START + timedelta(seconds=time) for time in TIMES]


def stamped(spell, header="Timestamp,A,B", separator=","):
    rows = (separator.join([spell(stamp), str(a), str(b)]) for stamp, (a, b) in zip(STAMPS, SIGNAL.T, strict=True))
    return header + "\n" + "\n".join(rows) + "\n"


def each_row(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


SPELLINGS = {
    "semicolons and decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "blanks and decimal commas": EUROPEAN.replace(";", "  "),
    "quoted decimal commas": each_row(lambda line: '"' + line.replace(";", '","') + '"', EUROPEAN),
    "pipes": CLEAN.replace(",", " | "),
    "single blanks, with units in the header": CLEAN.replace(",", " "),
    "aligned columns": each_row(lambda line: "".join(cell.rjust(12) for cell in line.split(","))),
    "comma and blank": CLEAN.replace(",", ", "),
    "trailing separators": each_row(lambda line: line + ",,"),
    "leading empty column": each_row(lambda line: "," + line),
    "titles": "Test 3, 21 March 2024\nOperator,Ann\n200\n1,2,3\n\n" + CLEAN,
    "padded titles": "Shake test,,\n,,\n" + CLEAN + ",,\n,,\n,,\n,,\n",
    "commented header": "# made by a script\n# " + CLEAN,
    "row of units": "Time,A,B\n[s],[g],[g]\n" + ROWS,
    "row of descriptions": HEAD + "\n,north wall,north wall\n" + ROWS,
    "units in the preamble": "Units: g\ntime,A,B\n" + ROWS,
    "units as suffixes": "time_s,A_g,B_g\n" + ROWS,
    "full-width brackets": "time (s),A\uff08g\uff09,B \uff08g\uff09\n" + ROWS,
    "other letter case": "TIME (S), a [G] ,b [G]\n" + ROWS,
    "no header": ROWS,
    "no header and no time": BARE,
    "numbered header": "0,1\n" + BARE,
    "index column": ",A,B\n" + table("", np.arange(COUNT)),
    "rate in the preamble": "Sample rate,100 Hz\nA,B\n" + BARE,
    "empty rows": HEAD + "\n\n" + ROWS.replace("\n1,", "\n\n,,\n1,") + "\n\n",
    "spacing rows without time": BARE.replace(f"\n{SIGNAL[0, 9]},", f"\n,\n\n{SIGNAL[0, 9]},", 1),
    "repeated header": CLEAN.replace("\n1,", f"\n{HEAD}\n1,"),
    "footer": CLEAN + "\nEnd of data\nRows: 240\n",
    "no last line end": CLEAN.rstrip(),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "newest first": HEAD + "\n" + "\n".join(ROWS.split()[::-1]),
    "time last": each_row(lambda line: ",".join(line.split(",")[1:] + line.split(",")[:1])),
    "time for each channel": each_row(lambda line: ",".join(np.array(line.split(","))[[0, 1, 0, 2]])),
    "other columns": "time,A,B,Status,Temp (°C)\n" + each_row(lambda line: line + ",ok,21.5", ROWS),
    "Fortran exponents": HEAD + "\n" + re.sub(r"[\d.]+", lambda n: f"{float(n[0]):.5E}".replace("E", "D"), ROWS),
    "milliseconds": table("Time [ms],A,B", 1000 * TIMES),
    "milliseconds, unit unstated": table("time,A,B", 1000 * TIMES),
    "microseconds with thousands points": "t (µs);A;B\n"
    + "".join(f"{n * 10**4:_};{a};{b}\n" for n, (a, b) in enumerate(SIGNAL.T)).replace(".", ",").replace("_", "."),
    "pandas durations": stamped(lambda stamp: f"0 days {stamp:%H:%M:%S.%f}"),
    "padded with nulls": CLEAN + "\0" * 500,
    "time of day": stamped(lambda stamp: f"{stamp:%H:%M:%S.%f}"),
    "as Excel shows times": stamped(lambda stamp: f"{stamp:%M:%S.%f}"[:7]),
    "label before the headings": "Columns," + CLEAN,
    "unknown label before the headings": "Row 1," + CLEAN,
    "labels before headings and units": "# Fields: time, A, B\n# Units: s, g, g\n" + ROWS,
    "time column with no heading": "A (g),B (g)\n" + ROWS,
    "row names with no heading": HEAD + "\n" + "".join(f'"{n}",{row}\n' for n, row in enumerate(ROWS.split(), 1)),
    "units of the channels alone": "time,A,B\ng,g\n" + ROWS,
    "heading for a comment that never comes": HEAD + ",Comment\n" + ROWS,
    "title above no header": "Shake test of the frame, second run\n" + ROWS,
    "comments after the data": CLEAN + "; 21 stopping, 3, 4\n# max,1.5,2.5\n! done\n",
    "times with their unit": HEAD + "\n" + each_row(lambda line: line.replace(",", " s,", 1), ROWS),
    "units beside each value": "time A B\n"
    + each_row(lambda line: line.replace(",", " s ", 1).replace(",", " g ") + " g", ROWS),
    "unnamed clock before each channel": each_row(lambda line: ",".join(np.array(line.split(","))[[0, 1, 0, 2]]), ROWS),
    "comment mark that is also the separator": ";Deadband;0;sec;x\n;Headers;" + EUROPEAN,
    "keys and values above no header": "Sensor type,ADXL355\nRange,2g\n" + ROWS,
    "units in a title": "All values in g\n" + ROWS.replace(",", " "),
    "headings lined up with tabs": HEAD.replace(",", "\t\t") + "\n" + ROWS.replace(",", "\t"),
    "utf-8 with a mark": ("Süd\n" + CLEAN).encode("utf-8-sig"),
    "utf-8 with a mark and no header": ROWS.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": ("Süd\n" + CLEAN).encode("utf-16-le"),
    "windows-1252": ("Gebäude Süd, 20 °C\n" + CLEAN).encode("cp1252"),
}
DATES = {
    "ISO": stamped(lambda stamp: stamp.isoformat()),
    "ISO with Z": stamped(lambda stamp: f"{stamp:%Y-%m-%dT%H:%M:%S.%f}Z"),
    "with an offset": stamped(lambda stamp: f"{stamp + timedelta(hours=9):%Y/%m/%d %H:%M:%S.%f}+09:00"),
    "compact": stamped(lambda stamp: f"{stamp:%Y%m%dT%H%M%S.%f}"),
    "American": stamped(lambda stamp: f"{stamp:%m/%d/%Y %I:%M:%S.%f} PM"),
    "German": stamped(lambda stamp: f"{stamp:%d.%m.%Y %H:%M:%S,%f}", "Zeit;A;B", ";"),
    "named month": stamped(lambda stamp: f"{stamp:%d-%b-%Y %H:%M:%S.%f}"),
    "date and time apart": stamped(lambda stamp: f"{stamp:%d/%m/%Y,%H:%M:%S.%f}", "Date,Time,A,B"),
    "between blanks": stamped(lambda stamp: f"{stamp:%Y-%m-%d %H:%M:%S.%f}", "time A B", " "),
    "whole seconds only": stamped(lambda stamp: f"{stamp:%Y-%m-%d %H:%M:%S}"),
    "a column for each part": stamped(lambda t: f"{t:%Y,%m,%d,%H,%M,%S.%f}", "Year,Month,Day,Hour,Min,Sec,A,B"),
    "epoch seconds": stamped(lambda stamp: f"{stamp.timestamp():.2f}"),
    "epoch milliseconds": stamped(lambda stamp: f"{stamp.timestamp() * 1000:.0f}"),
    "spreadsheet days": stamped(lambda stamp: f"{stamp.timestamp() / 86400 + 25569:.11f}"),
    "date and elapsed time": stamped(lambda t: f"{t:%Y-%m-%d %H:%M:%S},{(t - START).total_seconds()}", "Date,t,A,B"),
}
KNOWN = building("A", "B", units="g", sample_rate=RATE)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_as_people_save_it(spelling, tmp_path):
    record = afterquake.read(save(tmp_path / "a.csv", SPELLINGS[spelling]), KNOWN)
    assert (record.sample_rate, record.warnings) == (RATE, ())
    np.testing.assert_allclose(record.values, G * SIGNAL)


@pytest.mark.parametrize("spelling", DATES)
def test_dates_give_the_rate_and_the_start(spelling, tmp_path):
    record = afterquake.read(save(tmp_path / "a.csv", DATES[spelling]))
    assert (record.sample_rate, record.warnings) == (RATE, ())
    assert abs(record.time - START) < timedelta(milliseconds=1)
    np.testing.assert_allclose(record.values, SIGNAL)


@pytest.mark.parametrize("spelling", ["semicolons and decimal commas", "aligned columns", "empty rows", "footer"])
def test_a_long_file_read_in_blocks_gives_the_same(spelling, tmp_path, monkeypatch):
    for name, size in (("BLOCK_BYTES", 500), ("LAST_BYTES", 100)):
        monkeypatch.setattr(blocks, name, size)
    np.testing.assert_allclose(afterquake.read(save(tmp_path / "a.csv", SPELLINGS[spelling])).values, G * SIGNAL)


@pytest.mark.parametrize("header", ["time,H,V", "t,N,E", "time,G,S", "time (s),C (m/s2),M (g)", "Time,in,out", "t,3,7"])
def test_names_that_look_like_units_or_numbers_are_names(header, tmp_path):
    record = afterquake.read(save(tmp_path / "a.csv", table(header)))
    assert [channel.name for channel in record.channels] == [cell.split()[0] for cell in header.split(",")[1:]]


@pytest.mark.parametrize("fill", [9.9e37, -9.96921e36, np.inf])
def test_a_loggers_fill_value_is_a_gap(fill, tmp_path):
    signal = SIGNAL.copy()
    signal[0, 7] = fill
    path = save(tmp_path / "a.csv", table("time (s),A (g),B (g)", TIMES, signal))
    for record in (afterquake.read(path), afterquake.read(signal.T, units="g", sample_rate=RATE)):
        np.testing.assert_allclose(record.values, G * np.where(signal == fill, np.nan, signal))


def test_coarsely_digitised_channels_are_not_taken_for_labels(tmp_path):
    path = save(tmp_path / "a.csv", table("t,x,sensor", TIMES, SIGNAL.round(1)))
    np.testing.assert_array_equal(afterquake.read(path).values, SIGNAL.round(1))


def test_a_side_in_brackets_is_no_unit(tmp_path):
    record = afterquake.read(save(tmp_path / "a.csv", table("Time (S),Roof (N),Roof (S)")))
    assert [channel.name for channel in record.channels] == ["Roof (N)", "Roof (S)"]


def test_counting_the_time_column_as_a_channel_is_caught(tmp_path):
    with pytest.raises(InputError, match="a time column is not counted"):
        afterquake.read(save(tmp_path / "a.csv", ROWS), building("2", "3", units="g"))


@pytest.mark.parametrize(
    "rounded", [np.float32, np.vectorize(lambda time: float(f"{time:.7g}"))], ids=["single", "digits"]
)
def test_late_times_that_have_lost_their_decimals_are_still_even(rounded):
    samples = np.random.default_rng(0).normal(size=130_000)
    record = afterquake.read({"time": rounded(np.arange(130_000) / 120 + 3000), "A": samples})
    assert record.sample_rate == 120
    np.testing.assert_array_equal(record.values[0], samples)


def test_one_column_of_decimal_commas_is_not_two_columns(tmp_path):
    text = table("", None, SIGNAL[:1]).replace(".", ",")
    np.testing.assert_allclose(afterquake.read(save(tmp_path / "a", text), sample_rate=RATE).values, SIGNAL[:1])


def test_a_start_of_whole_zeros_does_not_hide_the_decimal_comma(tmp_path):
    text = "0;0\n" * 1100 + "1,234;-0,5\n" * 1500
    assert afterquake.read(save(tmp_path / "a", text), sample_rate=RATE).values[0, -1] == 1.234


@pytest.mark.parametrize("word", ["", "NaN", "N/A", "#N/A", "inf", "null"])
@pytest.mark.parametrize("timed", [True, False])
def test_missing_cells_are_gaps(word, timed, tmp_path):
    signal = SIGNAL.copy()
    signal[0, :3] = signal[1, 50:60] = signal[:, 100:110] = np.nan
    text = table("time,A,B" if timed else "A,B", TIMES if timed else None, signal).replace("nan", word)
    np.testing.assert_allclose(afterquake.read(save(tmp_path / "a.csv", text), KNOWN).values, G * signal)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("\n1,", "\n1,ERR,1\n1.001,"), "line 102, column 2: 'ERR' is not a number"),
        (CLEAN.replace("\n0,", "\nabout 0,"), "line 2, column 1: 'about 0' is not a number"),
        ("#DIV/0!,0.5\n" + BARE, "line 1, column 1"),
        (CLEAN.replace("\n1,", "\n1,2,"), "line 102 has 4 values, not 3"),
        (ROWS.replace(",", " ").replace("\n1 ", "\n"), "line 101 has 2 values, not 3"),
        (HEAD + "\n" + each_row(lambda line: line + " g", ROWS), "column 3: .* is not a number"),
        (CLEAN + ROWS, "time runs backwards at row 241"),
        ("A;B\n" + "1,234;12\n2,345;15\n" * 9, "decimals or thousands"),
        (table("time,A,B", 40 * np.arange(COUNT)), "advances by 40 and states no unit"),
        (table("time,A (cm),B"), "'A' is not an acceleration: it is displacement, in cm"),
        (table("time,A (counts),B"), "'A' is in counts.*scale"),
        (table("time,A (gal),B"), r"'A' is in cm/s2|'A' is in gal, which contradicts the stated units \(g\)"),
        ("time,A,B\ns,furlongs,g\n" + ROWS, "furlongs, which is no unit that we know"),
        (table("time,A,B", TIMES, SIGNAL * 1e5), "no building reaches"),
        (table("time,A,A"), "'A' may be any of 'A #1', 'A #2'"),
        (table("time,C,D"), r"none of its channels \('C', 'D'\)"),
        (table("", None, SIGNAL[[0, 1, 0]]), "3 unnamed columns of samples, and the building has 2 sensors"),
        ("t,sensor,A\n" + "".join(f"{n // 2 / 100},{n % 2},0.{n}\n" for n in range(99)), "take turns"),
        ("time,A,B,C\n" + ROWS, r"line 1 has 4 headings \('time, A, B, C'\), but the rows below have 3 columns"),
        ("time,A\n" + ROWS, "line 1 has 2 headings"),
        ("Kitchen,Attic,Cellar\n" + BARE, "line 1 has 3 headings"),
        ("Time Acc X Acc Y\n" + ROWS.replace(",", " "), "line 1 has 5 headings"),
        ("time,A,B\ns,g\n" + ROWS, "line 2 has 2 units"),
        (
            HEAD.replace(",", "\t") + "\n" + each_row(lambda line: line.replace(",", "\t") + " g", ROWS),
            "is not a number",
        ),
        (fields(np.sin(np.arange(600) / 7), "9.4f", 6), "one series, wrapped at 6 values a line"),
        (fields(np.c_[TIMES, SIGNAL[0]].ravel(), "9.4f", 10), "one series, wrapped at 10 values a line"),
        ("Station\nDate\nEvent\nComp L\n" + 2 * (fields(SIGNAL[0], "9.3f", 7) + "Comp T\n"), "this format is not read"),
        (HEAD, "no table of numbers"),
        ("", "it is empty"),
    ],
    ids=lambda value: value[:30] if "\n" not in value else "",
)
def test_what_is_wrong_or_ambiguous_is_named(text, message, tmp_path):
    with pytest.raises(InputError, match=rf"^a\.csv: .*({message})"):
        afterquake.read(save(tmp_path / "a.csv", text), KNOWN)


@pytest.mark.parametrize(
    ("text", "count", "warning"),
    [
        (CLEAN + "2.4,0.1", COUNT, "ends in the middle of line 242"),
        (DATES["ISO"] + "Total,1.5,2.5\n", COUNT, "summary"),
        (DATES["ISO"].replace("2024-03-21T", "04/03/2024 "), COUNT, "day or the month first"),
        (table(times=TIMES / 2).replace("m/s2", "g"), COUNT, "its own 200 Hz"),
    ],
    ids=["cut", "total", "ambiguous date", "other rate"],
)
def test_what_is_left_out_or_overruled_is_said(text, count, warning, tmp_path):
    record = afterquake.read(save(tmp_path / "a.csv", text), KNOWN)
    assert record.values.shape == (2, count)
    assert warning in " ".join(record.warnings)


def test_units_and_rate_are_never_guessed(tmp_path):
    path = save(tmp_path / "a.csv", "A,B\n" + BARE)
    with pytest.raises(InputError, match="units of channel 'A' are unknown"):
        afterquake.read(path, building("A", sample_rate=RATE))
    with pytest.raises(InputError, match="states no sample rate"):
        afterquake.read(path, building("A", units="g"))
    with pytest.raises(InputError, match="sampled at 100 Hz, not at the stated 50"):
        afterquake.read(save(path, CLEAN), sample_rate=50)


def test_units_and_scale_are_applied_once_however_often_a_record_is_read(tmp_path):
    known = building('channel = "A"\nscale = -2\n', units="g")
    for header in ("time,A (V),B", "time,A,B", "time,A (g),B"):
        path = save(tmp_path / "a.csv", table(header))
        for given in (path, afterquake.read(path), afterquake.read(path, known)):
            np.testing.assert_allclose(afterquake.read(given, known).values, -2 * G * SIGNAL[:1])


def test_without_a_building_only_what_may_be_acceleration_is_kept(tmp_path):
    header = "n,time,acc_x,Température [°C],Gyr_X,roof_disp,Battery (V),floor_g"
    signal = np.tile(SIGNAL, (3, 1))
    summary = afterquake.info(
        save(tmp_path / "a.csv", table(header, np.c_[np.arange(COUNT), TIMES], signal).encode("cp1252"))
    )
    assert [(one.name, one.units) for one in summary.channels if one.units != "V"] == [
        ("acc_x", None),
        ("floor_g", None),
    ]
    assert list(summary.ignored) == ["Température", "Gyr_X", "roof_disp"]
