import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import httpx
import numpy as np
import pytest

from afterquake.core.assessment import Assessment
from afterquake.core.record import Channel, Record
from afterquake.errors import InputError
from afterquake.live import standing
from afterquake.live.schedule import Schedule
from afterquake.live.stored import clear, events, history, skipped, status
from afterquake.store import queries
from afterquake.store.contents import described, pack_record, unpack_record
from afterquake.store.database import CannotWrite, Store, locked, owning
from afterquake.store.schema import VERSION
from afterquake.web.serving import dashboard
from tests.live.command import watch_command
from tests.live.ordeal import ask
from tests.live.rehearsal import ROOT, named, save_csv, town_hall


def new_store(path):
    with owning(path):
        return path


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


SPOILERS = {
    "not an Afterquake store": lambda path: path.write_text("time,F1\n" + "0.0,0.1\n" * 500),
    "is not an Afterquake": lambda path: run_sql(path, "CREATE TABLE buildings (name)"),
    "Upgrade": lambda path: run_sql(new_store(path), f"PRAGMA user_version = {VERSION + 1}"),
    "damaged": lambda path: path.write_bytes(new_store(path).read_bytes()[:5000]),
}


@pytest.mark.parametrize("cause", SPOILERS)
def test_a_file_that_is_not_today_s_store_is_refused_and_left_as_it_is(tmp_path, cause):
    SPOILERS[cause](path := tmp_path / "a #1?.db")
    before = path.read_bytes()
    for use in (lambda: list(history(path)), lambda: clear(path, "Hall", "note"), lambda: new_store(path)):
        with pytest.raises(InputError, match=cause):
            use()
    assert path.read_bytes() == before


