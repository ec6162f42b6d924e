"""The tables of loggers, phones and agencies: what their headers state, and rows that outpace their sensors."""

import io
from datetime import timedelta

import numpy as np
import pytest

import afterquake
from afterquake import InputError
from tests.readers import writers
from tests.readers.writers import COUNT, RATE, SIGNAL, START, TIMES, G, building, sample, save, table

BARE = table("A,B", None)


def test_a_gulf_coast_loggers_names_fit_their_columns(tmp_path):
    record = afterquake.read(save(tmp_path / "a.csv", writers.gulf_coast()))
    assert [(one.name, one.units) for one in record.channels] == [("Ax", "counts"), ("Ay", "counts")]
    assert (record.sample_rate, record.time, record.warnings) == (RATE, START, ())
    np.testing.assert_allclose(record.values, SIGNAL * writers.COUNTS_IN_ONE)


def test_a_workbook_whose_times_are_text_keeps_its_headings(tmp_path):
    from openpyxl import Workbook

    book, stream = Workbook(), io.BytesIO()
    for row in (["Time", "Floor A (g)", "Floor B (g)"], *([f"{t:g} s", a, b] for t, a, b in np.c_[TIMES, SIGNAL.T])):
        book.active.append(row)
    book.save(stream)
    record = afterquake.read(save(tmp_path / "a.xlsx", stream.getvalue()))
    assert ([one.name for one in record.channels], record.sample_rate) == (["Floor A", "Floor B"], RATE)
    np.testing.assert_allclose(record.values, G * SIGNAL)


@pytest.mark.parametrize(
    ("format", "directions"),
    [("cwa", ["z", 0, 90]), ("afad", [0, 90, "z"]), ("jma", [0, 90, "z"]), ("unam", ["z", 90, 0])],
)
def test_an_agencys_table_gives_directions_and_units_that_cannot_be_overruled(format, directions, tmp_path):
    path = save(tmp_path / "a", sample(format))
    channels = afterquake.info(path).channels
    assert [one.direction for one in channels] == directions
    with pytest.raises(InputError, match="is in gal, which contradicts"):
        afterquake.read(path, building(channels[0].name, units="g"))


def test_a_table_shorter_than_it_states_says_so(tmp_path):
    assert afterquake.info(save(tmp_path / "a", writers.afad(28683))).warnings == (
        "Its header states 28,683 samples, but it holds 240. It may be cut short.",
    )
    (warning,) = afterquake.info(save(tmp_path / "a", writers.cwa().replace("(sec): 2.4", "(sec): 120"))).warnings
    assert "states 120 s, but it holds 2.4 s" in warning


@pytest.mark.parametrize(
    ("line", "units"),
    [
        ("Unit = cm / s^2", "cm/s2"),
        ("Data units [mg]", "mg"),
        ("Acceleration in g", "g"),
        ("Units: gal\nTemperature units: C\nRange units: g", "gal"),
        ("Range: 2 g\nTrigger level (gal): 1\nPeak acceleration (g): 0.1", None),
        ("Unit: 3", None),
    ],
)
def test_units_in_a_preamble(line, units, tmp_path):
    assert afterquake.info(save(tmp_path / "a", f"{line}\n{BARE}")).channels[0].stated_units == units


@pytest.mark.parametrize(
    "lines",
    [
        "Start time: 2024-03-21T14:05:09Z",
        "Start Time,2024-03-21 09:05:09.000-05:00",
        "# Started: 21 March 2024 15:05:09 CET",
        "Start time: 2:05:09 PM\nStart date: 03/21/2024",
        "Recording start;21.03.2024 23:05:09\nTime zone;UTC+9",
    ],
)
def test_a_start_in_a_preamble(lines, tmp_path):
    assert afterquake.read(save(tmp_path / "a", f"{lines}\n{BARE}"), sample_rate=RATE).time == START


def test_a_start_that_may_be_either_day_is_used_only_where_the_agency_settles_it(tmp_path):
    record = afterquake.read(save(tmp_path / "a", "Start time: 01/03/2024 14:05:09\n" + table()))
    assert record.time is None
    assert "day or the month first" in record.warnings[0]
    assert afterquake.read(save(tmp_path / "a", writers.afad(date="01/03/2024"))).time == START - timedelta(days=20)


@pytest.mark.parametrize(("second", "synchronised"), [("09", True), ("10", False)])
def test_files_that_state_different_starts_share_no_clock(second, synchronised, tmp_path):
    for name, start in (("A", "09"), ("B", second)):
        text = f"Start time: 2024-03-21 14:05:{start}\n" + table(f"time (s),{name}", TIMES, SIGNAL[:1])
        save(tmp_path / f"{name}.csv", text)
    assert afterquake.read(tmp_path).synchronised == synchronised


