"""The ordinary mishaps of real servers and loggers, on loopback."""

import re
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from subprocess import PIPE

import numpy as np
import pytest

import afterquake
from afterquake.live.packets import Packet, packets_of
from afterquake.live.seed_names import stream_of
from afterquake.live.seedlink_server import Handler, Server
from afterquake.signals.resampling import interpolate
from tests.live.command import watch_command
from tests.live.ordeal import ask
from tests.live.rehearsal import (
    QUIET,
    SEED_NAMES,
    T0,
    WINDOW,
    Process,
    counts,
    earthquake,
    health,
    named,
    reached,
    save_miniseed,
    seeded,
    shown,
    stored,
    town_hall,
)  # fmt: skip
from tests.live.webhook import Webhook, until
from tests.mishaps import between

FAST, COUNT = float("inf"), 1e-7
STATIONXML = (
    '<FDSNStationXML xmlns="http://www.fdsn.org/xml/station/1"><Network code="CE"><Station code="HALL">{}</Station>'
    "</Network></FDSNStationXML>"
).format(
    "".join(
        f'<Channel code="HNE" locationCode="{floor}0"><Response><InstrumentSensitivity><Value>{1 / COUNT}</Value>'
        "<InputUnits><Name>M/S**2</Name></InputUnits></InstrumentSensitivity></Response></Channel>"
        for floor in range(4)
    )
)


def quiet(seconds, seed=3, damage=None):
    return town_hall()[0].damaged(damage or {}).ambient(seconds, np.random.default_rng(seed))


@contextmanager
def serving(*parts, refusing=(), form=None):
    """`parts` are records, each with its start. Commands that start with any of `refusing` get ERROR."""

    class Refusing(Handler):
        def _command(self, seconds):
            words = super()._command(seconds)
            return ["NONSENSE"] if " ".join(words).startswith(refusing) else words

    server = Server(lambda: chain.from_iterable(packets_of(*part) for part in parts), 0, FAST, form)
    server.RequestHandlerClass = Refusing
    with server.running() as address:
        yield address


def assert_same_event(store, watched, shift=0):
    (event,), (expected,) = afterquake.events(store), afterquake.events(watched)
    assert abs(event.onset - expected.onset - timedelta(seconds=shift)) <= timedelta(seconds=1)
    assert (event.verdict, event.peak_drift) == ("damaged", pytest.approx(expected.peak_drift, rel=0.02))
    assert stored(store, "final")[0]["sensors"] == []


@pytest.mark.parametrize("source", ["baseline", "stations"])
def test_counts_are_calibrated_by_the_baseline_or_by_stationxml(source, watched, damaging, tmp_path):
    (xml := tmp_path / "stations.xml").write_text(STATIONXML)
    kept = dict.fromkeys(SEED_NAMES, COUNT if source == "baseline" else 9 * COUNT)
    options = {"store": (store := tmp_path / "s"), "window": WINDOW, "stations": [xml] * (source == "stations")}
    with (
        serving((counts(damaging, COUNT), T0)) as address,
        watch_command(replace(seeded(), sensitivities=kept), seedlink=address, **options) as wait_until,
    ):
        wait_until(lambda: stored(store, "final"))
    assert_same_event(store, watched)


def test_with_no_calibration_it_does_not_start_unless_a_replay_states_its_units(tmp_path):
    with serving() as address, pytest.raises(afterquake.InputError, match="--stations"):
        afterquake.watch(seeded(), store=tmp_path / "s", seedlink=address)
    assert list(tmp_path.iterdir()) == []
    with serving(form="si") as address, watch_command(seeded(), store=tmp_path / "s", seedlink=address):
        assert shown(tmp_path / "s") == [("Town hall", None)]


def test_counts_where_the_building_file_expects_none_are_a_fault_before_any_earthquake(tmp_path):
    sensors = ", ".join(
        f'{{channel = "{name}", floor = {floor}, direction = "x"}}' for floor, name in enumerate(SEED_NAMES)
    )
    (building := tmp_path / "hall.toml").write_text(f'storeys = 3\nsensors = [{sensors}]\nrecords = {{units = "g"}}')
    with (
        serving((counts(quiet(30), COUNT), T0)) as address,
        watch_command(building, store=(store := tmp_path / "s"), seedlink=address) as wait,
    ):
        wait(lambda: ask(store, "SELECT 1 FROM alerts"))
    assert ("in counts" in afterquake.status(store)[0].reason, health(store)) == (True, "degraded")


