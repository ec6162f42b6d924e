"""afterquake watch"""

import signal
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from afterquake.errors import InputError


def watch(
    baselines: Annotated[
        list[Path] | None, Argument(help="Baselines; or building files, to judge only their earthquakes.")
    ] = None,
    store: Annotated[Path | None, Option(help="The SQLite file that keeps the results. Made if absent.")] = None,
    folder: Annotated[
        Path | None, Option(help="Where a logger drops files. With several baselines, a subfolder for each building.")
    ] = None,
    seedlink: Annotated[str | None, Option(metavar="HOST:PORT", help="A SeedLink server.")] = None,
    alert: Annotated[
        list[str] | None,
        Option(metavar="URL", envvar="AFTERQUAKE_ALERTS", help="Where to send alerts: an Apprise URL. Repeatable."),
    ] = None,
    test_alert: Annotated[bool, Option("--test-alert", help="Send a test to each alert URL, and stop.")] = False,
    port: Annotated[int | None, Option(help="Also serve the dashboard on this port.")] = None,
    host: Annotated[str, Option(help="The dashboard's address. Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, Option(envvar="AFTERQUAKE_TOKEN", help="What the dashboard asks for.")] = None,
    window: Annotated[int | None, Option(help="Seconds in a sliding window. [default: the method's own]")] = None,
    step: Annotated[int, Option(help="Seconds between sliding windows.")] = 20,
    wait: Annotated[float, Option(help="Seconds of data for which a late packet is awaited.")] = 30.0,
    settle: Annotated[float, Option(help="Seconds for which a dropped file must stay unchanged.")] = 3.0,
    stale: Annotated[
        float | None, Option(help="Alert after this many seconds with no data. [default: 120; for a folder, a day]")
    ] = None,
    false_alarms_per_year: Annotated[float, Option(help="For each building, apart from earthquakes.")] = 0.02,
    workers: Annotated[int | None, Option(help="Processes. [default: one for 25 buildings, up to the cores]")] = None,
) -> None:
    """Assess live data as it comes."""
    if test_alert:
        from afterquake.live.courier import send_test_alert

        send_test_alert(alert or [])
        print("The test alert was sent.")
        return
    if store is None:
        raise InputError("There is nowhere to keep the results. Add --store FILE.")
    from afterquake.live.watching import watching

    served = None
    if port is not None:
        from afterquake.web.serving import check_host, dashboard

        check_host(host, token)
        served = dashboard(store, host=host, port=port, token=token)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        watching(
            baselines or [], store=store, folder=folder, seedlink=seedlink, alerts=alert or (), window=window,
            step=step, wait=wait, settle=settle, stale=stale, false_alarms_per_year=false_alarms_per_year,
            workers=workers,
        ) as run,
        served or nullcontext(),
    ):  # fmt: skip
        run(threading.Event())
