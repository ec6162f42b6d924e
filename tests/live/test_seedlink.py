"""Watching a stream, over real sockets on loopback."""

import io
import json
import socket
import subprocess
import sys
import time
from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from pymseed import MS3Record

import afterquake
from afterquake.core.record import Channel
from afterquake.live import jobs, monitor, shard
from afterquake.live.packets import packets_of
from afterquake.live.replaying import replay_server
from afterquake.live.seed_names import stream_of
from afterquake.live.seedlink_server import Server
from afterquake.store.contents import json_text, unpack_record, unpack_text
from tests.live.ordeal import ask, in_peace, in_trouble
from tests.live.rehearsal import (
    QUIET,
    START,
    T0,
    WINDOW,
    Process,
    earthquake,
    essence,
    free_port,
    reached,
    save_csv,
    stored,
    town_hall,
    watching,
)  # fmt: skip
from tests.live.webhook import Webhook, until

FAST = float("inf")


def seconds_of(record, first, last):
    return replace(
        record, values=record.values[:, round(first * record.sample_rate) : round(last * record.sample_rate)]
    )


@pytest.fixture
def _impatient(monkeypatch):
    monkeypatch.setattr(monitor, "STOPPED_SECONDS", -1.5)
    monkeypatch.setattr(shard, "BEAT_SECONDS", 0.1)


def test_live_gives_what_batch_gives_for_the_same_window(watched, hall_baseline, damaging):
    assessments = stored(watched)
    assert {one["kind"] for one in assessments} == {"sliding", "interim", "final"}
    for live in assessments[::-3]:
        began, ended = (datetime.fromisoformat(live[name]) for name in ("began", "ended"))
        window = seconds_of(damaging, (began - START).total_seconds(), (ended - START).total_seconds())
        batch = afterquake.assess(hall_baseline, replace(window, name="live", time=began)).to_dict()
        assert {name: live[name] for name in batch} == json.loads(json_text(batch))


def test_the_event_is_stored_with_its_peaks_change_waveforms_and_report(watched, damaging):
    (event,) = afterquake.events(watched)
    assert (event.verdict, event.stage) == ("damaged", "final")
    assert (event.onset - START).total_seconds() == pytest.approx(QUIET, abs=2)
    assert event.peak_ground_acceleration == pytest.approx(abs(damaging.values[0]).max(), rel=0.02)
    first = event.change["storeys"][0]
    assert (first["own"], first["total"]) == pytest.approx((0.3, 0.3), abs=0.06)
    kept = dict(ask(watched, "SELECT kind, content FROM attachments"))
    waveforms = unpack_record(kept["waveforms"])
    first = (waveforms.time - START).total_seconds()
    assert np.array_equal(waveforms.values, seconds_of(damaging, first, first + waveforms.duration).values)
    assert "Town hall" in unpack_text(kept["report"])
    assert afterquake.status(watched)[0].standing == "damaged"


def test_peaks_and_drifts_are_stored_before_any_verdict_is_worked_out(hall_baseline, tmp_path, monkeypatch):
    seen, assess = [], jobs.examine
    monkeypatch.setattr(jobs, "examine", lambda *call: seen.append(afterquake.events(tmp_path / "s")) or assess(*call))
    with (
        replay_server(earthquake(quiet=20), speed=FAST).running() as address,
        watching(hall_baseline, store=tmp_path / "s", seedlink=address) as wait_until,
    ):
        wait_until(lambda: seen)
    assert [(event.stage, event.verdict, len(event.drifts)) for event in seen[0]] == [("shaking", None, 3)]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_kills_a_restarted_server_disordered_packets_and_a_full_disk_lose_and_repeat_nothing(
    watched, hall_baseline, damaging, tmp_path
):
    with Webhook() as hook:
        store = in_trouble(hall_baseline, damaging, tmp_path, hook, (240, 300, 380), (160,), (200,), speed=80)
    assert essence(stored(store)) == essence(stored(watched))
    assert [(event.onset, event.verdict) for event in afterquake.events(store)] == [
        (event.onset, "damaged") for event in afterquake.events(watched)
    ]
    assert ask(store, "SELECT count(*) FROM alerts WHERE kind = 'event'") == [(1,)]
    assert len({title for title in hook.titles() if "earthquake" in title}) == 1


