"""What an operator does to a store, and what they are told."""

import email
import json
import signal
import subprocess
import sys
from dataclasses import replace
from email.policy import default
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

import afterquake
from afterquake.errors import InputError
from afterquake.store import disks
from afterquake.store.contents import QUIET_BYTES, pack_quiet, unpack_json
from afterquake.store.database import Store, owning
from tests.live.command import watch_command
from tests.live.ordeal import ask
from tests.live.rehearsal import Process, enter, free_port, health, save_csv, shown, stored
from tests.live.test_policy import BUILDING, Hall, dropped
from tests.live.webhook import Webhook, until


def test_a_mail_says_how_bad_where_what_to_do_and_links_to_the_page(hall_baseline, damaging, tmp_path, cli):
    controllers = pytest.importorskip("aiosmtpd.controller")
    mails, store = [], tmp_path / "store.db"

    class Mailbox:
        async def handle_DATA(self, _server, _session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=default))
            return "250 OK"

    baseline = replace(hall_baseline, building=replace(hall_baseline.building, name="Hôtel de ville", system="S1"))
    save_csv(damaging, tmp_path / "quake.csv")
    server = controllers.Controller(Mailbox(), "127.0.0.1", free_port(), server_hostname="localhost", ready_timeout=60)
    url = f"mailto://127.0.0.1:{server.port}?from=watch@example.com&to=duty@example.com&format=text"
    server.start()
    try:
        with Webhook() as hook:
            options = {"settle": 0, "alert": [url, hook.url], "public_url": "https://quake.example/city/"}
            with watch_command(baseline, store=store, folder=tmp_path, **options) as wait_until:
                wait_until(lambda: mails)
                assert cli("clear", store, "Hôtel de ville", "--note", "Braced", "--by", "Ana Ruiz").returncode == 0
                wait_until(lambda: len(mails) == len(hook.received) == 2)
    finally:
        server.stop()
    assert [mail["Subject"] for mail in mails] == ["Hôtel de ville: earthquake, damaged", "Hôtel de ville: cleared"]
    damage, clearance = (mail.get_body().get_content() for mail in mails)
    for words in (
        "Severity: ",
        "Where to look, in storey 1",
        "Next step: Keep",
        "https://quake.example/city/buildings/1",
    ):
        assert words in damage
    assert "by Ana Ruiz: Braced" in clearance
    assert [message["type"] for message in hook.received] == ["failure", "info"]
    assert "cleared by Ana Ruiz, was damaged: Braced" in cli("history", store).stdout
    assert json.loads(cli("history", store, "--clearances", "--json").stdout)["by"] == "Ana Ruiz"


def test_the_overview_goes_by_verdict_severity_and_loss(tmp_path):
    hall = Hall(tmp_path / "store.db")
    cases = {"A": (0.1, "slight"), "B": (0.4, "slight"), "C": (0.2, "extensive"), "D": (0, "complete")}
    enter(hall.path, BUILDING, *(replace(BUILDING, name=name) for name in cases))
    for number, (loss, severity) in enumerate(cases.values(), 2):
        result = dropped(1, loss, 1.5)
        hall.note(replace(result, strict=replace(result.strict, severity=severity)), building=number)
    assert [name for name, _ in shown(hall.path)] == ["C", "B", "A", "D", "Hall"]


def test_a_retired_building_leaves_the_overview_and_keeps_its_history(tmp_path, cli):
    hall, other = Hall(tmp_path / "store.db"), replace(BUILDING, name="Other", storeys=2)
    hall.note(dropped(1, 0.3, 1.5))
    with owning(hall.path), pytest.raises(InputError, match="is being watched"):
        afterquake.retire(hall.path, "Hall")
    enter(hall.path, other)
    assert health(hall.path) == "degraded"
    with owning(hall.path):
        assert "stands as damaged" in cli("retire", hall.path, "Hall").stdout
    assert (shown(hall.path), health(hall.path)) == ([("Other", None)], "ok")
    assert (afterquake.status(hall.path, "Hall")[0].data, len(afterquake.events(hall.path))) == ("retired", 1)
    assert shown(enter(hall.path, BUILDING, other))[0] == ("Hall", "damaged")


