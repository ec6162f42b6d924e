"""Sending the store's alerts through Apprise. The URLs hold secrets, and go to no log and no store."""

import hashlib
import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from afterquake.errors import InputError
from afterquake.live.messages import Message, of_test
from afterquake.store.database import CannotWrite, Store

log = logging.getLogger("afterquake")

POLL_SECONDS = 0.2
LISTED_SECONDS = 5.0  # after which the list is read again, so that new damage goes to its head
FIRST_RETRY_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 120.0


class Target:
    def __init__(self, url: str, number: int) -> None:
        import apprise

        silent = logging.getLogger("apprise")  # it quotes URLs and servers' replies
        silent.propagate, silent.handlers = False, [logging.NullHandler()]
        self._url, self._apprise = url, apprise.Apprise()
        if not self._apprise.add(url):
            raise InputError(
                f"Alert URL number {number} is not one that Apprise knows. Give one such as json://HOST/PATH for a "
                "webhook, or mailtos://USER:PASSWORD@DOMAIN."
            )
        self.label = f"alert URL number {number} ({self._apprise[0].service_name})"

    def send(self, message: Message) -> bool:
        # As text, it is escaped for services that take HTML or Markdown; the zero-width space stops chat mentions.
        title, body = (text.replace("@", "@\N{ZERO WIDTH SPACE}") for text in (message.title, message.body))
        return bool(self._apprise.notify(body, title, notify_type=message.level, body_format="text"))

    def digest(self, salt: bytes) -> str:
        return hashlib.scrypt(self._url.encode(), salt=salt, n=2**13, r=8, p=1, dklen=8).hex()


def targets_of(urls: Sequence[str]) -> list[Target]:
    return [Target(url, number) for number, url in enumerate(dict.fromkeys(urls), 1)]


def send_test_alert(urls: Sequence[str]) -> None:
    """Send a test to each of these Apprise URLs, or say which did not take it."""
    if not urls:
        raise InputError("There is nowhere to send a test. Give --alert URL, or set AFTERQUAKE_ALERTS.")
    if failed := [target.label for target in targets_of(urls) if not target.send(of_test())]:
        raise InputError(f"The test did not reach {' or '.join(failed)}. Check the URL and the network.")


def deliver(path: Path, target: Target, everyone: Sequence[Target], stop: threading.Event) -> None:
    """Send `target` each waiting alert until it takes it. One that it refuses does not hold up the others."""
    retries: dict[int, tuple[float, float]] = {}  # when, and after what pause
    unrecorded: set[int] = set()  # sent, on a full disk
    with Store(path) as store:
        salt = store.row("SELECT value FROM salt")[0]
        digest, digests = target.digest(salt), {each.digest(salt) for each in everyone}
        while True:
            last_round, listed_at = stop.wait(POLL_SECONDS), time.monotonic()
            for alert in store.rows(_WAITING, digest):
                number = alert["id"]
                due, pause = retries.get(number, (0.0, FIRST_RETRY_SECONDS / 2))
                if not alert["sent"] and number not in unrecorded:
                    if time.monotonic() < due:
                        continue
                    if not target.send(
                        Message(alert["kind"], alert["level"], alert["title"], f"{alert['body']}\nAlert {number}.")
                    ):
                        if not retries:
                            log.warning("Alert %d did not reach %s. It is kept, and tried again.", number, target.label)
                        pause = min(2 * pause, LONGEST_RETRY_SECONDS)
                        retries[number] = time.monotonic() + pause, pause
                        continue
                    retries.pop(number, None)
                    unrecorded.add(number)
                with suppress(CannotWrite):
                    _record(store, number, digest if number in unrecorded else None, digests)
                    unrecorded.discard(number)
                if time.monotonic() - listed_at > LISTED_SECONDS and not last_round:
                    break
            if last_round:
                return


_WAITING = """
SELECT *, EXISTS (SELECT 1 FROM deliveries WHERE alert = alerts.id AND target = ?) AS sent
FROM alerts WHERE state = 'waiting' ORDER BY level != 'failure', id
"""


def _record(store: Store, alert: int, newly_reached: str | None, everyone: set[str]) -> None:
    reached = {row[0] for row in store.rows("SELECT target FROM deliveries WHERE alert = ?", alert)}
    done = everyone <= reached | {newly_reached}
    if newly_reached or done:
        with store.transaction():
            if newly_reached:
                store.insert("deliveries", alert=alert, target=newly_reached, sent_at=time.time())
            if done:
                store.update("alerts", alert, state="sent")