def test_an_aftershock_shows_its_own_change_and_the_total(hall_baseline, tmp_path):
    first = earthquake(1, {1: 0.25}, quiet=180)
    second = earthquake(2, {1: 0.2}, truth=town_hall()[0].damaged({1: 0.25}), quiet=220)
    both = replace(first, values=np.hstack([first.values, second.values]))
    changes = [event.change["storeys"][0] for event in afterquake.events(in_peace(hall_baseline, both, tmp_path / "s"))]
    assert np.array([[one["own"], one["total"]] for one in changes]) == pytest.approx(
        np.array([[0.25, 0.25], [0.2, 0.4]]), abs=0.06
    )


def test_counts_with_seed_names_are_converted_by_the_building_file(watched, hall_baseline, damaging, tmp_path):
    """As a standard server sends them: Steim-2 counts with an offset, in records of uneven length, written by ObsPy."""
    obspy = pytest.importorskip("obspy")
    names = [f"CE.24386.{floor}0.HNE" for floor in range(4)]
    sensors = tuple(
        replace(sensor, channel=name, scale=1e-7)
        for sensor, name in zip(hall_baseline.building.sensors, names, strict=True)
    )
    building = replace(hall_baseline.building, sensors=sensors, units="g")
    packets = []
    for name, row in zip(names, np.rint(damaging.values / 9.80665e-7).astype(np.int32) + 20000, strict=True):
        header = stream_of(name)._asdict() | {"sampling_rate": damaging.sample_rate, "starttime": T0 + 0.0031}
        obspy.Trace(row, header).write(whole := io.BytesIO(), "MSEED", encoding="STEIM2", reclen=512)
        whole.seek(0)
        while payload := whole.read(512):
            record = MS3Record.parse(payload)
            start, end = record.starttime / 1e9, record.endtime / 1e9
            packets.append(SimpleNamespace(stream=stream_of(name), start=start, end=end, encode=payload.__bytes__))
    with (
        Server(lambda: sorted(packets, key=lambda packet: packet.end), 0, FAST).running() as address,
        watching(building, store=tmp_path / "s", seedlink=address) as wait_until,
    ):
        wait_until(lambda: stored(tmp_path / "s", "final"))
    (event,), (expected,) = afterquake.events(tmp_path / "s"), afterquake.events(watched)
    assert event.peak_drift == pytest.approx(expected.peak_drift, rel=0.02)
    assert event.change["modes"] == [] or event.change["modes"][0]["total"] is None


@pytest.mark.usefixtures("_impatient")
def test_data_that_stop_in_the_earthquake_still_give_an_event_and_one_stale_alert(hall_baseline, tmp_path):
    store, record = tmp_path / "s", seconds_of(earthquake(peak=14.0, quiet=30), 0, 42)
    with Webhook() as hook, replay_server(record, speed=FAST, start="2024-01-01T00:00:00.3").running() as address:
        for _ in range(2):
            with watching(hall_baseline, store=store, seedlink=address, alerts=hook.url, stale=1) as wait_until:
                wait_until(lambda: len(hook.received) >= 2)
                later = time.time() + 1.5
                wait_until(lambda later=later: ask(store, "SELECT watched_at FROM heartbeats")[0][0] > later)
    assert sorted(hook.titles()) == ["Town hall: data are stale", "Town hall: earthquake, inspect so far"]
    assert [(one["kind"], one["time"], one["end"]) for one in stored(store)] == [
        ("cut", "2024-01-01T00:00:00.300000Z", 42)
    ]
    assert (afterquake.status(store)[0].standing, afterquake.status(store)[0].data) == ("inspect", "stale")