def test_reading_makes_no_store(tmp_path, cli):
    done = cli("history", tmp_path / "absent.db")
    assert (done.returncode, "no such store" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_a_second_watcher_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("afterquake.store.database.LOCK_SECONDS", 0.01)
    with owning(tmp_path / "store.db"), pytest.raises(InputError, match="another watcher"):
        new_store(tmp_path / "store.db")
    new_store(tmp_path / "store.db")


def refusal_to_watch(store, *wrapper):
    building = ROOT / "examples" / "five-storey-frame.toml"
    command = [*wrapper, sys.executable, "-B", "-m", "afterquake", "watch", building, "--store", store]
    done = subprocess.run([*command, "--folder", store.parents[1]], capture_output=True, text=True, timeout=120)
    assert (done.returncode, f"error: {store}" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="limits a process's files")
@pytest.mark.parametrize(("prepare", "cause"), [(Path, "cannot be written"), (new_store, "not full")])
def test_a_watcher_does_not_start_on_a_full_disk(tmp_path, prepare, cause):
    store = prepare(tmp_path / "kept" / "store.db")
    assert cause in refusal_to_watch(store, "prlimit", "--fsize=1")


@pytest.mark.skipif(sys.platform != "linux", reason="takes away root's right to write anywhere")
@pytest.mark.parametrize(
    ("name", "mode", "cause"),
    [("store.db", 0o444, "writable"), ("store.db-lock", 0o444, "writable"), (".", 0, "Permission denied")],
)
def test_a_watcher_does_not_start_on_a_store_that_it_may_not_write(tmp_path, name, mode, cause):
    store = new_store(tmp_path / "kept" / "store.db")
    (store.parent / name).chmod(mode)
    as_a_user = ("setpriv", "--bounding-set", "-dac_override,-dac_read_search") if os.getuid() == 0 else ()
    assert cause in refusal_to_watch(store, *as_a_user)


def test_a_change_that_does_not_fit_leaves_nothing_behind(tmp_path):
    with Store(new_store(tmp_path / "store.db")) as store:
        store.row(f"PRAGMA max_page_count = {store.row('PRAGMA page_count')[0] + 2}")
        with pytest.raises(CannotWrite, match="full"), store.transaction():
            store.insert("attachments", event=1, kind="report", content=b"small")
            store.insert("attachments", event=1, kind="waveforms", content=bytes(10**6))
        assert store.rows("SELECT * FROM attachments") == []


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_waveforms_come_back_exactly(dtype):
    values = np.random.default_rng(0).normal(size=(2, 50)).astype(dtype)
    values[0, 3] = np.nan
    record = Record("é", (Channel("a", "m/s2"), Channel("T")), values, 51.2, datetime(2020, 1, 1, tzinfo=UTC))
    back = unpack_record(pack_record(record))
    assert np.array_equal(back.values, values, equal_nan=True)
    assert (back.name, back.channels, back.sample_rate, back.time) == ("é", record.channels, 51.2, record.time)


def test_a_store_of_schema_1_opens_whole(tmp_path):
    """The fixture is never written again: a later schema must still read it."""
    path = old_store(tmp_path, "store-1.db")
    assert [(one["building"], one["kind"], one["verdict"]) for one in history(path)] == [
        ("Town hall", "sliding", "no-damage-found"),
        *[("Town hall", "interim", "inconclusive")] * 2,
        *[("Town hall", "interim", "damaged")] * 3,
        ("Town hall", "final", "damaged"),
        ("Library", "file", "damaged"),
    ]
    assert [(one.name, one.standing) for one in status(path)] == [("Town hall", "damaged"), ("Library", None)]
    (event,) = events(path)
    assert (event.peak_ground_acceleration, event.change["storeys"][0]["own"]) == pytest.approx((1.4444, 0.2942), 1e-3)
    assert [file.name for file in skipped(path)] == ["broken.csv"]
    with Store(path) as store:
        assert abs(unpack_record(queries.attachment(store, 1, "waveforms")).values[0]).max() == pytest.approx(
            1.444, 0.01
        )
        assert Schedule.restored(store.building("Town hall")["position"]).origin > event.onset.timestamp()
    pages = {"/buildings/1": "29%", "/buildings/2": "Braces replaced", "/api/events/1/report": "Town hall"}
    with dashboard(path, port=0) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as web:
        assert all(text in web.get(page).text for page, text in pages.items())


def old_store(tmp_path, name):
    return Path(shutil.copy(Path(__file__).parents[1] / "fixtures" / name, tmp_path))


@pytest.mark.parametrize("name", ["store-1.db", "store-1-city.db"])
def test_an_upgraded_store_keeps_every_verdict_even_when_they_are_worked_out_again(tmp_path, name):
    path = old_store(tmp_path, name)
    kept = {
        "buildings": "name, standing, standing_reason, current",
        "events": "onset, stage, verdict, reason, latched",
        "assessments": "kind, event, began, ended, verdict, standing",
        "clearances": "building, cleared_at, verdict, note",
        "alerts": "title, body, state",
        "attachments": "*",
        "files": "*",
        "salt": "*",
    }

    def contents():
        return {table: ask(path, f"SELECT {columns} FROM {table} ORDER BY rowid") for table, columns in kept.items()}

    before = contents()
    shown = {name: standing or current for name, standing, _, current in before["buildings"]}
    shown = {name: "inconclusive" if verdict == "no-damage-found" else verdict for name, verdict in shown.items()}
    assert {one.name: one.verdict for one in status(path)} == shown
    assert (ask(path, "PRAGMA user_version"), ask(path, "PRAGMA foreign_key_check")) == ([(VERSION,)], [])
    with Store(path) as store, store.transaction():
        for event in store.rows("SELECT * FROM events"):
            standing.settle_event(store, event)
        for (number,) in store.rows("SELECT id FROM buildings"):
            standing.settle_building(store, number)
    assert contents() == before
    tables = "SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY name"
    assert ask(path, tables) == ask(new_store(tmp_path / "new.db"), tables)


def test_an_upgraded_store_shows_no_all_clear_until_today_s_rules_have_given_one(hall_baseline, tmp_path):
    """At Cut short, a record ended in the shaking, and a quiet file then cleared the building."""
    path, names = old_store(tmp_path, "store-1-city.db"), ("Cut short", "Cleared")
    assert "no-damage-found" not in [one.verdict for one in status(path)]
    with watch_command([named(hall_baseline, name) for name in names], store=path, folder=tmp_path, settle=0) as wait:
        wait(lambda: ask(path, "SELECT 1 FROM alerts WHERE kind = 'remeasured'"))
        assert "since the store was upgraded" in status(path, "Cleared")[0].reason
        for name in names:
            save_csv(town_hall()[0].ambient(200, np.random.default_rng(1)), tmp_path / name / ".new")
            (tmp_path / name / ".new").rename(tmp_path / name / "new.csv")
        wait(lambda: [list(history(path, name))[-1]["record"] for name in names] == ["new.csv"] * 2)
        wait(
            lambda: (
                status(path, "Cleared")[0].verdict == "no-damage-found" and len(status(path, names[0])[0].faults) == 1
            )
        )
        (cut,) = status(path, "Cut short")
        assert (cut.verdict, "before the shaking did" in cut.reason) == ("inconclusive", True)
        clear(path, "Cut short", "Inspected")
        assert status(path, "Cut short")[0].faults == []


def test_an_upgrade_places_members_by_their_names_and_drops_the_azimuth_that_only_stood_in(tmp_path):
    path = old_store(tmp_path, "store-1-city.db")
    with Store(path) as store:
        frame, oblique = (described(store.building(name)["description"]) for name in ("Frame", "Oblique"))
    assert (oblique.x_azimuth, [sensor.angle for sensor in oblique.sensors]) == (None, [0, 0, 0, 10])
    members = {one.name: one for one in Assessment.from_dict(list(history(path, "Frame"))[-1], frame).members}
    assert [(members[name].kind, members[name].storey, members[name].span) for name in ("C2-1", "B2-3")] == [
        ("column", 1, (2, 2)), ("beam", 3, (2, 3)),
    ]  # fmt: skip
    with dashboard(path, port=0) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as web:
        assert all(web.get(f"/buildings/{one.id}").status_code == 200 for one in status(path))


def test_an_upgrade_that_fails_or_meets_an_earlier_watcher_changes_nothing(tmp_path, monkeypatch):
    def dump():
        with closing(sqlite3.connect(path)) as connection:
            return list(connection.iterdump()), connection.execute("PRAGMA user_version").fetchone()

    path = old_store(tmp_path, "store-1.db")
    before = dump()
    monkeypatch.setattr("afterquake.store.database.LOCK_SECONDS", 0.01)
    with locked(path), pytest.raises(InputError, match="Stop its watcher"):
        status(path)
    monkeypatch.setattr("afterquake.store.store_format_1._keep_verdicts", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        status(path)
    assert dump() == before
