"""Dropped files that have holes or wrong dates."""

import os
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import httpx
import pytest

import afterquake
from afterquake.live import folder, shard
from afterquake.web.serving import dashboard
from tests.live.ordeal import ask
from tests.live.rehearsal import START, earthquake, health, save_csv, save_miniseed, seeded, stored, watching
from tests.live.test_dead_sensors import with_noise
from tests.live.test_stream_faults import COUNT, quiet
from tests.live.webhook import until
from tests.mishaps import between, gapped

CLEAR = "no-damage-found"


@pytest.fixture(autouse=True)
def quick_beats(monkeypatch):
    monkeypatch.setattr(shard, "BEAT_SECONDS", 0.05)


def on(day, record):
    return replace(record, time=START + timedelta(day))


@contextmanager
def dropping(place, baseline=None):
    """Gives a function that drops a record, and returns what the building then shows."""
    (inbox := place / "inbox").mkdir(exist_ok=True)
    store = place / "s"

    def await_files():
        wait_until(lambda: len(stored(store)) == len(list(inbox.iterdir())))
        now = time.time()
        wait_until(lambda: ask(store, "SELECT watched_at FROM heartbeats")[0][0] > now)

    def drop(record):
        count, part = len(list(inbox.iterdir())) + 1, inbox / ".part"
        save_csv(record, part) if baseline else save_miniseed(record, part, COUNT)
        part.rename(inbox / f"{count}.{'csv' if baseline else 'mseed'}")
        await_files()
        return afterquake.status(store)[0]

    with watching(baseline or seeded(COUNT), store=store, folder=inbox, settle=0.05) as wait_until:
        await_files()
        yield drop


@pytest.fixture(scope="module")
def doubtful():
    """A slight earthquake, with too few sensors to judge the stiffness. A later record could settle it."""
    record = earthquake(quiet=100)
    return gapped(record, 0, record.duration, rows=[1, 2])


def test_an_all_clear_does_not_settle_shaking_that_came_after_it_under_an_earlier_date(doubtful, tmp_path):
    with dropping(tmp_path) as drop:
        assert drop(on(200, quiet(200))).verdict == CLEAR
        assert drop(on(90, quiet(8, 4))).verdict == CLEAR  # too short to judge, but it holds nothing
        status = drop(on(100, doubtful))
        assert (status.verdict, status.standing, health(tmp_path / "s")) == ("inconclusive", None, "degraded")
        assert "3.mseed is dated 2024-04-10" in status.reason
        assert drop(on(150, quiet(200, 5))).verdict == "inconclusive"
        assert drop(on(201, quiet(200, 6))).verdict == CLEAR
        assert drop(on(101, doubtful)).faults
        afterquake.clear(tmp_path / "s", "Town hall", "Its date is right")
        assert drop(on(151, quiet(200, 7))).faults == []


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_sound_file_does_not_settle_shaking_that_waited_with_it(names, doubtful, tmp_path):
    """A copy may keep the file times of a wrong clock, so nothing tells which of the two is the newer."""
    (inbox := tmp_path / "inbox").mkdir()
    for name, record in zip(names, (on(100, doubtful), on(200, quiet(200))), strict=True):
        save_miniseed(record, path := inbox / f"{name}.mseed", COUNT)
        os.utime(path, (record.time.timestamp(),) * 2)
    with dropping(tmp_path) as drop:
        assert afterquake.status(tmp_path / "s")[0].verdict == "inconclusive"
        assert drop(on(201, quiet(200, 5))).verdict == CLEAR


HOLES = {
    "empty": (lambda record: gapped(record, 129, 300), True),
    "filled with zeros": (lambda record: gapped(record, 129, 300, "zeros"), True),
    "but for noise": (lambda record: gapped(with_noise(record, [3], 129, 300), 129, 300, rows=[0, 1, 2]), True),
    "all of it noise": (lambda record: with_noise(record, range(4), 129, 300), True),
    "brief": (lambda _: gapped(quiet(400), 100, 115), False),
    "but for a sound roof": (lambda _: gapped(quiet(400), 100, 160, rows=[0, 1, 2]), False),
    "padding at the end": (lambda _: gapped(quiet(400), 340, 400, "zeros"), False),
}


