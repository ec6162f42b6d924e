"""Dropped files that have holes or wrong dates."""

import os
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import httpx
import pytest

import afterquake
from afterquake.live import shard
from afterquake.web.serving import dashboard
from tests.live.ordeal import ask
from tests.live.rehearsal import START, earthquake, health, save_csv, save_miniseed, seeded, stored, watching
from tests.live.test_monitor import with_noise
from tests.live.test_stream_faults import COUNT, quiet
from tests.mishaps import between, gapped

CLEAR = "no-damage-found"


@pytest.fixture(autouse=True)
def quick_beats(monkeypatch):
    monkeypatch.setattr(shard, "BEAT_SECONDS", 0.05)


def on(day, record):
    return replace(record, time=START + timedelta(day))


@contextmanager
def dropping(folder, baseline=None):
    """Gives a function that drops a record, and returns what the building then shows."""
    (inbox := folder / "inbox").mkdir(exist_ok=True)
    store = folder / "s"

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


@pytest.mark.parametrize(("written", "verdict"), [(-60, CLEAR), (60, "inconclusive")])
def test_files_that_wait_together_came_in_the_order_of_their_writing(written, verdict, doubtful, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    for day, record, seconds in ((100, doubtful, written), (200, quiet(200), 0)):
        save_miniseed(on(day, record), path := inbox / f"{day}.mseed", COUNT)
        os.utime(path, (time.time() - 600 + seconds,) * 2)
    with dropping(tmp_path):
        assert afterquake.status(tmp_path / "s")[0].verdict == verdict


HOLES = {
    "empty": (lambda record: gapped(record, 129, 300), True),
    "filled with zeros": (lambda record: gapped(record, 129, 300, "zeros"), True),
    "but for noise": (lambda record: gapped(with_noise(record, [3], 129, 300), 129, 300, rows=[0, 1, 2]), True),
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
        assert (status.verdict, "No usable data came for 2.9 min" in status.reason) == (
            ("inconclusive", True) if hides else (CLEAR, False)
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
