"""Times from which a stream sent nothing, and loggers that lose their date."""

import os
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain

import numpy as np
import pytest

import afterquake
from afterquake.core.shaking import FloorAcceleration
from afterquake.live import faults
from afterquake.live.gaps import HARMLESS_SECONDS, note_gap
from afterquake.live.latency import Latency
from afterquake.live.ledger import Ledger, Quake
from afterquake.live.neighbours import Neighbours
from afterquake.live.packets import packets_of
from afterquake.live.seedlink_server import Handler, Server
from afterquake.store.database import Store
from tests.live.command import watch_command
from tests.live.ordeal import ask
from tests.live.rehearsal import (
    START,
    T0,
    WINDOW,
    counts,
    earthquake,
    enter,
    health,
    named,
    reached,
    save_miniseed,
    seeded,
    shown,
    stored,
)  # fmt: skip
from tests.live.test_policy import BUILDING, MILD, Hall, dropped
from tests.live.test_stream_faults import COUNT, FAST, quiet, serving
from tests.live.webhook import Webhook
from tests.mishaps import between, gapped

CLEAR = "no-damage-found"
RESET = datetime(2000, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("back", [170, 300])
def test_an_earthquake_that_falls_wholly_in_a_gap_is_not_cleared_by_sound_windows(back, hall_baseline, tmp_path):
    """The power fails a second before the shaking, which passes the drift limit and leaves the stiffness as it was."""
    whole, store = between(earthquake(peak=14.0, quiet=500), 370), tmp_path / "s"
    assert afterquake.assess(hall_baseline, whole).verdict != CLEAR
    with Webhook() as hook, serving((gapped(whole, 129, back), T0), form="si") as address:
        options = {"store": store, "seedlink": address, "window": WINDOW, "alert": hook.url}
        with watch_command(hall_baseline, ["gap"], **options) as wait_until:
            wait_until(lambda: reached(store, 540) and hook.received)
        with watch_command(hall_baseline, ["gap"], **options):
            assert (stored(store)[-1]["verdict"], afterquake.events(store)) == (CLEAR, [])
            assert (shown(store), health(store)) == ([("Town hall", "inconclusive")], "degraded")
            assert "from 2024-01-01 00:02:09 UTC" in afterquake.status(store)[0].reason
            afterquake.clear(store, "Town hall", "Inspected")
            assert afterquake.status(store)[0].faults == []
    assert [title for title in hook.titles() if "cleared" not in title] == ["Town hall: some of its data are lost"]


def test_a_lost_link_that_the_server_makes_good_and_a_brief_gap_need_no_clearance(hall_baseline, tmp_path):
    record, store, asked = gapped(quiet(400), 50, 50 + HARMLESS_SECONDS), tmp_path / "s", []

    class Dropping(Handler):
        def send_packets(self, requests):
            asked.append(requests[0].begin)
            for request in requests if len(asked) == 1 else ():
                request.end = T0 + 150
            super().send_packets(requests)

    server = Server(lambda: packets_of(record, T0), 0, FAST, "si")
    server.RequestHandlerClass = Dropping
    with (
        server.running() as address,
        watch_command(hall_baseline, store=store, seedlink=address, window=WINDOW) as wait,
    ):
        wait(lambda: reached(store, 360) and health(store) == "ok")
    assert (shown(store), len(asked), ask(store, "SELECT * FROM alerts")) == ([("Town hall", CLEAR)], 2, [])


def test_a_watcher_that_was_stopped_gives_no_all_clear_until_it_has_caught_up(hall_baseline, tmp_path):
    record, store, sent = quiet(740), tmp_path / "s", [130]
    server = Server(lambda: packets_of(between(record, 0, sent[0]), T0), 0, FAST, "si")
    with server.running() as address:
        for sent[0], verdict in ((130, CLEAR), (370, "inconclusive"), (740, CLEAR)):
            with watch_command(hall_baseline, store=store, seedlink=address, window=WINDOW) as wait_until:
                wait_until(lambda: reached(store, sent[0] // WINDOW * WINDOW))
                now = time.time()
                wait_until(lambda now=now: ask(store, "SELECT watched_at FROM heartbeats")[0][0] > now)
                assert shown(store) == [("Town hall", verdict)]
            with Store(store) as opened:  # as if it had first been stopped ten minutes ago
                sql = "UPDATE heartbeats SET heard_at = heard_at - ?1, latency = latency - ?1"
                opened.execute(sql, 600 * (sent[0] == 130))


def test_a_stream_that_is_days_behind_from_its_first_packet_gives_no_all_clear(tmp_path):
    store, start = tmp_path / "s", (time.time() - 2 * 86400) // WINDOW * WINDOW
    with (
        serving((counts(quiet(130), COUNT), start)) as address,
        watch_command(seeded(COUNT), ["waiting"], store=store, seedlink=address, window=WINDOW) as wait_until,
    ):
        wait_until(lambda: stored(store))
        now = time.time()
        wait_until(lambda: ask(store, "SELECT watched_at FROM heartbeats")[0][0] > now)
        assert (stored(store)[0]["verdict"], shown(store)) == (CLEAR, [("Town hall", "inconclusive")])
        wait_until(lambda: ask(store, "SELECT kind FROM alerts") == [("waiting",)])


@pytest.mark.parametrize(("pace", "late_for"), [(10, 387), (2, 3485), (1, 61), (0.5, 4000)])
def test_a_stream_is_catching_up_until_it_has_made_up_its_hour_or_keeps_pace_with_the_clock(pace, late_for):
    latency = Latency(5.0, 120)
    late = [latency.is_late(3605 + second, 3605 + second, pace * second) for second in range(4000)]
    assert sum(late) == pytest.approx(late_for, abs=2)
    assert bool(latency.faults().get("late")) == (pace == 1)


LAGS = {  # the usual latency, the one that it keeps now, whether it is a replay, and the fault's figure
    "a slow link from the first": (None, 630, False, "10 min"),
    "a link that became slow": (5, 630, False, "10 min"),
    "the same, with a fast clock": (-3600, -2970, False, "10 min"),
    "the same, with a wrong date": (8.64e7, 8.64e7 + 630, False, "1000 days 10 min"),
    "a little late": (5, 100, False, None),
    "a day and more": (None, 90_000, False, "1 day 1 h"),
    "a wrong date": (None, 8.64e7, False, "1000 days"),
    "a replay": (None, 630, True, None),
    "the watcher's clock put right": (-3600, 5, False, None),
}


@pytest.mark.parametrize("case", LAGS)
def test_a_standing_lag_is_a_fault_until_it_is_made_good(case):
    usual, kept, is_replay, figure = LAGS[case]
    latency = Latency(usual, 120, is_replay)
    late = [latency.is_late(now, now, now - kept) for now in range(200)]
    reason = latency.faults()["late"]
    assert (late[-1], reason and reason.split(" late")[0]) == (False, figure and f"Its data keep coming over {figure}")
    latency.is_late(900, 900, 900 - min(usual or 5, 5))
    assert latency.faults() == {"late": None}


@pytest.mark.parametrize(
    ("options", "others_away", "verdict"),
    [({"neighbours": True}, "", CLEAR), ({"neighbours": True}, "B", "inconclusive"), ({}, "", "inconclusive")],
    ids=["two recorded", "only one did", "they may be far apart"],
)
def test_two_neighbours_that_recorded_no_earthquake_vouch_for_a_gap(options, others_away, verdict, tmp_path):
    names, store = {name: [f"CE.{name}.{floor}0.HNE" for floor in range(4)] for name in "ABC"}, tmp_path / "s"
    records = {name: gapped(quiet(370), 130, 180) if name in f"C{others_away}" else quiet(370) for name in names}
    baselines = [named(seeded(COUNT, names[name]), name) for name in names]
    with (
        serving(*((counts(records[name], COUNT, names[name]), T0) for name in names)) as address,
        watch_command(baselines, store=store, seedlink=address, window=WINDOW, **options) as wait_until,
    ):
        wait_until(lambda: len(stored(store)) == 9 and not ask(store, "SELECT 1 FROM faults WHERE kind != 'gap'"))
        wait_until(lambda: ask(store, "SELECT min(heard_through) FROM heartbeats")[0][0] > T0 + 300)
    assert afterquake.status(store, "C")[0].verdict == verdict


@pytest.mark.parametrize(
    ("in_one_town", "peak", "doubted"), [(True, 2.0, True), (True, 0.5, False), (False, 2.0, False)]
)
def test_a_stream_that_felt_nothing_of_its_town_s_earthquake_is_doubted(in_one_town, peak, doubted, tmp_path):
    """Nothing else tells of dead sensors, if they show only noise in quiet."""
    path, now = enter(tmp_path / "s", *(replace(BUILDING, name=name) for name in "ABC")), time.time() + 1
    with Store(path) as store, store.transaction():
        store.execute("UPDATE buildings SET position = '{}'")
        store.execute("UPDATE heartbeats SET heard_through = ?", now + 300)
        for number in (1, 2):
            shaking = replace(MILD, accelerations=(FloorAcceleration(1, "x", peak),))
            Ledger(store, number, "learnt").note_shaking(Quake("q", now, now), shaking)
        assert [bool(one) for one in Neighbours(store, in_one_town).faults().values()] == [False, False, doubted]


def test_an_outage_of_many_has_one_alert_and_one_clearance_that_lifts_nothing_else(tmp_path, cli, monkeypatch):
    hall, now = Hall(tmp_path / "store.db"), time.time()
    enter(hall.path, BUILDING, *(replace(BUILDING, name=name) for name in "ABCDEFG"))
    hall.note(dropped(1, 0.3, 1.5))
    monkeypatch.setattr(time, "time", lambda: now)
    with Store(hall.path) as store, store.transaction():
        for number in range(1, 9):
            note_gap(store, number, 100 + number, 900)
            now += 2
        for _ in range(60):
            faults.alert_of_faults(store)
            now += 1
        faults.reconcile(store, {(2, "neighbours"): "Others were shaken."})
    assert ask(hall.path, "SELECT title FROM alerts WHERE kind = 'gap'") == [
        ("8 buildings: some of its data are lost",)
    ]
    assert cli("clear", hall.path, "--note", "None was reported").returncode == 2
    assert "cleared: 8." in cli("clear", hall.path, "--gaps", "--note", "None was reported", "--by", "Ana").stdout
    assert ask(hall.path, "SELECT building, kind FROM faults WHERE NOT cleared") == [(2, "neighbours")]
    assert ask(hall.path, "SELECT count(*) FROM gaps WHERE vouched LIKE '% by Ana: None was reported'") == [(8,)]
    assert shown(hall.path)[0] == ("Hall", "damaged")


JUMPS = {
    "ahead for a minute": ([(100, 1900), (1960, 160)], False),
    "reset until it finds the time": ([(100, -1e8), (120 - 1e8, 222)], False),
    "reset by a power cut": ([(100, -1e8), (120 - 1e8, 820)], True),
    "reset for good": ([(100, -1e8)], True),
    "sent late, after newer data": ([(100, 700), (800, 100), (700, 800)], False),
    "an hour lost, and set back by as much next day": ([(100, 3700), (90000, 86400)], True),
}


@pytest.mark.parametrize("case", JUMPS)
def test_jumps_of_a_clock_stand_unless_they_add_up_to_nothing(case, tmp_path):
    (jumps, stands), hall = JUMPS[case], Hall(tmp_path / "store.db")
    hall.note(dropped(1))
    with Store(hall.path) as store, store.transaction():
        for began, ended in jumps:
            note_gap(store, 1, T0 + began, T0 + ended)
    assert shown(hall.path) == [("Hall", "inconclusive" if stands else CLEAR)]


def test_a_reset_date_is_not_lost_to_the_time_window_of_a_resumed_stream(hall_baseline, damaging, tmp_path):
    """A server leaves out whatever is dated before the time that was asked for, for as long as the connection lasts."""
    parts, store = [(quiet(130), T0)], tmp_path / "s"
    server = Server(lambda: chain.from_iterable(packets_of(*part) for part in parts), 0, FAST, "si")
    with server.running() as address:
        options = {"store": store, "seedlink": address, "window": WINDOW}
        with watch_command(hall_baseline, **options) as wait_until:
            wait_until(lambda: reached(store, 120))
        parts += [(quiet(10), T0 + 130), (between(damaging, 180), RESET.timestamp())]
        with watch_command(hall_baseline, idle=1, **options) as wait_until:
            wait_until(lambda: stored(store, "final"))
    (status,) = afterquake.status(store)
    assert (status.standing, "Its clock went back" in status.faults[0]) == ("damaged", True)


@pytest.mark.parametrize("back", [100, 1e8])
def test_a_clock_set_back_in_a_backlog_does_not_cover_the_earthquake_before_it(back, hall_baseline, damaging, tmp_path):
    parts, store = [(between(damaging, 200, 320), T0), (quiet(300), T0 + 120 - back)], tmp_path / "s"
    with (
        serving(*parts, form="si") as address,
        watch_command(hall_baseline, store=store, seedlink=address, window=WINDOW) as wait_until,
    ):
        wait_until(lambda: stored(store, "sliding"))
    (event,) = afterquake.events(store)
    assert event.peak_acceleration == pytest.approx(abs(damaging.values).max(), rel=0.05)
    assert shown(store) != [("Town hall", CLEAR)]


def test_files_from_a_logger_that_lost_its_date_are_not_settled_by_an_earlier_clearance(damaging, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    store, record = tmp_path / "store.db", between(damaging, 200)
    dates = {
        START: "damaged",
        RESET: "damaged",
        RESET + timedelta(seconds=1): "damaged",  # another earthquake, for all its date
        datetime(2010, 1, 1, tzinfo=UTC): "damaged",
        datetime.now(UTC) - timedelta(30): "inconclusive",  # it may as well be a file that came late
    }
    with watch_command(seeded(COUNT), store=store, folder=inbox, settle=0.1) as wait_until:
        for count, (date, verdict) in enumerate(dates.items(), 1):
            save_miniseed(replace(record, time=date, values=np.roll(record.values, count)), part := inbox / ".a", COUNT)
            os.utime(part, (date.timestamp(), date.timestamp()))
            part.rename(inbox / f"{count}.mseed")
            wait_until(lambda count=count: len(stored(store)) == count)
            assert (shown(store), len(afterquake.events(store))) == ([("Town hall", verdict)], count)
            afterquake.clear(store, "Town hall", "Inspected")
        wait_until(lambda: health(store) == "ok")