@pytest.mark.parametrize("shifts", [(0, 1800, 0), (0, 0, -3600), (0, 0, -45)], ids=["ahead", "back", "a little back"])
def test_a_clock_that_jumps_does_not_lose_the_next_earthquake(shifts, watched, hall_baseline, damaging, tmp_path):
    spans, store = ((0, 150), (150, 210), (210, None)), tmp_path / "s"
    parts = [(between(damaging, *span), T0 + span[0] + shift) for span, shift in zip(spans, shifts, strict=True)]
    with (
        serving(*parts, form="si") as address,
        watch_command(hall_baseline, store=store, seedlink=address, window=WINDOW) as wait,
    ):
        wait(lambda: stored(store, "final"))
    assert_same_event(store, watched, shifts[-1])
    assert shown(store) == [("Town hall", "damaged")]
    assert bool(ask(store, "SELECT 1 FROM faults WHERE kind = 'gap'")) == bool(shifts[-1])


def test_a_channel_that_the_server_lacks_is_named_before_any_earthquake_until_it_is_accepted(hall_baseline, tmp_path):
    record, store = quiet(200), tmp_path / "s"
    record.values[2] = np.nan
    with (
        serving((record, T0), form="si") as address,
        watch_command(hall_baseline, store=store, seedlink=address, window=WINDOW) as wait_until,
    ):
        wait_until(lambda: stored(store) and ask(store, "SELECT 1 FROM alerts"))
        assert (shown(store), health(store)) == ([("Town hall", "inconclusive")], "degraded")
        assert "Nothing comes from 'F2'" in afterquake.status(store)[0].reason
        afterquake.clear(store, "Town hall", "F2 is away for repair")
        assert (afterquake.status(store)[0].faults, health(store)) == ([], "ok")
    assert ask(store, "SELECT kind FROM alerts") == [("channel",), ("clearance",)]


def test_a_rejected_station_is_told_of_once_and_costs_the_others_nothing(hall_baseline, tmp_path):
    baselines, store = [hall_baseline, named(seeded(COUNT), "Unknown")], tmp_path / "s"
    with (
        Webhook() as hook,
        serving((quiet(200), T0), refusing=("STATION HALL",), form="si") as address,
        watch_command(baselines, store=store, seedlink=address, window=WINDOW, alert=hook.url) as wait_until,
    ):
        wait_until(lambda: stored(store) and hook.received)
        assert wait_until.warnings() == []
    assert shown(store) == [("Unknown", "inconclusive"), ("Town hall", "no-damage-found")]
    assert hook.titles() == ["Unknown: data are stale"]
    assert "No server has the station" in hook.received[0]["message"]


def test_a_server_that_refuses_time_windows_is_resumed_by_number(watched, hall_baseline, damaging, tmp_path):
    connections = []

    class Dropping(Handler):
        def _command(self, seconds):
            words = super()._command(seconds)
            return ["NONSENSE"] if words[:1] == ["TIME"] else words

        def send_packets(self, requests):
            connections.append(requests[0].sequence)
            for asked in requests if len(connections) == 1 else ():
                asked.end = T0 + QUIET - 50
            super().send_packets(requests)

    server, store = Server(lambda: packets_of(damaging, T0), 0, FAST, "si"), tmp_path / "s"
    server.RequestHandlerClass = Dropping
    with (
        server.running() as address,
        watch_command(hall_baseline, store=store, seedlink=address, window=WINDOW) as wait,
    ):
        wait(lambda: stored(store, "final"))
    assert_same_event(store, watched)
    assert connections[0] == 0 < connections[1]


def test_a_backlog_sent_station_by_station_loses_no_channel(watched, damaging, tmp_path):
    """The station with two channels falls over 1,000 s behind the two with one."""
    names = ["CE.A..HNE", "CE.B.10.HNE", "CE.B.20.HNE", "CE.C..HNE"]
    record = replace(damaging, values=np.hstack([quiet(2000).values, damaging.values]))
    store, baseline = tmp_path / "s", seeded(COUNT, names)
    with (
        serving((counts(record, COUNT, names), T0 - 2000)) as address,
        watch_command(baseline, store=store, seedlink=address, window=WINDOW) as wait_until,
    ):
        wait_until(lambda: stored(store, "final"))
    assert_same_event(store, watched)
    assert not any(one["sensors"] for one in stored(store))


def test_each_station_may_have_its_own_server_and_its_own_digitiser(watched, hall_baseline, damaging, tmp_path):
    """The second digitiser runs 5 ppm fast, and has been running for long enough to be 0.4 of a sample out."""
    rate, store = damaging.sample_rate, tmp_path / "s"

    def own(rows, fast=0.0, late=0.0):
        values = interpolate(damaging.values[rows], late, 1 - fast, damaging.values.shape[1] - 1)
        for first in range(0, values.shape[1], 50):
            for row, samples in zip(rows, values[:, first : first + 50], strict=True):
                yield Packet(stream_of(f"F{row}"), T0 + (late + first * (1 - fast)) / rate, rate, samples)

    with (
        Server(lambda: own([0, 2]), 0, FAST, "si").running() as first,
        Server(lambda: own([1, 3], 5e-6, 0.4), 0, FAST, "si").running() as second,
        watch_command(hall_baseline, store=store, seedlink=[first, second], window=WINDOW) as wait_until,
    ):
        wait_until(lambda: stored(store, "final"))
    assert_same_event(store, watched)
    drifts = [[drift["peak"] for drift in afterquake.events(one)[0].drifts] for one in (store, watched)]
    assert drifts[0] == pytest.approx(drifts[1], rel=0.02)