def test_a_door_a_dead_channel_an_outage_and_a_wrong_clock_raise_nothing(hall_baseline, tmp_path, monkeypatch):
    monkeypatch.setattr("afterquake.live.buffer.LAG_SECONDS", 1.0)
    record = town_hall()[0].ambient(500, np.random.default_rng(3))
    record.values[:, 3000:3020] += np.random.default_rng(4).normal(0, 0.5, (4, 20))
    record.values[2, 10000:] = np.nan

    def packets():
        yield from packets_of(seconds_of(record, 0, 300), T0)
        yield from packets_of(seconds_of(record, 0, 60), T0 + 1e9 / 2)
        yield from packets_of(seconds_of(record, 300, 500), T0 + 30 * 86400)

    store = tmp_path / "s"
    with (
        Server(packets, 0, FAST, "si").running() as address,
        watching(hall_baseline, store=store, seedlink=address, window=WINDOW, step=20) as wait_until,
    ):
        wait_until(lambda: reached(store, 30 * 86400 + 180))
    assert (afterquake.events(store), afterquake.status(store)[0].standing) == ([], None)
    assert len(stored(store)) == 9 + 4
    assert [(one["channel"], one["problem"]) for one in stored(store)[-1]["sensors"]] == [("F2", "missing")]


def test_the_commands_rehearse_two_buildings_in_two_processes_that_end_with_their_parent(
    hall_baseline, damaging, tmp_path, cli
):
    record, store, port = save_csv(damaging, tmp_path / "quake.csv"), tmp_path / "store.db", free_port()
    for name in "AB":
        afterquake.save_baseline(
            replace(hall_baseline, building=replace(hall_baseline.building, name=name)), tmp_path / name
        )
    options = ("--seedlink", f"127.0.0.1:{port}", "--store", store, "--window", WINDOW, "--step", 60, "--workers", 2)
    with (
        Process("afterquake", "replay", record, "--port", port, "--speed", "inf"),
        Process("afterquake", "watch", tmp_path / "A", tmp_path / "B", *options, stderr=subprocess.DEVNULL) as watcher,
    ):
        until(lambda: len(stored(store, "final")) == 2)
        children = psutil.Process(watcher.running.pid).children()
    assert len(children) == 2
    until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert "was damaged" in cli("clear", store, "A", "--note", "Inspected").stdout
    lines = cli("history", store, "--status", "--json").stdout.splitlines()
    assert [(one["name"], one["standing"]) for one in map(json.loads, lines)] == [("B", "damaged"), ("A", None)]


def test_replay_speaks_the_protocol_and_obspy_reads_its_packets(damaging):
    obspy = pytest.importorskip("obspy")
    record = replace(seconds_of(damaging, 0, 10), channels=tuple(Channel(f"CE.24386..HN{n}") for n in "1234"))
    with (
        replay_server(record, speed=FAST).running() as address,
        socket.create_connection(("127.0.0.1", int(address.split(":")[1]))) as link,
    ):
        link.sendall(b"HELLO\rNONSENSE\rSTATION 24386 CE\rSELECT HN2.D\rTIME 2024,1,1,0,0,2 2024,1,1,0,0,5\rEND\r")
        replies = link.makefile("rb")
        lines = [replies.readline() for _ in range(6)]
        frames = [replies.read(520) for _ in range(3)]
        assert replies.read(3) == b"END"
    assert lines[0].startswith(b"SeedLink v3.1")
    assert lines[2:] == [b"ERROR\r\n", *[b"OK\r\n"] * 3]
    assert [frame[:8] for frame in frames] == [b"SL000009", b"SL00000D", b"SL000011"]
    (trace,) = obspy.read(io.BytesIO(b"".join(frame[8:] for frame in frames)))
    assert (trace.id, trace.stats.starttime.timestamp) == ("CE.24386..HN2", T0 + 2)
    assert np.array_equal(trace.data, record.values[1, 100:250])