def sway(times, phase=0.0):
    return np.sin(2 * np.pi * 1.9 * times + phase) + 0.5 * np.sin(2 * np.pi * 4.3 * times - phase)


def phone(rate=14.6, blank=False, decimals=6):
    """Three sensors of three axes, and a row whenever one of them has news."""
    lags = (0, 0.0004, 0.048)
    news = sorted((n / rate + lag, sensor) for n in range(700) for sensor, lag in enumerate(lags))
    rows, state = [], np.zeros(9)
    for time, sensor in news:
        state = np.full(9, np.nan) if blank else state.copy()
        state[3 * sensor : 3 * sensor + 3] = sway(time, np.arange(3) + sensor).round(4)
        rows.append(state)
    times = np.round([time for time, _ in news], decimals)
    return table("time,gFx,gFy,gFz,ax,ay,az,wx,wy,wz", times, np.transpose(rows)).replace("nan", "")


@pytest.mark.parametrize("options", [{}, {"blank": True}, {"decimals": 3}], ids=["held", "blank", "shared times"])
def test_a_phones_sensors_keep_their_own_rate(options, tmp_path):
    path = save(tmp_path / "a.csv", phone(**options))
    summary = afterquake.info(path)
    assert list(summary.ignored) == ["wx", "wy", "wz"]
    assert {(round(one.sample_rate, 1), one.gaps, one.units) for one in summary.channels} == {(14.6, 0, "m/s2")}
    record = afterquake.read(path, building("gFx"))
    assert np.abs(record.values[0] / G - sway(np.arange(record.values.shape[1]) / 14.6))[5:-5].max() < 0.05
    assert "rows come faster" in record.warnings[0]


@pytest.mark.parametrize("rows_a_sample", [1.25, 2, 3.7, 10])
@pytest.mark.parametrize("timed", [True, False])
def test_a_logger_that_polls_faster_than_its_sensor(rows_a_sample, timed):
    samples = np.random.default_rng(0).normal(0, 20, (600, 3)).round()
    rows = samples[(np.arange(int(600 * rows_a_sample)) / rows_a_sample).astype(int)]
    held = np.c_[np.arange(len(rows)) / RATE, rows] if timed else rows
    record = afterquake.read(held, sample_rate=RATE)
    assert record.sample_rate == pytest.approx(RATE / rows_a_sample, rel=2e-3)
    assert np.array_equal(record.values.T, samples[-record.values.shape[1] :])
    assert record.values.shape[1] >= 599


@pytest.mark.parametrize(
    "spoil",
    [
        *(lambda values, quantum=quantum: (values / quantum).round() * quantum for quantum in (0.02, 0.1, 0.3, 1, 3)),
        lambda values: (values * np.repeat([0.05, 30, 0.3], 1000)).round(),
        lambda values: values.clip(-0.4, 0.4),
        lambda values: np.where(np.arange(3000) % 500 < 100, 0, values),
        lambda values: values[np.where(np.arange(3000) % 500 < 100, np.arange(3000) // 500 * 500, np.arange(3000))],
    ],
)
@pytest.mark.parametrize("smoothing", [1, 12])
def test_values_that_repeat_for_other_reasons_are_all_kept(spoil, smoothing):
    noise = np.convolve(np.random.default_rng(1).normal(size=3000), np.ones(smoothing) / smoothing**0.5, "same")
    record = afterquake.read(spoil(noise), sample_rate=RATE)
    assert (record.sample_rate, record.warnings) == (RATE, ())
    np.testing.assert_array_equal(record.values[0], spoil(noise))


def test_a_twincat_channel_of_a_slower_task_keeps_its_own_rate(tmp_path):
    rows = [f"{10 * n}\t{SIGNAL[0, n]}\t{n // 2 * 20}\t{SIGNAL[1, n // 2]}\n" for n in range(COUNT)]
    summary = afterquake.info(save(tmp_path / "a.csv", "Name\tA\tName\tB\n\n" + "".join(rows)))
    assert [(one.name, one.samples, one.sample_rate) for one in summary.channels] == [("A", 240, 100), ("B", 120, 50)]


def test_a_twincat_channel_that_ends_early_costs_the_others_nothing(tmp_path):
    lines = writers.twincat().split("\r\n")
    lines[109:] = ["\t".join(line.split("\t")[:2]) for line in lines[109:]]
    summary = afterquake.info(save(tmp_path / "a.csv", "\n".join(lines)))
    assert [(one.name, one.samples) for one in summary.channels] == [("A", COUNT), ("B", 100)]
