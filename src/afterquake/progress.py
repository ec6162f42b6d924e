"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
SECONDS_BETWEEN_LOG_LINES = 5.0


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, showing a bar in a terminal and an occasional line in a log."""
    if sys.stderr is None:  # under pythonw, and in some programs that embed Python
        yield from items
        return
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import track as bar

        yield from bar(items, escape(description), total=total, console=Console(stderr=True), transient=True)
        return
    shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - shown > SECONDS_BETWEEN_LOG_LINES:
            shown = time.monotonic()
            print(f"{description}: {done}" + (f" of {max(total, done)}" if total else ""), file=sys.stderr, flush=True)
