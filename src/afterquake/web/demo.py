"""An earthquake damaging a building, live in the browser."""

import sys
import threading
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory

from afterquake.core.baseline import Baseline
from afterquake.core.record import Record
from afterquake.live.replaying import replay_server
from afterquake.live.watching import watching
from afterquake.web.serving import dashboard

NEVER_STALE = 1e9  # the record's end is no fault


def run_live_demo(
    baseline: Baseline,
    record: Record,
    *,
    port: int = 0,
    speed: float = 20.0,
    open_browser: bool = True,
    stop: threading.Event | None = None,
) -> None:
    """Replay `record` to a real watcher with a passing store, and show its dashboard until interrupted."""
    with (
        TemporaryDirectory(prefix="afterquake-") as folder,
        replay_server(record, speed=speed, building=baseline, start="now").running() as address,
        watching(baseline, store=(store := Path(folder, "demo.db")), seedlink=address, stale=NEVER_STALE) as run,
        dashboard(store, port=port) as url,
    ):
        print(f"Watch it at {url}buildings/1 for {record.duration / speed:.0f} s. Ctrl-C stops it.", file=sys.stderr)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(f"{url}buildings/1",), daemon=True).start()
        run(stop or threading.Event())
