"""What several commands take."""

from pathlib import Path
from typing import Any

from click import argument, option

STORE = argument("store", type=Path, help="The store that `watch` writes.")
SCHEDULER = option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
FORCE = option("--force", is_flag=True, help="Write over a file that would otherwise be left alone.")
HOST = option("--host", default="127.0.0.1", help="The dashboard's address. Any but loopback needs a token.")
TOKEN = option("--token", envvar="AFTERQUAKE_TOKEN", help="What the dashboard asks for.")


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Those that the user set. The others keep the Python interface's defaults."""
    return {name: value for name, value in options.items() if value is not None}