def test_pruning_thins_only_old_quiet_windows(tmp_path, cli):
    hall = Hall(tmp_path / "store.db")
    special = {30: {"drift": 0.3}, 50: {"verdict": "inconclusive"}, 55: {"loss": 0.3}}
    for hour in range(96):
        hall.note(dropped(hour / 24, **special.get(hour, {})))
    before = afterquake.status(hall.path), afterquake.events(hall.path)
    assert "deleted: 65." in cli("prune", hall.path, "--before", "1970-01-04").stdout
    assert [one["id"] - 1 for one in stored(hall.path)] == [23, 29, 30, 47, 50, 55, 71, *range(72, 96)]
    assert (afterquake.status(hall.path), afterquake.events(hall.path)) == before
    assert afterquake.prune(hall.path, "1970-01-04") == 0
    with pytest.raises(InputError, match="not a time"):
        afterquake.prune(hall.path, "last June")


def test_a_year_of_a_tall_building_s_quiet_windows_fits_in_150_mb(watched, tmp_path):
    printed = unpack_json(ask(watched, "SELECT body FROM assessments")[0][0])
    assert unpack_json(pack_quiet(printed)) == printed
    for name, count in (("storeys", 120), ("modes", 12)):
        rows = (printed[name] * count)[:count]
        printed[name] = [
            {key: 1.1**n * value if isinstance(value, float) else value for key, value in row.items()}
            for n, row in enumerate(rows)
        ]
    body, path = pack_quiet(printed), enter(tmp_path / "store.db", BUILDING)
    assert unpack_json(body)["modes"][0]["frequency"] == pytest.approx(printed["modes"][0]["frequency"], 1e-3)
    empty = ask(path, "PRAGMA page_count")[0][0]
    with Store(watched) as source, Store(path) as store, store.transaction():
        row = dict(source.row("SELECT * FROM assessments")) | {"id": None, "body": bytes(max(len(body), QUIET_BYTES))}
        for number in range(2000):
            store.insert(
                "assessments", **row | dict.fromkeys(("began", "ended", "moment"), row["ended"] + 300 * number)
            )
    added = (ask(path, "PRAGMA page_count")[0][0] - empty) * ask(path, "PRAGMA page_size")[0][0]
    assert added / 2000 * 365.25 * 288 <= 150e6


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"C:\My data\a#1?.db"), "file:///C:/My%20data/a%231%3F.db?mode=ro"),
        (PureWindowsPath(r"\\server\share\a.db"), "file:////server/share/a.db?mode=ro"),
        (PurePosixPath("/data/é%.db"), "file:///data/%C3%A9%25.db?mode=ro"),
    ],
)
def test_a_path_s_uri_names_no_host(path, uri):
    assert disks.read_only_uri(path) == uri


def test_a_store_on_a_network_drive_is_refused(tmp_path, monkeypatch):
    mounts = [
        ("/", "ext4", "rw"),
        (str(tmp_path / "nas"), "nfs4", "rw"),
        ("Z:\\", "NTFS", "rw,remote"),
        ("C:\\", "NTFS", "rw,fixed"),
    ]
    listed = [SimpleNamespace(mountpoint=at, fstype=kind, opts=options) for at, kind, options in mounts]
    monkeypatch.setattr(disks.psutil, "disk_partitions", lambda all: listed)
    folders = {
        r"\\server\share\a": True,
        r"\\?\UNC\server\share\a": True,
        r"z:\a": True,
        r"C:\a": False,
        r"\\?\C:\a": False,
    }
    assert {folder: disks.is_on_network(PureWindowsPath(folder)) for folder in folders} == folders
    with pytest.raises(InputError, match="network drive"):
        enter(tmp_path / "nas" / "store.db", BUILDING)
    assert list(tmp_path.iterdir()) == []
    with Store(enter(tmp_path / "nasty" / "store.db", BUILDING)) as store:
        assert store.row("PRAGMA fullfsync")[0] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_the_watcher_and_the_server(hall_baseline, tmp_path):
    afterquake.save_baseline(hall_baseline, tmp_path / "hall.aq")
    store = tmp_path / "store.db"
    for command in (("watch", tmp_path / "hall.aq", "--folder", tmp_path, "--store", store), ("serve", store)):
        with Process(
            "afterquake", *command, "--port", 0, stderr=subprocess.PIPE, text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process, process.running.stderr as log:  # fmt: skip
            until(lambda: "The dashboard is at" in log.readline())
            process.running.send_signal(signal.SIGINT)
            assert process.running.wait(120) in (0, 130)
