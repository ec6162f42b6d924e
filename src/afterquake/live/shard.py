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

from afterquake.live import messages
from afterquake.live.alert_delivery import targets_of
from afterquake.live.folder_feed import FolderFeed
from afterquake.live.settings import Settings
from afterquake.live.site import Site, Subject, announce
from afterquake.live.streaming import StreamFeed
from afterquake.parallel import one_blas_thread
from afterquake.store.database import CannotWrite, Store

log = logging.getLogger("afterquake")

BEAT_SECONDS = 2.0
RETRY_SECONDS = 1.0
STORE_ALERT_SECONDS = 3600.0  # between alerts that the store cannot be written


def watch_here(subjects: Sequence[Subject], settings: Settings, stop: threading.Event) -> None:
    with Store(settings.store) as store, one_blas_thread():
        sites = [Site(subject, store, bool(settings.alerts)) for subject in subjects]
        feed = StreamFeed(sites, settings) if settings.seedlink else FolderFeed(sites, subjects, settings)
        beaten_at = complained_at = -float("inf")
        with closing(feed):
            while not stop.is_set():
                try:
                    feed.turn()
                    if time.monotonic() - beaten_at > BEAT_SECONDS:
                        with store.transaction():
                            raised = [site.beat(time.time()) for site in sites]
                        beaten_at = time.monotonic()
                        for message in raised:
                            announce(message)
                except CannotWrite as error:
                    if time.monotonic() - complained_at > STORE_ALERT_SECONDS:
                        complained_at = time.monotonic()
                        log.warning("%s The work waits, and nothing stored is lost.", error)
                        for target in targets_of(settings.alerts):  # past the store, which cannot keep it
                            target.send(messages.of_store_failure(error))
                    stop.wait(RETRY_SECONDS)
                    for site in sites:
                        site.listening_since = time.time()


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
    watch_here(subjects, settings, threading.Event())


if __name__ == "__main__":
    _serve_parent()
