"""What is due from a folder and is not judged: no all-clear, a degraded /health, and one alert."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

import afterquake
from tests.live.command import watch_command
from tests.live.ordeal import ask
from tests.live.rehearsal import (
    START,
    earthquake,
    health,
    named,
    save_csv,
    save_miniseed,
    seeded,
    shown,
    stored,
    town_hall,
)  # fmt: skip
from tests.live.webhook import Webhook

CLEAR = "no-damage-found"


def quiet(seed=1):
    return town_hall()[0].ambient(200, np.random.default_rng(seed))


@contextmanager
def board(folder, baseline, names, **settings):
    """Each building has had a quiet file, and shows an all-clear."""
    inbox, store = folder / "inbox", folder / "store.db"
    for name in names:
        (own := inbox / name if len(names) > 1 else inbox).mkdir(parents=True)
        save_csv(quiet(), own / "quiet.csv")
    baselines = [named(baseline, name) for name in names]
    with (
        Webhook() as hook,
        watch_command(baselines, store=store, folder=inbox, settle=0.1, alert=hook.url, **settings) as wait_until,
    ):
        wait_until(lambda: len(stored(store)) == len(names) and health(store) == "ok")
        yield inbox, store, hook, wait_until


def truncated(path):
    path.write_bytes(b"time (s),F0 (m/s2)\n" + bytes(range(256)) * 9)


MISHAPS = {
    "a file could not be read": lambda folder: truncated(folder / "quake.csv"),
    "verdict is now inconclusive": lambda folder: save_csv(
        replace(quiet(), values=0 * quiet().values), folder / "0.csv"
    ),
    "data are stale": shutil.rmtree,
}


@pytest.mark.parametrize("title", MISHAPS)
def test_an_unreadable_file_a_flat_record_and_a_deleted_folder_are_not_silent(title, hall_baseline, tmp_path):
    with board(tmp_path, hall_baseline, "AB") as (inbox, store, hook, wait_until):
        (inbox / "B" / "README.md").write_text("Notes are due no verdict.")
        MISHAPS[title](inbox / "B")
        wait_until(lambda: hook.received)
        assert (shown(store), health(store)) == ([("B", "inconclusive"), ("A", CLEAR)], "degraded")
        (inbox / "B").mkdir(exist_ok=True)
        save_csv(quiet(2), inbox / "B" / "later.csv")
        wait_until(lambda: "later.csv" in [one["record"] for one in stored(store)])
        if title != "data are stale":  # a quiet file says nothing of the one that was lost
            assert shown(store)[0] == ("B", "inconclusive")
            afterquake.clear(store, "B", "Looked at the logger")
            save_csv(quiet(3), inbox / "B" / "last.csv")
        wait_until(lambda: shown(store) == [("A", CLEAR), ("B", CLEAR)] and health(store) == "ok")
    assert [one for one in hook.titles() if one != "B: cleared"] == [f"B: {title}"]


def test_a_sound_copy_mends_an_unreadable_earthquake(hall_baseline, damaging, tmp_path):
    with board(tmp_path, hall_baseline, "A") as (inbox, store, hook, wait_until):
        truncated(inbox / "quake.csv")
        wait_until(lambda: hook.received)
        assert "quake.csv" in afterquake.status(store)[0].reason
        save_csv(damaging, inbox / "quake.csv")
        wait_until(lambda: shown(store) == [("A", "damaged")] and health(store) == "ok")


@pytest.mark.parametrize("place", ["quake.csv", "Bee/quake.csv"])
def test_a_file_in_the_root_or_a_misspelt_folder_is_named_until_it_is_moved(place, hall_baseline, tmp_path):
    with board(tmp_path, hall_baseline, "AB") as (inbox, store, hook, wait_until):
        (inbox / "Bee").mkdir()
        (inbox / "plan.pdf").write_text("Not a record")
        save_csv(quiet(2), inbox / place)
        wait_until(lambda: hook.received)
        assert (shown(store), health(store)) == ([("A", "inconclusive"), ("B", "inconclusive")], "degraded")
        assert place in hook.received[0]["message"]
        (inbox / place).rename(inbox / "B" / "quake.csv")
        wait_until(lambda: len(stored(store)) == 3 and health(store) == "ok")
    assert hook.titles() == ["2 buildings: a file is in no building's folder"]


def test_accepting_a_stray_file_does_not_accept_the_next_of_its_name(hall_baseline, damaging, tmp_path):
    with board(tmp_path, hall_baseline, "AB") as (inbox, store, hook, wait_until):
        os.utime(save_csv(quiet(2), inbox / "latest.csv"), (1e9, 1e9))
        wait_until(lambda: hook.received)
        afterquake.clear(store, "A", "It is only a test")
        assert afterquake.status(store, "A")[0].faults == []
        save_csv(damaging, inbox / "latest.csv")
        wait_until(lambda: afterquake.status(store, "A")[0].faults)


def test_a_building_that_sends_nothing_while_its_neighbours_shake_is_named(hall_baseline, tmp_path):
    with board(tmp_path, hall_baseline, "ABC", impatient=["neighbours"]) as (inbox, store, hook, wait_until):
        for name in "AB":
            save_csv(earthquake(quiet=130), inbox / name / "quake.csv")
        wait_until(lambda: len(hook.received) == 3)
        assert (shown(store)[0], health(store)) == (("C", "inconclusive"), "degraded")
        assert "C: others were shaken, and it sent nothing" in hook.titles()
        save_csv(earthquake(quiet=130), inbox / "C" / "quake.csv")
        wait_until(lambda: shown(store) == [(name, CLEAR) for name in "ABC"] and health(store) == "ok")


def test_a_renamed_building_keeps_its_verdict_and_one_that_may_be_another_is_doubted(hall_baseline, damaging, tmp_path):
    with board(tmp_path, hall_baseline, "A") as (inbox, store, _, wait_until):
        save_csv(damaging, inbox / "quake.csv")
        wait_until(lambda: shown(store) == [("A", "damaged")])
    (inbox / "quake.csv").unlink()
    with watch_command(named(hall_baseline, "New"), store=store, folder=inbox):
        assert (shown(store), len(afterquake.events(store, "New"))) == ([("New", "damaged")], 1)
    learnt_again = replace(named(hall_baseline, "Newer"), sources=("other",))
    with watch_command(learnt_again, store=store, folder=inbox, settle=0.1) as wait_until:
        wait_until(lambda: len(stored(store)) == 3 and ask(store, "SELECT 1 FROM alerts WHERE kind = 'renamed'"))
    assert shown(store) == [("New", "damaged"), ("Newer", "inconclusive")]
    assert "same sensors as 'New'" in afterquake.status(store)[1].reason


def test_the_command_orders_files_by_their_data_s_time_and_a_copy_adds_nothing(tmp_path):
    """The aftershock comes first, then its main shock, then a file from June, and a weak aftershock."""
    inbox, store, baseline = tmp_path / "inbox", tmp_path / "store.db", seeded(1e-7)
    inbox.mkdir()
    records = {
        "after": (201, earthquake(2, {1: 0.2}, truth=town_hall()[0].damaged({1: 0.25}), quiet=200)),
        "main": (200, earthquake(1, {1: 0.25}, quiet=200)),
        "june": (160, quiet()),
        "weak": (202, earthquake(3, peak=0.2, truth=town_hall()[0].damaged({1: 0.4}), quiet=200)),
    }
    with watch_command(baseline, folder=inbox, store=store, settle=0.2) as wait_until:
        for count, (name, (day, record)) in enumerate(records.items(), 1):
            save_miniseed(replace(record, time=START + timedelta(day)), inbox / f"{name}.mseed", 1e-7)
            wait_until(lambda count=count: len(stored(store)) == count)
        shutil.copy(inbox / "main.mseed", inbox / "main (copy).mseed")
        wait_until(lambda: ask(store, "SELECT count(*) FROM files") == [(5,)])
    assert [one["record"] for one in stored(store)] == ["june.mseed", "main.mseed", "after.mseed", "weak.mseed"]
    assert afterquake.status(store)[0].loss == pytest.approx(0.4, abs=0.05)
    assert afterquake.status(store)[0].reason == afterquake.events(store)[1].reason
    save_miniseed(replace(earthquake(4, quiet=200), time=START + timedelta(300)), inbox / "repaired.mseed", 1e-7)
    with watch_command(replace(baseline, sources=("other",)), folder=inbox, store=store, settle=0.2) as wait_until:
        wait_until(lambda: len(stored(store)) == 5)
    *shares, across_baselines = [event.change["storeys"][0]["own"] for event in afterquake.events(store)]
    assert (shares, across_baselines) == (pytest.approx([0.25, 0.2, 0], abs=0.06), None)


def test_the_hardest_shaken_building_s_file_is_taken_first(hall_baseline, tmp_path):
    peaks = {"A": 0.2, "B": 2.0, "C": 0.7}
    for name, peak in peaks.items():
        (tmp_path / name).mkdir()
        save_csv(earthquake(peak=peak, quiet=30), tmp_path / name / "quake.csv")
    baselines, store = [named(hall_baseline, name) for name in peaks], tmp_path / "store.db"
    with watch_command(baselines, store=store, folder=tmp_path, settle=0) as wait_until:
        wait_until(lambda: len(stored(store)) == 3)
    assert [one["building"] for one in sorted(stored(store), key=lambda one: one["id"])] == ["B", "C", "A"]
