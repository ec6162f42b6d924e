import logging
import threading
from contextlib import contextmanager

import pytest

from afterquake.core.building import Building, Sensor
from afterquake.errors import InputError
from afterquake.live import alert_delivery, messages
from afterquake.live.ledger import raise_alert
from afterquake.store import statuses
from afterquake.store.database import Store
from tests.live.rehearsal import enter
from tests.live.webhook import SECRET, Webhook, until


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(alert_delivery, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(alert_delivery, "POLL_SECONDS", 0.02)


def store_with_alerts(folder, *names):
    path = enter(folder / "store.db", Building("Hall", 1, (Sensor("a", 1),)), alerts=("somewhere",))
    with Store(path) as store, store.transaction():
        for name in names:
            raise_alert(store, 1, messages.of_fault({name: "None come."}, "stale", "data are stale"))
    return path


@contextmanager
def delivering(path, *hooks):
    targets, stop = alert_delivery.targets_of([hook.url for hook in hooks]), threading.Event()
    threads = [threading.Thread(target=alert_delivery.deliver, args=(path, one, targets, stop)) for one in targets]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def unsent(path):
    with Store(path) as store:
        return statuses.health(store).unsent_alerts


def test_an_unsent_alert_survives_a_restart_and_goes_only_where_it_has_not_been(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    path = store_with_alerts(tmp_path, "Hall")
    with Webhook() as working, Webhook() as broken:
        broken.up = False
        with delivering(path, working, broken):
            until(lambda: working.received and broken.refused >= 2)
        assert unsent(path) == 1
        broken.up = True
        with delivering(path, working, broken):
            until(lambda: not unsent(path))
    assert working.titles() == broken.titles() == ["Hall: data are stale"]
    assert "did not reach alert URL number 2" in caplog.text
    assert SECRET not in caplog.text
    assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_a_refused_alert_does_not_hold_up_the_next(tmp_path):
    with Webhook() as hook, delivering(path := store_with_alerts(tmp_path, "poison", "Hall"), hook):
        until(lambda: unsent(path) == 1)
    assert hook.titles() == ["Hall: data are stale"]


def test_a_name_cannot_add_a_header_or_call_a_whole_chat(tmp_path):
    with Webhook() as hook, delivering(store_with_alerts(tmp_path, "Hall\r\nBcc: x @everyone"), hook):
        (title,) = until(hook.titles)
    assert title == "Hall  Bcc: x @\N{ZERO WIDTH SPACE}everyone: data are stale"


def test_a_test_alert_says_whether_it_arrived_and_never_shows_the_url(cli):
    with Webhook() as hook:
        assert cli("watch", "--test-alert", "--alert", hook.url).returncode == 0
        assert hook.titles() == ["Afterquake: test alert"]
        hook.up = False
        for url, cause in ((hook.url, "did not reach"), (f"nonsense://{SECRET}", "not one that Apprise knows")):
            with pytest.raises(InputError, match=cause) as refusal:
                alert_delivery.send_test_alert([url])
            assert SECRET not in str(refusal.value)
