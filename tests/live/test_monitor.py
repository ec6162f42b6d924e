"""One building's stream, with no server and no wall clock."""

import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.baseline import building_of
from afterquake.live.buffer import Samples
from afterquake.live.calibration import Calibration
from afterquake.live.faults import reconcile
from afterquake.live.monitor import Monitor
from afterquake.live.seedlink_client import Session
from afterquake.live.settings import Settings
from afterquake.live.site import Site
from afterquake.live.subjects import Subject, digest_of
from afterquake.store.database import Store
from tests.live.ordeal import ask
from tests.live.rehearsal import QUIET, T0, earthquake, enter, health, stored


@contextmanager
def monitoring(baseline, path):
    building = building_of(baseline)
    with Store(enter(path, building, digest=digest_of(baseline))) as store:
        site = Site(Subject(baseline, building, None, Calibration(building, {}, {})), store)
        yield Monitor(site, Settings(path, seedlink=("server",)))


def send(monitor, session, record, seconds, listened, shift=0):
    """`listened` gives the watcher's clock at each second of the record."""
    for second in seconds:
        for channel, row in zip(record.channels, record.values[:, 50 * second : 50 * second + 50], strict=True):
            start = T0 + second + shift
            if np.isfinite(row).all():
                monitor.add(
                    session, channel.name, Samples(start, start + 1, 50.0, "d", row.tobytes()), listened(second)
                )
        monitor.advance(listened(second))


def finish(monitor):
    queue = monitor.queue
    while queue.urgent:
        queue.measured(monitor.assessor.measure(queue.urgent[0]))
    while queue.jobs:
        queue.work()


def test_old_data_on_a_new_connection_are_a_clock_set_back_only_at_the_pace_of_life(hall_baseline, tmp_path):
    record = earthquake(quiet=700)
    with monitoring(hall_baseline, tmp_path / "s") as monitor:
        send(monitor, Session(None, "si"), record, range(600), float)
        finish(monitor)
        for reconnected in (700, 800):
            send(monitor, Session(None, "si"), record, range(600), lambda second, at=reconnected: at + second / 100)
        assert monitor.schedule.origin == T0
        send(monitor, Session(None, "si"), record, range(660, 780), lambda second: 300 + second, shift=-3600)
        finish(monitor)
    assert ask(tmp_path / "s", "SELECT era FROM buildings") == [(1,)]
    assert [event.onset.timestamp() for event in afterquake.events(tmp_path / "s")] == [pytest.approx(T0 - 2900, abs=1)]


@pytest.mark.parametrize(("late", "interims"), [(0, 4), (100, 1)])
def test_overdue_looks_at_an_earthquake_give_way_but_not_its_first(
    hall_baseline, tmp_path, monkeypatch, late, interims
):
    record, now = earthquake(quiet=400), time.time()
    with monitoring(hall_baseline, tmp_path / "s") as monitor:
        monkeypatch.setattr(time, "time", lambda: now)
        send(monitor, Session(None, "si"), record, range(300, 820), float)
        now += late
        finish(monitor)
    assert [one["kind"] for one in stored(tmp_path / "s") if one["event"]] == ["interim"] * interims + ["final"]


def test_a_backlog_that_is_read_at_once_loses_nothing_to_a_clock_set_back(hall_baseline, tmp_path, monkeypatch):
    session, record = Session(None, "si"), earthquake(quiet=100)
    with monitoring(hall_baseline, tmp_path / "s") as monitor:
        monkeypatch.setattr(monitor, "advance", lambda _: None)
        send(monitor, session, record, range(170), float)
        send(monitor, session, record, range(90), float, shift=80)
        finish(monitor)
    assert [event.onset.timestamp() for event in afterquake.events(tmp_path / "s")] == [pytest.approx(T0 + 100, abs=2)]


def test_shaking_and_a_long_gap_each_withhold_the_all_clear_until_they_are_judged(hall_baseline, damaging, tmp_path):
    def faults():
        return [kind for kind, reason in monitor.faults(frozenset(), 0).items() if reason]

    session, quiet = Session(None, "si"), earthquake(quiet=400)
    with monitoring(hall_baseline, tmp_path / "s") as monitor:
        send(monitor, session, quiet, range(320), float)
        finish(monitor)
        assert faults() == []
        send(monitor, session, damaging, range(100), float, shift=1000)
        finish(monitor)
        assert (faults(), np.ptp(ask(tmp_path / "s", "SELECT began, ended FROM gaps"))) == (["resumed"], 680)
        send(monitor, session, damaging, range(100, QUIET + 10), float, shift=1000)
        assert faults() == ["waiting", "resumed"]


@pytest.mark.parametrize(("days", "words"), [(0, ""), (2, "2 days "), (400, "400 days ")])
def test_a_stream_that_stays_late_is_a_fault_until_it_is_accepted(days, words, hall_baseline, tmp_path, monkeypatch):
    """From its first packet. When it falls further behind, however little beside its days, the fault returns."""
    record, store, now = earthquake(quiet=900), tmp_path / "s", [T0 + days * 86400]
    monkeypatch.setattr(time, "time", lambda: now[0])

    def watch(first, last, lag):
        session = Session(None, None)
        with monitoring(hall_baseline, store) as monitor:
            for second in range(first, last, 10):
                now[0] = T0 + second + 10 + lag + days * 86400
                send(monitor, session, record, range(second, second + 10), float)
                finish(monitor)
                with monitor.site.store.transaction():
                    reconcile(monitor.site.store, monitor.site.beat(now[0], monitor.faults(frozenset(), second)))
        return afterquake.status(store)[0]

    hall_baseline = replace(hall_baseline, building=replace(hall_baseline.building, units="m/s2"))
    assert watch(0, 320, 0).verdict == ("inconclusive" if days else "no-damage-found")
    status = watch(20, 480, 650)
    assert (status.verdict, health(store)) == ("inconclusive", "degraded")
    assert f"over {words}10 min late" in status.reason
    afterquake.clear(store, "Town hall", "Its clock is slow")
    status = watch(180, 640, 650)
    assert (status.verdict, status.verdict_since.timestamp()) == ("no-damage-found", T0 + 600)
    assert f"over {words}30 min late" in watch(340, 800, 1850).reason