@pytest.mark.parametrize("case", HOLES)
def test_a_hole_in_a_file_is_a_gap(case, hall_baseline, tmp_path):
    (holed, hides), whole = HOLES[case], between(earthquake(peak=14.0, quiet=500), 370)
    with dropping(tmp_path, hall_baseline) as drop:
        drop(holed(whole))
        status = drop(quiet(200, 5))
        assert status.verdict == ("inconclusive" if hides else CLEAR)
        assert ask(tmp_path / "s", "SELECT ended - began FROM gaps WHERE vouched IS NULL") == (
            [(pytest.approx(175, abs=8),)] * hides
        )
        assert afterquake.clear_gaps(tmp_path / "s", "There was no earthquake") == ["Town hall"] * hides
        assert afterquake.status(tmp_path / "s")[0].verdict == CLEAR


@pytest.mark.parametrize("order", [1, -1])
def test_a_whole_copy_fills_a_hole_whichever_comes_first(order, tmp_path):
    whole = on(1, quiet(400))
    with dropping(tmp_path) as drop:
        verdicts = [drop(record).verdict for record in (gapped(whole, 100, 160), whole)[::order]]
    assert (verdicts, ask(tmp_path / "s", "SELECT * FROM gaps")) == (
        ["inconclusive" if order > 0 else CLEAR, CLEAR],
        [],
    )


def test_the_board_claims_no_time_between_files_or_ahead_of_the_clock(tmp_path):
    now, store = datetime.now(UTC), tmp_path / "s"
    with dropping(tmp_path) as drop, dashboard(store, port=0) as url:
        drop(replace(quiet(200), time=now - timedelta(3.5)))
        page = httpx.get(url, trust_env=False).text
        assert ("3 days ago" in page, "Last record came just now" in page, "are coming" in page) == (True, True, False)
        assert drop(replace(quiet(200, 5), time=now + timedelta(0.5))).verdict_since <= datetime.now(UTC)


def test_an_upload_that_has_stopped_withholds_the_all_clear_until_it_ends(tmp_path, monkeypatch):
    with dropping(tmp_path) as drop:
        assert drop(on(1, quiet(200))).verdict == CLEAR
        monkeypatch.setattr(folder, "LONGEST_PAUSE", 0.5)
        for name in ("photo.jpg.part", ".hidden.part", "quake.mseed.part"):
            save_miniseed(on(2, quiet(200, 5)), part := tmp_path / "inbox" / name, COUNT)
        (fault,) = until(lambda: afterquake.status(tmp_path / "s")[0].faults)
        assert fault.startswith("'quake.mseed.part' stopped arriving")
        part.rename(part.with_suffix(""))
        until(lambda: len(stored(tmp_path / "s")) == 2 and health(tmp_path / "s") == "ok")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a file is open")
def test_a_file_that_its_writer_keeps_open_withholds_the_all_clear(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "LONGEST_HOLD", 0.1)
    with dropping(tmp_path) as drop:
        drop(on(1, quiet(200)))
        with (tmp_path / "inbox" / "quake.mseed").open("wb"):
            assert until(lambda: afterquake.status(tmp_path / "s")[0].faults) == ["Files wait to be assessed."]


def test_records_dated_before_the_newest_do_not_keep_it_from_going_stale(tmp_path):
    with dropping(tmp_path) as drop:
        heard = [drop(on(day, quiet(200, day))).heard_at for day in (200, 100, 201)]
    assert heard[0] == heard[1] < heard[2]


def test_a_file_with_only_the_ground_is_judged_and_stands(tmp_path):
    with dropping(tmp_path) as drop:
        assert drop(gapped(on(1, quiet(200)), 0, 200, rows=[1, 2, 3])).standing == "inconclusive"