def test_stale_data_give_no_all_clear(hall_baseline, tmp_path):
    with (
        serving((quiet(130), T0), form="si") as address,
        watch_command(hall_baseline, store=tmp_path / "s", seedlink=address, window=WINDOW, stale=1) as wait_until,
    ):
        wait_until(lambda: stored(tmp_path / "s") and afterquake.status(tmp_path / "s")[0].data == "stale")
    assert [one["verdict"] for one in stored(tmp_path / "s")] == ["no-damage-found"]
    assert (shown(tmp_path / "s"), health(tmp_path / "s")) == ([("Town hall", "inconclusive")], "degraded")


def test_a_stream_that_was_away_while_its_neighbours_shook_is_not_cleared_by_its_return(tmp_path):
    """They are also served from the hardest shaken down."""
    names = {name: [f"CE.{name}.{floor}0.HNE" for floor in range(4)] for name in "ABC"}
    away = quiet(420)
    away.values[:, 50 * 130 : 50 * 240] = np.nan
    records = {
        "A": between(earthquake(peak=0.4, quiet=190), 40),
        "B": between(earthquake(peak=1.2, quiet=190), 40),
        "C": away,
    }
    baselines, store = [named(seeded(COUNT, names[name]), name) for name in names], tmp_path / "s"
    parts = [(counts(records[name], COUNT, names[name]), T0) for name in names]
    with (
        serving(*parts) as address,
        watch_command(baselines, store=store, seedlink=address, window=WINDOW) as wait_until,
    ):
        wait_until(lambda: len(stored(store, "final")) == 2 and len(list(afterquake.history(store, "C"))) == 2)
        wait_until(lambda: sorted(ask(store, "SELECT building, kind FROM faults")) == [(3, "gap"), (3, "neighbours")])
        assert afterquake.clear_gaps(store, "Perhaps there was none") == ["C"]
    assert shown(store) == [("C", "inconclusive"), ("A", "no-damage-found"), ("B", "no-damage-found")]
    assert "Other buildings were shaken at about 2024-01-01 00:02" in afterquake.status(store)[0].reason
    assert [title[0] for (title,) in ask(store, "SELECT title FROM alerts WHERE kind = 'event'")] == ["B", "A"]


def test_windows_overlap_only_while_a_change_is_suspected(hall_baseline, tmp_path):
    record, store = (
        replace(quiet(1), values=np.hstack([quiet(480).values, quiet(740, 4, {1: 0.45}).values])),
        tmp_path / "s",
    )
    with (
        serving((record, T0), form="si") as address,
        watch_command(hall_baseline, store=store, seedlink=address, window=WINDOW) as wait_until,
    ):
        wait_until(lambda: reached(store, 1140))
    ends = [ended - T0 for (ended,) in ask(store, "SELECT ended FROM assessments")]
    assert ends == [120, 240, 360, 480, *range(600, 781, 20), 900, 1020, 1140]
    assert [one["standing"] for one in stored(store)].index("damaged") == ends.index(780)


def test_obspy_s_easy_client_can_use_a_replay(damaging, tmp_path):
    easy = pytest.importorskip("obspy.clients.seedlink.easyseedlink")
    record, traces = counts(between(damaging, 0, 5), COUNT), []

    def keep(trace):
        traces.append(trace)
        if len(traces) == 5:
            raise StopIteration

    save_miniseed(between(damaging, 0, 5), path := tmp_path / "quake.mseed", COUNT)
    with (
        Process("afterquake", "replay", path, "--port", 0, "--speed", "inf", stderr=PIPE, text=True) as replay,
        replay.running.stderr as log,
    ):
        address = until(lambda: re.search(r"SeedLink at (\S+)\.", log.readline()))[1]
        client = easy.EasySeedLinkClient(address, autoconnect=False)
        client.conn.timeout, client.on_data = 60, keep
        client.connect()
        assert client.get_info("STREAMS").count("seedname") == 4
        client.select_stream("CE", "HALL", "10HNE")
        with pytest.raises(StopIteration):
            client.run()
        client.close()
    assert np.array_equal(np.concatenate([trace.data for trace in traces]), record.values[1])
