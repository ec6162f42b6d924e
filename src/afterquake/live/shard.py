"""A share of the buildings, watched by one process."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress

from afterquake.errors import InputError
from afterquake.live import messages
from afterquake.live.alert_delivery import targets_of
from afterquake.live.faults import reconcile
from afterquake.live.folder_feed import FolderFeed
from afterquake.live.settings import Settings
from afterquake.live.site import Site
from afterquake.live.streaming import StreamFeed
from afterquake.live.subjects import Subject
from afterquake.live.upgraded import measure_again
from afterquake.parallel import one_blas_thread
from afterquake.store.database import CannotWrite, Store

log = logging.getLogger("afterquake")

BEAT_SECONDS = 2.0
RETRY_SECONDS = 1.0
BROKEN_SECONDS = 60.0
STORE_ALERT_SECONDS = 3600.0  # between alerts that the store cannot be written


def watch_here(subjects: Sequence[Subject], settings: Settings, stop: threading.Event) -> None:
    with Store(settings.store) as store, one_blas_thread():
        sites = [Site(subject, store) for subject in subjects]
        for site in sites:
            with suppress(CannotWrite):  # the fault stays until the next start
                measure_again(site)
        feed = StreamFeed(sites, settings) if settings.seedlink else FolderFeed(sites, settings)
        beaten_at = complained_at = -float("inf")
        with closing(feed):
            while not stop.is_set():
                try:
                    feed.turn()
                    if time.monotonic() - beaten_at > BEAT_SECONDS:
                        _beat(store, sites, feed.faults())
                        beaten_at = time.monotonic()
                except CannotWrite as error:
                    if time.monotonic() - complained_at > STORE_ALERT_SECONDS:
                        complained_at = time.monotonic()
                        log.warning("%s The work waits, and nothing stored is lost.", error)
                        for target in targets_of(settings.alerts):  # past the store, which cannot keep it
                            target.send(messages.of_store_failure(error))
                    stop.wait(RETRY_SECONDS)
                    for site in sites:
                        site.listening_since = time.time() if site.listening_since > 0 else site.listening_since


def _beat(store: Store, sites: Sequence[Site], faults: Sequence[dict[str, str | None]]) -> None:
    with store.transaction():
        beats = (site.beat(time.time(), own) for site, own in zip(sites, faults, strict=True))
        reconcile(store, {fault: reason for wanted in beats for fault, reason in wanted.items()})


def watch_apart(subjects: Sequence[Subject], settings: Settings, stop: threading.Event) -> None:
    """In a process of its own, started again if it dies. It ends when its input does, so it never outlives us."""
    while not stop.is_set():
        with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, bufsize=0) as child:
            assert child.stdin is not None
            with suppress(BrokenPipeError), open(child.stdin.fileno(), "wb", closefd=False) as pipe:
                pickle.dump((subjects, settings), pipe)
            while child.poll() is None and not stop.wait(0.2):
                pass
        if not stop.wait(RETRY_SECONDS):
            log.warning("A watching process ended with status %s. It is being started again.", child.returncode)


def _serve_parent() -> None:
    def end_with_parent() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        os._exit(0)  # every result is one transaction, so any moment will do

    logging.basicConfig(format="warning: %(message)s")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    subjects, settings = pickle.load(sys.stdin.buffer)
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        watch_here(subjects, settings, threading.Event())
    except InputError as error:  # such as a baseline that has been removed since the start
        log.warning("%s", error)
        time.sleep(BROKEN_SECONDS)


if __name__ == "__main__":
    _serve_parent()
