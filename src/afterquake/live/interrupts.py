"""Waiting for Ctrl-C. On Windows it does not break into a wait that has no timeout."""

import time
from contextlib import suppress

WAKE_SECONDS = 0.5


def wait_for_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(WAKE_SECONDS)
