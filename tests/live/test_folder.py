"""Watching a folder that a logger drops files into."""

import json
import os
import random
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.errors import InputError
from afterquake.live.stored import skipped
from afterquake.store.contents import json_text
from tests.live.ordeal import ask
from tests.live.rehearsal import Process, save_csv, stored, town_hall, watching
from tests.live.webhook import Webhook, until
from tests.mishaps import between

SETTLE = 0.1


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    return folder


def ambient(seed, damage=None):
    return town_hall()[0].damaged(damage or {}).ambient(200, np.random.default_rng(seed))


def records(store):
    return [one["record"] for one in stored(store)]


def test_each_file_gives_one_assessment_and_a_bad_one_is_recorded(hall_baseline, damaging, inbox):
    store = inbox / "store.db"
    save_csv(ambient(1), inbox / "before.csv")
    (inbox / "=broken.csv").write_bytes(b"\x00\x01" * 500)
    save_csv(ambient(2), inbox / "copying.csv.part")
    with Webhook() as hook:
        with watching(hall_baseline, store=store, folder=inbox, settle=SETTLE, alerts=hook.url) as wait_until:
            wait_until(lambda: records(store) and skipped(store))
            (inbox / "2024").mkdir()
            save_csv(damaging, inbox / "2024" / "quake.csv")
            wait_until(lambda: len(hook.received) == 2)
        os.utime(inbox / "2024" / "quake.csv")
        (inbox / "before.csv").rename(inbox / "renamed.csv")
        with watching(hall_baseline, store=store, folder=inbox, settle=SETTLE, alerts=hook.url) as wait_until:
            (inbox / "copying.csv.part").rename(inbox / "after.csv")
            wait_until(lambda: ask(store, "SELECT count(*) FROM files") == [(5,)])
    assert [(one["record"], one["verdict"], one["standing"]) for one in stored(store)] == [
        ("before.csv", "no-damage-found", None), ("after.csv", "no-damage-found", "damaged"),
        ("quake.csv", "damaged", "damaged"),
    ]  # fmt: skip
    assert sorted(hook.titles()) == ["Town hall: a file could not be read", "Town hall: earthquake, damaged"]
    assert [file.name for file in skipped(store)] == ["=broken.csv"]
    assert afterquake.events(store)[0].change["storeys"][0]["own"] == pytest.approx(0.3, abs=0.06)
    batch = afterquake.assess(hall_baseline, inbox / "2024" / "quake.csv").to_dict()
    assert {name: stored(store)[2][name] for name in batch} == json.loads(json_text(batch))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a file is open")
def test_a_file_waits_while_its_writer_has_it_open(hall_baseline, inbox, tmp_path):
    store, text = tmp_path / "s", save_csv(ambient(1), tmp_path / "whole.csv").read_text()
    with watching(hall_baseline, store=store, folder=inbox, settle=SETTLE) as wait_until:
        with (inbox / "slow.csv").open("w") as writer:
            print(text[: len(text) // 2], end="", file=writer, flush=True)
            save_csv(ambient(2), inbox / "other.csv")
            wait_until(lambda: records(store))
            assert records(store) == ["other.csv"]
            writer.write(text[len(text) // 2 :])
        wait_until(lambda: len(records(store)) == 2)
    assert [one["end"] for one in stored(store)] == [200, 200]


def test_a_file_that_grows_after_it_was_taken_keeps_one_assessment_and_one_event(
    hall_baseline, damaging, inbox, tmp_path
):
    store, lines = tmp_path / "s", save_csv(damaging, tmp_path / "whole.csv").read_text().splitlines(keepends=True)
    with watching(hall_baseline, store=store, folder=inbox, settle=SETTLE) as wait_until:
        (inbox / "quake.csv").write_text("".join(lines[:15501]))
        wait_until(lambda: records(store))
        with (inbox / "quake.csv").open("a") as writer:
            writer.writelines(lines[15501:])
        wait_until(lambda: stored(store)[-1]["end"] == damaging.duration)
    assert records(store) == ["quake.csv"]
    assert [event.verdict for event in afterquake.events(store)] == ["damaged"]


def test_files_of_one_channel_each_are_one_record(hall_baseline, inbox, tmp_path):
    record, store = ambient(1, {2: 0.4}), tmp_path / "s"
    for row, channel in enumerate(record.channels):
        save_csv(replace(record, channels=(channel,), values=record.values[[row]]), inbox / f"{channel.name}.csv")
    with watching(hall_baseline, store=store, folder=inbox, settle=SETTLE) as wait_until:
        wait_until(lambda: ask(store, "SELECT count(*) FROM files") == [(4,)])
    assert [(one["standing"], one["sensors"]) for one in stored(store)] == [("damaged", [])]


def test_several_buildings_have_subfolders_and_kills_repeat_no_file(hall_baseline, inbox, tmp_path):
    store, draw = tmp_path / "store.db", random.Random(0)
    for name, stem in (("../North", "north"), ("South", "s")):
        renamed = replace(hall_baseline, building=replace(hall_baseline.building, name=name))
        afterquake.save_baseline(renamed, tmp_path / f"{stem}.aq")
    text = save_csv(between(ambient(1), 0, 100), tmp_path / "one.csv").read_text()
    names = [f"{folder}/{number:02}.csv" for folder in ("north", "South") for number in range(12)]
    for name in names:
        (inbox / name).parent.mkdir(exist_ok=True)
        (inbox / name).write_text(text + "\n" * int(name[-6:-4]))  # a mere copy would add nothing
    options = ("--folder", inbox, "--store", store, "--settle", 0)
    with Process("afterquake", "watch", *tmp_path.glob("*.aq"), *options, stderr=subprocess.DEVNULL) as watcher:
        for count in (1, 8):
            until(lambda count=count: len(records(store)) >= count)
            time.sleep(draw.uniform(0, 0.02))
            watcher.restart()
        until(lambda: ask(store, "SELECT count(*) FROM files") == [(24,)])
        watcher.running.terminate()
        watcher.running.wait()
    assert sorted((one["building"], one["record"]) for one in stored(store)) == [
        (building, f"{number:02}.csv") for building in ("../North", "South") for number in range(12)
    ]
    assert sorted(path.name for path in inbox.iterdir()) == ["South", "north"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "one source"),
        ({"folder": "absent"}, "no such folder"),
        ({"seedlink": "127.0.0.1:port"}, "not a SeedLink address"),
        ({"folder": ".", "step": 0}, "--step cannot be 0"),
        ({"folder": ".", "stale": float("nan")}, "--stale cannot be nan"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_a_store_is_made(hall_baseline, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        afterquake.watch(hall_baseline, store=tmp_path / "s", **settings)
    assert list(tmp_path.iterdir()) == []


def test_two_baselines_of_one_building_are_refused(hall_baseline, tmp_path):
    with pytest.raises(InputError, match="its own name"):
        afterquake.watch([hall_baseline] * 2, store=tmp_path / "s", folder=tmp_path)
