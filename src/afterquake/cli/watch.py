"""afterquake watch"""

import signal
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from click import argument, command, option

from afterquake.cli.options import HOST, TOKEN, given
from afterquake.errors import InputError


@command()
@argument("baselines", type=Path, nargs=-1, help="Baselines; or building files, to judge only their earthquakes.")
@option("--store", type=Path, help="The SQLite file that keeps the results. Made if absent.")
@option(
    "--folder", type=Path, help="Where a logger drops files. With several baselines, a subfolder for each building."
)
@option("--seedlink", multiple=True, metavar="HOST:PORT", help="A SeedLink server. Repeatable.")
@option("--stations", multiple=True, type=Path, help="StationXML that calibrates the channels. Repeatable.")
@option(
    "--alert",
    "alerts",
    multiple=True,
    metavar="URL",
    envvar="AFTERQUAKE_ALERTS",
    help="Where to send alerts: an Apprise URL. Repeatable.",
)
@option("--public-url", metavar="URL", help="Where people reach the dashboard, for the link in each alert.")
@option("--test-alert", is_flag=True, help="Send a test to each alert URL, and stop.")
@option("--port", type=int, help="Also serve the dashboard on this port.")
@HOST
@TOKEN
@option("--window", type=int, help="Seconds in a sliding window. [default: the method's own]")
@option("--step", type=int, help="Seconds between sliding windows. [default: a window; 20 when there is cause]")
@option("--wait", type=float, help="Seconds of data for which a late packet is awaited. [default: 30]")
@option("--settle", type=float, help="Seconds for which a dropped file must stay unchanged. [default: 3]")
@option("--stale", type=float, help="Alert after this many seconds with no data. [default: 120; for a folder, a day]")
@option("--neighbours", is_flag=True, help="The buildings are in one town, so they can vouch for each other's gaps.")
@option("--false-alarms-per-year", type=float, help="For each building, apart from earthquakes. [default: 0.02]")
@option("--workers", type=int, help="Processes. [default: one for 25 buildings, up to the cores]")
def watch(
    baselines: tuple[Path, ...],
    store: Path | None,
    alerts: tuple[str, ...],
    test_alert: bool,
    port: int | None,
    host: str,
    token: str | None,
    **settings: Any,
) -> None:
    """Assess live data as it comes."""
    if test_alert:
        from afterquake.live.alert_delivery import send_test_alert

        send_test_alert(alerts)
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
    with watching(baselines, store=store, alerts=alerts, **given(settings)) as run, served or nullcontext():
        run(threading.Event())
